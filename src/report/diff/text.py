"""A difference for a terminal."""

from collections.abc import Iterable, Iterator

from ...plan.diff import Diff, FieldEdit
from ...text.wording import printable, quote, quote_all, shorten
from ..terminal import Paint, plain
from .values import sides, summary


def render(diff: Diff, paint: Paint = plain) -> Iterator[str]:
    for name in diff.added:
        yield f"{paint('green', '+ added')}    {quote(name)}\n"
    for name in diff.removed:
        yield f"{paint('red', '- removed')}  {quote(name)}\n"
    for old, new in diff.renamed:
        yield f"{paint('blue', '= renamed')}  {quote(old)} to {quote(new)}\n"
    for step in diff.changed:
        note = " (schedule only)" if step.schedule_only else ""
        yield f"{paint('yellow', '~ changed')}  {quote(step.id)}{note}\n"
        yield from _edits(step.edits)
    for name, because in diff.affected:
        yield f"{paint('dim', '> affected')} {quote(name)}, by the change to {quote_all(because)}\n"
    if diff.workflow:
        yield f"{paint('yellow', '~ workflow')}\n"
        yield from _edits(diff.workflow)
    yield ("\n" if diff else "") + f"{summary(diff)}\n"


def _edits(edits: Iterable[FieldEdit]) -> Iterator[str]:
    for edit in edits:
        yield f"             {printable(shorten(edit.field))}: {' -> '.join(sides(edit))}\n"
