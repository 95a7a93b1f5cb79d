"""The runtime that runs steps on this machine, and the loop that drives it."""

import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from datetime import UTC, datetime
from itertools import islice
from math import inf

from ...diagnostics import InputError
from ...diagnostics.wording import quote
from ...execution.events import Details, Event, details
from ...execution.history import open_questions
from ...execution.runtime import Attempt, Decision, Ending, carry_out
from ...execution.scheduler import Scheduler
from ...plan.model import Plan, PlanStep
from ...syntax.shapes.durations import SECOND
from .. import questions
from ..attempts import Attempts
from ..binding import Bindings
from ..cache import Cache
from ..cache.states import differences
from ..changes import cut_off_steps
from ..claims import Claims
from ..event_details import EventDetails
from ..home import HOME_NAME, Home
from ..logs import tail
from ..masking import Secrets
from ..observer import Observer
from ..snapshots import Snapshots
from ..stored import Snapshot, StoredRun, ends_own_work
from .journal import Journal, must_survive_power_cut

_TICK_SECONDS = 0.05
_REJOIN_SECONDS = 0.25  # for the other runs to publish their claims in a new `.waveplan`
_MOST_EDITS_LISTED = 100


class LocalRuntime:
    """The `Runtime` of processes on this machine.

    A resumed run's clock continues from its last event. A signal handler appends to `signals`.

    `admit` checks an answer from the terminal. `allowed` has the changes that the user allowed
    when this process continued the run.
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
        admit: questions.Admit,
        allowed: Mapping[str, str],
        claims: Claims,
    ) -> None:
        self._claims = claims
        self.events = list(run.events)
        self._run, self._home, self._journal, self._attempts = run, home, journal, attempts
        self._bindings, self._cache, self._observer = bindings, cache, observer
        self._scheduler, self._signals, self._admit = scheduler, signals, admit
        self._secrets = Secrets(bindings.secrets)
        self._plan = run.plan  # as the journal has it
        self._asked = open_questions(run.events)  # the questions that an earlier process asked
        self._open: dict[str, Attempt] = {}  # the questions that this process has asked
        asked = {name: event.details for name, event in self._asked.items()}
        self._details = EventDetails(run.id, allowed, asked)
        self._snapshots = Snapshots(home.workspace, cache.scanner, cache.footprints, cache.mask)
        self._taken = list(run.snapshots)
        self._inputs: dict[str, list[Snapshot]] = {}  # of the running steps
        self.logs: dict[str, str] = {}  # the latest log file of each unfinished step
        self._interactive: str | None = None  # the last step that was given the terminal
        self._unsaved_events: list[Event] = []
        self._unsaved_snapshots: list[Snapshot] = []
        scheduler.may_start = self._may_start
        self._epoch = time.monotonic_ns() - (run.events[-1].time_ns if run.events else 0)
        self._polled_ns = self._now_ns()

    def drive(self) -> None:
        """Runs the plan until it ends or must wait, or a signal comes or the disk is full."""
        scheduler = self._scheduler
        carry_out(decision := scheduler.advance(self._now_ns()), self)
        while not scheduler.finished:
            if not (endings := self._hits_in_a_row(decision.wake_ns)):
                self._save()
                _, endings = self.wait(decision.wake_ns)
                self._keep_home()
            # No answer may arrive between reading the answers and recording the decision.
            with self._journal.exclusive() if self._open else nullcontext():
                carry_out(decision := self._decide(endings, decision.wake_ns), self)
        self.wait(0)
        self._keep_home()
        self._mask_answers()
        if self.events[-1].status != "succeeded" and (snapshots := self._repository()):
            self._journal.append(self._run.id, [], snapshots)

    def record(self, events: Sequence[Event]) -> None:
        """Records events. Those of cache hits are batched, since `resume` can repeat them.

        The batch is saved before a file is restored, a process starts, or the run waits.
        """
        if not events:
            return
        plan = self._scheduler.state.plan
        if grown := None if plan is self._plan else plan:
            self._cache.grow(plan)
            self._plan = plan
        snapshots = [each for event in events for each in self._snapshots_at(event)]
        self._taken += [each for each in snapshots if each.access == "tracked"]
        now = datetime.now(UTC)
        events = [self._completed(event, now) for event in events]
        self._unsaved_events += events
        self._unsaved_snapshots += snapshots
        is_urgent = grown or self._open or self._observer.needs_saved_events
        if is_urgent or not all(map(_can_be_batched, events)):
            self._save(grown)
        self.events += events
        self._claims.note(events)
        self._observer.events(events)

    def start(self, attempt: Attempt) -> None:
        name = attempt.step.id
        if attempt.step.ask:
            self._open[name] = attempt
            return
        index = self._scheduler.state.indexes[name]
        log = self.logs[name] = self._home.log(self._run.id, index, attempt.number)
        if reason := self._claims.refusal(name):
            self._attempts.refuse(attempt, reason)
        elif not self._must_stop:
            self._inputs[name] = self._snapshots.inputs(attempt.step)
            self._attempts.start(attempt, log, before_effects=self._save_and_go_on)

    def cancel(self, attempt: Attempt) -> None:
        self._attempts.cancel(attempt)

    def wait(self, until_ns: int | None) -> tuple[int, Sequence[Ending]]:
        endings: list[Ending] = []
        while True:
            left = _TICK_SECONDS if until_ns is None else (until_ns - self._now_ns()) / SECOND
            is_due = left <= 0 or self._must_stop or self._must_park or self._is_answered()
            if not self._attempts.is_cancelling:
                is_due |= self._claims.poll(self._scheduler.is_idle and not (is_due or endings))
            if len(self._signals) > 1:
                self._attempts.hurry()
            seconds = 0 if is_due else min(left, _TICK_SECONDS)
            endings += self._attempts.poll(0.01 if self._attempts.is_cancelling else seconds)
            self._polled_ns = now_ns = self._now_ns()
            self._observer.tick(now_ns)
            if (endings or is_due) and not self._attempts.is_cancelling:
                return now_ns, endings
            if self._home.was_removed():  # Other runs cannot see this one's claims any more.
                self._keep_home()

    @property
    def _must_stop(self) -> bool:
        return bool(self._signals) or self._journal.is_short_of_space

    @property
    def _must_park(self) -> bool:
        return self._scheduler.is_waiting and not self._observer.can_ask

    def _may_start(self, step: PlanStep) -> bool:
        holder = self._interactive
        if step.interactive and holder and holder not in self._scheduler.state.statuses:
            self._observer.waiting(step.id, f"{quote(holder)} has the terminal")
            return False
        if not self._claims.may_start(step):
            return False
        if step.interactive:
            self._interactive = step.id
        return True

    def _hits_in_a_row(self, wake_ns: int | None) -> Sequence[Ending]:
        """Returns the latest hits, which need no `wait`, unless a tick or a timer is due."""
        now_ns = self._now_ns()
        is_due = now_ns > self._polled_ns + _TICK_SECONDS * SECOND or now_ns >= (wake_ns or inf)
        return () if is_due else self._attempts.take_immediate()

    def _save_and_go_on(self) -> bool:
        """Saves the batch, and returns whether steps may start. It may find the disk full."""
        self._save()
        return not self._must_stop

    def _save(self, grown: Plan | None = None) -> None:
        if self._unsaved_events:
            self._journal.append(self._run.id, self._unsaved_events, self._unsaved_snapshots, grown)
            self._unsaved_events, self._unsaved_snapshots = [], []

    def _keep_home(self) -> None:
        """Makes `.waveplan` again if it has been removed, as by `git clean -fdx`."""
        if not (self._home.is_whole() and self._journal.is_in_place()):
            with self._home.made_again(self._run.id):
                self._journal.make_again(self._run.id)
                self._claims.make_file()
            time.sleep(_REJOIN_SECONDS)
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
        """Records any typed answers. Returns whether an open question has been answered."""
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
        """Masks secrets in stored answers. A pending answer is left, so that it still fails."""
        answers = self._journal.answers(self._run.id)
        asked = questions.open_attempts(self.events) if answers else ()
        for key, record in answers.items():
            if key not in asked and self._secrets.name_in(record["answer"]):
                masked = questions.masked(record, self._secrets)
                self._journal.replace_answer(self._run.id, *key, masked)

    def _snapshots_at(self, event: Event) -> list[Snapshot]:
        """Returns the snapshots that are recorded with an event."""
        if event.type == "run-started":
            # Whatever a step left half done is the run's own work.
            outputs = [
                s for each in cut_off_steps(self._run) for s in self._snapshots.outputs(each)
            ]
            return [*outputs, *self._repository()]
        if event.step and "kind" in event.details:
            earlier = self._asked.get(event.step)
            is_new = earlier is None or earlier.attempt != event.attempt
            return self._snapshots.for_question(self._plan, event.step) if is_new else []
        if event.type != "attempt-finished" or event.step not in self._inputs:
            return []
        inputs = self._inputs.pop(event.step)
        step, usage = self._plan.step(event.step), self._cache.used.get(event.step)
        # These are still running, so their files are not yet as they leave them.
        if event.status == "cancelled" or step.service:
            return inputs if event.status == "succeeded" else []
        observed = self._snapshots.observed(step, usage) if usage else []
        return [
            *(inputs if event.status == "succeeded" else ()),
            *observed,
            *self._snapshots.outputs(step),
        ]

    def _repository(self) -> list[Snapshot]:
        """Returns a snapshot of git's state, which only a run with a question needs."""
        return self._snapshots.repository() if any(s.ask for s in self._plan.steps) else []

    def _edits_since_start(self, question: str) -> Details:
        """Returns the tracked files that changed before a question, and are no step's outputs.

        Either a step or a person may have changed them, so the person who answers must judge.
        """
        tracked = [each for each in self._taken if each.access == "tracked"]
        asked = [each.files for each in tracked if each.question == question]
        paths = differences(tracked[0].files, asked[-1]) if asked else []
        steps, may_write = self._plan.steps, self._snapshots.may_write
        writers = [step for step in steps if step.effects["writes"] or step.effects["removes"]]
        edited = (path for path in paths if not any(may_write(step, path) for step in writers))
        listed = tuple(islice(edited, _MOST_EDITS_LISTED))
        return details(changedSinceStart=listed) if listed else details()

    def _now_ns(self) -> int:
        return time.monotonic_ns() - self._epoch

    def _completed(self, event: Event, now: datetime) -> Event:
        """Returns the event with the details that only a real run knows."""
        event = self._details.added_to(event, self._plan, self._bindings, now)
        if event.step and "kind" in event.details:
            self._asked.pop(event.step, None)
            return event.with_details(self._edits_since_start(event.step))
        if event.step and event.status:
            self._open.pop(event.step, None)
            self._asked.pop(event.step, None)
        if not ends_own_work(event) or event.step not in self.logs:
            return event
        step, log = self._plan.step(event.step), self.logs.pop(event.step)
        if event.status != "failed":
            return event
        given = self._bindings.described(step)
        return event.with_details(given).with_details(details(logTail=tail(log)))


def _can_be_batched(event: Event) -> bool:
    return event.step is not None and not must_survive_power_cut(event)
