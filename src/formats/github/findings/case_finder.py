"""Searches for an example run that demonstrates a finding."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ....diagnostics import InputError
from ....diagnostics.wording import Reason
from ..expressions.solver import Goal, SearchBudget, find_witness
from ..expressions.templates import parse_condition
from ..expressions.values import Value
from ..gates.verdict import verdict
from ..job_rules import JobData, Result, Results, decide, job_scope, visible_result
from ..triggers.events import TriggerEvent
from ..triggers.kinds import kind_of
from ..triggers.settings import DEFAULT_BRANCH, event_settings, well_typed, write_setting
from .valid_jobs import ValidJobs

_BUDGET = 15_000
_SOLVER_STEPS = 300
_REF_PATHS = ("github.ref", "github.ref_name")


class Case(NamedTuple):
    event: TriggerEvent
    results: Results  # of a job and its ancestors


class CaseFinder:
    """Simulates a job and its ancestors, choosing values for the unknowns in their conditions."""

    def __init__(self, valid: ValidJobs) -> None:
        self._valid = valid
        self._budget = SearchBudget(_BUDGET)
        self._accepted: dict[tuple[str, str, Result], bool] = {}  # for gates that ignore the event

    def accepts(self, gate: JobData, need: str, event: TriggerEvent, result: Result) -> bool | None:
        """Whether the gate may pass if one need has this result. None if the budget is used up."""
        key = gate.id, need, result
        if key not in self._accepted or gate.gate_reads_event:
            if not self._budget.spend(1 + len(gate.needs) // 4):
                return None
            self._accepted[key] = not self.fails_on(gate, need, event, result)
        return self._accepted[key]

    def is_lenient(self, gate: JobData, need: str, event: TriggerEvent, result: Result) -> bool:
        """Whether the gate fails if the dependency fails, but may pass if it has `result`."""
        may_pass = self.accepts(gate, need, event, result)
        return bool(may_pass) and self.accepts(gate, need, event, "failed") is False

    def fails_on(
        self, gate: JobData, need: str, event: TriggerEvent, result: Result = "failed"
    ) -> bool:
        """Whether the gate fails if one need has this result and the others succeed."""
        results: dict[str, Result] = dict.fromkeys(gate.needs, "succeeded")
        return verdict(gate, self._valid.jobs, {**results, need: result}, event).result == "failed"

    def play(
        self,
        gate: JobData,
        event: TriggerEvent,
        failing: str | None = None,
        ending: Result = "failed",
    ) -> Case | None:
        """Returns a run up to `gate` in which `failing` has that ending, if it finds one."""
        valid, jobs = self._valid, self._valid.jobs
        first = [*valid.ancestors(failing), failing] if failing else []
        results: dict[str, Result] = {}
        for name in dict.fromkeys([*first, *valid.ancestors(gate.id), gate.id]):
            job, earlier = valid.extract(name), valid.ancestors(name)
            if not self._budget.spend(1 + len(earlier) // 20 + len(job.condition) // 25):
                return None
            ancestors = {each: results[each] for each in earlier}
            decision = decide(job, jobs, ancestors, event)
            if isinstance(decision.reason, Reason):  # Some values would decide it.
                event = self._resolve(job, ancestors, event)
                decision = decide(job, jobs, ancestors, event)
            result: Result = "unknown" if decision.runs is None else "skipped"
            if decision.runs and name == failing and not job.is_gate:
                result = ending
            elif decision.runs:
                result = verdict(job, jobs, ancestors, event).result
            results[name] = visible_result(job, result, jobs, ancestors, event)
            if name == failing and results[name] != ending:
                return None
        return Case(event, results)

    def _resolve(self, job: JobData, ancestors: Results, event: TriggerEvent) -> TriggerEvent:
        """Adds values to the event that make the job run or, failing that, make it skip."""
        scope = job_scope(job, self._valid.jobs, ancestors, event)
        for wanted in (True, False):
            goal = Goal(parse_condition(job.condition).tree, scope, wanted)
            witness = find_witness([goal], _SOLVER_STEPS, self._budget)
            if witness and (chosen := _with_values(event, witness)):
                return chosen
        return event


def _with_values(event: TriggerEvent, witness: Mapping[str, Value]) -> TriggerEvent | None:
    """Adds the solver's values to an event, as `simulate` would read them from its flags.

    Returns None if no flag can give one of them, or if the event cannot have it.
    """
    settings: dict[str, Value] = {}
    for path, value in witness.items():
        if (match := re.fullmatch(r"([^*]+)\.\*(?:\.([\w-]+))?", path)) and isinstance(value, list):
            path, value = match[1], [{match[2]: item} for item in value] if match[2] else value
        if not re.fullmatch(r"[\w.-]+", path) or re.fullmatch(r"needs\.[^.]*\.result", path):
            return None
        text = write_setting(path, well_typed(path, value))
        is_default_ref = kind_of(event.name).ref == "default-branch" and path in _REF_PATHS
        if path == DEFAULT_BRANCH or is_default_ref:
            event = event._replace(default_branch=text.removeprefix("refs/heads/") or "main")
            continue
        try:
            settings |= event_settings(event.name, event.filters, path, text)
        except InputError:
            return None
    return event._replace(values={**settings, **event.values})
