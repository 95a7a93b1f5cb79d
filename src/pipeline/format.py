"""The one interface behind which the formats differ."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeAlias

from ..diagnostics import Diagnostic
from ..execution.rules import EngineRules
from ..manifest.model import Manifest
from ..shapes.declarations import Record
from ..yaml.nodes import Node
from .workflow import Workflow

# Finds warnings. It also gets the stages' diagnostics, to keep quiet where those already speak.
Finder: TypeAlias = Callable[[Workflow, list[Diagnostic]], Iterable[Diagnostic]]


class Format(NamedTuple):
    engine: str  # what runs it
    shape: Record  # its fields
    claims: Callable[[Node], bool]  # whether a document says that it has this format
    structure: Callable[[Node], tuple[Manifest | None, list[Diagnostic]]]  # stage 2
    finders: tuple[Finder, ...]
    codes: Mapping[str, type[Diagnostic]]  # all that its files can get
    engine_rules: EngineRules
