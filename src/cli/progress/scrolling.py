"""Shows the steps' output, in their own colours, above the live tree."""

from collections import deque
from collections.abc import Iterable, Sequence

from rich.text import Text

from ...execution.events import Event
from ...report.terminal import pad, plain, width
from ...report.trace import nested
from ...report.trace.rows import allowed_changes, label
from ...runner.stored import StoredRun
from ...syntax.shapes.durations import SECOND, duration_text
from .live import LiveView
from .outputs import RunningOutputs

_WIDEST_NAME = 24  # a longer id is not aligned with the others
_NARROWEST_OUTPUT = 20
_SHORTEST_TREE = 10  # lines
_LINES_IN_VIEW = 40
_LARGE_CHUNK = 1024  # bytes; it is written at once, so that output never piles up in memory


class ScrollingView(LiveView):
    """Finished lines scroll, and stay. Unfinished lines are part of the frame.

    A run of one step has no prefixes and no tree.
    """

    def __init__(self) -> None:
        super().__init__()
        self._in_colour = self._paint is not plain
        self._outputs = RunningOutputs(self._in_colour, self._add_lines)
        self._recent: deque[str] = deque(maxlen=_LINES_IN_VIEW)  # the step of each recent line
        self._name_width = 0
        self._is_single = False

    @property
    def columns(self) -> int | None:
        prefix = 0 if self._is_single else self._name_width + len(" | ")
        return max(self._console.width - prefix, _NARROWEST_OUTPUT) if self._in_colour else None

    def begin(self, run: StoredRun) -> None:
        super().begin(run)
        steps = run.plan.steps
        self._is_single = len(steps) == 1 and not (steps[0].ask or steps[0].expand)
        longest = max((width(label(step.id)) for step in steps), default=0)
        self._name_width = min(longest, _WIDEST_NAME, self._console.width // 4)

    def events(self, events: Sequence[Event]) -> None:
        for event in events:
            if event.step and event.status:
                self._outputs.end(event.step)
            elif event.type == "attempt-started" and "kind" not in event.details:
                self._note_retry(event)
            elif event.type == "step-ready" and not self._is_single:
                self._say(str(event.step), self._paint("green", "ready"))
            elif event.type == "run-started" and self._is_single:
                self._above += allowed_changes(event, self._paint)
        super().events(events)

    def output(self, step: str, chunk: bytes) -> None:
        self._outputs.feed(step, chunk)
        if len(chunk) >= _LARGE_CHUNK and len(self._above) > _LINES_IN_VIEW:
            self._draw()

    def lend_terminal(self, step: str) -> None:
        self._recent.extend([step] * _LINES_IN_VIEW)
        super().lend_terminal(step)

    def close(self) -> None:
        self._outputs.end_all()
        super().close()

    def _note_retry(self, start: Event) -> None:
        step = self._progress.nodes.get(str(start.parent))
        if step and step.attempts and not step.end:
            self._say(str(start.step), self._paint("yellow", f"started attempt {start.attempt}"))

    def _add_lines(self, step: str, lines: Sequence[str]) -> None:
        prefix = self._prefix(step)
        self._above.append(prefix + f"\n{prefix}".join(lines) + "\n")
        self._recent.extend([step] * min(len(lines), _LINES_IN_VIEW))

    def _prefix(self, step: str) -> str:
        if self._is_single:
            return ""
        return self._paint("dim", f"{pad(label(step), self._name_width)} |") + " "

    def _frame(self, now_ns: int) -> Iterable[str]:
        height = self._console.height
        lines = list(self._outputs.unfinished())[-max(height // 4, 1) :]
        yield from (self._fitted(self._prefix(step), line) + "\n" for step, line in lines)
        if not self._is_single:
            yield "\n"
            # Half of the screen is left for the output.
            yield from self._tree(now_ns, max(height // 2, _SHORTEST_TREE))
            return
        for node in self._progress.steps():
            elapsed = duration_text((now_ns - node.first.time_ns) // SECOND * SECOND)
            yield self._paint(
                "dim", f"{label(node.latest.step)}: {nested.status_of(node)} {elapsed}"
            )

    def _fitted(self, prefix: str, line: str) -> str:
        """Returns an unfinished line or, if it is too long, its end, where new text appears."""
        room = max(self._console.width - Text.from_ansi(prefix).cell_len, 1)
        if len(line) <= room or (text := Text.from_ansi(line)).cell_len <= room:
            return prefix + line
        return prefix + text.plain[-room:]

    def _ending(self) -> Iterable[str]:
        run, steps = self._progress.run, list(self._progress.steps())
        if not (self._is_single and steps):
            yield "\n" * bool(self._recent)
            yield from super()._ending()
        elif (end := steps[0].end) and run.latest.status in ("succeeded", "failed"):
            yield f"{label(end.step)}: {nested.outcome(steps[0], end, self._paint)}\n"
        else:
            yield nested.run_verdict(self._progress, self._paint, "interrupted")

    def _is_tail_in_view(self, end: Event) -> bool:
        return self._recent.count(str(end.step)) > end.details["logTail"].count("\n")
