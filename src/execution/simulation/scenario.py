"""A scenario, the steps that its names and matches select, and the outcome of each attempt."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from fnmatch import translate
from itertools import combinations
from typing import NamedTuple, TypeAlias, TypeVar

from ...diagnostics.frozen import FrozenMap
from ...plan.model import Plan, PlanStep
from ...syntax.shapes.durations import SECOND
from ..events import RunStatus, Status

# Pairs of a field and its value, such as ("step", "unit").
Match: TypeAlias = frozenset[tuple[str, str]]

_Text = TypeVar("_Text", bound=str)


class Outcome(NamedTuple):
    """What one attempt does."""

    duration_ns: int = SECOND
    fail: str | None = None  # the reason
    output: str | None = None
    cancel: bool = False  # it ends as cancelled, for the reason in `fail`


class ScenarioRule(NamedTuple):
    """What the attempts of the matching steps do."""

    match: Match
    outcomes: tuple[Outcome, ...]  # the last stands for all further attempts


class Scenario(NamedTuple):
    """A scenario file's content. A branch, event or status is a tuple only if there are several."""

    name: str | None = None
    branch: str | tuple[str, ...] | None = None
    rules: tuple[ScenarioRule, ...] = ()
    unmatched: Outcome = Outcome()
    expected_run: RunStatus | None = None
    expected_steps: Mapping[str, Status | tuple[Status, ...]] = FrozenMap()
    fail_each: Match | None = None
    parameters: Mapping[str, str] = FrozenMap()  # `set`
    # for a GitHub workflow
    event: str | tuple[str, ...] | None = None
    tag: str | None = None
    changed: tuple[str, ...] | None = None
    default_branch: str | None = None


def as_tuple(value: _Text | tuple[_Text, ...]) -> tuple[_Text, ...]:
    """Returns one text, or several, as a tuple."""
    return value if isinstance(value, tuple) else (value,)


def traits(step: PlanStep) -> Match:
    """Returns the narrowest match for a step: its id, provider and capability."""
    return frozenset(
        {"step": step.id, "provider": step.provider, "capability": step.capability or ""}.items()
    )


def subsets(match: Match) -> Iterator[Match]:
    """Yields the match, and each match that has only some of its fields: eight at most."""
    for size in range(len(match) + 1):
        yield from map(frozenset, combinations(match, size))


class Selector:
    """Selects steps. Methods return step ids in plan order."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.names = dict.fromkeys([*plan.steps_by_id, *plan.groups])  # of steps and groups
        self._expanders = [step.id for step in plan.steps if step.expand]
        self._matches: dict[Match, list[str]] = {}
        self._members: dict[str, list[str]] = {}  # a step is its own only member
        for step in plan.steps:
            for match in subsets(traits(step)):
                self._matches.setdefault(match, []).append(step.id)
            self._members[step.id], group = [step.id], step.parent
            # A step that added others stands for itself alone.
            while group is not None and group in plan.groups:
                self._members.setdefault(group, []).append(step.id)
                group = plan.groups[group]

    def is_pattern(self, name: str) -> bool:
        return "*" in name and name not in self.names

    def may_match_added(self, match: Match) -> bool:
        """Whether a step that the plan does not have yet may fit the match."""
        name = dict(match).get("step", "*")
        return any("*" in name or name.startswith(f"{each}/") for each in self._expanders)

    def named(self, name: str) -> Sequence[str]:
        """Returns the step of that id, a group's steps, or all of either that fit a pattern."""
        if self.is_pattern(name) and name not in self._members:
            # Only `*` is special, as the id of a step that comes from `each` has brackets.
            fits = re.compile(translate(re.sub(r"[\[?]", r"[\g<0>]", name))).match
            chosen = {step for each in filter(fits, self.names) for step in self.named(each)}
            self._members[name] = [step for step in self._plan.steps_by_id if step in chosen]
        return self._members.get(name, ())

    def matching(self, match: Match) -> Sequence[str]:
        """Returns the steps that fit all fields of a match."""
        name = dict(match).get("step")
        if match not in self._matches and name is not None:
            others = match - {("step", name)}
            steps = map(self._plan.step, self.named(name))
            self._matches[match] = [step.id for step in steps if others <= traits(step)]
        return self._matches.get(match, ())


Outcomes: TypeAlias = tuple[Outcome, ...]  # one for each attempt; the last one repeats


class OutcomeTable:
    """Looks up each attempt's outcome. Steps in `failing` and `cancelled` always end so."""

    def __init__(
        self,
        by_step: Mapping[str, Outcomes],
        unmatched: Outcome,
        failing: Collection[str] = (),
        cancelled: Collection[str] = (),
    ) -> None:
        self._by_step, self._unmatched, self._failing = by_step, unmatched, frozenset(failing)
        self._cancelled = frozenset(cancelled)

    def outcomes(self, step: PlanStep) -> Outcomes:
        return self._by_step.get(step.id, (self._unmatched,))

    def outcome(self, step: PlanStep, number: int) -> Outcome:
        outcomes = self.outcomes(step)
        outcome = outcomes[min(number, len(outcomes)) - 1]
        if step.id in self._failing and (outcome.fail is None or outcome.cancel):
            return Outcome(outcome.duration_ns, "made to fail")
        is_cancelled = step.id in self._cancelled and step.id not in self._failing
        if is_cancelled or (outcome.cancel and outcome.fail is None):
            return Outcome(outcome.duration_ns, "made to cancel", cancel=True)
        return outcome
