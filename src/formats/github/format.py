"""GitHub's entry in the table of formats."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import TYPE_CHECKING

from ...execution.rules import EngineRules
from ...pipeline.format import Format, Request, Stages

if TYPE_CHECKING:
    from ...diagnostics import Diagnostic
    from ...execution.behaviour.cases import CaseSource
    from ...execution.simulation.setup import Simulator
    from ...plan.model import Plan, PlanStep
    from ...syntax.shapes.declarations import Record
    from ...syntax.yaml.nodes import Document

_WORKFLOW_PATH = r"(?s)(?:(.*)[/\\:])?\.github[/\\]workflows[/\\][^/\\]*\.ya?ml"
_TOP_KEY = r"""(?:[\r\n]|[{{,]\s*)["']?{}["']?[ \t]*:"""
_MANIFEST_HEADER = r"""\napiVersion:[ \t"']*(?:shipwright\.dev|waveplan)/"""


class GitHubFormat(Format):
    engine = "github"
    engine_rules = EngineRules("needs", "skipped", "skipped", "all", default_branch="main")
    step_noun = "job"
    not_runnable = (
        "a GitHub workflow, which GitHub Actions runs; "
        'waveplan runs those with "apiVersion: waveplan/v1"'
    )

    def claims_file(self, path: str, text: str) -> bool:
        """Whether it is in `.github/workflows`, or has `on` and `jobs`, and is no manifest.

        An action's file is claimed too, so that one error can say what it is.
        """
        if path.endswith(("action.yml", "action.yaml")) and "\nruns:" in "\n" + text:
            return True
        if self.repository_of(path) is not None:
            return "apiVersion" not in text or not re.search(_MANIFEST_HEADER, "\n" + text)
        return "jobs" in text and all(
            bool(re.search(_TOP_KEY.format(key), "\n" + text)) == is_wanted
            for key, is_wanted in (("jobs", True), ("on", True), ("(?:apiVersion|spec)", False))
        )

    def repository_of(self, path: str) -> str | None:
        match = re.fullmatch(_WORKFLOW_PATH, path) if ".github" in path else None
        return match and (match[1] or "")

    def may_name_files(self, path: str, text: str) -> bool:
        return self.repository_of(path) is not None

    def parse(self, content: bytes | str, name: str) -> tuple[Document, list[Diagnostic]]:
        from .stages.parse import parse

        return parse(content, name)

    def stages(self, request: Request) -> Stages:
        from .workflow_stages import WorkflowStages

        return WorkflowStages(request)

    def code_modules(self) -> Iterable[ModuleType]:
        from . import codes
        from .findings import codes as finding_codes
        from .findings import gate_codes

        return codes, finding_codes, gate_codes

    @property
    def outline(self) -> Record:
        from .stages.keys import OUTLINE

        return OUTLINE

    def simulator(self, plan: Plan) -> Simulator:
        from .simulation.simulator import JobSimulator

        return JobSimulator(plan, self.engine_rules)

    def case_source(self) -> CaseSource:
        from .cases.source import WorkflowCases

        return WorkflowCases()

    def plan_mistakes(self, plan: Plan) -> Iterator[str]:
        has_jobs = {bool(plan.github), *("job" in step.command for step in plan.steps)}
        if has_jobs != {plan.engine == self.engine}:
            yield '"engine" does not fit the rest of the plan'

    def condition(self, step: PlanStep) -> str:
        from .drawing import planned_condition

        return planned_condition(step)


FORMAT = GitHubFormat()
