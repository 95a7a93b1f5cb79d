"""The one interface behind which the formats differ."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeAlias

from ..diagnostics import Diagnostic
from ..execution.rules import EngineRules
from ..manifest.model import Manifest
from ..manifest.placeholders import Syntax
from ..providers.catalogue import Catalogue
from ..shapes.declarations import Record
from ..yaml.dialect import Dialect
from ..yaml.nodes import Document, Node
from .stage4_graph import Graph
from .stage7_with import CommandBinder
from .workflow import Workflow

# Finds warnings. It also gets the stages' diagnostics, to keep quiet where those already speak.
Finder: TypeAlias = Callable[[Workflow, list[Diagnostic]], Iterable[Diagnostic]]


class Format(NamedTuple):
    engine: str  # what runs it
    shape: Record  # its fields
    claims: Callable[[Document], bool]  # whether a document says that it has this format
    structure: Callable[[Node], tuple[Manifest | None, list[Diagnostic]]]  # stage 2
    finders: tuple[Finder, ...]
    codes: Mapping[str, type[Diagnostic]]  # all that its files can get
    engine_rules: EngineRules
    dialect: Dialect  # words the advice on a file that cannot be read
    syntax: Syntax  # of its placeholders
    providers: Callable[[Catalogue], Catalogue]  # those that its steps can use
    check_links: Callable[[Manifest, Graph], Iterable[Diagnostic]] | None = None  # for stage 4
    bind_command: CommandBinder | None = None  # for stage 7
