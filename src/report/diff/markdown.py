"""A plan diff as Markdown, for a pull request's comment."""

from collections.abc import Iterator, Sequence

from ...diagnostics.wording import count, join, safe
from ...plan.diff.behaviour import BehaviourDiff
from ...plan.diff.compare import Diff, FileDiff
from ..markdown import MAX_COMMENT, cell_code, code, fitting
from .behaviour import heading, sentences
from .changes import affected_groups, changes, step_noun, summary
from .lines import DiffLine, lines_of, shown

_MAX_NAMES = 200  # in a cell
_MIN_SECTION = 2_000  # characters that a file may have, however many there are
_ADVICE = " The rest is left out; `waveplan diff` shows it all."


def render(diff: Diff, title: str = "Workflow plan", room: int = MAX_COMMENT) -> Iterator[str]:
    """Yields at most about `room` characters."""
    yield f"### {title}: {summary(diff)}\n"
    section = "".join(_behaviour(diff.behaviour, room * 2 // 3)) if diff.behaviour else ""
    yield section
    if diff:
        yield f"\n| {step_noun(diff)} | change | field | old | new |\n|---|---|---|---|---|\n"
    rows = [(rank, f"| {' | '.join([*row, '', '', ''][:5])} |\n") for rank, row in _rows(diff)]
    yield from fitting(rows, room - len(section), _ADVICE)


def _behaviour(behaviour: BehaviourDiff, room: int) -> Iterator[str]:
    if title := heading(behaviour):
        yield f"\n**{title.capitalize()}**\n"
    gaps = "".join(f"\n**Not known:** {code(safe(gap))}\n" for gap in behaviour.gaps)
    if behaviour.changes:
        yield "\n| when | what changes |\n|---|---|\n"
    rows = [
        (0, f"| {when} | {f'**{what}**' if ships else what} |\n")
        for when, what, ships in sentences(behaviour, cell_code, cell_code)
    ]
    yield from fitting(rows, room - len(gaps), _ADVICE)
    yield gaps


def _rows(diff: Diff) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Yields the rows with their ranks: edits, then steps, their fields, and affected steps."""
    for verb, names in (("added", diff.added), ("removed", diff.removed)):
        for name in names:
            yield 1, (_name(name), verb)
            for field, value in diff.fields.get(name, {}).items():
                cell = cell_code(shown(field, value))
                sides = ("", cell) if verb == "added" else (cell, "")
                yield 2, (_name(name), verb, _name(field), *sides)
    yield from ((1, (_name(new), f"renamed from {_name(old)}")) for old, new in diff.renamed)
    for change in changes(diff):
        verb = "schedule only" if change.schedule_only else "changed"
        yield from ((0, (_names(change.ids), *_cells(verb, line))) for line in change.lines)
    for because, ids in affected_groups(diff).items():
        yield 3, (_names(ids), f"affected by {_names(because)}")
    for edit in diff.workflow:
        yield from ((0, ("*workflow*", *_cells("changed", line))) for line in lines_of(edit))


def _cells(verb: str, line: DiffLine) -> tuple[str, ...]:
    field, old, new = _name(line.field), cell_code(line.old), cell_code(line.new)
    if line.kind == "note":
        return verb, field, "", f"{line.old} {line.new and new}".strip()
    if line.kind == "entries":
        return verb, field, line.old and f"dropped {old}", line.new and f"added {new}"
    return verb + " within the text" * (line.kind == "replaced"), field, old, new


def _names(names: Sequence[str]) -> str:
    return join(map(_name, names), most=_MAX_NAMES)


def _name(text: str) -> str:
    return cell_code(safe(text))


def render_files(files: Sequence[FileDiff]) -> Iterator[str]:
    """Yields one comment. Files in which something else runs come first."""
    if not files:
        yield "### Workflow plans: no changes\n"
    room = MAX_COMMENT
    ordered = sorted(files, key=_runs_the_same)
    for index, (path, diff, problem) in enumerate(ordered):
        if room < _MIN_SECTION:
            yield f"\n**There is no room for {count(len(files) - index, 'more file')}.**\n"
            return
        title, share = code(safe(path)), max(room // (len(files) - index), _MIN_SECTION)
        failed = [f"### {title}: not compared\n\n{code(safe(problem))}\n"]
        section = "".join(render(diff, title, share) if diff else failed)
        room -= len(section) + 1
        yield "\n" * bool(index) + section


def _runs_the_same(file: FileDiff) -> bool:
    behaviour = file.diff.behaviour if file.diff else None
    return bool(behaviour and not behaviour.changes)
