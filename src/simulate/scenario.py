"""What a scenario says: how each attempt turns out, and what must come of it."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple, TypeAlias

from ..execution.events import RunStatus, Status
from ..plan.model import PlanStep
from ..shapes.durations import SECOND
from ..text.frozen import FrozenMap

# Pairs of a field and its value, such as ("step", "unit").
Match: TypeAlias = frozenset[tuple[str, str]]


class Outcome(NamedTuple):
    duration_ns: int = SECOND
    fail: str | None = None  # the reason


class ScenarioRule(NamedTuple):
    match: Match
    outcomes: tuple[Outcome, ...]  # the last stands for all further attempts


class Scenario(NamedTuple):
    name: str | None = None
    branch: str | None = None
    rules: tuple[ScenarioRule, ...] = ()
    unmatched: Outcome = Outcome()
    expected_run: RunStatus | None = None
    expected_steps: Mapping[str, Status] = FrozenMap()


def traits(step: PlanStep) -> Match:
    """All that a rule can match in a step."""
    return frozenset(
        {"step": step.id, "provider": step.provider, "capability": step.capability or ""}.items()
    )


def wider(match: Match) -> Iterator[Match]:
    """The match itself, and each one that asks for less. There are eight at most."""
    for size in range(len(match) + 1):
        yield from map(frozenset, combinations(match, size))
