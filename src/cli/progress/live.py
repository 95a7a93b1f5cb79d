"""Shows a run as a tree that is redrawn as it changes."""

import sys
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.text import Text

from ...diagnostics.wording import count, printable
from ...execution.events import Event
from ...execution.progress import Node
from ...report.trace import nested, questions
from ...report.trace.output import plain_lines
from ...report.trace.rows import heading, label, table
from .spool import spool_of
from .view import AskingView

_FRAME_NS = 125_000_000
_FRAME_LINES = 6  # of the heading and the totals, and one to spare
_LONGEST_END = 100  # steps; after a larger run, only those that did not succeed are listed
_NARROW, _WIDE = 70, 120  # columns; a narrow window gets no timeline
_KEPT_BYTES = 500
_FAR_BEHIND = 2**18  # bytes that the terminal has yet to take
_URGENCY = {"waiting": 0, "running": 0, "failed": 1}
# Erases from the cursor's line down. Erasing from the top left corner would make some terminals
# copy the screen to their scrollback, so the first column is erased separately.
_ERASE_FRAME = "\r\x1b[K\x1b[C\x1b[J\r"


class LiveView(AskingView):
    """If the steps do not fit, it shows those that run, then the failures, then the latest.

    The cursor rests on the frame's first line, so the frame can be erased after a resize too.
    """

    def __init__(self) -> None:
        super().__init__(edits=True)
        self._printed: dict[str | None, bytes] = {}  # by running step, the end of its log
        self._drawn_ns = -_FRAME_NS
        self._drawn_text = ""
        self._is_drawn = False
        self._above: list[str] = []  # lines that are yet to be written above the frame
        self._console = Console(file=sys.stdout)
        self._spool = spool_of(sys.stdout)

    def events(self, events: Sequence[Event]) -> None:
        for event in events:
            self._progress.add(event)
            self._printed.pop(event.step, None)
        if self._prompt.follow(events) and (question := self._prompt.question):
            # Above the tree, a long prompt is wrapped and stays, where the frame would cut it.
            self._above += questions.asked(question, self._paint)

    def refuse(self, reason: str) -> None:
        self._above.append(self._paint("red", reason) + "\n")

    def output(self, step: str, chunk: bytes) -> None:
        self._printed[step] = (self._printed.get(step, b"") + chunk)[-_KEPT_BYTES:]

    def warn(self, message: str) -> None:
        self._above.append(f"{self._paint('yellow', 'warning')}: {message}\n")

    def lend_terminal(self, step: str) -> None:
        self._draw()
        super().lend_terminal(step)

    def reclaim_terminal(self) -> None:
        # A full line of spaces wraps only if the step left its last line unfinished.
        self._show([" " * self._console.width + "\r\x1b[0m\x1b[K"])
        super().reclaim_terminal()

    def tick(self, now_ns: int) -> None:
        if now_ns - self._drawn_ns >= _FRAME_NS or self._prompt.typed != self._drawn_text:
            self._drawn_ns, self._drawn_text = now_ns, self._prompt.typed
            is_hidden = self._is_lent or self._is_behind or not self._progress.nodes
            self._draw("" if is_hidden else "".join(self._frame(now_ns)))

    def close(self) -> None:
        super().close()
        self._draw()
        if not self._progress.nodes:
            return
        if self._spool and self._is_behind and self._progress.run.latest.status == "interrupted":
            self._spool.discard()
            # The first character cancels an escape sequence that was cut in two.
            self._write(['\x18\x1b[0m\n(some output is not shown; "waveplan logs STEP" has all)\n'])
        self._write(self._ending())

    @property
    def _is_behind(self) -> bool:
        return self._spool is not None and self._spool.unwritten > _FAR_BEHIND

    def _say(self, step: str, text: str) -> None:
        self._above.append(f"{label(step)}: {text}\n")

    def _draw(self, frame: str = "") -> None:
        """Replaces the frame on the screen, after writing the lines that belong above it."""
        pieces, self._above = [_ERASE_FRAME * self._is_drawn, *self._above], []
        if frame:
            with self._console.capture() as capture:
                text = Text.from_ansi(frame)
                self._console.print(text, no_wrap=True, overflow="ellipsis", end="")
            lines = capture.get().split("\n")[-self._console.height :]
            pieces += ["\n".join(lines), "\r", f"\x1b[{len(lines) - 1}A" * (len(lines) > 1)]
        self._is_drawn = bool(frame)
        self._write(["".join(pieces)])

    def _frame(self, now_ns: int) -> Iterable[str]:
        return self._tree(now_ns, self._console.height)

    def _tree(self, now_ns: int, lines: int) -> Iterable[str]:
        progress, columns = self._progress, self._console.width
        room = max(lines - _FRAME_LINES - 2 * bool(self._prompt.question), 1)
        steps = sorted(progress.steps(), key=_rank)[:room]
        while True:
            rows = list(nested.rows(progress, now_ns, "running", self._with_groups(steps)))
            if len(rows) <= room or len(steps) == 1:
                break
            steps.pop()
        rows = rows[-room:]  # The groups of one step may be more than fit.
        shown = [row._replace(note=self._last_line(step) or row.note) for step, row in rows]
        bar = 0 if columns < _NARROW else 10 if columns < _WIDE else 20
        yield from heading(progress.run.first, self._paint)
        yield "\n"
        yield from table(shown, now_ns, self._paint, bar)
        yield "\n" + self._paint("dim", nested.totals(progress, "running"))
        if self._prompt.question:
            yield "\n\n" + self._prompt.entry(self._paint, columns)

    def _ending(self) -> Iterable[str]:
        progress = self._progress
        steps = list(progress.steps())
        notable = [each for each in steps if each.current_status() != "succeeded"][:_LONGEST_END]
        shown = steps if len(steps) <= _LONGEST_END else notable
        bar = 20 if self._console.width >= _NARROW else 0
        yield from nested.body(progress, self._paint, "interrupted", self._with_groups(shown), bar)
        if hidden := len(steps) - len(shown):
            yield f'  ({count(hidden, "step")} not shown; "waveplan status" has all)\n'
        yield from nested.ending(progress, self._paint, is_in_view=self._is_tail_in_view)

    def _is_tail_in_view(self, end: Event) -> bool:
        """Returns whether the end of a failed step's log is just above the tree."""
        return False

    def _last_line(self, step: str | None) -> str:
        lines = plain_lines(self._printed.get(step, b"").decode(errors="replace").rstrip())
        return self._paint("dim", printable("".join(lines[-1:]).strip().expandtabs(1)))

    def _with_groups(self, steps: Iterable[Node]) -> set[str]:
        """Returns the ids of the steps, and of the groups that contain them."""
        ids = set()
        for node in steps:
            while node.latest.parent is not None:
                ids.add(node.latest.id)
                node = self._progress.nodes[node.latest.parent]
        return ids


def _rank(step: Node) -> tuple[int, int]:
    return _URGENCY.get(step.current_status(), len(_URGENCY)), -step.latest.seq
