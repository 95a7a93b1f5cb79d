"""The base classes of the views, and the view that prints events as JSON."""

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import IO

from ...diagnostics.wording import printable
from ...execution.events import Event
from ...execution.progress import Progress
from ...report.trace import jsonl
from ...report.trace.rows import label
from ...runner.observer import Observer
from ...runner.stored import StoredRun
from ..console import paint_for, say, warn, write
from .prompt import Prompt
from .spool import wait_until_written

_HELD_IN_MEMORY = 2**20


class View(Observer):
    def __init__(self) -> None:
        self.has_begun = False
        self.write_error: OSError | None = None  # why some of its output is lost
        self._paint = paint_for(sys.stdout)
        self._waits: set[tuple[str, str]] = set()  # each step and reason that has been shown
        # While a step has the terminal, these hold what will be shown afterwards.
        self._held: IO[str] | None = None
        self._held_messages: list[Callable[[], None]] = []

    def begin(self, run: StoredRun) -> None:
        self.has_begun = True

    def warn(self, message: str) -> None:
        self._tell(partial(warn, message))

    def note_lost_output(self, error: OSError) -> None:
        self.write_error = self.write_error or error

    def waiting(self, step: str, reason: str) -> None:
        if (step, reason) not in self._waits:
            self._waits.add((step, reason))
            self._say(step, f"{self._paint('yellow', 'waiting')}: {printable(reason)}")

    def lend_terminal(self, step: str) -> None:
        from tempfile import SpooledTemporaryFile  # It is slow to import.

        wait_until_written(sys.stdout, sys.stderr)
        self._held = self._held or SpooledTemporaryFile(  # noqa: SIM115
            _HELD_IN_MEMORY, "w+", encoding="utf-8", errors="surrogatepass", newline=""
        )

    def reclaim_terminal(self) -> None:
        held, self._held = self._held, None
        if held:
            with suppress(OSError), held:
                held.seek(0)
                self._show(held)
        while self._held_messages:
            self._held_messages.pop(0)()

    def close(self) -> None:
        """Shows the end of the run, however it ended."""
        if self._is_lent:
            self.reclaim_terminal()

    @property
    def _is_lent(self) -> bool:
        return self._held is not None

    def _say(self, step: str, text: str) -> None:
        """Shows a line about a step."""
        self._tell(partial(say, f"{label(step)}: {text}"))

    def _tell(self, print_message: Callable[[], None]) -> None:
        """Prints a message to standard error, once no step has the terminal."""
        if self._is_lent:
            self._held_messages.append(print_message)
        else:
            print_message()

    def _write(self, pieces: Iterable[str]) -> None:
        """Writes to standard output, once no step has the terminal."""
        if self._held is None:
            self._show(pieces)
            return
        try:
            self._held.write("".join(pieces))
        except OSError as error:
            self.note_lost_output(error)

    def _show(self, pieces: Iterable[str]) -> None:
        try:
            write(pieces, sys.stdout)
        except OSError as error:  # A full disk, or a terminal that hangs up, must not stop the run.
            self.note_lost_output(error)


class AskingView(View):
    """A view that tracks the run's tree, and asks questions if a person is at the terminal."""

    def __init__(self, edits: bool) -> None:
        super().__init__()
        self._prompt = Prompt(edits)
        self._progress = Progress()

    def begin(self, run: StoredRun) -> None:
        super().begin(run)
        self._progress = Progress(run.events)

    @property
    def can_ask(self) -> bool:
        return self._prompt.is_attended

    def answers(self) -> Sequence[tuple[str, str]]:
        return self._prompt.read()

    def lend_terminal(self, step: str) -> None:
        self._prompt.pause()
        super().lend_terminal(step)

    def reclaim_terminal(self) -> None:
        super().reclaim_terminal()
        self._prompt.resume()

    def close(self) -> None:
        super().close()
        self._prompt.close()


class JsonView(View):
    needs_saved_events = True

    def events(self, events: Sequence[Event]) -> None:
        self._write(jsonl.render(events))
