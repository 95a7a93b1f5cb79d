"""The behaviour table as text, Markdown and JSON Lines, and the words for cases."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from textwrap import wrap
from typing import Literal, TypeAlias

from ..diagnostics.secrecy.data import masked_json
from ..diagnostics.wording import safe
from ..execution.behaviour.table import BehaviourTable, Cell
from ..plan.diff.behaviour import RunCase, merged_cases
from . import Renderer, with_colour, without_colour
from .markdown import MAX_COMMENT, cell_code, fitting
from .terminal import Paint, Style, pad, width

TableFormat: TypeAlias = Literal["text", "markdown", "jsonl"]

_MAX_HEADINGS = 6  # cases named above one column
_MAX_CONDITION = 72  # characters in one cell
_WRAP = 28  # characters in a line of a terminal's column
_STYLES: Mapping[str, Style] = {"runs": "green", "skipped": "dim", "fails": "red"}
_NO_CASE = "no case starts the workflow"


class CaseNames:
    """Finds few names for some of the cases that start a workflow."""

    def __init__(self, cases: Iterable[RunCase]) -> None:
        self._triggers: dict[str | None, set[str]] = {}  # by event
        for case in cases:
            self._triggers.setdefault(case.event, set()).add(case.trigger)
        # The names that together cover every case.
        self.widest = {self._name(event) for event in self._triggers if event}
        self.widest |= self._triggers.get(None, set())

    def merged(self, cases: Iterable[RunCase]) -> Iterable[RunCase]:
        """Merges choices, and replaces all of an event's branches and tags by the event."""
        fewer = merged_cases(cases)
        found: dict[tuple[str | None, object], set[str]] = {}
        for case in fewer:
            found.setdefault((case.event, case.choices), set()).add(case.trigger)
        return dict.fromkeys(
            RunCase(self._name(case.event), choices=case.choices)
            if case.event and found[case.event, case.choices] == self._triggers.get(case.event)
            else case
            for case in fewer
        )

    def _name(self, event: str) -> str:
        triggers = self._triggers[event]
        return min(triggers) if len(triggers) == 1 else f"any {event}"


def case_json(case: RunCase) -> dict[str, object]:
    """Returns a case's name, and the inputs that replay it."""
    fields = {
        "event": case.event,
        "branch": case.branch,
        "tag": case.tag,
        "changed": case.changed,
        "set": case.parameters,
        "outputs": case.outputs,
        "fail": case.fail,
        "cancel": case.cancel,
    }
    return {"name": case.name} | {name: value for name, value in fields.items() if value}


def _words(cell: Cell) -> tuple[str, str]:
    """Returns our own words for a cell, and the user's text that follows them."""
    options = [" and ".join(choice.name for choice in each) for each in cell.runs_if]
    if 0 < len(condition := ", or ".join(options)) <= _MAX_CONDITION:
        return "if", safe(condition)
    subjects = dict.fromkeys(choice.subject for each in cell.runs_if for choice in each)
    if decisive := ", ".join(subjects) or cell.depends_on:
        return "depends on", safe(decisive)
    return cell.result, ""


def _headings(table: BehaviourTable) -> Iterator[list[str]]:
    known = CaseNames(case for column in table.columns for case in column.cases)
    for column in table.columns:
        names = [safe(case.name) for case in known.merged(column.cases)]
        if names[_MAX_HEADINGS:]:
            names[_MAX_HEADINGS - 1 :] = [f"and {len(names) - _MAX_HEADINGS + 1:,} more"]
        yield names


def _rows(table: BehaviourTable) -> Iterator[tuple[list[str], Sequence[tuple[str, str]]]]:
    """Yields the steps that have the same cells, with those cells."""
    rows: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for index, step in enumerate(table.steps):
        cells = tuple(_words(column.cells[index]) for column in table.columns)
        rows.setdefault(cells, []).append(safe(step))
    return ((steps, cells) for cells, steps in rows.items())


def _text(table: BehaviourTable, paint: Paint) -> Iterator[str]:
    def lines(text: str, indent: str = "") -> list[str]:
        return wrap(
            text, _WRAP, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
        )

    head = [[line for name in names for line in lines(name, " ")] for names in _headings(table)]
    rows = [[[""], *head]]
    for steps, cells in _rows(table):
        rows.append([lines(", ".join(steps), " "), *(lines(" ".join(c), " ") for c in cells)])
    widths = [
        max(width(line) for cell in column for line in cell) for column in zip(*rows, strict=True)
    ]
    for row in rows if table.columns else ():
        for texts in zip_longest(*row, fillvalue=""):
            line = pad(texts[0], widths[0])
            for text, size in zip(texts[1:], widths[1:], strict=True):
                painted = paint(_STYLES[text], text) if text in _STYLES else text
                line += f"  {painted}{' ' * (size - width(text))}"
            yield line.rstrip() + "\n"
    if not table.columns:
        yield f"{_NO_CASE}\n"
    yield from (f"{paint('yellow', 'note')}: {safe(gap)}\n" for gap in table.gaps)


def _markdown(table: BehaviourTable) -> Iterator[str]:
    head = ["<br>".join(map(cell_code, names)) for names in _headings(table)]
    start = f"| | {' | '.join(head)} |\n|{'---|' * (len(head) + 1)}\n"
    yield start if head else f"{_NO_CASE.capitalize()}.\n"
    rows = []
    for steps, cells in _rows(table) if head else ():
        texts = (f"{ours} {cell_code(theirs)}" if theirs else ours for ours, theirs in cells)
        rows.append((0, f"| {', '.join(map(cell_code, steps))} | {' | '.join(texts)} |\n"))
    yield from fitting(rows, MAX_COMMENT - len(start))
    yield from (f"\n**Note:** {cell_code(safe(gap))}\n" for gap in table.gaps)


def _jsonl(table: BehaviourTable) -> Iterator[str]:
    for cases, cells in table.columns:
        steps = {step: _cell_json(cell) for step, cell in zip(table.steps, cells, strict=True)}
        yield masked_json({"cases": list(map(case_json, cases)), "steps": steps}) + "\n"
    yield from (masked_json({"gap": gap}) + "\n" for gap in table.gaps)


def _cell_json(cell: Cell) -> dict[str, object]:
    data: dict[str, object] = {"result": cell.result}
    if cell.runs_if:
        data["runsIf"] = [RunCase("", choices=each).parameters for each in cell.runs_if]
    return data | ({"dependsOn": cell.depends_on} if cell.depends_on else {})


TABLE_FORMATS: Mapping[TableFormat, Renderer[BehaviourTable]] = {
    "text": with_colour(_text),
    "markdown": without_colour(_markdown),
    "jsonl": without_colour(_jsonl),
}
