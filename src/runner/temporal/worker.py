"""A worker: it serves the runs of one task queue in its own checkout."""

import asyncio
import logging
import shutil
import signal
import socket
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from queue import SimpleQueue
from typing import TypeVar

from temporalio import activity
from temporalio.api.workflowservice.v1 import RecordActivityTaskHeartbeatRequest
from temporalio.exceptions import ApplicationError
from temporalio.worker import Worker

from ...diagnostics import InputError
from ...diagnostics.wording import printable, quote, step_name
from ...plan.model import decode
from ...project.failures import failure_text
from ..growth import Grower
from ..home import Home, require_posix
from ..logs import tail
from ..masking import Secrets
from ..options import Cluster, Options
from ..process.resources import cpu_count
from ..process.signals import keeping_exit_statuses, stop_signals
from .journal import write_page
from .lease import CANCELLED, SERVER_TIMEOUT, Lease
from .messages import (
    ATTEMPT,
    FIND,
    GROW,
    RECORD,
    AttemptRequest,
    Growth,
    JsonText,
    Report,
    RunContext,
    require_supported,
    runs_queue,
    steps_queue,
)
from .server import connect
from .step_runner import AttemptJob, StepRunner
from .store import RunStore, store_for
from .workflows import GreetWorkflow, RunWorkflow

_Result = TypeVar("_Result")

_TICK_SECONDS = 0.25
_POLL_SECONDS = 0.01
_PAGE_SECONDS = 0.1  # between pages, so that a fast run writes few


def serve(cluster: Cluster, workspace: str, options: Options, say: Callable[[str], None]) -> None:
    """Serves until a signal comes. Raises InputError if it cannot begin."""
    require_posix()
    store, home = store_for(options), Home(workspace)
    with home.locked(), keeping_exit_statuses():
        shutil.rmtree(home.logs(0), ignore_errors=True)
        logging.getLogger("temporalio").addHandler(_OneLineHandler(say))
        asyncio.run(_serve(cluster, Activities(home, store, options, say), say))


class _OneLineHandler(logging.Handler):
    """Says each of the SDK's warnings in one line, with its cause in place of a traceback."""

    def __init__(self, say: Callable[[str], None]) -> None:
        super().__init__(logging.WARNING)
        self._say = say

    def emit(self, record: logging.LogRecord) -> None:
        cause = record.exc_info and record.exc_info[1]
        self._say(f"warning: {printable(str(cause or record.getMessage()))}")


async def _serve(cluster: Cluster, work: "Activities", say: Callable[[str], None]) -> None:
    client = await connect(cluster.address, work.store)
    jobs = work.options.jobs or cpu_count()
    runs = Worker(
        client,
        task_queue=runs_queue(cluster.queue),
        workflows=[RunWorkflow, GreetWorkflow],
        activities=[work.record, work.grow, work.find],
        workflow_failure_exception_types=[Exception],
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=2),
        debug_mode=True,  # Without it, reading a large plan would count as a deadlock.
    )
    steps = Worker(
        client,
        task_queue=steps_queue(runs_queue(cluster.queue)),
        activities=[work.attempt],
        max_concurrent_activities=jobs,
        max_heartbeat_throttle_interval=SERVER_TIMEOUT / 2,
    )
    stop = asyncio.Event()
    for number in stop_signals():
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    # Its steps would go on while it is suspended, and so run beside their next attempts.
    refusal = "warning: a worker cannot be suspended; stop it with Ctrl-C"
    asyncio.get_running_loop().add_signal_handler(signal.SIGTSTP, say, refusal)
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(asyncio.to_thread(work.execute_jobs))
        try:
            # The attempts stop first, so that their ends can still be recorded.
            async with runs, steps:
                say(f"serving the queue {quote(cluster.queue)} in {printable(work.home.workspace)}")
                await stop.wait()
        finally:
            work.jobs.put(None)


class Activities:
    """A worker's activities.

    A separate thread does all work on the checkout, so that heartbeats are never blocked.
    """

    def __init__(
        self, home: Home, store: RunStore, options: Options, say: Callable[[str], None]
    ) -> None:
        self.home, self.store, self.options, self._say = home, store, options, say
        self.jobs: SimpleQueue[AttemptJob | None] = SimpleQueue()  # None ends `execute_jobs`
        self._runner: StepRunner | None = None
        self._has_stopped = False  # whether `execute_jobs` has returned or raised

    @activity.defn(name=ATTEMPT)
    async def attempt(self, order: AttemptRequest) -> Report:
        # The clocks of the server and the worker may disagree, which costs one early heartbeat.
        lease = Lease(_heartbeat, abs(time.time() - activity.info().started_time.timestamp()))
        await lease.renew_if_due()
        self.jobs.put(job := AttemptJob(order, lease.stop_reason))
        reported = asyncio.wrap_future(job.report)
        renewing = asyncio.create_task(lease.keep())
        reported.add_done_callback(lambda _: renewing.cancel())
        while not reported.done():
            try:
                await asyncio.wait([reported], timeout=_TICK_SECONDS)
                reason = lease.stop_reason
            except asyncio.CancelledError:
                reason = "its worker was stopped" if activity.is_worker_shutdown() else CANCELLED
            job.stop_reason = job.stop_reason or reason
            if lease.is_over and (runner := self._runner):
                runner.kill(job)
            if self._has_stopped and not job.report.done():
                job.refuse("its worker failed")
        report = reported.result()
        outcome = "succeeded" if report.failure is None else f"failed: {printable(report.failure)}"
        self._say(f"run {order.context.run}, {step_name(order.step)}: {outcome}")
        return report

    @activity.defn(name=RECORD)
    async def record(self, book: str, page: int, content: JsonText) -> None:
        try:
            is_written = await _with_heartbeats(lambda: write_page(self.store, book, page, content))
        except InputError as error:
            raise ApplicationError(f"{error}; trying again") from None
        if not is_written:
            raise ApplicationError("another command went on with the run", non_retryable=True)
        await asyncio.sleep(_PAGE_SECONDS)

    @activity.defn(name=GROW)
    async def grow(self, context: RunContext, step: str, report: Report) -> Growth:
        return await _with_heartbeats(lambda: self._grow(context, step, report))

    @activity.defn(name=FIND)
    async def find(self, digest: str) -> str:
        try:
            content = await asyncio.to_thread(self.store.get, digest)
            await asyncio.to_thread(self.store.put, content + b"seen")
        except InputError as error:
            return f"on the worker {socket.gethostname()}:{self.home.workspace}, {error}"
        return ""

    def execute_jobs(self) -> None:
        """Starts each job that arrives, and polls the running ones in between."""
        try:
            while job := self.jobs.get():
                try:
                    self._start(job)
                except (InputError, OSError) as error:
                    job.refuse(failure_text(error))
                except Exception as error:  # It fails the activity, and not the worker.
                    job.report.set_exception(error)
                while self._runner and self._runner.poll(_POLL_SECONDS) and self.jobs.empty():
                    pass
        finally:
            try:
                self._close()
            finally:
                self._has_stopped = True

    def _start(self, job: AttemptJob) -> None:
        context = job.order.context
        if job.stop_reason:
            job.refuse(job.stop_reason)
        elif self._runner and self._runner.is_in_the_way(job.order):
            self.jobs.put(job)  # It waits for an attempt that Temporal has given up on.
        else:
            if not self._runner or self._runner.token != context.token:
                self._close()
                self._runner = StepRunner(context, self.home, self.store, self.options)
            self._runner.start(job)

    def _close(self) -> None:
        runner, self._runner = self._runner, None
        if runner:
            runner.close()

    def _grow(self, context: RunContext, step: str, report: Report) -> Growth:
        plan = decode(self.store.get_json(context.plan))
        secrets = Secrets.of(plan)
        grower = Grower(self.options.catalogue, secrets, lambda _step, _chunk: None, context.branch)
        with tempfile.NamedTemporaryFile() as log:
            log.writelines(self.store.chunks(report.log) if report.log else ())
            log.flush()
            grower.logs = {step: log.name}
            try:
                grown = grower(plan, plan.step(step), report.details["output"])
                require_supported(grown)
            except InputError as error:
                digest, facts = self.store.put_file(log.name), {"logTail": tail(log.name)}
                return Growth(replace(report, failure=str(error), details=facts, log=digest))
        text = grown.to_json()
        return Growth(report, text, self.store.put(text.encode()))


async def _heartbeat() -> bool:
    """Sends a heartbeat, and returns the server's answer: whether the activity is cancelled."""
    # The SDK gives up on an activity that never calls this. It passes few of these calls on, and
    # does not tell whether they arrive.
    activity.heartbeat()
    client = activity.client()
    request = RecordActivityTaskHeartbeatRequest(
        task_token=activity.info().task_token, namespace=client.namespace, identity=client.identity
    )
    return (await client.workflow_service.record_activity_task_heartbeat(request)).cancel_requested


async def _with_heartbeats(work: Callable[[], _Result]) -> _Result:
    """Does the work in a thread, and meanwhile tells the server that this worker is alive."""
    task = asyncio.create_task(asyncio.to_thread(work))
    while not (await asyncio.wait([task], timeout=_TICK_SECONDS))[0]:
        activity.heartbeat()
    return task.result()
