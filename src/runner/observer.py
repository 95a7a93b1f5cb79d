"""The interface through which a run reports its progress."""

from collections.abc import Sequence

from ..execution.events import Event
from .stored import StoredRun


class Observer:
    """Receives a run's progress, in the run's own thread. This base class does nothing."""

    # Whether it passes events to a program, which may expect to find them in the journal.
    needs_saved_events = False

    @property
    def can_ask(self) -> bool:
        """Whether a person can answer questions, so that the run should wait for them."""
        return False

    @property
    def columns(self) -> int | None:
        """The width of the terminal that shows steps' output in their own colours, if one does."""
        return None

    def lend_terminal(self, step: str) -> None:
        """Called before an interactive step starts. Nothing may be shown until it has ended.

        The runner then writes that step's output itself, and does not call `output` for it.
        """

    def reclaim_terminal(self) -> None:
        """Called when an interactive step has ended."""

    def waiting(self, step: str, reason: str) -> None:
        """Called when a step cannot start yet because of another run, or an interactive step."""

    def begin(self, run: StoredRun) -> None:
        """Called when the run has been admitted. It has events if it is being resumed."""

    def events(self, events: Sequence[Event]) -> None:
        """Called with new events."""

    def output(self, step: str, chunk: bytes) -> None:
        """Called with what a step has printed. Secrets are masked."""

    def warn(self, message: str) -> None:
        """Called when something went wrong that does not stop the run."""

    def answers(self) -> Sequence[tuple[str, str]]:
        """Returns each step and answer typed since the last call, without blocking."""
        return ()

    def refuse(self, reason: str) -> None:
        """Called when an answer from `answers` was refused."""

    def tick(self, now_ns: int) -> None:
        """Called many times a second, with the time since the run began."""
