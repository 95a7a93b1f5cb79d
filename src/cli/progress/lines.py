"""Shows a run as plain lines, each prefixed with the id of its step."""

from collections.abc import Sequence

from ...execution.events import Event
from ...report.trace import nested
from ...report.trace.rows import heading, label, note
from .outputs import RunningOutputs
from .view import AskingView

_FLUSH_NS = 50_000_000


class LineView(AskingView):
    """With `is_quiet`, it shows only what happens to the steps, and not what they print."""

    def __init__(self, is_quiet: bool = False) -> None:
        super().__init__(edits=False)
        self._is_quiet = is_quiet
        self._outputs = RunningOutputs(in_colour=False, show=self._add_lines)
        self._pending: list[str] = []
        self._flushed_ns = 0

    def events(self, events: Sequence[Event]) -> None:
        for event in events:
            node = self._progress.add(event)
            if event.type == "run-started":
                self._pending += heading(event, self._paint)
            elif event.type == "attempt-started":
                self._start_attempt(event)
            elif event.type == "step-ready":
                self._say(str(event.step), self._paint("green", "ready"))
            elif event.type == "attempt-finished":
                self._outputs.end(str(event.step))
            elif event.type == "step-finished" and (node.attempts or not node.is_group):
                self._say(str(event.step), nested.outcome(node, event, self._paint))
        if self._prompt.follow(events):
            self._ask()

    def refuse(self, reason: str) -> None:
        self._pending.append(f"{reason}\n")
        self._ask()

    def output(self, step: str, chunk: bytes) -> None:
        if not self._is_quiet:
            self._outputs.feed(step, chunk)

    def lend_terminal(self, step: str) -> None:
        self._flush()
        super().lend_terminal(step)

    def tick(self, now_ns: int) -> None:
        if self._pending and now_ns - self._flushed_ns >= _FLUSH_NS:
            self._flushed_ns = now_ns
            self._flush()

    def close(self) -> None:
        super().close()
        self._outputs.end_all()
        if self._progress.nodes:
            self._pending += nested.ending(self._progress, self._paint)
        self._flush()

    def _ask(self) -> None:
        self._pending += self._prompt.lines(self._paint)
        self._flush()

    def _start_attempt(self, event: Event) -> None:
        if "kind" in event.details:
            self._say(str(event.step), "asked")
            return
        *earlier, _ = self._progress.nodes[str(event.parent)].attempts
        last = earlier[-1].end if earlier else None
        why = f", after: {note(None, last)}" if last and last.reason else ""
        self._say(str(event.step), f"started attempt {event.attempt}{why}" if last else "started")

    def _say(self, step: str, text: str) -> None:
        self._pending.append(f"{label(step)}: {text}\n")

    def _add_lines(self, step: str, lines: Sequence[str]) -> None:
        prefix = self._paint("dim", f"{label(step)} |") + " "
        self._pending.append(prefix + f"\n{prefix}".join(lines) + "\n")
        self._flush()

    def _flush(self) -> None:
        pending, self._pending = self._pending, []
        self._write(pending)
