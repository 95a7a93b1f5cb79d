"""The scheduler: a state machine that has no clock, and knows no outcome beforehand."""

from collections.abc import Iterable, Mapping
from heapq import heappop, heappush
from typing import NamedTuple

from ..plan.model import Plan, PlanStep
from ..shapes.durations import SECOND, duration_text
from ..text.frozen import FrozenMap
from ..text.wording import quote, quote_all
from .events import NO_DETAILS, Details, Event, Status
from .gates import missing_output, refusal
from .groups import Groups
from .log import EventLog
from .queue import ReadyQueue
from .rules import EngineRules
from .state import RunInputs, RunState


class Attempt(NamedTuple):
    step: PlanStep
    number: int  # from 1


class Ending(NamedTuple):
    attempt: Attempt
    failure: str | None = None  # the reason
    details: Details = NO_DETAILS  # for the step's last event, such as its `output`


class Decision(NamedTuple):
    """The scheduler's answer. It wants to hear again when an attempt ends, or else at `wake_ns`."""

    events: list[Event]
    start: list[Attempt]
    cancel: list[Attempt]
    wake_ns: int | None


class History(NamedTuple):
    """What is kept of a run that goes on."""

    events: int = 0  # how many it has had
    outputs: Mapping[str, str] = FrozenMap()  # of the steps that succeeded
    attempts: Mapping[str, int] = FrozenMap()  # by step, the number of its last one


class Scheduler:
    """Decides one run of a plan."""

    def __init__(
        self, plan: Plan, rules: EngineRules, inputs: RunInputs, history: History | None = None
    ) -> None:
        self.finished = False
        self.state = RunState(plan, inputs)
        self._plan, self._rules, self._history = plan, rules, history or History()
        self._slots = inputs.slots or plan.execution["maxParallel"]
        self._indexes = {step.id: index for index, step in enumerate(plan.steps)}
        self._ready = ReadyQueue(plan, by_waves=rules.waits_for == "wave")
        self._groups = Groups(self.state)
        self._wave = -1
        # A step that has a slot is `_live` in the runtime, `_ended`, or waiting to be tried again.
        self._running: dict[str, Attempt] = {}
        self._live: set[str] = set()
        self._ended: list[tuple[bool, int, Ending]] = []  # a heap, in the order of handling
        self._resting: set[str] = set()
        self._timers: list[tuple[int, str, int, bool]] = []  # a heap: time, step, attempt, is retry
        self._start: list[Attempt] = []
        self._cancel: list[Attempt] = []
        self._log = EventLog(self._history.events)

    def advance(self, now_ns: int, endings: Iterable[Ending] = ()) -> Decision:
        """Takes the time, and the attempts that have ended since the last call.

        All that ends at one instant is handled in the plan's order, before a free slot is filled.
        Nothing is started in the same answer as a cancellation, so a runtime can let that finish.
        """
        self._log.now_ns = now_ns
        if self._wave < 0:
            self._log.run_started(self._plan, self.state.inputs, self._slots)
            self._open_next_wave()
        self._accept(endings)
        self._fire_timers(now_ns)
        # What is cancelled must stop first, and a retry may end at this instant too.
        must_ask = bool(self._cancel) or self._handle_endings() or bool(self._cancel)
        if not must_ask:
            self._fill_slots()
        return self._decision(now_ns if must_ask or self._ended else self._next_timer())

    def interrupt(self, now_ns: int, endings: Iterable[Ending] = ()) -> Decision:
        """Ends the run at once. The steps that have not had their turn are left as they are.

        Of the endings, the successes count: a failure may come of the interruption itself.
        """
        self._log.now_ns, self.finished = now_ns, True
        self._ended.clear()
        self._accept(each for each in endings if each.failure is None)
        self._handle_endings()
        self._cancel_all("the run was interrupted")
        self._log.run_finished("interrupted", None)
        return self._decision(None)

    def _accept(self, endings: Iterable[Ending]) -> None:
        for ending in endings:
            step, number = ending.attempt
            if step.id in self._live and self._running[step.id].number == number:
                self._live.remove(step.id)
                self._end_soon(ending)

    def _decision(self, wake_ns: int | None) -> Decision:
        decision = Decision(self._log.take(), self._start, self._cancel, wake_ns)
        self._start, self._cancel = [], []
        return decision

    def _fill_slots(self) -> None:
        while not self.finished:
            while self._ready:
                step = self._ready.first
                # A step that is not to run waits for no slot.
                if step.id in self._history.outputs:
                    self._ready.pop()
                    self._recall(step)
                elif refused := refusal(step, self.state, self._rules):
                    self._ready.pop()
                    self._open_groups(step)
                    self._finish(step, *refused)
                elif self._slots is None or len(self._running) < self._slots:
                    self._ready.pop()
                    self._open_groups(step)
                    self._log.step_started(step)
                    self._try(Attempt(step, self._history.attempts.get(step.id, 0) + 1))
                else:
                    return
            if self._running:
                return
            if not self._open_next_wave():
                self._finish_run()

    def _try(self, attempt: Attempt) -> None:
        step, number = self._running[attempt.step.id] = attempt
        self._log.attempt_started(step.id, number)
        if reason := missing_output(step, self.state):
            return self._end_soon(Ending(attempt, reason))
        self._live.add(step.id)
        self._start.append(attempt)
        if timeout_ns := self._timeout_ns(step):
            heappush(self._timers, (self._log.now_ns + timeout_ns, step.id, number, False))
        return None

    def _timeout_ns(self, step: PlanStep) -> int:
        own, general = step.timeout_seconds, self._plan.execution["timeoutSeconds"]
        return round(((general if own is None else own) or 0) * SECOND)

    def _next_timer(self) -> int | None:
        """Returns the time of the first timer whose attempt is still as it was."""
        while self._timers:
            time_ns, name, number, is_retry = self._timers[0]
            waiting = self._resting if is_retry else self._live
            if name in waiting and self._running[name].number == number:
                return time_ns
            heappop(self._timers)
        return None

    def _fire_timers(self, now_ns: int) -> None:
        while (time_ns := self._next_timer()) is not None and time_ns <= now_ns:
            _, name, number, is_retry = heappop(self._timers)
            attempt = self._running[name]
            if is_retry:
                self._resting.remove(name)
                self._try(Attempt(attempt.step, number + 1))
            else:
                self._stop(attempt)
                limit = duration_text(self._timeout_ns(attempt.step))
                self._end_soon(Ending(attempt, f"timed out after {limit}"))

    def _stop(self, attempt: Attempt) -> None:
        if attempt.step.id in self._live:
            self._live.remove(attempt.step.id)
            (self._start.remove if attempt in self._start else self._cancel.append)(attempt)

    def _end_soon(self, ending: Ending) -> None:
        # Without waves, successes come first, so that failFast cancels no work that is done.
        is_late = ending.failure is not None and self._rules.waits_for == "needs"
        heappush(self._ended, (is_late, self._indexes[ending.attempt.step.id], ending))

    def _handle_endings(self) -> bool:
        """Returns whether it broke off, having started a retry."""
        while self._ended:
            (step, number), failure, details = heappop(self._ended)[-1]
            status: Status = "succeeded" if failure is None else "failed"
            self._log.attempt_finished(step.id, number, status, failure)
            if failure is None or number - self._history.attempts.get(step.id, 0) == step.attempts:
                del self._running[step.id]
                self._finish(step, status, failure, details)
            elif delay_ns := round(step.retry_delay_seconds * SECOND):
                self._resting.add(step.id)
                heappush(self._timers, (self._log.now_ns + delay_ns, step.id, number, True))
            else:
                self._try(Attempt(step, number + 1))
                return True
        return False

    def _finish(
        self, step: PlanStep, status: Status, reason: str | None, details: Details = NO_DETAILS
    ) -> None:
        self._log.step_finished(step.id, step.parent, status, reason, details)
        self._note(step, status, details.get("output", ""))
        if status == "failed" and not step.optional:
            self.state.failed.append(step.id)
            # What starts after the first failure is a clean-up, which no other failure cancels.
            if self._plan.execution["failFast"] and not self.state.halt:
                self.state.halt = f"{quote(step.id)} failed, and failFast is set"
                self._cancel_all(self.state.halt)

    def _recall(self, step: PlanStep) -> None:
        """Takes over a step that succeeded before the run went on."""
        self._open_groups(step)
        self._note(step, "succeeded", self._history.outputs[step.id])

    def _note(self, step: PlanStep, status: Status, output: str) -> None:
        self.state.statuses[step.id] = status
        if status == "succeeded":
            self.state.outputs[step.id] = output
        for group, group_status, reason in self._groups.close(step.id):
            self._log.step_finished(group, self._plan.groups[group], group_status, reason)
        self._ready.release(step.id)

    def _open_groups(self, step: PlanStep) -> None:
        for group in self._groups.open(step.id):
            self._log.group_started(group, self._plan.groups[group])

    def _cancel_all(self, reason: str) -> None:
        for name in sorted(self._running, key=self._indexes.__getitem__):
            self._stop(attempt := self._running.pop(name))
            if name not in self._resting:
                self._log.attempt_finished(name, attempt.number, "cancelled", reason)
            self._finish(attempt.step, "cancelled", reason)
        self._ended.clear()
        self._resting.clear()

    def _open_next_wave(self) -> bool:
        """Returns whether there is another. Without barriers, only the first is opened."""
        waves, has_barriers = self._plan.waves, self._rules.waits_for == "wave"
        if self._wave >= 0 and has_barriers and waves:
            statuses = {self.state.statuses[name] for name in waves[self._wave]}
            unharmed: Status = "not-run" if self.state.halt else "succeeded"
            self._log.wave_finished(self._wave, "failed" if "failed" in statuses else unharmed)
        self._wave += 1
        if self._wave >= len(waves) or (self._wave and not has_barriers):
            return False
        if has_barriers:
            self._log.wave_started(self._wave)
        self._ready.open_wave(self._wave)
        return True

    def _finish_run(self) -> None:
        self.finished = True
        if failed := self.state.failed:
            self._log.run_finished("failed", f"{quote_all(failed)} failed")
        else:
            self._log.run_finished("succeeded", None)
