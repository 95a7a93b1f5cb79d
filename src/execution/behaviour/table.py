"""The behaviour table: what each step does in each case, if no step is made to fail."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from ...diagnostics import InputError
from ...diagnostics.wording import count, quote, quote_all
from ...plan.diff.behaviour import Choice, RunCase, StepBehaviour, merged_cases
from ...plan.model import Plan
from .cases import CaseSpace, TabledFormat
from .player import BudgetSpent, PlayBudget, Played, Player

_MAX_BRANCHES = 32  # runs that may be spent on finding out what one cell depends on


class Cell(NamedTuple):
    """What a step does in a case. The last two fields explain an `unknown` result."""

    result: StepBehaviour
    # The step runs if all the choices of any one entry hold, and is skipped otherwise.
    runs_if: tuple[tuple[Choice, ...], ...] = ()
    depends_on: str = ""  # a value that decides it, if `runs_if` could not be worked out


class Column(NamedTuple):
    """Cases in which every step does the same."""

    cases: tuple[RunCase, ...]
    cells: tuple[Cell, ...]  # one for each step


class BehaviourTable(NamedTuple):
    """What runs in each case that starts the workflow."""

    steps: tuple[str, ...]
    columns: tuple[Column, ...]
    gaps: tuple[str, ...]  # what was left out, or could not be decided


def behaviour_table(plan: Plan, format: TabledFormat, thorough: bool = False) -> BehaviourTable:
    """Plays the cases that a plan tells apart. Raises InputError if it cannot be simulated."""
    budget = PlayBudget(thorough)
    player = Player(plan, format, budget)
    space = format.case_source().space([player.plan], {})
    cases = list(islice(space.cases(), budget.cases + 1))
    runs: dict[RunCase, Played] = {}
    with suppress(BudgetSpent):
        for case in cases[: budget.cases]:
            runs[case] = player.play(case, [None])
    if runs and all(run.refusal for run in runs.values()):
        raise InputError(runs[cases[0]].refusal)
    gaps = []
    if len(runs) < len(cases):
        gaps.append(
            f"only {count(len(runs), 'case')} could be played; the first that is left out is "
            f"{quote(cases[len(runs)].name)}; --thorough plays more"
        )
    if space.sampled:
        gaps.append(f"only some values of {quote_all(space.sampled)} were tried")
    columns: dict[tuple[Cell, ...], list[RunCase]] = {}
    triggers = [each.trigger for each in space.triggers]
    for case in sorted(runs, key=lambda case: triggers.index(case.trigger)):
        if runs[case].starts:
            cells = tuple(_cell(player, space, case, runs[case], step) for step in player.steps)
            columns.setdefault(cells, []).append(case)
    merged = tuple(Column(tuple(group), cells) for cells, group in columns.items())
    return BehaviourTable(tuple(player.steps), merged, tuple(gaps))


def _cell(player: Player, space: CaseSpace, case: RunCase, run: Played, step: str) -> Cell:
    if (asked := run.asks_for(step, space, case)) is None:
        return Cell(run.of(step))
    with suppress(BudgetSpent):
        ends = dict(islice(_outcomes(player, space, case, run, step), _MAX_BRANCHES + 1))
        results = set(ends.values()) if len(ends) <= _MAX_BRANCHES else None
        # A gate often passes whether its needs run or not. Mere samples do not prove that.
        if results == {"runs"} and not any(p in space.sampled for c in ends for p in c.parameters):
            return Cell("runs")
        if results == {"runs", "skipped"}:
            running = merged_cases(each for each, result in ends.items() if result == "runs")
            return Cell("unknown", tuple(_added(each, case.choices) for each in running))
    return Cell("unknown", depends_on=asked[0].subject)


def _outcomes(
    player: Player, space: CaseSpace, case: RunCase, run: Played, step: str
) -> Iterator[tuple[RunCase, StepBehaviour]]:
    """Yields the step's result for each value of the unknowns on which it depends."""
    if (asked := run.asks_for(step, space, case)) is None:
        yield case, run.of(step)
    for choice in asked or ():
        narrower = case._replace(choices=(*case.choices, choice))
        yield from _outcomes(player, space, narrower, player.play(narrower, [step]), step)


def _added(case: RunCase, known: Sequence[Choice]) -> tuple[Choice, ...]:
    return tuple(each for each in case.choices if each not in known)
