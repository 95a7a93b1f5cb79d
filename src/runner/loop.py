"""The runtime that runs steps on this machine, and the loop that drives it."""

import time
from collections.abc import Sequence

from ..execution.events import Event, details
from ..execution.runtime import carry_out
from ..execution.scheduler import Attempt, Ending, Scheduler
from ..shapes.durations import SECOND
from .attempts import Attempts
from .binding import Bindings
from .cache import Cache
from .home import Home
from .journal import Journal, StoredRun
from .logs import tail
from .observer import Observer

_TICK_SECONDS = 0.05


class LocalRuntime:
    """The clock of a resumed run goes on from its last event. `signals` grows as they come."""

    def __init__(
        self,
        run: StoredRun,
        home: Home,
        journal: Journal,
        attempts: Attempts,
        bindings: Bindings,
        cache: Cache,
        observer: Observer,
        signals: Sequence[int],
    ) -> None:
        self.events = list(run.events)
        self._run, self._home, self._journal, self._attempts = run, home, journal, attempts
        self._bindings, self._cache, self._observer = bindings, cache, observer
        self._signals = signals
        self._indexes = {step.id: index for index, step in enumerate(run.plan.steps)}
        self._logs: dict[str, str] = {}  # of the last attempt, by the steps that have not ended
        self._epoch = time.monotonic_ns() - (run.events[-1].time_ns if run.events else 0)

    def drive(self, scheduler: Scheduler) -> None:
        """Runs the plan to its end, or until a signal comes or the disk is full."""
        carry_out(decision := scheduler.advance(self._now_ns()), self)
        while not scheduler.finished:
            now_ns, endings = self.wait(decision.wake_ns)
            decide = scheduler.interrupt if self._must_stop else scheduler.advance
            carry_out(decision := decide(now_ns, endings), self)
        self.wait(0)
        # Steps may have changed files that they do not declare, and that is as the run leaves them.
        if self.events[-1].status != "succeeded" and (files := self._cache.last_fingerprints()):
            self._journal.append(self._run.id, [], files)

    def record(self, events: Sequence[Event]) -> None:
        if not events:
            return
        files: dict[str, str | None] = {}
        events = [self._completed(event, files) for event in events]
        self._journal.append(self._run.id, events, files)
        self.events += events
        self._observer.events(events)

    def start(self, attempt: Attempt) -> None:
        name = attempt.step.id
        log = self._logs[name] = self._home.log(self._run.id, self._indexes[name], attempt.number)
        if not self._must_stop:
            self._attempts.start(attempt, log)

    def cancel(self, attempt: Attempt) -> None:
        self._attempts.cancel(attempt)

    def wait(self, until_ns: int | None) -> tuple[int, Sequence[Ending]]:
        endings: list[Ending] = []
        while True:
            left = _TICK_SECONDS if until_ns is None else (until_ns - self._now_ns()) / SECOND
            is_due = left <= 0 or self._must_stop
            if len(self._signals) > 1:
                self._attempts.hurry()
            seconds = 0 if is_due else min(left, _TICK_SECONDS)
            endings += self._attempts.poll(0.01 if self._attempts.is_cancelling else seconds)
            self._observer.tick(now_ns := self._now_ns())
            if (endings or is_due) and not self._attempts.is_cancelling:
                return now_ns, endings

    @property
    def _must_stop(self) -> bool:
        return bool(self._signals) or self._journal.is_short_of_space

    def _now_ns(self) -> int:
        return time.monotonic_ns() - self._epoch

    def _completed(self, event: Event, files: dict[str, str | None]) -> Event:
        """Returns the event with what only a real run knows, and notes the files of its step."""
        if event.type == "run-started":
            return event.with_details(details(run=self._run.id, steps=len(self._indexes)))
        if event.type != "step-finished" or event.step not in self._logs:
            return event
        step, log = self._run.plan.step(event.step), self._logs.pop(event.step)
        # A cancelled step is still running, so its files are not yet as it leaves them.
        if event.status != "cancelled":
            files |= self._cache.fingerprints(step, event.status == "succeeded")
        if event.status != "failed":
            return event
        given = self._bindings.described(step)
        return event.with_details(given).with_details(details(logTail=tail(log)))
