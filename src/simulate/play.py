"""Plays the runs that a scenario asks for, until one breaks an expectation."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from ..diagnostics import InputError
from ..diagnostics.lookup import require
from ..execution.events import Event, RunStatus, Status
from ..execution.parameters import bind_parameters
from ..execution.runtime import drive
from ..execution.scheduler import Scheduler
from ..execution.state import RunInputs
from ..formats import format_of_engine
from ..manifest.conditions import parse_condition
from ..plan.model import Plan
from ..text.frozen import FrozenMap
from ..text.wording import count
from .expectations import Unmet as Unmet
from .expectations import unmet_expectations
from .scenario import Scenario, ScenarioRule, as_tuple
from .script import Script
from .selector import Selector
from .virtual import VirtualRuntime

# For all the runs of one scenario.
MAX_RUNS = 10_000
MAX_TOTAL_EVENTS = 10_000_000

_EVENTS_OF_A_STEP = 4  # if it has one attempt


class Run(NamedTuple):
    events: tuple[Event, ...]
    status: RunStatus
    steps: Mapping[str, Status]  # each step's final status, in the plan's order
    unmet: tuple[Unmet, ...]


class Overrides(NamedTuple):
    """What a caller says of a run. It wins over the scenario."""

    branch: str | None = None
    fail: tuple[str, ...] = ()  # ids, groups or patterns; they stand in for `failEach`
    parameters: Mapping[str, str] = FrozenMap()


class Verdict(NamedTuple):
    """The first run that breaks an expectation or, if none does, the first of all."""

    run: Run
    overrides: Overrides  # with which the scenario plays that run alone
    number: int  # of that run, from 1
    runs: int  # how many the scenario has


def play(
    plan: Plan,
    scenario: Scenario,
    branch: str | None = None,
    fail: Collection[str] = (),
    parameters: Mapping[str, str] = FrozenMap(),
) -> Run:
    """Returns the run of the scenario's verdict. Raises InputError as Simulation does."""
    return Simulation(plan, scenario, Overrides(branch, tuple(fail), parameters)).verdict().run


class Simulation:
    """The runs of a scenario: one for each of its branches and each step of its `failEach`.

    Raises InputError for a step or a parameter that does not fit the plan, or past a limit.
    """

    def __init__(self, plan: Plan, scenario: Scenario, overrides: Overrides) -> None:
        self._plan, self._selector = plan, Selector(plan)
        self._rules = format_of_engine(plan.engine).engine_rules
        for name in (*overrides.fail, *scenario.expected_steps):
            if not self._selector.named(name):
                require("step", name, self._selector.names)
        self._scenario = scenario._replace(rules=tuple(self._rules_by_step(scenario)))
        given = {**scenario.parameters, **overrides.parameters}
        self._parameters = bind_parameters(plan, given, _parameters_in_conditions(plan))
        choices = (overrides.branch, scenario.branch, plan.branch, self._rules.default_branch)
        branches = as_tuple(next(each for each in choices if each not in (None, ())))
        failures = [overrides.fail] if overrides.fail else self._failures()
        self._count = len(branches) * len(failures)
        self._check_limits(self._count * len(plan.steps) * _EVENTS_OF_A_STEP)
        self._runs = [
            overrides._replace(branch=branch, fail=fail) for branch in branches for fail in failures
        ]

    def verdict(self) -> Verdict:
        """Plays the runs in order, and stops at the first that breaks an expectation."""
        first, events = None, 0
        for number, overrides in enumerate(self._runs, 1):
            self._check_limits(events)
            verdict = Verdict(self._play(overrides), overrides, number, self._count)
            if verdict.run.unmet:
                return verdict
            first = first or verdict
            events += len(verdict.run.events)
        assert first is not None
        return first

    def _rules_by_step(self, scenario: Scenario) -> Iterator[ScenarioRule]:
        """Yields, for each step that a rule matches, the first such rule narrowed to that step."""
        decided: set[str] = set()
        for match, outcomes in scenario.rules:
            for step in self._selector.matching(match):
                if step not in decided:
                    decided.add(step)
                    yield ScenarioRule(frozenset([("step", step)]), outcomes)

    def _failures(self) -> list[tuple[str, ...]]:
        """Returns the steps to fail, for each run on one branch."""
        match = self._scenario.fail_each
        if match is None:
            return [()]
        if steps := self._selector.matching(match):
            return [(step,) for step in steps]
        raise InputError('the scenario\'s "failEach" matches no step of this plan')

    def _check_limits(self, events: int) -> None:
        if self._count > MAX_RUNS:
            excess = f"is past the limit of {MAX_RUNS:,}"
        elif self._count > 1 and events > MAX_TOTAL_EVENTS:
            excess = f"would pass the limit of {MAX_TOTAL_EVENTS:,} events in all"
        else:
            return
        raise InputError(
            f"limit-exceeded: a scenario of {count(self._count, 'run')} {excess}; "
            'narrow "failEach", or list fewer branches'
        )

    def _play(self, overrides: Overrides) -> Run:
        plan, scenario = self._plan, self._scenario
        failing = [step for name in overrides.fail for step in self._selector.named(name)]
        runtime = VirtualRuntime(plan, Script(scenario, failing))
        inputs = RunInputs(overrides.branch, self._parameters, scenario=scenario.name)
        scheduler = Scheduler(plan, self._rules, inputs)
        drive(scheduler, runtime)
        return Run(
            events=tuple(runtime.events),
            status="failed" if scheduler.state.failed else "succeeded",
            steps=FrozenMap({step.id: scheduler.state.statuses[step.id] for step in plan.steps}),
            unmet=tuple(unmet_expectations(scenario, self._selector, runtime.events)),
        )


def _parameters_in_conditions(plan: Plan) -> set[str]:
    """Returns the parameters that a `when` tests. No other can change a simulated run."""
    conditions = (parse_condition(key) for step in plan.steps for key in step.when)
    return {each.name for each in conditions if each and each.subject == "parameter"}
