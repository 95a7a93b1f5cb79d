"""Numbers a run's events, and gives each its id and parent."""

from ..plan.model import PlanStep
from .events import NO_DETAILS, Details, Event, EventType, Status, details

_RUN = "run"


class EventLog:
    """Holds the events until they are taken. A step belongs to the open wave, or to the run."""

    def __init__(self) -> None:
        self.now_ns = 0
        self._count = 0
        self._events: list[Event] = []
        self._group = _RUN

    def take(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    def run_started(self, facts: Details) -> None:
        self._add("run-started", _RUN, None, facts=facts)

    def run_finished(self, status: Status, reason: str | None) -> None:
        self._add("run-finished", _RUN, None, status=status, reason=reason)

    def wave_started(self, number: int) -> None:
        self._group = f"wave:{number}"
        self._add("wave-started", self._group, _RUN, facts=details(wave=number))

    def wave_finished(self, number: int, status: Status) -> None:
        self._add("wave-finished", self._group, _RUN, status=status, facts=details(wave=number))

    def step_started(self, step: PlanStep) -> None:
        facts = details(provider=step.provider, needs=step.needs + step.after, secrets=step.secrets)
        self._add("step-started", f"step:{step.id}", self._group, step.id, facts=facts)

    def step_finished(self, name: str, status: Status, reason: str | None) -> None:
        self._add("step-finished", f"step:{name}", self._group, name, None, status, reason)

    def attempt_started(self, name: str, number: int) -> None:
        self._add("attempt-started", f"attempt:{number}:{name}", f"step:{name}", name, number)

    def attempt_finished(self, name: str, number: int, status: Status, reason: str | None) -> None:
        own, parent = f"attempt:{number}:{name}", f"step:{name}"
        self._add("attempt-finished", own, parent, name, number, status, reason)

    def _add(
        self,
        kind: EventType,
        own: str,
        parent: str | None,
        step: str | None = None,
        attempt: int | None = None,
        status: Status | None = None,
        reason: str | None = None,
        facts: Details = NO_DETAILS,
    ) -> None:
        self._events.append(
            Event(self._count, self.now_ns, kind, own, parent, step, attempt, status, reason, facts)
        )
        self._count += 1
