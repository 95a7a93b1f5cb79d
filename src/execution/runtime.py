"""The interface between the scheduler and the runtime that carries out its decisions."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ..plan.model import Plan, PlanStep
from ..syntax.shapes.durations import SECOND
from .events import NO_DETAILS, Details, Event


class Attempt(NamedTuple):
    step: PlanStep
    number: int  # from 1


class Ending(NamedTuple):
    """The end of an attempt. With the detail `ready`, a service is ready and keeps running."""

    attempt: Attempt
    failure: str | None = None  # the reason
    details: Details = NO_DETAILS  # for the step's last event, such as its `output`


class Decision(NamedTuple):
    """What the runtime must do. It calls `advance` again when an attempt ends, or at `wake_ns`."""

    events: list[Event]
    start: list[Attempt]
    cancel: list[Attempt]
    wake_ns: int | None


class Executor(Protocol):
    """The non-blocking part of a runtime, shared by synchronous and async runtimes."""

    def record(self, events: Sequence[Event]) -> None:
        """Records events. It is called before the attempts that they announce start or stop."""

    def start(self, attempt: Attempt) -> None:
        """Begins an attempt, without waiting for its end."""

    def cancel(self, attempt: Attempt) -> None:
        """Stops an attempt, by the end of the next `wait`. The scheduler ignores its ending."""


class Runtime(Executor, Protocol):
    """Owns the clock, and runs the attempts. Times are nanoseconds since the run began."""

    def wait(self, until_ns: int | None) -> tuple[int, Sequence[Ending]]:
        """Waits until an attempt ends or that time comes. Returns the time, and what has ended."""


def carry_out(decision: Decision, runtime: Executor) -> None:
    runtime.record(decision.events)
    for attempt in decision.cancel:
        runtime.cancel(attempt)
    for attempt in decision.start:
        runtime.start(attempt)


def timeout_ns(plan: Plan, step: PlanStep) -> int:
    """Returns the timeout of each attempt, or 0. Questions ignore the workflow's default."""
    seconds = step.timeout_seconds
    if seconds is None and not step.ask:
        seconds = plan.execution["timeoutSeconds"]
    return round((seconds or 0) * SECOND)


def service_failure(how: str | None, was_ready: bool) -> str:
    """Returns why a service fails that has exited by itself. `how` is None for exit code 0."""
    moment = "while it was still needed" if was_ready else "before it was ready"
    return f"{how or 'the service exited'} {moment}"
