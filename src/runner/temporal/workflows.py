"""The workflows that a worker serves: a run, and the greeting that comes before one."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import cast

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError, CancelledError
from temporalio.exceptions import TimeoutError as ActivityTimeoutError

from ...diagnostics import InputError
from ...diagnostics.frozen import freeze
from ...execution.events import Details, Event, attempt_id
from ...execution.history import History
from ...execution.runtime import Attempt, Ending, carry_out
from ...execution.scheduler import Scheduler
from ...execution.state import RunInputs
from ...formats import format_of_engine
from ...plan.model import Plan, PlanStep, decode
from ...syntax.shapes.durations import SECOND
from ..binding import Bindings
from ..cache.keys import digest_of
from ..event_details import EventDetails
from .journal import PageContent
from .lease import CANCELLED, SERVER_TIMEOUT
from .messages import (
    ATTEMPT,
    FIND,
    GREET,
    GROW,
    RECORD,
    RUN,
    Answer,
    AttemptRequest,
    Digest,
    Growth,
    JsonText,
    Report,
    WorkflowInput,
    steps_queue,
)

# How long a worker may be silent in an activity that is safe to repeat.
_HEARTBEAT_TIMEOUT = timedelta(seconds=10)
_NO_LIMIT = timedelta(days=3650)
_ONCE = RetryPolicy(maximum_attempts=1)
_UNTIL_DONE = RetryPolicy(maximum_interval=timedelta(seconds=5))


@workflow.defn(name=RUN, sandboxed=False)
class RunWorkflow:
    """Drives the scheduler until the run ends, or until only questions are left.

    It is the scheduler's runtime: an attempt is an activity, and the clock is Temporal's. Events
    are in Temporal's history at once, and in the journal soon after.
    """

    @workflow.init
    def __init__(self, job: WorkflowInput) -> None:
        self._job = job  # It is kept up to date, for the workflow that continues this one.
        if job.epoch_ns is None:
            job.epoch_ns = workflow.time_ns() - job.clock_ns
        self._epoch_ns = job.epoch_ns
        plan, context = decode(json.loads(job.plan)), job.context
        self._scheduler = Scheduler(
            plan,
            format_of_engine(plan.engine).engine_rules,
            # Workers time the attempts, so that waiting in the task queue does not count.
            RunInputs(context.branch, context.parameters, job.slots, runtime_times_attempts=True),
            History(*json.loads(job.history)),
            self._take_grown_plan,
        )
        self._state = self._scheduler.state
        asked = {name: _frozen(text) for name, text in job.asked.items()}
        self._details = EventDetails(context.run, job.allowed_changes, asked)
        self._questions: dict[str, Attempt] = {}  # those that take an answer
        self._is_nudged = False
        self._activities: dict[str, asyncio.Task[None]] = {}  # by the id of the attempt
        self._worked: set[str] = set()  # the steps whose layers a worker has reported
        self._cancelled: set[str] = set()
        self._endings: list[Ending] = []
        self._expansions: list[tuple[Attempt, Report]] = []  # which wait to be compiled
        self._grown: tuple[str, Plan, Digest] | None = None  # which the scheduler is yet to take
        self._content = PageContent([], {}, {}, [], "")  # of the next page
        self._recorder: asyncio.Task[None] | None = None

    @workflow.run
    async def run(self, job: WorkflowInput) -> None:
        drive = asyncio.create_task(self._drive())
        try:
            await asyncio.shield(drive)
        except asyncio.CancelledError:  # by `waveplan`, or by Temporal's own tools
            self._job.is_interrupted = True
            await drive
        if not self._scheduler.finished:
            self._job.plan = self._state.plan.to_json()
            self._job.history = json.dumps(self._scheduler.history())
            self._job.asked = {name: json.dumps(each) for name, each in self._details.asked.items()}
            workflow.continue_as_new(self._job)

    @workflow.update
    def answer(self, answer: Answer) -> None:
        self._take(answer)

    @answer.validator
    def _require_open(self, answer: Answer) -> None:
        if not self._is_open(answer):
            raise ApplicationError("the question is not open")

    @workflow.signal
    def leave(self) -> None:
        self._is_nudged, self._job.is_attended = self._job.is_attended, False

    @workflow.query
    def is_served(self) -> bool:
        return True

    def record(self, events: Sequence[Event]) -> None:
        self._content.events.extend(map(self._completed, events))
        if events and (self._recorder is None or self._recorder.done()):
            if self._recorder:
                self._recorder.result()  # It raises the recorder's exception, if that failed.
            self._recorder = asyncio.create_task(self._write_pages())

    def start(self, attempt: Attempt) -> None:
        step, state = attempt.step, self._state
        if step.ask:
            self._questions[step.id] = attempt
            return
        # A cache key covers the writes of the step's needs, which may take in outputs too.
        needs = (state.plan.step(name) for name in step.needs if step.cache)
        names = [name for each in (step, *needs) for name in each.reads if name in state.outputs]
        outputs = {name: state.outputs[name] for name in names}
        layers = self._layers_for(step)
        order = AttemptRequest(self._job.context, step.id, attempt.number, outputs, layers)
        self._activities[_id(attempt)] = asyncio.create_task(self._execute(attempt, order))

    def cancel(self, attempt: Attempt) -> None:
        self._questions.pop(attempt.step.id, None)
        self._expansions = [each for each in self._expansions if each[0] != attempt]
        if activity := self._activities.get(_id(attempt)):
            self._cancelled.add(_id(attempt))
            activity.add_done_callback(lambda _: self._cancelled.remove(_id(attempt)))
            activity.cancel()

    async def _drive(self) -> None:
        """Returns when the run has ended, or is idle and has a long history."""
        scheduler, job = self._scheduler, self._job
        carry_out(decision := scheduler.advance(self._now_ns()), self)
        for answer in filter(self._is_open, job.answers):
            self._take(answer)
        job.answers = []
        while not scheduler.finished:
            is_due = decision.wake_ns is not None and decision.wake_ns <= self._now_ns()
            is_still = not (self._has_news() or is_due)
            if scheduler.is_waiting and is_still and not job.is_attended:
                carry_out(scheduler.park(self._now_ns()), self)
                break
            if workflow.info().is_continue_as_new_suggested():
                scheduler.pause()
                if scheduler.is_idle and is_still:
                    break
            endings = await self._wait(decision.wake_ns)
            decide = scheduler.interrupt if job.is_interrupted else scheduler.advance
            carry_out(decision := decide(self._now_ns(), endings), self)
        self._questions.clear()
        # Cancelled attempts must have stopped, and all events must be in the journal.
        await workflow.wait_condition(lambda: not self._cancelled)
        if self._recorder:
            await self._recorder
        await self._write_pages()

    def _now_ns(self) -> int:
        return workflow.time_ns() - self._epoch_ns

    def _is_open(self, answer: Answer) -> bool:
        attempt, run = self._questions.get(answer.step), self._job.context.run
        return attempt is not None and (answer.run, answer.attempt) == (run, attempt.number)

    def _take(self, answer: Answer) -> None:
        attempt = self._questions.pop(answer.step)
        self._endings.append(Ending(attempt, answer.failure, _frozen(answer.details)))

    def _has_news(self) -> bool:
        return bool(
            self._endings or self._expansions or self._job.is_interrupted or self._is_nudged
        )

    async def _wait(self, until_ns: int | None) -> Sequence[Ending]:
        await workflow.wait_condition(lambda: not self._cancelled)
        left = None if until_ns is None else (until_ns - self._now_ns()) / SECOND
        if left is None or left > 0:
            with suppress(TimeoutError):
                # A timer counts whole milliseconds, and must not come early.
                await workflow.wait_condition(self._has_news, timeout=left and left + 0.001)
        # One at a time, since each generation is compiled on top of the last.
        if self._expansions and not self._grown:
            await self._expand(*self._expansions.pop(0))
        endings, self._endings, self._is_nudged = self._endings, [], False
        return endings

    def _take_grown_plan(self, plan: Plan, step: PlanStep, output: str) -> Plan:
        """Returns the plan that a worker compiled from the step's output."""
        if self._grown is None or self._grown[0] != step.id:
            raise InputError("its output was not compiled")
        (_, plan, blob), self._grown = self._grown, None
        self._job.context = replace(self._job.context, plan=blob)
        return plan

    async def _execute(self, attempt: Attempt, order: AttemptRequest) -> None:
        try:
            report: Report = await workflow.execute_activity(
                ATTEMPT,
                order,
                activity_id=_activity_id(ATTEMPT, attempt),
                result_type=Report,
                task_queue=steps_queue(workflow.info().task_queue),
                start_to_close_timeout=_NO_LIMIT,
                heartbeat_timeout=SERVER_TIMEOUT,
                retry_policy=_ONCE,
                cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
            )
        except ActivityError as error:
            report = Report(_failure(error), {}, order.layers)
        del self._activities[_id(attempt)]
        self._worked.add(order.step)
        self._set_tips(order.step, report.layers)
        self._content.warnings.extend(report.warnings)
        if attempt.step.expand and report.failure is None and _id(attempt) not in self._cancelled:
            self._expansions.append((attempt, report))
        else:
            self._end(attempt, report)

    async def _expand(self, attempt: Attempt, report: Report) -> None:
        try:
            growth: Growth = await workflow.execute_activity(
                GROW,
                args=[self._job.context, attempt.step.id, report],
                activity_id=_activity_id(GROW, attempt),
                result_type=Growth,
                start_to_close_timeout=timedelta(minutes=10),
                heartbeat_timeout=_HEARTBEAT_TIMEOUT,
                retry_policy=RetryPolicy(maximum_attempts=3),
            )
        except ActivityError as error:
            growth = Growth(replace(report, failure=_failure(error), details={}))
        if growth.plan and growth.blob:
            self._grown = attempt.step.id, decode(json.loads(growth.plan)), growth.blob
        self._end(attempt, growth.report)

    def _end(self, attempt: Attempt, report: Report) -> None:
        if report.log:
            self._content.logs[_id(attempt)] = report.log
        self._endings.append(Ending(attempt, report.failure, cast(Details, freeze(report.details))))

    def _layers_for(self, step: PlanStep) -> list[Digest]:
        """Returns the layers of the step's dependencies, and of its own earlier attempts."""
        expanders = self._state.expanders_of(step.id)
        return self._layers_of([*expanders, *step.needs, *step.after, step.id])

    def _layers_of(self, names: Sequence[str]) -> list[Digest]:
        return list(dict.fromkeys(each for name in names for each in self._job.tips.get(name, ())))

    def _set_tips(self, name: str, layers: list[Digest]) -> None:
        if layers != self._job.tips.get(name, []):
            self._job.tips[name] = self._content.tips[name] = layers

    def _completed(self, event: Event) -> Event:
        """Returns the event with the details that only a real run knows."""
        state = self._state
        step = state.plan.steps_by_id.get(event.step or "")
        bindings = Bindings(state.outputs, state.inputs.parameters, {})
        event = self._details.added_to(event, state.plan, bindings, workflow.now())
        if step and event.type == "step-finished":
            self._close(step)
            if "logTail" in event.details:
                return event.with_details(bindings.described(step))
        return event

    def _close(self, step: PlanStep) -> None:
        """Drops a finished step's state, and passes its layers on even if it never ran."""
        self._questions.pop(step.id, None)
        if self._grown and self._grown[0] == step.id:
            self._grown = None
        if step.id not in self._worked:
            self._set_tips(step.id, self._layers_for(step))
        if step.expand:
            state = self._state
            added = [each.id for each in state.plan.steps if step.id in state.groups_of(each.id)]
            self._set_tips(step.id, self._layers_of([step.id, *added]))

    async def _write_pages(self) -> None:
        while any(self._content[:-1]):
            job, content = self._job, self._content._replace(plan=self._job.context.plan)
            self._content = PageContent([], {}, {}, [], "")
            number, job.page = job.page, job.page + 1
            await workflow.execute_activity(
                RECORD,
                args=[job.context.book, number, json.dumps(content)],
                activity_id=f"{RECORD}:{number}",
                start_to_close_timeout=timedelta(minutes=10),
                heartbeat_timeout=_HEARTBEAT_TIMEOUT,
                retry_policy=_UNTIL_DONE,
            )


@workflow.defn(name=GREET, sandboxed=False)
class GreetWorkflow:
    """Returns why a worker cannot read this blob or write another, or nothing."""

    @workflow.run
    async def run(self, digest: str) -> str:
        problem: str = await workflow.execute_activity(
            FIND,
            digest,
            activity_id=FIND,
            start_to_close_timeout=timedelta(seconds=10),
            retry_policy=_ONCE,
        )
        return problem


def _id(attempt: Attempt) -> str:
    return attempt_id(attempt.step.id, attempt.number)


def _activity_id(kind: str, attempt: Attempt) -> str:
    """Returns an id by which a replay cannot take one step's result for another's.

    Temporal limits its length, so a digest stands for the whole id of the step.
    """
    step = attempt.step.id
    return f"{kind}:{attempt.number}:{step[:40]}:{digest_of(step)[:16]}"


def _frozen(text: JsonText) -> Details:
    return cast(Details, freeze(json.loads(text)))


def _failure(error: ActivityError) -> str:
    if isinstance(error.cause, ActivityTimeoutError):
        return "its worker died, or lost the server"
    if isinstance(error.cause, CancelledError):
        return CANCELLED
    return f"its worker failed: {error.cause}"
