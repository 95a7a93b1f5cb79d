"""The scheduler: a state machine that is told the time and the results, and does no I/O."""

from collections.abc import Callable, Iterable, Sequence
from heapq import heappop, heappush
from typing import TypeAlias

from ..diagnostics import InputError
from ..diagnostics.frozen import FrozenMap
from ..diagnostics.wording import quote, quote_all
from ..plan.model import Plan, PlanStep
from ..syntax.shapes.durations import SECOND, duration_text
from .events import NO_DETAILS, Details, Event, EventLog, RunStatus, Status, details, merged
from .history import INTERRUPTION, History, PreviousResults
from .queue import ActiveAttempts, ReadyQueue
from .rules import EngineRules, StepResult
from .run_conditions import MANUAL, missing_output, refusal, ruled_out
from .runtime import Attempt, Decision, Ending, Runtime, carry_out, service_failure, timeout_ns
from .services import Services
from .state import Groups, RunInputs, RunState

# Adds the steps that a step's output lists. Raises InputError to fail the attempt.
Grow: TypeAlias = Callable[[Plan, PlanStep, str], Plan]


class Scheduler:
    """Schedules one run of a plan. Questions (`ask`) and services are attempts that take no slot.

    `may_start` is asked just before a step other than a question would start. If it returns
    False, the step stays ready, and it is asked again at each later `advance`.
    """

    def __init__(
        self,
        plan: Plan,
        rules: EngineRules,
        inputs: RunInputs,
        history: History | None = None,
        grow: Grow | None = None,
        may_start: Callable[[PlanStep], bool] | None = None,
    ) -> None:
        self.may_start = may_start
        self.finished = False
        self.state = RunState(plan, inputs)
        self._rules, self._history, self._grow = rules, history or History(), grow
        self._slots = inputs.slots or plan.execution["maxParallel"]
        self._in_slots: set[str] = set()  # the running steps that take a slot
        self._ready = ReadyQueue()
        self._groups = Groups(self.state)
        self._services = Services(self.state)
        self._generations: dict[str | None, list[PlanStep]] = {}  # by the step that added them
        for step in plan.steps:
            origin = next(iter(self.state.expanders_of(step.id)), None)
            self._generations.setdefault(origin, []).append(step)
        self._attempts = dict(self._history.attempts)
        self._previous = PreviousResults(self._history, self.state, rules)
        self._questions: dict[str, int | None] = {}  # the open ones, with their deadlines
        # The questions that were open before resuming, and are not yet asked again.
        self._left_open = dict(self._history.questions)
        self._is_paused = False
        self._wave = -1
        self._active = ActiveAttempts()
        self._ended: list[tuple[bool, int, Ending]] = []  # a heap, in the order of handling
        self._log = EventLog(self._history.events, self.state.parents)

    @property
    def is_idle(self) -> bool:
        """Whether nothing is running, apart from open questions and services that are ready."""
        passive = len(self._questions) + len(self._services.ready)
        return len(self._active.running) == passive and not self._ended

    @property
    def is_waiting(self) -> bool:
        """Whether nothing more can happen without an answer."""
        return bool(self._questions) and self.is_idle and not (self._ready or self._unneeded())

    def advance(self, now_ns: int, endings: Iterable[Ending] = ()) -> Decision:
        """Takes the time and the attempts that have ended, and returns what to do next.

        Attempts that end at the same instant are handled in plan order, before any slot is filled.
        A decision that cancels an attempt starts none, so that the runtime can finish cancelling.
        """
        self._log.now_ns, active = now_ns, self._active
        if self._wave < 0:
            self._begin()
        self._accept(endings)
        self._fire_timers(now_ns)
        # What is cancelled must stop first, and a retry may end at this instant too.
        must_ask = bool(active.to_cancel) or self._handle_endings() or bool(active.to_cancel)
        if not must_ask:
            # A service that these need is stopped by a later decision, so that it outlives them.
            for name in self._unneeded():
                self._stop_service(name, None)
        if not (must_ask := must_ask or bool(active.to_cancel)):
            self._fill_slots()
        is_due = must_ask or self._ended or self._unneeded()
        return self._decision(now_ns if is_due else active.next_timer_ns())

    def interrupt(self, now_ns: int, endings: Iterable[Ending] = ()) -> Decision:
        """Ends the run at once, leaving questions open and unstarted steps untouched.

        Only successful endings count, because the interruption itself may have caused a failure.
        """
        self._log.now_ns = now_ns
        self._ended.clear()
        self._accept(
            each for each in endings if each.failure is None and not each.attempt.step.service
        )
        while self._ended:
            self._handle_endings()
        self._leave_questions()
        self._cancel_all(self._active.running, INTERRUPTION)
        self._end_run("interrupted")
        return self._decision(None)

    def park(self, now_ns: int) -> Decision:
        """Suspends a run that `is_waiting`. It can resume once a question is answered."""
        self._log.now_ns = now_ns
        self._leave_questions()
        for name in sorted(self._services.ready, key=self.state.indexes.__getitem__, reverse=True):
            self._stop_service(name, "stopped while the run waits for an answer")
        for group in reversed(self._groups.opened):
            self._log.add("step-finished", group, status="waiting")
        self._end_run("waiting")
        return self._decision(None)

    def pause(self) -> None:
        """Starts no more steps, so that the run becomes idle."""
        self._is_paused = True

    def history(self) -> History:
        """Returns what another scheduler needs, besides the plan, to continue an idle run."""
        state, old = self.state, self._history
        ended = {**(old.ended or {}), **state.statuses}
        unended = {name: time for name, time in self._left_open.items() if name not in ended}
        return History(
            self._log.count,
            {k: v for k, v in old.outputs.items() if k not in state.statuses} | state.outputs,
            dict(self._attempts),
            unended | self._questions,
            dict(self._previous.last_starts),
            {name: each for name, each in ended.items() if name not in self._groups.opened},
            dict(self._previous.results),
        )

    def _begin(self) -> None:
        state, history = self.state, self._history
        facts = details(
            workflow=state.plan.name,
            scenario=state.inputs.scenario,
            branch=state.inputs.branch,
            maxParallel=self._slots,
            failFast=state.plan.execution["failFast"],
            timeoutSeconds=state.plan.execution["timeoutSeconds"],
        )
        if state.inputs.parameters:
            facts = merged(facts, details(parameters=FrozenMap(state.inputs.parameters)))
        if history.ended is not None:
            facts = merged(facts, details(continued=True))
        self._log.add("run-started", facts=merged(facts, state.inputs.trigger))
        for name, status in (history.ended or {}).items():
            if status == "failed" and name in state.indexes and name not in history.outputs:
                self._count_failure(state.plan.step(name))
        if self._rules.waits_for == "wave":
            self._open_next_wave()
        else:
            self._wave = 0
            self._enqueue(self._generations.pop(None, ()))

    def _enqueue(self, steps: Sequence[PlanStep], met: Sequence[str] = ()) -> None:
        self._groups.add(steps)
        state, manual = self.state, [step for step in steps if step.manual]
        skipped = ruled_out(state.plan, self._rules, state.inputs) if manual else {}
        left_out = {step.id: step for step in manual if skipped.get(step.id) == MANUAL}
        self._ready.add([step for step in steps if step.id not in left_out], state.plan, met)
        for step in left_out.values():
            self._open_groups(step)
            if step.id in (self._history.ended or ()):
                self._record(step, MANUAL.status, "")
            else:
                self._finish(step, *MANUAL)

    def _leave_questions(self) -> None:
        for name in self._questions:
            attempt = self._active.running.pop(name)
            self._log.add("attempt-finished", name, attempt.number, "waiting")
            self._log.add("step-finished", name, status="waiting")
        self._questions.clear()

    def _accept(self, endings: Iterable[Ending]) -> None:
        for ending in endings:
            step = ending.attempt.step
            if not self._active.is_live(ending.attempt):
                continue
            if not ending.details.get("ready"):
                self._active.end(step.id)
                self._queue_ending(self._judged(ending))
            elif step.id not in self._services.ready:
                self._active.timers.pop(step.id, None)
                self._services.mark_ready(step.id)
                self._log.add("step-ready", step.id)
                self._settle(step, "succeeded", "")

    def _judged(self, ending: Ending) -> Ending:
        """Turns a success into a failure if a service exited, or a confirmation was declined."""
        step, answer = ending.attempt.step, ending.details.get("output", "")
        if ending.failure is not None:
            return ending
        if step.service:
            return Ending(ending.attempt, service_failure(None, step.id in self._services.ready))
        if step.ask and step.ask["kind"] == "confirm" and answer != "yes":
            return ending._replace(failure=f"the answer was {quote(answer)}")
        return ending

    def _unneeded(self) -> list[str]:
        """Returns the services to stop now."""
        services = self._services
        if (names := services.unneeded()) or self._questions or self._ready or not self.is_idle:
            return names
        # Unless a service stays, the steps that are left wait in a circle.
        return [] if any(map(services.stays, services.ready)) else sorted(services.ready)

    def _stop_service(self, name: str, reason: str | None) -> None:
        if name in self._active.running:
            self._cancel(name, StepResult("succeeded", reason), details(output=""))
        else:  # It has been dormant since the run was resumed.
            self._record(self.state.plan.step(name), "succeeded", "")

    def _decision(self, wake_ns: int | None) -> Decision:
        return Decision(self._log.take(), *self._active.take_requests(), wake_ns)

    def _fill_slots(self) -> None:
        self._ready.requeue_held()
        while not (self.finished or self._is_paused):
            while step := self._ready.pop(self._has_slot()):
                # Skipped steps need no slot. A step that has already expanded is not run again.
                if step.id in self._generations or self._can_reuse(step):
                    self._reuse(step)
                elif refused := self._reason_not_to_run(step):
                    self._open_groups(step)
                    self._finish(step, *refused)
                elif self._services.is_missing_for(step):
                    self._ready.hold(step)
                    for service in self._services.wake_for(step):
                        self._ready.push(service)
                elif step.ask or step.service or self._has_slot():
                    self._start_if_allowed(step)
                elif self._rules.waits_for == "wave":  # A wave starts in order.
                    self._ready.push(step)
                    return
                else:
                    self._ready.defer(step)
            if self._active.running or self._ready or self._unneeded():
                return
            if self._rules.waits_for != "wave" or not self._open_next_wave():
                self._end_run(*self._run_result())

    def _can_reuse(self, step: PlanStep) -> bool:
        if step.id in self._history.outputs and self._services.must_restart(step):
            return False
        return self._previous.can_reuse(step)

    def _start_if_allowed(self, step: PlanStep) -> None:
        if step.ask or self.may_start is None or self.may_start(step):
            self._open_groups(step)
            needs = step.needs + step.after
            facts = details(provider=step.provider, needs=needs, secrets=step.secrets)
            self._log.add("step-started", step.id, facts=facts)
            self._start_attempt(self._next_attempt(step))
        else:
            self._ready.hold(step)

    def _reason_not_to_run(self, step: PlanStep) -> StepResult | None:
        if policy := self._rules.policy:
            return policy.before_start(step.id)
        return self._previous.approval_block(step) or refusal(step, self.state, self._rules)

    def _next_attempt(self, step: PlanStep) -> Attempt:
        """Returns the step's next attempt. An open question keeps its attempt, unless stale."""
        number = self._attempts.get(step.id, 0)
        if step.id in self._left_open and self._previous.is_invalidated(step):
            del self._left_open[step.id]
            reason = "what it asks about changed"
            self._log.add("attempt-finished", step.id, number, "cancelled", reason)
        return Attempt(step, number + (step.id not in self._left_open))

    def _has_slot(self) -> bool:
        return self._slots is None or len(self._in_slots) < self._slots

    def _start_attempt(self, attempt: Attempt) -> None:
        step, number = self._active.running[attempt.step.id] = attempt
        self._attempts[step.id] = number
        self._previous.record_start(step.id, self._log.count)
        facts = details(kind=step.ask["kind"]) if step.ask else NO_DETAILS
        self._log.add("attempt-started", step.id, number, facts=facts)
        limit_ns = timeout_ns(self.state.plan, step)
        deadline_ns = self._log.now_ns + limit_ns if limit_ns else None
        if step.ask:
            deadline_ns = self._questions[step.id] = self._left_open.pop(step.id, deadline_ns)
        elif self.state.inputs.runtime_times_attempts:
            deadline_ns = None
        if not (step.ask or step.service):
            self._in_slots.add(step.id)
        if reason := missing_output(step, self.state):
            self._queue_ending(Ending(attempt, reason))
        else:
            self._active.start(attempt, deadline_ns)

    def _fire_timers(self, now_ns: int) -> None:
        while attempt := self._active.pop_due(now_ns):
            step, number = attempt
            if step.id in self._active.live:
                self._active.stop(attempt)
                limit = duration_text(timeout_ns(self.state.plan, step))
                problem = "was not ready" if step.service else "timed out"
                self._queue_ending(Ending(attempt, f"{problem} after {limit}"))
            else:
                self._start_attempt(Attempt(step, number + 1))

    def _queue_ending(self, ending: Ending) -> None:
        # Without waves, successes come first, so that failFast cancels no work that is done.
        is_late = ending.failure is not None and self._rules.waits_for == "needs"
        if self._rules.policy:  # Report failures first, so that a tie shows what they cancel.
            is_late = ending.failure is None
        heappush(self._ended, (is_late, self.state.indexes[ending.attempt.step.id], ending))

    def _handle_endings(self) -> bool:
        """Handles the endings in order. Returns whether it stopped early, to start a retry."""
        while self._ended:
            (step, number), failure, facts = heappop(self._ended)[-1]
            if step.id not in self._active.running:  # It was cancelled at this instant.
                continue
            if step.expand and failure is None:
                try:
                    if self._expand(step, number, facts):
                        continue
                except InputError as error:
                    failure, facts = str(error), NO_DETAILS
            status: Status = "succeeded" if failure is None else "failed"
            if facts.get("cancelled"):
                status, facts = "cancelled", NO_DETAILS
            self._log.add("attempt-finished", step.id, number, status, failure)
            is_last = number - self._history.attempts.get(step.id, 0) == step.attempts
            # Once a service is ready, its dependants may have used it, so it is not tried again.
            if status != "failed" or is_last or step.ask or step.id in self._services.ready:
                self._free_slot(step.id)
                self._finish(step, status, failure, facts)
                if status == "cancelled":
                    self._fail_run(step.id, "was cancelled")
            elif delay_ns := round(step.retry_delay_seconds * SECOND):
                self._active.set_timer(step.id, self._log.now_ns + delay_ns)
            else:
                self._start_attempt(Attempt(step, number + 1))
                return True
        return False

    def _expand(self, step: PlanStep, number: int, facts: Details) -> bool:
        """Adds the steps in the output, and returns whether there are any.

        If so, the step stays open until they end.
        """
        if self._grow is None:
            raise InputError("this runtime cannot add steps to a plan")
        output = facts.get("output", "")
        plan = self._grow(self.state.plan, step, output)
        if not (added := self.state.grow(plan)):
            return False
        self._services.read_plan()
        facts = merged(facts, details(digest=plan.digest, steps=len(plan.steps)))
        self._previous.record_result(step, "succeeded", "", self._log.count)
        self._log.add("attempt-finished", step.id, number, "succeeded", facts=facts)
        self._free_slot(step.id)
        self._open_generation(step, output, added)
        return True

    def _open_generation(self, step: PlanStep, output: str, added: Sequence[PlanStep]) -> None:
        self.state.statuses[step.id], self.state.outputs[step.id] = "succeeded", output
        self._previous.record_end(step)
        self._services.mark_ended(step.id)
        self._groups.expand(step.id)
        self._enqueue(added, met=[step.id, *self.state.groups_of(step.id)])

    def _free_slot(self, name: str) -> Attempt:
        self._questions.pop(name, None)
        self._in_slots.discard(name)
        return self._active.running.pop(name)

    def _finish(
        self, step: PlanStep, status: Status, reason: str | None, facts: Details = NO_DETAILS
    ) -> None:
        output = facts.get("output", "")
        self._previous.record_result(step, status, output, self._log.count)
        self._log.add("step-finished", step.id, None, status, reason, facts)
        self._record(step, status, output)
        if status == "failed":
            self._count_failure(step)

    def _count_failure(self, step: PlanStep) -> None:
        expanders = map(self.state.plan.step, self.state.expanders_of(step.id))
        if not any(each.optional for each in (step, *expanders)):
            self._fail_run(step.id, "failed")

    def _fail_run(self, name: str, ending: str) -> None:
        self.state.failed.append(name)
        # Steps that start after the first failure are clean-up, so later failures cancel nothing.
        if self.state.plan.execution["failFast"] and not self.state.halt:
            self.state.halt = f"{quote(name)} {ending}, and failFast is set"
            # Clean-up steps may still need the services that are ready.
            self._cancel_all(self._active.running.keys() - self._services.ready, self.state.halt)
            self._ready.reconsider()

    def _reuse(self, step: PlanStep) -> None:
        """Reuses the result of a step that ended before the run was resumed."""
        self._open_groups(step)
        outputs, ended = self._history.outputs, self._history.ended or {}
        if step.id not in outputs:
            self._record(step, ended[step.id], "")
        elif step.service:
            self._services.mark_dormant(step.id)
            self._settle(step, "succeeded", "")
        elif added := self._generations.pop(step.id, None):
            self._log.add("step-started", step.id)
            self._open_generation(step, outputs[step.id], added)
        else:
            self._record(step, "succeeded", outputs[step.id])

    def _settle(self, step: PlanStep, status: Status, output: str) -> None:
        """Lets a step's dependants go ahead, because it has ended or is a ready service."""
        state = self.state
        state.statuses[step.id] = status
        if status == "succeeded":
            state.outputs[step.id] = output
        else:
            state.outputs.pop(step.id, None)
        self._previous.record_end(step)
        for name in (step.id, *self._groups.settle(step.id)):
            self._ready.release(name)

    def _record(self, step: PlanStep, status: Status, output: str) -> None:
        state = self.state
        self._settle(step, status, output)
        self._services.mark_ended(step.id)
        if step.service:
            self._ready.requeue_held()
        policy = self._rules.policy
        stopped = policy.step_ended(step.id, status) if policy else {}
        for group, own in self._groups.close(step.id):
            ending, reason = policy.group_end(group) if policy else own
            state.statuses[group] = ending
            has_output = ending == "succeeded" and group in state.outputs
            facts = details(output=state.outputs[group]) if has_output else NO_DETAILS
            self._log.add("step-finished", group, None, ending, reason, facts)
        for name, result in stopped.items():
            self._cancel(name, result)

    def _open_groups(self, step: PlanStep) -> None:
        for group in reversed(self.state.groups_of(step.id)):
            if group not in self._groups.opened:
                self._groups.opened[group] = None
                self._log.add("step-started", group)

    def _cancel_all(self, names: Iterable[str], reason: str) -> None:
        for name in sorted(names, key=self.state.indexes.__getitem__):
            self._cancel(name, StepResult("cancelled", reason))
        running = self._active.running
        self._ended = sorted(each for each in self._ended if each[-1].attempt.step.id in running)

    def _cancel(self, name: str, result: StepResult, facts: Details = NO_DETAILS) -> None:
        if name in self._active.running:
            awaits_retry = name in self._active.timers and name not in self._active.live
            self._active.stop(attempt := self._free_slot(name))
            if not awaits_retry:
                self._log.add("attempt-finished", name, attempt.number, *result)
            self._finish(attempt.step, *result, facts)

    def _open_next_wave(self) -> bool:
        """Ends the current wave and begins the next. Returns whether there is one."""
        plan = self.state.plan
        if self._wave >= 0 and plan.waves:
            statuses = {self.state.statuses[name] for name in plan.waves[self._wave]}
            unharmed: Status = "not-run" if self.state.halt else "succeeded"
            status: Status = "failed" if "failed" in statuses else unharmed
            self._log.add("wave-finished", status=status, facts=details(wave=self._wave))
        self._wave += 1
        if self._wave >= len(plan.waves):
            return False
        self._log.add("wave-started", facts=details(wave=self._wave))
        self._ready.open_wave(map(plan.step, plan.waves[self._wave]))
        return True

    def _run_result(self) -> tuple[RunStatus, str | None]:
        """Returns how a run ends in which nothing more can start, and why."""
        state = self.state
        if self._rules.policy:
            return self._rules.policy.run_end()
        if failed := [name for name in state.failed if state.statuses.get(name) != "cancelled"]:
            return "failed", f"{quote_all(failed)} failed"
        if state.failed:
            return "failed", f"{quote(state.failed[0])} was cancelled"
        if stuck := [name for name in state.indexes if name not in state.statuses]:
            state.failed += stuck
            return "failed", f"{quote_all(stuck)} cannot start: they wait in a circle"
        return "succeeded", None

    def _end_run(self, status: RunStatus, reason: str | None = None) -> None:
        self.finished = True
        self._log.add("run-finished", status=status, reason=reason)


def drive(scheduler: Scheduler, runtime: Runtime) -> list[Event]:
    """Runs a plan to its end, and returns its events."""
    carry_out(decision := scheduler.advance(0), runtime)
    events = list(decision.events)
    while not scheduler.finished:
        carry_out(decision := scheduler.advance(*runtime.wait(decision.wake_ns)), runtime)
        events += decision.events
    return events
