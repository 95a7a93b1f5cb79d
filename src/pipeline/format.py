"""The interface of a format. All that differs between formats is reached through it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from ..diagnostics import Diagnostic, InputError

if TYPE_CHECKING:  # Every command imports this module, and each needs only a few of these.
    from ..diagnostics.secrecy.sources import Masks
    from ..execution.behaviour.cases import CaseSource
    from ..execution.rules import EngineRules
    from ..execution.simulation.setup import Simulator
    from ..manifest.passwords import Password
    from ..manifest.placeholders import Syntax
    from ..plan.model import Plan, PlanStep
    from ..providers.catalogue import Catalogue
    from ..syntax.shapes.declarations import Record
    from ..syntax.shapes.json_schema import Draft7
    from ..syntax.yaml.nodes import Document
    from .compilation import Compilation
    from .drawing import Drawing
    from .habits.advice import Advice
    from .loader import Loader, OptionalCatalogue
    from .names import Names

T = TypeVar("T")


class Format(ABC):
    """A kind of workflow file, with the rules of the engine that runs it.

    All formats are loaded at start-up. So each method imports its own code when it is called.
    """

    engine: str  # its name in plans and on the command line
    plan_version = 2  # the `formatVersion` of its plans
    engine_rules: EngineRules
    step_noun = "step"  # what reports call a step
    not_runnable: str | None = None  # completes "it is ...", if `waveplan run` refuses the format

    def claims_file(self, path: str, text: str) -> bool:
        """Whether a file has this format, judged before it is parsed."""
        return False

    def repository_of(self, path: str) -> str | None:
        """Returns the repository's root, if the file lies where the engine looks for workflows."""
        return None

    def may_name_files(self, path: str, text: str) -> bool:
        """Whether compiling this file could load other files."""
        return False

    def claims_document(self, document: Document) -> bool:
        """Whether a parsed file has this format, if several formats share the parser."""
        return True

    @abstractmethod
    def parse(self, content: bytes | str, name: str) -> tuple[Document, list[Diagnostic]]:
        """Runs stage 1."""

    @abstractmethod
    def stages(self, request: Request) -> Stages:
        """Returns the other stages."""

    @abstractmethod
    def code_modules(self) -> Iterable[ModuleType]:
        """Returns the modules that declare the diagnostics which only this format has."""

    @property
    def shape(self) -> Record | None:
        """The fields of a file, or None if the format has no closed set of them."""
        return None

    @property
    def outline(self) -> Record | None:
        """How the fields nest, for the search for slips. Unlike `shape`, it may leave some out."""
        return self.shape

    @abstractmethod
    def simulator(self, plan: Plan) -> Simulator:
        """Returns what plays the plan. Raises InputError if the plan is damaged or too large."""

    @abstractmethod
    def case_source(self) -> CaseSource:
        """Returns what finds the cases that this format's plans tell apart."""

    def grow(self, plan: Plan, step: PlanStep, output: str, catalogue: Catalogue) -> Plan:
        """Returns the plan with the steps that a step's output lists. Raises InputError."""
        raise InputError("this format has no steps that add steps")

    def plan_mistakes(self, plan: Plan) -> Iterable[str]:
        """Returns what is wrong with this format's own parts of any stored plan."""
        return ()

    def condition(self, step: PlanStep) -> str | None:
        """Returns a planned step's condition as text, or None if its `when` says it all."""
        return None


class ManifestFormat(Format):
    """A format with an `apiVersion`, `steps` and `needs`."""

    api_version: str
    usual_path: str  # of a project's manifest, without ".yaml"
    schema_name: str  # as `waveplan schema` knows it
    condition_subjects: Collection[str]  # what the keys of `when` can test

    def case_source(self) -> CaseSource:
        from ..execution.behaviour.manifests import ManifestCases

        return ManifestCases()

    @property
    @abstractmethod
    def shape(self) -> Record:
        """The fields of a manifest."""

    @property
    @abstractmethod
    def syntax(self) -> Syntax:
        """The placeholders of a manifest."""

    @property
    @abstractmethod
    def habit_advice(self) -> dict[str, Advice]:
        """What to write in place of each habit from other CI systems, by the habit's example."""

    @abstractmethod
    def providers(self, catalogue: Catalogue) -> Catalogue:
        """Returns the providers that the format's steps can use."""

    @abstractmethod
    def editor_schema(self, catalogue: Catalogue) -> Draft7:
        """Returns the JSON Schema of a manifest."""

    @abstractmethod
    def starter(self, has_file: Callable[[str], bool]) -> str:
        """Returns a first manifest. `has_file` tells whether the project has a file."""


class Request(NamedTuple):
    """A parsed file, and everything else that its compilation depends on."""

    document: Document
    format: Format
    formats: Sequence[Format]  # all the formats that the file might have had
    catalogue: OptionalCatalogue
    loader: Loader | None  # None for text that is in no directory
    steps: Collection[str]  # the steps to keep, with their dependencies; empty keeps all
    branch: str | None


class Stages(ABC):
    """Takes one file through stages 2 to 7. Each stage keeps its result for the later ones."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.diagnostics: list[Diagnostic] = []

    def take(self, outcome: tuple[T, list[Diagnostic]]) -> T:
        """Collects a stage's diagnostics, and returns its result."""
        self.diagnostics += outcome[1]
        return outcome[0]

    @abstractmethod
    def read_structure(self) -> bool:
        """Returns whether enough of the workflow is readable for the later stages."""

    @abstractmethod
    def interpolate(self) -> None: ...

    @abstractmethod
    def build_graph(self) -> None: ...

    @abstractmethod
    def find_waves(self) -> None: ...

    @abstractmethod
    def resolve_providers(self) -> None: ...

    @abstractmethod
    def bind(self) -> None: ...

    @abstractmethod
    def schedule(self) -> None:
        """Selects the steps that were asked for, and orders them."""

    @abstractmethod
    def result(self) -> Result:
        """Returns the results of the stages that ran."""


class Result(Protocol):
    """The results of the stages for one file, with a method for each use of them."""

    @property
    def is_whole(self) -> bool:
        """Whether the file went through all stages, with or without errors."""

    @property
    def included(self) -> Iterable[Compilation]:
        """The files that it includes, which have diagnostics of their own."""

    @property
    def passwords(self) -> Sequence[Password]:
        """The passwords in URLs that would reach the plan."""

    def warnings(self, diagnostics: list[Diagnostic]) -> Iterable[Iterable[Diagnostic]]:
        """Returns each lint rule's findings, without repeating the stages' `diagnostics`."""

    def explain(self, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
        """Returns the diagnostics, with the advice that only the whole file can give."""

    def masks(self) -> Masks:
        """Returns the parts of the text that may be passwords."""

    def plan(self) -> Plan:
        """Returns the plan. The file must have no errors."""

    def drawing(self, details: bool = True) -> Drawing:
        """Returns the graph of a whole file. Without `details`, it has no text that needs masks."""

    def names(self) -> Names:
        """Returns the declarations and uses of names in a whole file, for an editor."""
