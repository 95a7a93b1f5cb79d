"""A run for a terminal: waves, steps and attempts beside a timeline."""

from collections.abc import Iterable, Iterator

from ...execution.events import Event
from ...execution.timeline import Activity, critical_chain, time_lost, tree
from ...shapes.durations import duration_text
from ...text.ci_logs import defuse
from ...text.wording import arrows, count, join, printable, quote, shorten
from ..terminal import Paint, Style, pad, plain, width

_BAR = 20
_WIDEST_NAME = 40
_MOST_ATTEMPTS = 10
_COLOURS: dict[str, Style] = {"succeeded": "green", "failed": "red", "cancelled": "yellow"}


def render(events: Iterable[Event], paint: Paint = plain) -> Iterator[str]:
    run = tree(events)
    yield from _heading(run.start, paint)
    rows = [row for wave in run.children for row in _rows(wave)]
    names = min(max((width(name) for name, _ in rows), default=0), _WIDEST_NAME)
    times = [_times(activity) if activity else ("", "") for _, activity in rows]
    starts, lengths = (max((len(pair[i]) for pair in times), default=0) for i in (0, 1))
    for (name, activity), (start, length) in zip(rows, times, strict=True):
        if activity is None:
            yield f"{name}\n" if name.startswith(" ") else f"\n{paint('blue', name)}\n"
            continue
        status = str(activity.end.status)
        colour = _COLOURS.get(status, "dim")
        cells = [pad(name, names), paint(colour, status) + " " * (9 - len(status))]
        cells += [
            f"{start:>{starts}} {length:<{lengths}}",
            f"|{_bar(activity, run, colour, paint)}|",
        ]
        yield "  ".join([*cells, _note(activity)]).rstrip() + "\n"
    yield from _ending(run, paint)


def _heading(start: Event, paint: Paint) -> Iterator[str]:
    details = start.details
    title, branch = paint("bold", printable(details["workflow"])), details["branch"]
    yield title if branch is None else f"{title} on branch {quote(branch)}"
    yield f": {printable(details['scenario'])}\n" if details["scenario"] else "\n"
    pace = f"{count(details['maxParallel'] or 1, 'step')} at a time"
    yield paint("dim", f"{pace}, failFast {'on' if details['failFast'] else 'off'}") + "\n"


def _rows(wave: Activity) -> Iterator[tuple[str, Activity | None]]:
    """Yields each row's label and activity. A step's only attempt gets no row of its own."""
    yield f"wave {wave.start.details['wave']}", None
    for step in wave.children:
        yield f"  {_name(step.end.step)}", step
        attempts = step.children if len(step.children) > 1 else []
        for index, activity in enumerate(attempts):
            if index < _MOST_ATTEMPTS - 1 or activity is attempts[-1]:
                yield f"    attempt {activity.end.attempt}", activity
            elif index == _MOST_ATTEMPTS - 1:
                yield f"    ({len(attempts) - _MOST_ATTEMPTS:,} more failed)", None


def _times(activity: Activity) -> tuple[str, str]:
    if not activity.started:
        return "", ""
    return duration_text(activity.start.time_ns), f"+{duration_text(activity.duration_ns)}"


def _bar(activity: Activity, run: Activity, colour: Style, paint: Paint) -> str:
    if not activity.started:
        return " " * _BAR
    first, last = (event.time_ns * _BAR // (run.duration_ns or 1) for event in activity[:2])
    first = min(first, _BAR - 1)
    filled = max(last - first, 1)
    return " " * first + paint(colour, "#" * filled) + " " * (_BAR - first - filled)


def _note(activity: Activity) -> str:
    notes = [printable(shorten(activity.end.reason, 200))] if activity.end.reason else []
    if secrets := activity.start.details.get("secrets"):
        notes.append(f"with secret{'s' * (len(secrets) > 1)} {join(map(quote, secrets))}")
    return "; ".join(notes)


def _ending(run: Activity, paint: Paint) -> Iterator[str]:
    status = str(run.end.status)
    reason = f": {run.end.reason}" if run.end.reason else ""
    yield f"\nrun {paint(_COLOURS[status], status)} in {duration_text(run.duration_ns)}{reason}\n"
    if chain := critical_chain(run):
        yield f"time set by: {arrows(map(_name, chain))}\n"
    yield f"time lost waiting for waves to end: {duration_text(time_lost(run))}\n"


def _name(step_id: str | None) -> str:
    """Returns the id as it will be printed, so that the columns allow for its escapes."""
    return defuse(printable(shorten(step_id or "")))
