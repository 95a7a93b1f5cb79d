"""The port for an engine whose rules are more than a table can say."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from .events import RunStatus, Status


class Ruling(NamedTuple):
    status: Status
    reason: str | None = None


class Referee(Protocol):
    """Follows one run. The scheduler keeps the order, the time and the events."""

    def turn(self, step: str) -> Ruling | None:
        """Returns how a step ends without an attempt, or None if it gets one."""

    def step_ended(self, step: str, status: Status) -> Mapping[str, Ruling]:
        """Takes note of a step's end. Returns the steps that it stops, if they are running."""

    def group_end(self, group: str) -> Ruling:
        """Returns how a group ends, once all its steps have."""

    def run_end(self) -> tuple[RunStatus, str | None]:
        """Returns how the run ends, and why."""
