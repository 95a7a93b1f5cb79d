"""Plays one run of a plan, and holds it against a scenario's expectations."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from ..diagnostics.lookup import require
from ..execution.events import Event, RunStatus, Status
from ..execution.runtime import drive
from ..execution.scheduler import Scheduler
from ..execution.state import RunInputs
from ..formats import format_of_engine
from ..plan.model import Plan
from ..text.frozen import FrozenMap
from .scenario import Scenario
from .script import Script
from .virtual import VirtualRuntime


class Unmet(NamedTuple):
    """An expectation that failed. `step` is None for the run's own status."""

    step: str | None
    expected: Status | RunStatus
    actual: Status | RunStatus
    reason: str | None


class Run(NamedTuple):
    events: tuple[Event, ...]
    status: RunStatus
    steps: Mapping[str, Status]  # each step's final status, in the plan's order
    unmet: tuple[Unmet, ...]


def play(
    plan: Plan, scenario: Scenario, branch: str | None = None, fail: Collection[str] = ()
) -> Run:
    """`branch` and `fail` win over the scenario. Raises InputError past the limit on events."""
    for name in (*fail, *scenario.expected_steps):
        require("step", name, plan.steps_by_id)
    rules = format_of_engine(plan.engine).engine_rules
    branches = (branch, scenario.branch, plan.branch, rules.default_branch)
    branch = next(each for each in branches if each is not None)
    runtime = VirtualRuntime(plan, Script(scenario, fail))
    scheduler = Scheduler(plan, rules, RunInputs(branch, scenario=scenario.name))
    drive(scheduler, runtime)
    ends = {
        event.step: (event.status, event.reason)
        for event in runtime.events
        if event.status and event.type in ("step-finished", "run-finished")
    }
    return Run(
        events=tuple(runtime.events),
        status="failed" if ends[None][0] == "failed" else "succeeded",
        steps=FrozenMap({step.id: scheduler.state.statuses[step.id] for step in plan.steps}),
        unmet=tuple(_unmet(scenario, ends)),
    )


def _unmet(
    scenario: Scenario, ends: Mapping[str | None, tuple[Status | RunStatus, str | None]]
) -> Iterator[Unmet]:
    for name, expected in ((None, scenario.expected_run), *scenario.expected_steps.items()):
        if expected is not None and ends[name][0] != expected:
            yield Unmet(name, expected, *ends[name])
