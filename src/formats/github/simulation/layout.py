"""Expands a workflow's plan into the steps to schedule: matrix legs and called workflows' jobs."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from .... import dag
from ....diagnostics import InputError
from ....diagnostics.frozen import FrozenJson
from ....diagnostics.wording import quote
from ....plan.model import Plan
from ..job_rules import JobData, reads_beyond_needs
from ..planning.codec import StoredWorkflow, bare_plan, damaged, decode_workflow
from ..stages.providers import DEPTH_LIMIT

MAX_JOBS = 50_000  # counting every leg and every job of a called workflow
MAX_WAITS = 1_000_000  # dependency edges, after expansion


@dataclass(eq=False)
class WorkflowRun:
    """One run of a workflow: the main one, or one that a leg calls."""

    workflow: StoredWorkflow
    caller: LegRun | None
    jobs: dict[str, JobRun] = field(default_factory=dict)  # by their own ids, in wave order


@dataclass(eq=False)
class JobRun:
    name: str  # such as `deploy/upload`
    data: JobData
    call: WorkflowRun
    rank: int  # its position in its workflow's wave order
    reads: list[JobRun]  # its needs, or all its ancestors if its `if` may read them
    legs: list[LegRun] = field(default_factory=list)


@dataclass(eq=False)
class LegRun:
    """One matrix leg. A job without a known matrix has a single leg, named after the job."""

    name: str
    values: FrozenJson
    job: JobRun
    inner: WorkflowRun | None = None
    steps: list[str] = field(default_factory=list)  # the leg, or the steps of its called workflow


class Layout:
    """The expanded workflow. In `plan`, a job with a matrix or a call is a group of steps.

    Raises InputError if the source plan is damaged or exceeds a limit.
    """

    def __init__(self, source: Plan) -> None:
        self.stored = stored = decode_workflow(source)
        self.jobs: dict[str, JobRun] = {}
        self.legs: dict[str, LegRun] = {}
        self._needs: dict[str, tuple[str, ...]] = {}
        self._parents: dict[str, str | None] = {}  # of steps and groups
        self._waits = 0
        self.main = self._unfold(stored.main, None, (), 0)
        waves = dag.waves(self._needs)
        self.plan = bare_plan(source.name, self._needs, waves, parents=self._parents)

    def _unfold(
        self, workflow: StoredWorkflow, caller: LegRun | None, waits: tuple[str, ...], depth: int
    ) -> WorkflowRun:
        graph: Mapping[str, tuple[str, ...]] = {n: job.needs for n, job in workflow.jobs.items()}
        ranks = {name: rank for rank, name in enumerate(n for w in dag.waves(graph) for n in w)}
        if len(ranks) < len(graph) or depth > DEPTH_LIMIT.maximum:
            raise damaged("its jobs or calls form a cycle")
        call = WorkflowRun(workflow, caller)
        for own in ranks:
            data = workflow.jobs[own]
            reads = dag.ancestors(graph, data.needs) if reads_beyond_needs(data) else data.needs
            name = f"{caller.name}/{own}" if caller else own
            job = JobRun(name, data, call, ranks[own], [call.jobs[each] for each in reads])
            call.jobs[own] = self.jobs[name] = job
            self._declare(name, caller.name if caller else None, len(reads))
            legs = (leg for need in data.needs for leg in call.jobs[need].legs)
            self._add_legs(job, tuple(s for leg in legs for s in leg.steps) or waits, depth)
        return call

    def _add_legs(self, job: JobRun, waits: tuple[str, ...], depth: int) -> None:
        data = job.data
        at_once = int(data.max_parallel) if re.fullmatch("[0-9]{1,3}", data.max_parallel) else 0
        callee = None if data.calls is None else self.stored.called.get(data.calls)
        for index, (label, values) in enumerate(data.legs or [("", None)]):
            name = job.name
            if data.legs:
                name = f"{job.name}[{label}]"
                if name in self._parents:
                    name += f"#{index + 1}"
                self._declare(name, job.name)
            leg = self.legs[name] = LegRun(name, values, job)
            before = (*waits, *(job.legs[-at_once].steps if 0 < at_once <= index else ()))
            job.legs.append(leg)
            if callee and callee.jobs:
                leg.inner = self._unfold(callee, leg, before, depth + 1)
                inner = (each for other in leg.inner.jobs.values() for each in other.legs)
                leg.steps = [step for each in inner for step in each.steps]
            else:
                leg.steps, self._needs[name] = [name], before
                self._waits += len(before)

    def _declare(self, name: str, parent: str | None, waits: int = 0) -> None:
        if name in self._parents:
            raise InputError(f"two jobs or legs have the name {quote(name)}; rename one")
        self._parents[name] = parent
        self._waits += waits
        if len(self._parents) > MAX_JOBS or self._waits > MAX_WAITS:
            raise InputError(
                f"limit-exceeded: with its legs and calls, the workflow is past the limit of "
                f"{MAX_JOBS:,} jobs, or of {MAX_WAITS:,} waits between them"
            )
