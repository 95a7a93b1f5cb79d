"""Plays the runs that a scenario asks for, until one breaks an expectation."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple, TypeAlias, cast

from ...diagnostics import InputError
from ...diagnostics.frozen import FrozenMap
from ...diagnostics.spelling import require
from ...diagnostics.wording import count, quote_all
from ...plan.growth import as_compiled
from ...plan.model import Plan, PlanStep
from ...providers.catalogue import Catalogue, builtin_catalogue
from ..events import Event, RunStatus, Status
from ..rules import EngineRules
from ..scheduler import Scheduler, drive
from ..state import RunInputs
from .scenario import Outcomes, OutcomeTable, Scenario, Selector, as_tuple
from .setup import Overrides as Overrides
from .setup import SimulatedFormat
from .virtual import VirtualRuntime

# For all the runs of one scenario.
MAX_RUNS = 10_000
MAX_TOTAL_EVENTS = 10_000_000
MAX_EXPANSIONS = 500

_EVENTS_OF_A_STEP = 4  # if it has one attempt
_NEVER_STARTED = ("skipped", "not-run")

_Expected: TypeAlias = Status | RunStatus | tuple[Status, ...]


class Unmet(NamedTuple):
    """An expectation that failed. `step` is None for the run's own status."""

    step: str | None
    expected: _Expected
    actual: Status | RunStatus
    reason: str | None


class Run(NamedTuple):
    events: tuple[Event, ...]
    status: RunStatus
    steps: Mapping[str, Status]  # each step's final status, in the plan's order
    unmet: tuple[Unmet, ...]


class Verdict(NamedTuple):
    """The first run that breaks an expectation or, if none does, the first of all."""

    run: Run
    overrides: Overrides  # the settings that reproduce this run alone
    number: int  # of that run, from 1
    runs: int  # how many the scenario has


class Simulation:
    """The runs of a scenario: one for each event, branch and step of its `failEach`.

    Raises InputError for a step or a parameter that does not fit the plan, or past a limit.
    """

    def __init__(
        self,
        plan: Plan,
        format: SimulatedFormat,
        scenario: Scenario,
        overrides: Overrides,
        catalogue: Callable[[], Catalogue] = builtin_catalogue,
    ) -> None:
        plan, self._format = as_compiled(plan), format
        self._simulator, self._own_steps = format.simulator(plan), plan.steps_by_id
        self._plan, self._catalogue = self._simulator.plan, catalogue
        # Names are looked up among all the steps that the scenario's outputs can add.
        if (plan := self._expanded_plan(scenario)) is not self._plan:
            self._simulator = format.simulator(plan)
        self._selector = Selector(plan)
        self._require_matches(scenario)
        for name in (*overrides.fail, *overrides.cancel, *scenario.expected_steps):
            if not self._selector.named(name):
                require("step", name, self._selector.names)
        self._scenario, self._outcomes = scenario, _outcomes_by_step(scenario, self._selector)
        if overrides.branch is not None and overrides.tag is not None:
            raise InputError("a run is of a branch or of a tag; give one of them")
        events = (overrides.event,) if overrides.event is not None else _listed(scenario.event)
        starts = [
            overrides._replace(event=event, branch=branch)
            for event in events
            for branch in self._branches(overrides._replace(event=event))
        ]
        failures = [overrides.fail] if overrides.fail else self._failures()
        self._count = len(starts) * len(failures)
        self._check_limits(self._count * len(plan.steps) * _EVENTS_OF_A_STEP)
        self._runs = [start._replace(fail=fail) for start in starts for fail in failures]
        # Reports invalid inputs before any run is played.
        for start in {each.event: each for each in reversed(starts)}.values():
            self._prepare(start, OutcomeTable(self._outcomes, scenario.unmatched))

    def verdict(self) -> Verdict:
        """Plays the runs in order, and stops at the first that breaks an expectation."""
        first, events = None, 0
        for number, overrides in enumerate(self._runs, 1):
            self._check_limits(events)
            verdict = Verdict(self.play(overrides), overrides, number, self._count)
            if verdict.run.unmet:
                return verdict
            first = first or verdict
            events += len(verdict.run.events)
        assert first is not None
        return first

    def _grown(self, plan: Plan, step: PlanStep, output: str) -> Plan:
        return self._format.grow(plan, step, output, self._catalogue())

    def _expanded_plan(self, scenario: Scenario) -> Plan:
        """Returns the plan after each expanding step has added its first successful output."""
        plan, seen = self._plan, 0
        while expanders := [step for step in plan.steps[seen:] if step.expand]:
            table = OutcomeTable(_outcomes_by_step(scenario, Selector(plan)), scenario.unmatched)
            seen = len(plan.steps)
            for step in expanders:
                outputs = [each.output for each in table.outcomes(step) if each.fail is None]
                with suppress(InputError):  # The run shows the mistake, as that step's failure.
                    plan = self._grown(plan, step, outputs[0] or "") if outputs else plan
                if len(plan.generations) > MAX_EXPANSIONS:
                    raise InputError(
                        f"limit-exceeded: the scenario's outputs add steps more than "
                        f"{MAX_EXPANSIONS:,} times; let fewer of those steps expand again"
                    )
        return plan

    def _require_matches(self, scenario: Scenario) -> None:
        """Refuses a rule for an added step, if the scenario adds none like it."""
        for match, _ in scenario.rules:
            if self._selector.may_match_added(match) and not self._selector.matching(match):
                values = quote_all(sorted(value for _, value in match))
                raise InputError(
                    f"the scenario's rule for {values} matches no step, not even one that its "
                    "outputs add"
                )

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

    def _branches(self, overrides: Overrides) -> tuple[str | None, ...]:
        """Returns the branches to play. None stands for a tag, or for the default branch."""
        if overrides.branch is not None or self._merged(overrides).tag is not None:
            return (overrides.branch,)
        return _listed(self._scenario.branch or self._plan.branch)

    def _merged(self, overrides: Overrides) -> Overrides:
        """Fills in the scenario's value wherever the caller gives none."""
        scenario = self._scenario
        tag = scenario.tag if overrides.tag is None and overrides.branch is None else overrides.tag
        own = self._simulator.applicable(scenario.parameters, overrides.event)
        default = overrides.default_branch
        return overrides._replace(
            parameters={**own, **overrides.parameters},
            tag=tag,
            changed=scenario.changed if overrides.changed is None else overrides.changed,
            default_branch=scenario.default_branch if default is None else default,
        )

    def _prepare(self, overrides: Overrides, table: OutcomeTable) -> tuple[EngineRules, RunInputs]:
        rules, inputs = self._simulator.prepare(self._merged(overrides), table)
        # Nobody can interrupt a simulation, so no service may stay.
        return rules, inputs._replace(scenario=self._scenario.name, detaches_services=True)

    def play(self, overrides: Overrides) -> Run:
        """Plays one run. The steps that `overrides` names must be in the plan."""
        plan, scenario = self._plan, self._scenario
        failing = [step for name in overrides.fail for step in self._selector.named(name)]
        cancelled = [step for name in overrides.cancel for step in self._selector.named(name)]
        table = OutcomeTable(self._outcomes, scenario.unmatched, failing, cancelled)
        runtime = VirtualRuntime(plan, table)

        def grow(plan: Plan, step: PlanStep, output: str) -> Plan:
            runtime.plan = self._grown(plan, step, output)
            return runtime.plan

        scheduler = Scheduler(plan, *self._prepare(overrides, table), grow=grow)
        drive(scheduler, runtime)
        names = (*self._own_steps, *runtime.plan.steps_by_id)
        return Run(
            events=tuple(runtime.events),
            status=cast(RunStatus, runtime.events[-1].status),
            steps=FrozenMap(
                {name: scheduler.state.statuses.get(name, "not-run") for name in names}
            ),
            unmet=tuple(self._unmet(runtime.events)),
        )

    def _unmet(self, events: Iterable[Event]) -> Iterator[Unmet]:
        """Yields each expectation that the events of a finished run break."""
        ends: dict[str | None, tuple[Status | RunStatus, str | None]]
        ends = defaultdict(lambda: ("not-run", "it was not added"))
        for event in events:
            if event.status and event.type in ("step-finished", "run-finished"):
                ends[event.step] = event.status, event.reason

        def check(subject: str | None, expected: _Expected) -> Iterator[Unmet]:
            status, reason = ends[subject]
            if status == "unknown" or status not in as_tuple(expected):
                yield Unmet(subject, expected, status, reason)

        if self._scenario.expected_run:
            yield from check(None, self._scenario.expected_run)
        for name, expected in self._scenario.expected_steps.items():
            steps = self._selector.named(name)
            if not self._selector.is_pattern(name):
                # A group is `not-run` if one of its steps is. That must not hide one that did run.
                started = [step for step in steps if ends[step][0] not in _NEVER_STARTED]
                steps = [name, *started] if ends[name][0] in _NEVER_STARTED else [name]
            for step in steps:
                yield from check(step, expected)


def _listed(value: str | tuple[str, ...] | None) -> tuple[str | None, ...]:
    """Returns a field's values. An absent field has one, None, which stands for its default."""
    return as_tuple(value) if value else (None,)


def _outcomes_by_step(scenario: Scenario, selector: Selector) -> dict[str, Outcomes]:
    """Returns each step's outcomes, from the first rule that matches it."""
    rules = reversed(scenario.rules)
    return {step: rule.outcomes for rule in rules for step in selector.matching(rule.match)}
