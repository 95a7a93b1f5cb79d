"""The stages and the result of the formats that have `steps` and `needs`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from ...diagnostics import Diagnostic
from ...diagnostics.source import Span
from ...manifest.model import Manifest, ManifestStep
from ...providers.actions import Command, Given
from ...providers.catalogue import Catalogue, Provider, builtin_catalogue
from ...syntax.yaml.nodes import Node
from ..compilation import Compilation
from ..format import ManifestFormat, Request, Stages
from ..planning.checked import CheckedManifest
from ..planning.selection import schedule
from ..stage3_interpolation import interpolate
from ..stage4_graph import build_graph
from ..stage5_cycles import find_waves
from ..stage6_providers import resolve_providers
from ..stage7_with import bind
from ..stage7_with.binder import Binder

if TYPE_CHECKING:
    from ...diagnostics.secrecy.sources import Masks
    from ...manifest.passwords import Password
    from ...plan.model import Plan
    from ..drawing import Drawing
    from ..names import Names

_SIGNS_OF_A_PASSWORD = "@=\\!"  # A backslash or a tag may hide any character.

# Finds warnings. It also gets the stages' diagnostics, so that it does not repeat them.
LintRule: TypeAlias = Callable[[CheckedManifest, list[Diagnostic]], Iterable[Diagnostic]]


class Include(NamedTuple):
    """An included workflow that has no errors."""

    workflow: CheckedManifest
    includes: Mapping[int, "Include"]  # the workflows that it includes in turn
    folder: str  # relative to the including file's directory
    parameters: Mapping[str, Given]  # the values use the including file's names


class Includes(NamedTuple):
    """The files that a manifest includes, by the index of the step that names each."""

    files: Mapping[int, Compilation] = {}
    workflows: Mapping[int, Include] | None = {}  # None if any file has an error
    spliced: CheckedManifest | None = None  # the steps of all files; only the root file has it


class ManifestResult(ABC):
    """The `Result` of a manifest. Methods import lazily, to keep a clean check fast."""

    request: Request
    format: ManifestFormat
    rules: Sequence[LintRule]
    workflow: CheckedManifest | None = None  # None if the file stopped at stage 1 or 2
    passwords: Sequence["Password"] = ()
    includes = Includes()

    @abstractmethod
    def complete_plan(self, plan: "Plan", workflow: CheckedManifest) -> "Plan":
        """Returns the plan with the fields that only this format has."""

    @property
    def catalogue(self) -> Catalogue:
        return self.request.catalogue or builtin_catalogue()

    @property
    def included(self) -> Iterable[Compilation]:
        return self.includes.files.values()

    @property
    def whole_workflow(self) -> CheckedManifest | None:
        """The manifest, with the steps of the files that it includes if they have no errors."""
        return self.includes.spliced or self.workflow

    @property
    def is_whole(self) -> bool:
        return self.workflow is not None

    def warnings(self, diagnostics: list[Diagnostic]) -> Iterable[Iterable[Diagnostic]]:
        return (find(self.workflow, diagnostics) for find in self.rules) if self.workflow else ()

    def explain(self, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
        from ..habits import explain_habits
        from ..stage2_structure import explain_misplaced

        if root := self.request.document.root:
            diagnostics = explain_habits(diagnostics, root, self.format.habit_advice)
        by_id = {step.step_id: provider for step, provider in self._resolved()}
        return explain_misplaced(diagnostics, by_id)

    def masks(self) -> "Masks":
        from ..secrecy import find_masks

        document, shape = self.request.document, self.format.shape
        by_node = {id(step.node): provider for step, provider in self._resolved()}
        return find_masks(document, self.catalogue, by_node, self.passwords, shape)

    def plan(self) -> "Plan":
        from ...plan.keys import sealed
        from ..planning.assembly import plan_of

        assert self.whole_workflow
        plan = plan_of(self.whole_workflow, self.format)
        return sealed(self.complete_plan(plan, self.whole_workflow))

    def drawing(self, details: bool = True) -> "Drawing":
        from .drawing import draw_manifest

        assert self.whole_workflow
        return draw_manifest(self.whole_workflow, details)

    def names(self) -> "Names":
        from .names import names_in

        assert self.workflow
        names = names_in(self.workflow, self.format.condition_subjects)
        return names._replace(links=list(self._links(self.workflow)))

    def _links(self, workflow: CheckedManifest) -> Iterable[tuple[Span, str, Span]]:
        """A step's `workflow` leads to that file's start, and a key of `with` to its parameter."""
        for index, file in self.includes.files.items():
            assert file.loader is not None
            assert isinstance(file.result, ManifestResult)
            step, path = workflow.graph.steps[index], file.loader.identity
            yield step.fields.written("workflow"), path, file.document.source.span(0, 0)
            inner = file.result.workflow
            for name, (key, _) in step.arguments.items():
                if inner and name in inner.manifest.parameters.values:
                    yield key, path, inner.manifest.parameters.key(name)

    def _resolved(self) -> list[tuple[ManifestStep, Provider]]:
        if self.workflow is None:
            return []
        pairs = zip(self.workflow.manifest.steps, self.workflow.providers, strict=True)
        return [(step, provider) for step, provider in pairs if provider]


class ManifestStages(Stages, ManifestResult):
    """The stages of a manifest. Each format supplies stage 2, and may extend the others."""

    def __init__(self, request: Request, format: ManifestFormat) -> None:
        super().__init__(request)
        self.format = format
        self._commands: dict[int, Command] = {}

    @abstractmethod
    def structure(self, root: Node) -> tuple[Manifest | None, list[Diagnostic]]:
        """Returns the manifest, or None if nothing of it can be used."""

    def read_structure(self) -> bool:
        root = self.request.document.root
        manifest = self.take(self.structure(root)) if root else None
        if manifest is not None:
            self._manifest = manifest
        return manifest is not None

    def interpolate(self) -> None:
        self._templates = self.take(interpolate(self._manifest))

    def build_graph(self) -> None:
        self._graph = self.take(build_graph(self._manifest, self._templates))

    def find_waves(self) -> None:
        self._waves = self.take(find_waves(self._graph))

    def resolve_providers(self) -> None:
        catalogue = self.catalogue
        usable = self.format.providers(catalogue)
        self._providers = self.take(resolve_providers(self._manifest.steps, usable, catalogue))

    def bind(self) -> None:
        self._binder = Binder(self._manifest.variables, self._graph)
        self._arguments = bind(self._binder, self._manifest, self._providers)
        self._bind_commands()
        self.diagnostics += self._binder.diagnostics

    def _bind_commands(self) -> None:
        """Fills `_commands`, in a format whose steps say what to run."""

    def schedule(self) -> None:
        self._schedule(self.request.steps, self.request.branch)

    def _schedule(self, wanted: Collection[str], branch: str | None) -> None:
        document, manifest, providers = self.request.document, self._manifest, self._providers
        workflow = CheckedManifest(
            manifest, self._graph, self._waves, providers, self._arguments, self._commands
        )
        self.workflow = self.take(schedule(workflow, self.format.engine_rules, wanted, branch))
        if any(sign in document.source.text for sign in _SIGNS_OF_A_PASSWORD):
            from ..planning.passwords import find_passwords  # Imported here: often not needed.

            self.passwords = self.take(find_passwords(document, manifest, providers))

    def result(self) -> ManifestResult:
        return self


def selected_by_files(compilation: Compilation) -> list[str]:
    """Explains each step that was selected because it writes a file that another reads."""
    result = compilation.result
    workflow = result.whole_workflow if isinstance(result, ManifestResult) else None
    return list(workflow.schedule.notes) if workflow else []
