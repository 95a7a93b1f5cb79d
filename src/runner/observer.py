"""What is told of a run as it happens."""

from collections.abc import Sequence

from ..execution.events import Event
from .stored import StoredRun


class Observer:
    """It is called in the run's own thread. This one takes no notice."""

    @property
    def can_ask(self) -> bool:
        """Whether a person is there, for whose answers the run stays alive."""
        return False

    def begin(self, run: StoredRun) -> None:
        """Nothing stands in the run's way any more. It has events if it is being resumed."""

    def events(self, events: Sequence[Event]) -> None:
        """These are in the journal."""

    def output(self, step: str, chunk: bytes) -> None:
        """A step has printed this. Secrets are masked."""

    def warn(self, message: str) -> None:
        """Something went wrong that does not stop the run."""

    def answers(self) -> Sequence[tuple[str, str]]:
        """Returns what has been typed since the last call, each with its step. It does not wait."""
        return ()

    def refuse(self, reason: str) -> None:
        """One of its answers was not taken."""

    def tick(self, now_ns: int) -> None:
        """Time has passed. This is called many times a second."""
