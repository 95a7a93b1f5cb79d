"""The runtime that runs steps on this machine, and the loop that drives it."""

import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext

from ..diagnostics import InputError
from ..execution.decisions import Attempt, Decision, Ending
from ..execution.events import Event, details
from ..execution.history import open_questions
from ..execution.runtime import carry_out
from ..execution.scheduler import Scheduler
from ..shapes.durations import SECOND
from . import questions
from .attempts import Attempts
from .binding import Bindings
from .cache import Cache
from .home import HOME_NAME, Home
from .journal import Journal
from .logs import tail
from .masking import Secrets
from .observer import Observer
from .stored import StoredRun

_TICK_SECONDS = 0.05


class LocalRuntime:
    """The `Runtime` of processes on this machine.

    The clock of a resumed run goes on from its last event. `signals` grows as they come.

    `admit` raises InputError if the run's files do not allow an answer.
    """

    def __init__(
        self,
        run: StoredRun,
        scheduler: Scheduler,
        home: Home,
        journal: Journal,
        attempts: Attempts,
        bindings: Bindings,
        cache: Cache,
        observer: Observer,
        signals: Sequence[int],
        admit: Callable[[StoredRun], None],
    ) -> None:
        self.events = list(run.events)
        self._run, self._home, self._journal, self._attempts = run, home, journal, attempts
        self._bindings, self._cache, self._observer = bindings, cache, observer
        self._scheduler, self._signals, self._admit = scheduler, signals, admit
        self._secrets = Secrets(bindings.secrets)
        self._plan = run.plan  # as the journal has it
        self._asked = open_questions(run.events)  # before this process
        self._open: dict[str, Attempt] = {}  # the questions that it has put
        self._recorded = set(run.files)  # the paths that the journal has had
        self._has_worked = False  # since the files were last recorded whole
        self.logs: dict[str, str] = {}  # of the last attempt, by the steps that have not ended
        self._epoch = time.monotonic_ns() - (run.events[-1].time_ns if run.events else 0)

    def drive(self) -> None:
        """Runs the plan until it ends or must wait, or a signal comes or the disk is full."""
        scheduler = self._scheduler
        carry_out(decision := scheduler.advance(self._now_ns()), self)
        while not scheduler.finished:
            _, endings = self.wait(decision.wake_ns)
            self._keep_home()
            # No answer may come in between this look at them and the record of the decision.
            with self._journal.exclusive() if self._open else nullcontext():
                carry_out(decision := self._decide(endings, decision.wake_ns), self)
        self.wait(0)
        self._keep_home()
        self._mask_answers()
        if self.events[-1].status != "succeeded" and (files := self._undeclared_changes()):
            self._journal.append(self._run.id, [], files)

    def record(self, events: Sequence[Event]) -> None:
        if not events:
            return
        plan = self._scheduler.state.plan
        if grown := None if plan is self._plan else plan:
            self._cache.grow(plan)
            self._plan = plan
        files: dict[str, str | None] = {}
        events = [self._completed(event, files) for event in events]
        if self._scheduler.is_waiting or any("kind" in event.details for event in events):
            files |= self._undeclared_changes()
        self._journal.append(self._run.id, events, files, grown)
        self.events += events
        self._recorded.update(files)
        self._observer.events(events)

    def start(self, attempt: Attempt) -> None:
        name = attempt.step.id
        if attempt.step.ask:
            self._open[name] = attempt
            return
        index = self._scheduler.state.indexes[name]
        log = self.logs[name] = self._home.log(self._run.id, index, attempt.number)
        if not self._must_stop:
            self._attempts.start(attempt, log)

    def cancel(self, attempt: Attempt) -> None:
        self._attempts.cancel(attempt)

    def wait(self, until_ns: int | None) -> tuple[int, Sequence[Ending]]:
        endings: list[Ending] = []
        while True:
            left = _TICK_SECONDS if until_ns is None else (until_ns - self._now_ns()) / SECOND
            is_due = left <= 0 or self._must_stop or self._must_park or self._is_answered()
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

    @property
    def _must_park(self) -> bool:
        return self._scheduler.is_waiting and not self._observer.can_ask

    def _keep_home(self) -> None:
        """Makes `.waveplan` again if it has been removed, as by `git clean -fdx`."""
        if not self._home.is_whole():
            self._home.make_again(self._run.id)
            self._journal.make_again()
            self._observer.warn(
                f"{HOME_NAME} was removed during the run, and its logs and cache with it; the "
                f'journal has been written again. "git clean -e {HOME_NAME}" spares the folder'
            )

    def _decide(self, endings: Sequence[Ending], wake_ns: int | None) -> Decision:
        endings, now_ns = [*endings, *self._answers()], self._now_ns()
        if self._must_stop:
            return self._scheduler.interrupt(now_ns, endings)
        if self._must_park and not endings and (wake_ns is None or now_ns < wake_ns):
            return self._scheduler.park(now_ns)
        return self._scheduler.advance(now_ns, endings)

    def _is_answered(self) -> bool:
        """Records what the observer was told. Returns whether an open question has its answer."""
        for step, text in self._observer.answers() if self._open else ():
            try:
                questions.submit(self._journal, self._run.id, step, text, self._admit)
            except InputError as error:
                self._observer.refuse(str(error))
        return bool(self._answers())

    def _answers(self) -> list[Ending]:
        records = self._journal.answers(self._run.id) if self._open else {}
        return [
            Ending(attempt, *questions.verdict(record, self._secrets))
            for name, attempt in self._open.items()
            if (record := records.get((name, attempt.number)))
        ]

    def _mask_answers(self) -> None:
        """Takes secrets out of the stored answers. One that is yet to be taken must still fail."""
        asked = questions.open_attempts(self.events)
        for key, record in self._journal.answers(self._run.id).items():
            if key not in asked and self._secrets.name_in(record["answer"]):
                masked = questions.masked(record, self._secrets)
                self._journal.replace_answer(self._run.id, *key, masked)

    def _undeclared_changes(self) -> dict[str, str | None]:
        """Returns the changes to files that steps have made without declaring them.

        What changes while no step works is somebody else's doing, and is never taken over. Nor is
        a change to a recorded file while a question is open, since that is what it asks about.
        """
        has_worked, self._has_worked = self._has_worked, False
        changes = self._cache.ledger.record_all() if has_worked else {}
        if changes and open_questions(self.events):
            return {path: state for path, state in changes.items() if path not in self._recorded}
        return changes

    def _now_ns(self) -> int:
        return time.monotonic_ns() - self._epoch

    def _completed(self, event: Event, files: dict[str, str | None]) -> Event:
        """Returns the event with what only a real run knows, and notes the files of its step."""
        if event.type == "run-started":
            return event.with_details(details(run=self._run.id, steps=len(self._plan.steps)))
        if event.step and "kind" in event.details:
            earlier = self._asked.pop(event.step, None)
            step = self._plan.step(event.step)
            return event.with_details(questions.described(step, self._bindings, earlier))
        if event.step and event.status:
            self._open.pop(event.step, None)
            self._asked.pop(event.step, None)
        # The work of a step that adds others ends with its attempt.
        is_end = event.type == "step-finished" or "digest" in event.details
        if not is_end or event.step not in self.logs:
            return event
        step, log = self._plan.step(event.step), self.logs.pop(event.step)
        self._has_worked = True
        # A cancelled step is still running, so its files are not yet as it leaves them.
        if event.status != "cancelled":
            files |= self._cache.ledger.record(step, event.status == "succeeded")
        if event.status != "failed":
            return event
        given = self._bindings.described(step)
        return event.with_details(given).with_details(details(logTail=tail(log)))
