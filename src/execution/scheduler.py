"""The scheduler: a state machine that has no clock, and knows no outcome beforehand."""

from collections.abc import Iterable
from heapq import heappop, heappush
from typing import Literal, NamedTuple

from .. import dag
from ..manifest.conditions import branches_of, runs_on
from ..plan.model import Plan, PlanStep
from ..shapes.durations import SECOND, duration_text
from ..text.wording import quote, quote_all
from .events import Event, Status, details
from .log import EventLog
from .rules import EngineRules

_ENDED = {"failed": "failed", "skipped": "was skipped", "cancelled": "was cancelled"}


class Attempt(NamedTuple):
    step: PlanStep
    number: int  # from 1


class Ending(NamedTuple):
    attempt: Attempt
    failure: str | None = None  # the reason


class Decision(NamedTuple):
    """The scheduler's answer. It wants to hear again when an attempt ends, or else at `wake_ns`."""

    events: list[Event]
    start: list[Attempt]
    cancel: list[Attempt]
    wake_ns: int | None


class Scheduler:
    """Decides one run of a plan. Inside, a step goes by its index in the plan."""

    def __init__(
        self, plan: Plan, rules: EngineRules, branch: str, scenario: str | None = None
    ) -> None:
        self.finished = False
        self._plan, self._rules, self._branch = plan, rules, branch
        self._timeout_ns = round((plan.execution["timeoutSeconds"] or 0) * SECOND)
        self._indexes = {step.id: index for index, step in enumerate(plan.steps)}
        self._statuses: dict[str, Status] = {}
        self._failed: list[str] = []
        self._halt: str | None = None  # why nothing more starts
        self._ready: list[int] = []  # a heap
        self._running: dict[int, Attempt] = {}
        self._live: set[int] = set()  # of the running, those that the runtime is at work on
        self._ended: list[tuple[int, str | None]] = []  # a heap of the others, with their failures
        self._deadlines: list[tuple[int, int, int]] = []  # a heap of time, step and attempt
        self._start: list[Attempt] = []
        self._cancel: list[Attempt] = []
        self._wave = -1
        graph = {step.id: step.needs + step.after for step in plan.steps}
        self._dependants = dag.reverse(graph) if rules.waits_for == "needs" else {}
        self._unended_needs = {name: len(needs) for name, needs in graph.items()}
        self._log = EventLog()
        self._log.run_started(
            details(workflow=plan.name, scenario=scenario, branch=branch, **plan.execution)
        )
        if rules.waits_for == "needs":
            self._ready = [index for index, step in enumerate(plan.steps) if not graph[step.id]]

    def advance(self, now_ns: int, endings: Iterable[Ending] = ()) -> Decision:
        """Takes the time, and the attempts that have ended since the last call.

        All that ends at one instant is handled in the plan's order, before a free slot is filled.
        """
        self._log.now_ns = now_ns
        for (step, number), failure in endings:
            if self._is_live(index := self._indexes[step.id], number):
                self._live.remove(index)
                heappush(self._ended, (index, failure))
        self._time_out(now_ns)
        # A retry may end at this instant too, which only the runtime can tell.
        must_ask = self._handle_endings()
        if not must_ask:
            self._fill_slots()
        wake_ns = now_ns if must_ask or self._ended else self._next_deadline()
        decision = Decision(self._log.take(), self._start, self._cancel, wake_ns)
        self._start, self._cancel = [], []
        return decision

    def _is_live(self, index: int, number: int) -> bool:
        return index in self._live and self._running[index].number == number

    def _next_deadline(self) -> int | None:
        while self._deadlines and not self._is_live(*self._deadlines[0][1:]):
            heappop(self._deadlines)
        return self._deadlines[0][0] if self._deadlines else None

    def _time_out(self, now_ns: int) -> None:
        while (deadline := self._next_deadline()) is not None and deadline <= now_ns:
            index = heappop(self._deadlines)[1]
            self._stop(index)
            heappush(self._ended, (index, f"timed out after {duration_text(self._timeout_ns)}"))

    def _stop(self, index: int) -> None:
        if index in self._live:
            self._live.remove(index)
            self._cancel.append(self._running[index])

    def _handle_endings(self) -> bool:
        """Returns whether it broke off, having started a retry."""
        while self._ended:
            index, failure = heappop(self._ended)
            step, number = self._running.pop(index)
            status: Status = "succeeded" if failure is None else "failed"
            self._log.attempt_finished(step.id, number, status, failure)
            if failure is not None and number < step.attempts:
                self._try(index, number + 1)
                return True
            self._finish(step, status, failure)
            if failure is not None:
                self._fail(step)
        return False

    def _fail(self, step: PlanStep) -> None:
        self._failed.append(step.id)
        if self._plan.execution["failFast"]:
            self._halt = f"{quote(step.id)} failed, and failFast is set"
            for index, (other, number) in sorted(self._running.items()):
                self._stop(index)
                self._log.attempt_finished(other.id, number, "cancelled", self._halt)
                self._finish(other, "cancelled", self._halt)
            self._running.clear()
            self._ended.clear()

    def _fill_slots(self) -> None:
        while not self.finished:
            while self._ready:
                step = self._plan.steps[self._ready[0]]
                # A step that is not to run waits for no slot.
                if verdict := self._reason_not_to_run(step):
                    heappop(self._ready)
                    self._finish(step, *verdict)
                elif len(self._running) < self._plan.execution["maxParallel"]:
                    self._log.step_started(step)
                    self._try(heappop(self._ready), 1)
                else:
                    return
            if self._running:
                return
            if self._rules.waits_for == "needs" or not self._open_next_wave():
                self._finish_run()

    def _reason_not_to_run(
        self, step: PlanStep
    ) -> tuple[Literal["skipped", "not-run"], str] | None:
        if self._halt:
            return "not-run", self._halt
        # A failure counts before a skip.
        for name in sorted(step.needs, key=lambda name: self._statuses[name] == "skipped"):
            status, rules = self._statuses[name], self._rules
            fate = rules.after_skipped_need if status == "skipped" else rules.after_failed_need
            if status != "succeeded" and fate != "runs":
                return fate, f"it needs {self._ending_of(name)}"
        branches = branches_of(step.when)
        if runs_on(branches, self._branch):
            return None
        if not branches:
            return "skipped", 'its "when" can never hold'
        return "skipped", f"it runs only on {quote_all(step.when['branch'], 'or')}"

    def _ending_of(self, name: str) -> str:
        return f"{quote(name)}, which {_ENDED.get(self._statuses[name], 'was not run')}"

    def _try(self, index: int, number: int) -> None:
        step = self._plan.steps[index]
        self._running[index] = attempt = Attempt(step, number)
        self._log.attempt_started(step.id, number)
        missing = next((name for name in step.reads if self._statuses[name] != "succeeded"), None)
        if missing is not None:
            heappush(self._ended, (index, f"it reads the output of {self._ending_of(missing)}"))
            return
        self._live.add(index)
        self._start.append(attempt)
        if self._timeout_ns:
            heappush(self._deadlines, (self._log.now_ns + self._timeout_ns, index, number))

    def _finish(self, step: PlanStep, status: Status, reason: str | None) -> None:
        self._statuses[step.id] = status
        self._log.step_finished(step.id, status, reason)
        for name in self._dependants.get(step.id, ()):
            self._unended_needs[name] -= 1
            if not self._unended_needs[name]:
                heappush(self._ready, self._indexes[name])

    def _open_next_wave(self) -> bool:
        """Closes the open wave. Returns whether there is another."""
        waves = self._plan.waves
        if self._wave >= 0:
            statuses = {self._statuses[name] for name in waves[self._wave]}
            unharmed: Status = "not-run" if self._halt else "succeeded"
            self._log.wave_finished(self._wave, "failed" if "failed" in statuses else unharmed)
        self._wave += 1
        if self._wave == len(waves):
            return False
        self._log.wave_started(self._wave)
        self._ready = [self._indexes[name] for name in waves[self._wave]]
        return True

    def _finish_run(self) -> None:
        self.finished = True
        if self._failed:
            self._log.run_finished("failed", f"{quote_all(self._failed)} failed")
        else:
            self._log.run_finished("succeeded", None)
