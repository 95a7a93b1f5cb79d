"""The schema of each format's manifests, by its engine."""

from collections.abc import Callable, Mapping

from ...providers.catalogue import Catalogue
from .shapes import Draft7
from .waveplan import waveplan_schema
from .workflow import workflow_schema

SCHEMAS: Mapping[str, Callable[[Catalogue], Draft7]] = {
    "shipwright": workflow_schema,
    "waveplan": waveplan_schema,
}
