"""The port between the scheduler and whatever carries its decisions out."""

from collections.abc import Sequence
from typing import Protocol

from .events import Event
from .scheduler import Attempt, Ending, Scheduler


class Runtime(Protocol):
    """Owns the clock, and makes the attempts. Times are nanoseconds since the run began."""

    def record(self, events: Sequence[Event]) -> None:
        """Takes note of events, before anything that they announce is started or cancelled."""

    def start(self, attempt: Attempt) -> None:
        """Begins an attempt, without waiting for its end."""

    def cancel(self, attempt: Attempt) -> None:
        """Stops an attempt. The scheduler takes no notice of its end."""

    def wait(self, until_ns: int | None) -> tuple[int, Sequence[Ending]]:
        """Waits until an attempt ends or that time comes. Returns the time, and what has ended."""


def drive(scheduler: Scheduler, runtime: Runtime) -> None:
    """Runs a plan to its end."""
    decision = scheduler.advance(0)
    while True:
        runtime.record(decision.events)
        for attempt in decision.cancel:
            runtime.cancel(attempt)
        for attempt in decision.start:
            runtime.start(attempt)
        if scheduler.finished:
            return
        decision = scheduler.advance(*runtime.wait(decision.wake_ns))
