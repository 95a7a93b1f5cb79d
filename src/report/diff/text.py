"""A plan diff for a terminal."""

from collections.abc import Iterable, Iterator, Sequence

from ...diagnostics.wording import safe
from ...plan.diff.behaviour import BehaviourDiff
from ...plan.diff.compare import Diff, FileDiff
from ..terminal import Paint, pad, plain, width
from .behaviour import heading, sentences
from .changes import affected_groups, changes, summary
from .lines import DiffLine, lines_of, shown

_MARGIN = " " * 11
_MAX_CASE_WIDTH = 40  # A longer case has a line of its own.
_WIDTH = 88  # columns of a list of names


def render(diff: Diff, paint: Paint = plain) -> Iterator[str]:
    if diff.behaviour:
        yield from _behaviour(diff.behaviour, paint)
    for name in diff.added:
        yield f"{paint('green', '+ added')}    {_names([name])}\n"
        yield from _fields(diff, name)
    for name in diff.removed:
        yield f"{paint('red', '- removed')}  {_names([name])}\n"
        yield from _fields(diff, name)
    for old, new in diff.renamed:
        yield f"{paint('blue', '= renamed')}  {_names([old])} to {_names([new])}\n"
    for change in changes(diff):
        note = " (schedule only)" if change.schedule_only else ""
        yield f"{paint('yellow', '~ changed')}  {_names(change.ids)}{note}\n"
        yield from _lines(change.lines)
    for because, names in affected_groups(diff).items():
        yield f"{paint('dim', '> affected')} {_names(names)}, by the change to {_names(because)}\n"
    if diff.workflow:
        yield f"{paint('yellow', '~ workflow')}\n"
        yield from _lines(line for edit in diff.workflow for line in lines_of(edit))
    yield ("\n" if diff else "") + f"{summary(diff)}\n"


def _behaviour(behaviour: BehaviourDiff, paint: Paint) -> Iterator[str]:
    if not (title := heading(behaviour)):
        return
    yield f"{paint('bold', title)}\n"
    lines = list(sentences(behaviour, lambda name: f'"{name}"', str))
    column = max((width(when) for when, _, _ in lines if width(when) <= _MAX_CASE_WIDTH), default=0)
    for when, what, ships in lines:
        what = paint("red", what) if ships else what
        is_short = width(when) <= _MAX_CASE_WIDTH
        yield f"  {pad(when, column)}  {what}\n" if is_short else f"  {when}\n      {what}\n"
    yield from (f"  {paint('yellow', 'not known')}: {safe(gap)}\n" for gap in behaviour.gaps)
    yield "\n"


def _names(names: Sequence[str]) -> str:
    """Returns `"a", "b" and "c"`, on as many lines as they take."""
    words = [shown("", name) + "," * (index < len(names) - 2) for index, name in enumerate(names)]
    words[-1:-1] = ["and"] * (len(names) > 1)
    lines = words[:1]
    for word in words[1:]:
        if len(lines[-1]) + len(word) < _WIDTH:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return f"\n{_MARGIN}".join(lines)


def _fields(diff: Diff, name: str) -> Iterator[str]:
    return (_field(field, shown(field, each)) for field, each in diff.fields.get(name, {}).items())


def _lines(lines: Iterable[DiffLine]) -> Iterator[str]:
    for field, old, new, kind in lines:
        if kind == "entries":
            parts = (new and f"added {new}", old and f"dropped {old}")
            yield _field(field, "; ".join(filter(None, parts)))
        elif kind == "note":
            yield _field(field, f"{old} {new}".strip())
        else:
            yield _field(field, f"{old} -> {new}" + " within the text" * (kind == "replaced"))


def _field(field: str, text: str) -> str:
    return f"{_MARGIN}  {safe(field)}: {text}\n"


def render_files(files: Sequence[FileDiff], paint: Paint) -> Iterator[str]:
    for index, (path, diff, problem) in enumerate(files):
        yield "\n" * bool(index) + paint("bold", f"==> {safe(path)}") + "\n"
        yield from render(diff, paint) if diff else [f"not compared: {safe(problem)}\n"]
    if not files:
        yield "no changes\n"
