"""A run for a terminal, grouped by wave. A run without waves is rendered by `nested`."""

from collections.abc import Iterable, Iterator
from heapq import heappop, heappush

from ... import dag
from ...diagnostics.wording import arrows
from ...execution.events import Event
from ...execution.progress import Node, Progress
from ...syntax.shapes.durations import duration_text
from ..terminal import Paint, plain
from . import nested
from .rows import Row, attempt_rows, heading, label, note, table, verdict


def render(events: Iterable[Event], paint: Paint = plain) -> Iterator[str]:
    events = list(events)
    has_waves = any(event.type == "wave-started" for event in events[:2]) or _is_empty(events)
    return _by_waves(Progress(events).run, paint) if has_waves else nested.render(events, paint)


def _is_empty(events: list[Event]) -> bool:
    return len(events) == 2 and "run" not in events[0].details


def _by_waves(run: Node, paint: Paint) -> Iterator[str]:
    yield from heading(run.first, paint)
    yield from table([row for wave in run.children for row in _rows(wave)], run.duration_ns, paint)
    yield "\n" + verdict(run.current_status(), run.duration_ns, run.latest.reason, paint)
    if chain := _critical_chain(run):
        yield f"time set by: {arrows(map(label, chain))}\n"
    yield f"time lost waiting for waves to end: {duration_text(_time_lost(run))}\n"


def _rows(wave: Node) -> Iterator[Row]:
    yield Row(f"wave {wave.first.details['wave']}", is_title=True)
    for step in wave.children:
        yield _row(f"  {label(step.latest.step)}", step)
        attempts = [_row(f"    attempt {each.latest.attempt}", each) for each in step.children]
        yield from attempt_rows(attempts, "    ")


def _row(name: str, node: Node) -> Row:
    span = node.span(node.latest.time_ns)
    return Row(name, node.current_status(), span, note(node.start, node.end))


def _critical_chain(run: Node) -> list[str]:
    """Returns the steps that set the total time: each ended just as the next could start."""
    chain: list[str] = []
    for wave in run.children:
        timed = [step for step in wave.children if step.duration_ns]
        timed.sort(key=lambda step: step.latest.seq, reverse=True)
        by_end = {step.latest.time_ns: step for step in timed}
        moment, steps = wave.latest.time_ns, []
        while moment in by_end:
            steps.append(str(by_end[moment].latest.step))
            moment = by_end[moment].first.time_ns
        chain += reversed(steps)
    return chain


def _time_lost(run: Node) -> int:
    """Returns how much sooner the run would end if steps did not wait for waves."""
    steps = [step for wave in run.children for step in wave.children]
    indexes = {step.latest.step: index for index, step in enumerate(steps)}
    needs = {
        index: [indexes[name] for name in step.first.details.get("needs", ())]
        for index, step in enumerate(steps)
    }
    waiters, left = dag.reverse(needs), {index: len(each) for index, each in needs.items()}
    ready = [index for index in needs if not left[index]]
    running: list[tuple[int, int]] = []
    now = 0
    while ready or running:
        while ready and len(running) < (run.first.details["maxParallel"] or len(steps)):
            index = heappop(ready)
            heappush(running, (now + steps[index].duration_ns, index))
        now, done = heappop(running)
        for waiter in waiters[done]:
            left[waiter] -= 1
            if not left[waiter]:
                heappush(ready, waiter)
    return max(run.duration_ns - now, 0)
