"""The connection to a Temporal server, and the blocking calls that commands make through it."""

import asyncio
import math
import os
import re
from collections.abc import Coroutine, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from temporalio.api.common.v1 import Payload
from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest, DescribeTaskQueueRequest
from temporalio.client import (
    Client,
    WorkflowExecutionDescription,
    WorkflowExecutionStatus,
    WorkflowFailureError,
    WorkflowUpdateFailedError,
    WorkflowUpdateRPCTimeoutOrCancelledError,
)
from temporalio.converter import DataConverter, PayloadCodec
from temporalio.envconfig import ClientConfig
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.runtime import Runtime, TelemetryConfig
from temporalio.service import RPCError, RPCStatusCode

from ... import __version__
from ...diagnostics import InputError
from ...diagnostics.wording import printable, quote
from ..options import Cluster
from .lease import SERVER_TIMEOUT
from .messages import GREET, RUN, Answer, WorkflowInput, runs_queue
from .store import RunStore

_Result = TypeVar("_Result")

_RPC_TIMEOUT = timedelta(seconds=5)
_ENCODING = b"binary/waveplan-digest"
_MAX_INLINE_BYTES = 2048
_LIVE = WorkflowExecutionStatus.RUNNING
_GREETING = timedelta(seconds=8)
_PLAN_BYTES_A_SECOND = 200_000  # at which a slow worker reads a plan


class TemporalServer:
    """A connection whose methods raise InputError if the server cannot be used.

    All runs of a queue share one workflow id, so Temporal lets only one of them be alive.
    """

    def __init__(self, cluster: Cluster, store: RunStore, runner: asyncio.Runner) -> None:
        self._runner, self._queue, self._store = runner, cluster.queue, store
        self._client = runner.run(connect(cluster.address, store))
        self._handle = self._client.get_workflow_handle(f"waveplan/{cluster.queue}")
        self.namespace = self._client.namespace

    def live_run(self) -> int | None:
        last = self._last_workflow()
        return int(self._call(last.memo_value("run"))) if last and last.status == _LIVE else None

    def require_same_version(self) -> None:
        """Raises InputError if another version of waveplan started the live run."""
        last = self._last_workflow()
        if last and last.status == _LIVE and last.task_queue != runs_queue(self._queue):
            version = self._call(last.memo_value("version", "0.2"))
            raise InputError(
                f"the queue {quote(self._queue)} is busy with a run of waveplan "
                f"{printable(version)}, and this is {__version__}; let a worker of that version "
                f"finish it, or end it with: temporal workflow terminate -w {self._handle.id}"
            )

    def require_ready(self) -> None:
        """Refuses unless the queue is free, and a worker answers that can use this store."""
        if (live := self.live_run()) is not None:
            self.require_same_version()
            raise InputError(
                f"the queue {quote(self._queue)} is busy with run {live}, and has one run at a "
                'time; "waveplan resume --temporal" follows it, and Ctrl-C there stops it'
            )
        # A workflow that was terminated, or that failed, has not waited for its steps to stop.
        last = self._last_workflow()
        if last and last.close_time and last.status != WorkflowExecutionStatus.COMPLETED:
            left = (last.close_time + SERVER_TIMEOUT - datetime.now(UTC)).total_seconds()
            if left > 0:
                raise InputError(
                    f"Temporal has just ended the last run of the queue {quote(self._queue)}, "
                    f"whose steps may still be running; try again in {math.ceil(left)} s"
                )
        greeting = self._client.execute_workflow(
            GREET,
            self._store.put(os.urandom(16)),
            id=f"{self._handle.id}/greeting/{os.urandom(8).hex()}",
            task_queue=runs_queue(self._queue),
            execution_timeout=_GREETING,
            task_timeout=timedelta(seconds=3),
        )
        try:
            problem = self._call(greeting, _GREETING + _RPC_TIMEOUT)
        except WorkflowFailureError:
            raise InputError(
                f"no worker serves the queue {quote(self._queue)} with waveplan {__version__}; "
                'start one of that version in a checkout with "waveplan worker --temporal"'
            ) from None
        if problem:
            raise InputError(f"{printable(problem)}; the workers and this command need one store")

    def workers(self) -> int:
        """Returns how many workers have polled the server in the last few minutes."""
        request = DescribeTaskQueueRequest(
            namespace=self.namespace,
            task_queue=TaskQueue(name=runs_queue(self._queue)),
            task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
        )
        return len(self._call(self._client.workflow_service.describe_task_queue(request)).pollers)

    def launch(self, job: WorkflowInput) -> None:
        """Starts the run's workflow."""
        seconds = min(10 + len(job.plan) // _PLAN_BYTES_A_SECOND, 120)
        launch = self._client.start_workflow(
            RUN,
            job,
            id=self._handle.id,
            task_queue=runs_queue(self._queue),
            task_timeout=timedelta(seconds=seconds),
            memo={"run": job.context.run, "version": __version__},
            rpc_timeout=_RPC_TIMEOUT,
        )
        try:
            self._call(launch, None)
        except WorkflowAlreadyStartedError:
            problem = "cannot go on: another run has taken the queue"
            raise InputError(f"run {job.context.run} {problem}") from None

    def offer(self, answer: Answer) -> bool:
        """Returns whether the live run has taken the answer."""
        try:
            self._runner.run(
                self._handle.execute_update("answer", answer, rpc_timeout=_RPC_TIMEOUT)
            )
        except (WorkflowUpdateFailedError, WorkflowUpdateRPCTimeoutOrCancelledError, RPCError):
            return False
        return True

    def interrupt(self) -> None:
        self._call(_if_alive(self._handle.cancel()))

    def leave(self) -> None:
        """Tells the live run that nobody is there to answer."""
        self._call(_if_alive(self._handle.signal("leave")))

    def is_served(self) -> bool:
        """Whether a worker answers for the live run."""
        try:
            return bool(self._call(self._handle.query("is_served")))
        except InputError:
            return False

    def _last_workflow(self) -> WorkflowExecutionDescription | None:
        return self._call(_if_alive(self._handle.describe()))

    def _call(
        self, call: Coroutine[Any, Any, _Result], limit: timedelta | None = _RPC_TIMEOUT
    ) -> _Result:
        with _explained(self._client.service_client.config.target_host):
            return self._runner.run(
                asyncio.wait_for(call, limit.total_seconds() if limit else None)
            )


async def _if_alive(call: Coroutine[Any, Any, _Result]) -> _Result | None:
    """Returns None if the server finds no workflow to make the call on."""
    try:
        return await call
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise
        return None


class _ByDigest(PayloadCodec):
    """Puts large payloads in the store, and gives Temporal only their digests."""

    def __init__(self, store: RunStore) -> None:
        self._store = store

    async def encode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [await self._put(each) for each in payloads]

    async def decode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [await self._get(each) for each in payloads]

    async def _put(self, payload: Payload) -> Payload:
        if payload.ByteSize() <= _MAX_INLINE_BYTES:
            return payload
        digest = await asyncio.to_thread(self._store.put, payload.SerializeToString())
        return Payload(metadata={"encoding": _ENCODING}, data=digest.encode())

    async def _get(self, payload: Payload) -> Payload:
        if payload.metadata.get("encoding") != _ENCODING:
            return payload
        return Payload.FromString(await asyncio.to_thread(self._store.get, payload.data.decode()))


async def connect(address: str, store: RunStore) -> Client:
    """Connects with the SDK's own settings, or raises InputError within seconds."""
    try:
        config = ClientConfig.load_client_connect_config()
    except (RuntimeError, OSError) as error:
        raise InputError(f"Temporal's settings cannot be read: {_cause(error)}") from None
    config["target_host"] = address = address or config.get("target_host", "")
    if not address:
        raise InputError("name the server with --temporal HOST:PORT, or in TEMPORAL_ADDRESS")
    converter = replace(DataConverter.default, payload_codec=_ByDigest(store))
    silent = Runtime(telemetry=TelemetryConfig(logging=None))
    with _explained(address):
        try:
            async with asyncio.timeout(_RPC_TIMEOUT.total_seconds()):
                client = await Client.connect(**config, data_converter=converter, runtime=silent)
        except (RuntimeError, ValueError) as error:
            raise _unusable(address, _cause(error)) from None
        request = DescribeNamespaceRequest(namespace=client.namespace)
        await client.workflow_service.describe_namespace(request, timeout=_RPC_TIMEOUT)
    return client


@contextmanager
def _explained(address: str) -> Iterator[None]:
    """Turns the failure of a call to the server into an InputError."""
    try:
        yield
    except TimeoutError:
        raise _unusable(address, "it did not answer in time") from None
    except RPCError as error:
        raise _unusable(address, _cause(error)) from None


def _unusable(address: str, cause: str) -> InputError:
    return InputError(f"the Temporal server at {quote(address)} cannot be used: {cause}")


def _cause(error: Exception) -> str:
    """Returns the innermost cause in the SDK's message, which nests them."""
    if "InvalidContentType" in str(error):
        return "it has no TLS, which an API key turns on unless TEMPORAL_TLS is false"
    causes = re.findall(r'(?:message|error): "([^"]+)"', str(error))
    return printable(causes[-1] if causes else str(error).partition("\n")[0])
