"""A worker's activities, in the SDK's test environment. They take no server."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from temporalio.testing import ActivityEnvironment

from waveplan.runner.temporal import worker
from waveplan.runner.temporal.messages import AttemptRequest, RunContext


class BrokenRunner:
    def __init__(self, *_):
        pass

    def start(self, _job):
        pass

    def poll(self, _seconds):
        raise RuntimeError("a fault of ours")

    def close(self):
        pass


def test_an_attempt_fails_if_the_thread_that_executes_it_dies(monkeypatch):
    monkeypatch.setattr(worker, "StepRunner", BrokenRunner)
    work = worker.Activities(None, None, None, say=print)
    context = RunContext("runs/1", 1, "", "", "", "", None, {}, True)
    environment = ActivityEnvironment()
    environment.info = replace(environment.info, started_time=datetime.now(UTC))

    async def serve():
        attempt = environment.run(work.attempt, AttemptRequest(context, "a", 1, {}, []))
        task = asyncio.create_task(attempt)
        with pytest.raises(RuntimeError, match="a fault of ours"):
            await asyncio.to_thread(work.execute_jobs)
        return await task

    assert asyncio.run(serve()).failure == "its worker failed"
