"""Generates the manual's page of habits from other CI systems."""

from ..formats import MANIFEST_FORMATS
from ..pipeline.habits.table import GITHUB, HABITS, PLACEHOLDER_HABITS, Habit, Level

_INTRODUCTION = """\
# Habits from other systems

`waveplan check` knows the keys and forms below, and tells you how your format says the same, or
that it cannot. Do not just delete such a key: without `only` or `if`, a step runs on every branch.

**Fix** marks what has a quick fix in an editor, where the value can be carried over. `only: [main]`
has one; `only: [tags]`, a pattern, or a condition on anything but the branch has none.
`waveplan check --fix` applies a fix only where it is the one right answer.
"""
_TITLES: dict[Level, str] = {"step": "In a step", "spec": "In `spec`", "top": "At the top level"}


def habits_page() -> str:
    sections = [_table(title, list(map(_row, HABITS[level]))) for level, title in _TITLES.items()]
    placeholders = _table("In a placeholder", list(map(_placeholder_row, PLACEHOLDER_HABITS)))
    return "\n".join([_INTRODUCTION, *sections, placeholders])


def _table(title: str, rows: list[list[str]]) -> str:
    heading = ["you wrote", "as in", *(f"`{each.api_version}`" for each in MANIFEST_FORMATS)]
    rule = ["---"] * len(heading)
    cells = ([cell.replace("|", "\\|") for cell in row] for row in [heading, rule, *rows])
    return f"## {title}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in cells)


def _row(habit: Habit) -> list[str]:
    others = ", ".join(f"`{key}`" for key in habit.synonyms.split())
    written = f"`{habit.example}`" + (f"; also {others}" if others else "")
    return [written, ", ".join(habit.systems), *_cells(habit.example)]


def _placeholder_row(example: str) -> list[str]:
    return [f"`${{{{ {example} }}}}`", GITHUB, *_cells(example)]


def _cells(example: str) -> list[str]:
    """Returns each format's advice for a habit."""
    cells: list[str] = []
    for format in MANIFEST_FORMATS:
        cell = "Its own field."
        if advice := format.habit_advice.get(example):
            has_fix = advice.fields if example in PLACEHOLDER_HABITS else advice.rewrite
            cell = f"{advice.text[0].upper()}{advice.text[1:]}.{' **Fix**' if has_fix else ''}"
        cells.append("The same." if cells[-1:] == [cell] else cell)
    return cells
