"""The backend that runs steps on Temporal's workers, and keeps its runs in the store."""

import asyncio
import json
import os
import socket
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress

from ...diagnostics import InputError
from ...diagnostics.wording import quote_all
from ...execution.events import attempt_id
from ...execution.history import History, history_of, open_questions
from ...execution.state import RunInputs
from ...plan.model import Plan
from ..admission import site_for
from ..binding import Bindings
from ..cache.footprints import Footprints
from ..changes import (
    Change,
    branch_changes,
    commit_changes,
    file_change,
    manifest_changes,
    warn_of_cut_off_steps,
)
from ..git import current_commit
from ..home import BusyError
from ..lifecycle import Backend, Continuation
from ..masking import Secrets
from ..observer import Observer
from ..options import Cluster, Options
from ..process.resources import cpu_count
from ..process.signals import noting_signals
from ..questions import answered_questions, submit, verdict
from ..stored import RunOrigin, RunOutcome, StoredRun
from .checkout import Checkout
from .following import Follower
from .journal import QueueRuns, RunHeader, RunJournal
from .messages import Answer, RunContext, WorkflowInput, require_supported
from .server import TemporalServer
from .store import store_for
from .tree import TrackedState, WorkspaceFiles, portable

_MAX_SLOTS = 500  # Temporal lets a workflow have only so many activities at once.


@contextmanager
def connected(cluster: Cluster, workspace: str, options: Options) -> Iterator["TemporalBackend"]:
    with asyncio.Runner() as runner:
        yield TemporalBackend(cluster, workspace, options, runner)


class TemporalBackend(Backend[QueueRuns]):
    def __init__(
        self, cluster: Cluster, workspace: str, options: Options, runner: asyncio.Runner
    ) -> None:
        super().__init__(workspace, options)
        self._store = store_for(options)
        self._server = TemporalServer(cluster, self._store, runner)
        self._runs = QueueRuns(self._store, self._server.namespace, cluster.queue)
        self._origin = f"{socket.gethostname()}:{self._home.workspace}"

    def live_runs(self) -> set[int]:
        live = self._server.live_run()
        return set() if live is None else {live}

    def _records(self, read_only: bool = False) -> AbstractContextManager[QueueRuns]:
        return nullcontext(self._runs)

    def _lock(self, run: int) -> AbstractContextManager[None]:
        return nullcontext()  # The server refuses a second live run on one queue.

    def _require_ready(self, run: StoredRun, will_continue: bool) -> None:
        if run.id in self.live_runs():
            self._server.require_same_version()
        elif will_continue:
            self._server.require_ready()

    def _offer_answers(self, run: StoredRun) -> bool:
        return all(map(self._server.offer, _untaken(run)))

    def _start(
        self, plan: Plan, inputs: RunInputs, origin: RunOrigin, observer: Observer
    ) -> RunOutcome:
        workspace, store = self._home.workspace, self._store
        require_supported(plan)
        # Only the workers need the secrets, but no parameter may hold one that is known here.
        site_for(plan, inputs, workspace, self._options.python, plan.steps_by_id)
        self._server.require_ready()
        with suppress(BusyError), self._home.locked(shared=True):
            pass  # The folder marks the workspace, for the commands that follow.
        checkout = Checkout(workspace, store, inputs.parameters)
        header = RunHeader(
            workflow=plan.name,
            digest=plan.digest,
            started=time.time(),
            origin=self._origin,
            plan=store.put(plan.to_json().encode()),
            sources=store.put_json(checkout.sources(plan)),
            branch=inputs.branch,
            parameters=inputs.parameters,
            slots=inputs.slots,
            snapshot=store.put_json(checkout.tree.snapshot()),
            source=origin,
            commit=current_commit(workspace),
        )
        return self._launch(self._runs.add(header, plan), Continuation(History(), {}), observer)

    def _continue(
        self, records: QueueRuns, run: StoredRun, continuation: Continuation, observer: Observer
    ) -> RunOutcome:
        warn_of_cut_off_steps(run, continuation.history, observer)
        return self._launch(records.opened[run.id], continuation, observer)

    def _attach(self, run: StoredRun, is_live: bool, observer: Observer) -> RunOutcome:
        """Follows a live run, or fetches the files of one that has succeeded."""
        journal = self._runs.opened[run.id]
        if not is_live:
            self._deliver(journal)
            return RunOutcome(run)
        self._server.require_same_version()
        with noting_signals() as signals:
            return self._follow(journal, observer, signals, delivers=True, may_be_attended=True)

    def _log(self, run: StoredRun, step: str, attempt: int) -> Iterator[bytes]:
        journal, name = self._runs.opened[run.id], attempt_id(step, attempt)
        if not any(event.id == name and event.status for event in journal.events):
            raise InputError("that attempt has not ended, and its log comes with its end")
        return journal.log(name)

    def _changes(self, run: StoredRun, question: str | None) -> Iterator[Change]:
        """Yields changes on the starting machine. Workers check their own files at each step."""
        journal, workspace = self._runs.opened[run.id], self._home.workspace
        header, is_answered = journal.header, question or answered_questions(run)
        if header.origin != self._origin:
            return
        yield from branch_changes(workspace, run.origin.git_branch)
        yield from manifest_changes(run, workspace)
        checkout = Checkout(workspace, self._store, run.inputs.parameters)
        old, new, obstacles = checkout.delivery(run.plan, journal.layers())
        outputs = history_of(run.events, True).outputs
        sources = self._store.get_json(header.sources)
        footprints = Footprints(run.plan, Bindings(outputs, run.inputs.parameters, {}).value)
        paths = set(obstacles)
        paths.update(checkout.differences(map(run.plan.step, outputs), footprints, sources))
        if is_answered and header.snapshot and run.origin.git_branch is not None:
            yield from commit_changes(workspace, header.commit)
            tracked = TrackedState(*self._store.get_json(header.snapshot)).files
            own = list(filter(None, map(footprints.if_known, run.plan.steps)))
            paths.update(
                path
                for path, state in tracked.items()
                if portable(checkout.tree.state(path)) != portable(state)
                and not any(each.changes(path) for each in own)
            )
        for path in sorted(paths - {*old, *new}):
            yield file_change(path, "", checkout.tree.state(path))

    def _launch(
        self, journal: RunJournal, continuation: Continuation, observer: Observer
    ) -> RunOutcome:
        """Starts the workflow, and follows it."""
        run, header, options = journal.run, journal.header, self._options
        slots = options.jobs or header.slots or run.plan.execution["maxParallel"]
        slots = slots or (self._server.workers() or 1) * cpu_count()
        snapshot = header.snapshot
        # With changes allowed, the workers must match the starting machine as it is now.
        if not snapshot or (options.allow_changes and header.origin == self._origin):
            tree = WorkspaceFiles(self._home.workspace, self._store.location)
            snapshot = self._store.put_json(tree.snapshot())
        context = RunContext(
            book=journal.name,
            run=run.id,
            token=os.urandom(8).hex(),
            plan=journal.plan_blob,
            sources=header.sources,
            snapshot=snapshot,
            branch=header.branch,
            parameters=dict(header.parameters),
            cache=options.cache.use_hits,
        )
        asked = open_questions(run.events)
        job = WorkflowInput(
            context=context,
            plan=run.plan.to_json(),
            slots=min(slots, _MAX_SLOTS),
            history=json.dumps(continuation.history),
            tips=journal.tips,
            page=journal.pages,
            clock_ns=run.events[-1].time_ns if run.events else 0,
            asked={name: json.dumps(event.details) for name, event in asked.items()},
            answers=_untaken(run),
            is_attended=observer.can_ask,
            allowed_changes=dict(continuation.allowed),
        )
        # A person who only answers from another machine does not want the run's files.
        delivers = not continuation.is_answer or header.origin == self._origin
        with noting_signals() as signals:
            self._server.launch(job)
            return self._follow(journal, observer, signals, delivers, job.is_attended)

    def _follow(
        self,
        journal: RunJournal,
        observer: Observer,
        signals: list[int],
        delivers: bool,
        may_be_attended: bool,
    ) -> RunOutcome:
        def record(step: str, text: str) -> None:
            submit(self._runs, journal.number, step, text, self._admit_typed_answer)

        observer.begin(journal.run)
        follower = Follower(
            journal, self._server, observer, record, lambda: self._offer_answers(journal.run)
        )
        if not follower.follow(signals, may_be_attended):
            return RunOutcome(journal.run, signals)
        journal.read_on()
        if journal.run.status is None and not signals:
            raise InputError(
                f"Temporal ended the workflow of run {journal.number} before its time; go on with "
                '"waveplan resume --temporal"'
            )
        if delivers:
            self._deliver(journal)
        return RunOutcome(journal.run, signals)

    def _deliver(self, journal: RunJournal) -> None:
        """Copies the run's outputs here. Raises InputError if other files are in the way."""
        checkout = Checkout(self._home.workspace, self._store, journal.header.parameters)
        old, new, obstacles = checkout.delivery(journal.plan, journal.layers())
        if old or new:
            with self._home.locked():
                checkout.replace(old, new)
        if obstacles:
            raise InputError(
                f"run {journal.number} wrote or removed {quote_all(obstacles)}, but what is there "
                "now is not waveplan's work, and was left alone; move it away, and fetch the "
                f'rest with "waveplan resume {journal.number} --temporal"'
            )


def _untaken(run: StoredRun) -> list[Answer]:
    answers, secrets = [], Secrets.of(run.plan)
    for (step, attempt), record in run.answers.items():
        failure, facts = verdict(record, secrets)
        answers.append(Answer(run.id, step, attempt, json.dumps(facts), failure))
    return answers
