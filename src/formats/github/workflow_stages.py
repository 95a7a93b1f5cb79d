"""Runs the seven stages on a workflow, and holds their results."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ...diagnostics import Diagnostic, InputError
from ...pipeline.format import Request, Stages
from ...pipeline.stage5_cycles import find_waves
from .codes import JobCycleError
from .findings import prove
from .stages.calls import check_arguments, check_calls
from .stages.graph import CheckedWorkflow, build_graph, select
from .stages.interpolation import read_expressions
from .stages.providers import load_providers, with_outputs
from .stages.repository import Repository
from .stages.structure import read_structure

if TYPE_CHECKING:
    from ...diagnostics.secrecy.sources import Masks
    from ...pipeline.drawing import Drawing
    from ...pipeline.names import Names
    from ...plan.model import Plan


class WorkflowStages(Stages):
    """The `Stages` of a workflow, and their `Result`. Lazy imports let `check` start fast."""

    passwords = ()  # The plan has only hashes of what could hold one.
    included = ()  # A called workflow is checked as a file of its own.

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._repository = Repository(request.loader)
        self.checked: CheckedWorkflow | None = None  # None if the file stopped at stage 1 or 2

    def read_structure(self) -> bool:
        workflow = self.take(read_structure(self.request.document))
        if workflow is not None:
            self._workflow = workflow
        return workflow is not None

    def interpolate(self) -> None:
        self._expressions = self.take(read_expressions(self._workflow))

    def build_graph(self) -> None:
        # Stage 6 is done early, because a job that calls a workflow has that one's outputs.
        self._providers, self._call_errors = load_providers(self._workflow, self._repository)
        self._workflow = with_outputs(self._workflow, self._providers)
        self._graph = self.take(build_graph(self._workflow, self._expressions))

    def find_waves(self) -> None:
        self._waves = self.take(find_waves(self._graph, JobCycleError))

    def resolve_providers(self) -> None:
        self.diagnostics += self._call_errors

    def bind(self) -> None:
        self.diagnostics += check_arguments(self._workflow, self._providers)
        self.diagnostics += check_calls(self._workflow, self._providers)

    def schedule(self) -> None:
        self.checked = CheckedWorkflow(self._workflow, self._expressions, self._graph, self._waves)
        self._selected = select(self._graph, self._waves, self.request.steps)

    def result(self) -> "WorkflowStages":
        return self

    @property
    def is_whole(self) -> bool:
        return self.checked is not None

    def warnings(self, diagnostics: list[Diagnostic]) -> Iterable[Iterable[Diagnostic]]:
        return [prove(self.checked, self._repository)] if self.checked else ()

    def explain(self, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
        return diagnostics

    def masks(self) -> "Masks":
        from .secrecy import find_masks

        return find_masks(self.request.document)

    def plan(self) -> "Plan":
        from .planning.assembly import assemble_plan

        assert self.checked
        if self.request.branch is not None:
            raise InputError(
                "a branch alone does not decide which of GitHub's jobs run; "
                'see what it does with "waveplan simulate --branch"'
            )
        return assemble_plan(self.checked, self._selected, self._providers)

    def drawing(self, details: bool = True) -> "Drawing":
        from .drawing import draw_workflow

        assert self.checked
        return draw_workflow(self.checked)

    def names(self) -> "Names":
        from .names import names_in

        assert self.checked
        return names_in(self.checked)
