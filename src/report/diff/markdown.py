"""A difference for a pull request's comment."""

from collections.abc import Iterator

from ...plan.diff import Diff, FieldEdit
from ...text.wording import join, printable, shorten
from ..markdown import code
from .values import sides, summary

_MOST_CHARACTERS = 60_000  # GitHub refuses a comment of more than 65,536


def render(diff: Diff) -> Iterator[str]:
    yield f"### Workflow plan: {summary(diff)}\n"
    if diff:
        yield "\n| step | change | field | old | new |\n|---|---|---|---|---|\n"
    room = _MOST_CHARACTERS
    for cells in _rows(diff):
        row = f"| {' | '.join([*cells, '', '', ''][:5])} |\n"
        if (room := room - len(row)) < 0:
            yield "\nThe rest is left out; `waveplan diff` shows it all.\n"
            return
        yield row


def _rows(diff: Diff) -> Iterator[tuple[str, ...]]:
    yield from ((_name(name), "added") for name in diff.added)
    yield from ((_name(name), "removed") for name in diff.removed)
    yield from ((_name(new), f"renamed from {_name(old)}") for old, new in diff.renamed)
    for step in diff.changed:
        change = "schedule only" if step.schedule_only else "changed"
        yield from ((_name(step.id), change, *_cells(edit)) for edit in step.edits)
    for name, because in diff.affected:
        yield _name(name), f"affected by {join(map(_name, because))}"
    yield from (("*workflow*", "changed", *_cells(edit)) for edit in diff.workflow)


def _cells(edit: FieldEdit) -> tuple[str, ...]:
    return _name(edit.field), *map(_code, sides(edit))


def _name(text: str) -> str:
    return _code(printable(shorten(text)))


def _code(text: str) -> str:
    # Renderers disagree on a backslash before an escaped bar, so the two never meet.
    return code(text.replace("\\|", "\\\u200b|").replace("|", "\\|"))
