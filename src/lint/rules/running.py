"""The warnings about a `waveplan/v1` workflow."""

from ...pipeline.format import Finder
from . import needs

FINDERS: tuple[Finder, ...] = (needs.no_steps,)
