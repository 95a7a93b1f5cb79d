"""What the stages make of a manifest."""

from typing import NamedTuple

from ..manifest.model import Manifest
from ..providers.catalogue import Provider
from ..providers.values import Command, Value
from .planning.selection import Schedule
from .stage4_graph import Graph


class Workflow(NamedTuple):
    """The stages' results. Lists follow the manifest's steps, and a number is a step's index."""

    manifest: Manifest
    graph: Graph
    waves: list[list[int]]  # by `needs` alone
    providers: list[Provider | None]
    arguments: list[dict[str, Value]]
    schedule: Schedule
    commands: dict[int, Command]  # empty in a format that cannot say what to run
