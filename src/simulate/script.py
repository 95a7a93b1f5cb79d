"""Decides what each attempt of a step will do."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from ..manifest.durations import duration_text
from ..manifest.wording import quote
from ..plan.model import Plan, PlanStep
from .scenario import SECOND, Match, Outcome, Scenario, traits, wider


class Attempts(NamedTuple):
    outcomes: tuple[Outcome, ...]  # the last stands for all further ones
    total: int  # how many are made, unless the step is cancelled

    def outcome(self, number: int) -> Outcome:
        return self.outcomes[min(number, len(self.outcomes)) - 1]


class Script:
    """`failing` are the steps whose every attempt fails, after the time that the scenario gives."""

    def __init__(self, plan: Plan, scenario: Scenario, failing: Collection[str]) -> None:
        self._scenario = scenario
        self._failing = frozenset(failing)
        self._timeout_ns = round((plan.execution["timeoutSeconds"] or 0) * SECOND)
        self._first_rule: dict[Match, int] = {}
        for index, rule in enumerate(scenario.rules):
            self._first_rule.setdefault(rule.match, index)

    def attempts(self, step: PlanStep, statuses: Mapping[str, str]) -> Attempts:
        """`statuses` has those of the steps that it needs."""
        for name in step.reads:
            if statuses[name] != "succeeded":
                cause = "failed" if statuses[name] == "failed" else "was skipped"
                reason = f"it reads the output of {quote(name)}, which {cause}"
                return Attempts((Outcome(0, reason),), step.attempts)
        outcomes = []
        for outcome in self._planned(step)[: step.attempts]:
            if 0 < self._timeout_ns < outcome.duration_ns:
                reason = f"timed out after {duration_text(self._timeout_ns)}"
                outcome = Outcome(self._timeout_ns, reason)
            elif step.id in self._failing and outcome.fail is None:
                outcome = Outcome(outcome.duration_ns, "made to fail")
            outcomes.append(outcome)
            if outcome.fail is None:
                return Attempts(tuple(outcomes), len(outcomes))
        return Attempts(tuple(outcomes), step.attempts)

    def _planned(self, step: PlanStep) -> tuple[Outcome, ...]:
        rules = self._first_rule
        matching = [rules[each] for each in wider(traits(step)) if each in rules] if rules else []
        if not matching:
            return (self._scenario.unmatched,)
        return self._scenario.rules[min(matching)].outcomes
