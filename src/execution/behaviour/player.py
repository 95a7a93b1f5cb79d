"""Plays cases with the simulator, on as few steps of a plan as are needed, within a budget."""

from collections.abc import Collection, Iterable, Mapping
from functools import cache, partial
from typing import NamedTuple

from ... import dag
from ...diagnostics import InputError
from ...diagnostics.frozen import FrozenMap
from ...diagnostics.wording import Reason
from ...plan.diff.behaviour import RunCase, StepBehaviour
from ...plan.growth import as_compiled
from ...plan.model import Plan
from ..simulation.play import Overrides, Simulation
from ..simulation.scenario import Outcome, Scenario, ScenarioRule
from .cases import CaseSpace, TabledFormat, Variable, only_steps

MAX_CASES = 128
MAX_PLAYED_STEPS = 10_000  # in all the runs of one table or diff; a long condition counts as more
THOROUGH = 100  # the factor by which `--thorough` raises both

_BEHAVIOURS: Mapping[str, StepBehaviour] = {
    "succeeded": "runs",
    "failed": "fails",
    "skipped": "skipped",
    "not-run": "skipped",
    "cancelled": "cancelled",
}
IDLE = ("skipped", "absent")
_COST_OF_A_RUN = 2  # in steps


class BudgetSpent(Exception):
    """Raised in place of a run that the budget does not cover."""


class PlayBudget:
    """Counts played steps instead of time, so that the result is the same on every machine."""

    def __init__(self, thorough: bool) -> None:
        factor = THOROUGH if thorough else 1
        self.cases = MAX_CASES * factor
        self._steps: float = MAX_PLAYED_STEPS * factor

    def spend(self, steps: float) -> None:
        if self._steps <= 0:
            raise BudgetSpent
        self._steps -= steps + _COST_OF_A_RUN


class Played(NamedTuple):
    """The results of one run by step, and of the run itself under None."""

    results: Mapping[str | None, StepBehaviour] = {}
    reasons: Mapping[str | None, str] = {}  # of the unknown results
    refusal: str = ""  # why the simulator did not accept the case

    def of(self, step: str | None) -> StepBehaviour:
        return self.results.get(step, "absent")

    @property
    def starts(self) -> bool:
        return self.of(None) not in IDLE

    def asks_for(self, step: str | None, space: CaseSpace, case: RunCase) -> Variable | None:
        """Returns a variable that the case leaves open, and on which the step's result depends."""
        variables = filter(None, map(space.unknowns.get, Reason(self.reasons.get(step, "")).paths))
        chosen = {each.subject for each in case.choices}
        return next((each for each in variables if each[0].subject not in chosen), None)


class Player:
    """Plays one plan. It takes and returns the steps' names as `renames` changes them.

    Its `steps` are those that the scheduler plays, such as the jobs of a called workflow.
    """

    def __init__(
        self,
        plan: Plan,
        format: TabledFormat,
        budget: PlayBudget,
        renames: Mapping[str, str] = FrozenMap(),
    ) -> None:
        self._format, self._source, self._budget = format, format.case_source(), budget
        self.plan = self._source.simplified(as_compiled(plan))
        self.wiring = self._source.wiring(as_compiled(plan))
        self._simulator = format.simulator(self.plan)
        played = self._simulator.plan
        self.owners: dict[str, str] = {}  # for each of `steps`, its id in `plan`
        self._names: dict[str, str] = {}  # the new names, by the plan's own
        for step in played.steps:
            owner, parent = step.id, step.parent
            while owner not in self.plan.steps_by_id and parent:
                owner, parent = parent, played.groups[parent]
            self._names[step.id] = renames.get(owner, owner) + step.id.removeprefix(owner)
            self.owners[self._names[step.id]] = owner
        self.steps = {new: own for own, new in self._names.items()}
        self._graph = {name: each.needs for name, each in self.wiring.steps.items()}
        self.needs = {
            self._names[step.id]: [
                self._names[need]
                for need in dict.fromkeys([*step.needs, *self._graph.get(step.id, ())])
                if need in self._names
            ]
            for step in played.steps
        }
        self._costs = dict.fromkeys(self._graph, 0.0)
        for name, owner in self.owners.items():
            self._costs[owner] += self.wiring.steps[owner].cost + len(self.needs[name]) / 8
        self._simulations: dict[object, Simulation] = {}
        self._played: dict[object, Played] = {}
        self.required, self.part = cache(self._required), cache(partial(only_steps, self.plan))

    def _required(self, steps: tuple[str | None, ...]) -> frozenset[str]:
        """Returns the plan's steps that can affect these. None stands for the whole run."""
        if self.wiring.is_coupled or None in steps:
            return frozenset(self._graph)
        owners = [self.owners[name] for name in steps if name in self.owners]
        # One step is enough to see whether the run starts.
        return frozenset(dag.ancestors(self._graph, owners or list(self._graph)[:1]))

    def play(self, case: RunCase, steps: Iterable[str | None]) -> Played:
        """Returns the results of a case, for these steps at least. Raises BudgetSpent."""
        required = self.required((*steps, *case.fail, *case.cancel))
        parameters = self._simulator.applicable(case.parameters, case.event)
        settable = self._source.settable(self.part(required), parameters)
        overrides = Overrides(
            branch=case.branch,
            fail=self._own(case.fail, required),
            cancel=self._own(case.cancel, required),
            parameters=FrozenMap({name: parameters[name] for name in settable}),
            event=case.event,
            tag=case.tag,
            changed=case.changed,
        )
        rules = tuple(
            ScenarioRule(frozenset([("step", own)]), (Outcome(output=text),))
            for name, text in case.outputs.items()
            for own in self._own([name], required)
        )
        if (key := (required, rules, overrides)) not in self._played:
            self._budget.spend(sum(self._costs[name] for name in required))
            try:
                self._played[key] = self._run(*key)
            except InputError as error:
                self._played[key] = Played(refusal=str(error))
        return self._played[key]

    def _own(self, names: Collection[str], required: Collection[str]) -> tuple[str, ...]:
        return tuple(self.steps[name] for name in names if self.owners.get(name) in required)

    def _run(
        self, required: frozenset[str], rules: tuple[ScenarioRule, ...], overrides: Overrides
    ) -> Played:
        if (key := (required, rules)) not in self._simulations:
            plan, scenario = self.part(required), Scenario(rules=rules)
            self._simulations[key] = Simulation(plan, self._format, scenario, overrides)
        run = self._simulations[key].play(overrides)
        names = self._names
        results: dict[str | None, StepBehaviour] = {
            names[step]: _BEHAVIOURS.get(status, "unknown")
            for step, status in run.steps.items()
            if step in names
        }
        results[None] = _BEHAVIOURS.get(run.status, "unknown")
        reasons = {
            event.step and names[event.step]: event.reason or ""
            for event in run.events
            if event.status == "unknown" and (event.step is None or event.step in names)
        }
        return Played(results, reasons)
