"""Starts a run on Temporal, goes on with one, or reads one."""

import asyncio
import json
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ...diagnostics import InputError
from ...execution.events import attempt_id
from ...execution.history import history_of, open_questions
from ...execution.progress import Standing
from ...execution.state import RunInputs
from ...plan.model import Plan
from ...text.wording import quote_all
from ..admission import site_for
from ..binding import Bindings
from ..cache.footprints import Footprints
from ..home import BusyError, Home, require_posix
from ..masking import Secrets
from ..observer import Observer
from ..options import Options
from ..questions import deadlines, has_untaken_answer, run_asking, submit, verdict, with_answers
from ..records import attempt_of
from ..signals import noting_signals
from ..stored import Outcome, StoredRun, Summary, standing_of
from .book import Book, Cover, Shelf
from .checkout import Checkout
from .cluster import Cluster
from .connection import depot_for
from .depot import Depot
from .following import Follower
from .messages import Answer, Context, Job
from .server import Server

_MAX_SLOTS = 500  # Temporal lets a workflow have only so many activities at once.
_HANDOVER_SECONDS = 30  # for a workflow that cannot take an answer to end, or to become able to


@contextmanager
def connected(cluster: Cluster, workspace: str, options: Options) -> Iterator["Client"]:
    depot = depot_for(options)
    with asyncio.Runner() as runner:
        yield Client(Server(cluster, depot, runner), depot, cluster.queue, workspace, options)


class Client:
    """Starts, resumes and reads runs on Temporal, with the methods of a local run.

    Before `observer.begin`, nothing has started.
    """

    def __init__(
        self, server: Server, depot: Depot, queue: str, workspace: str, options: Options
    ) -> None:
        self._server, self._depot, self._options = server, depot, options
        self._shelf = Shelf(depot, server.namespace, queue)
        self._home = Home(workspace)
        self._origin = f"{socket.gethostname()}:{self._home.workspace}"

    def start(self, plan: Plan, inputs: RunInputs, observer: Observer) -> Outcome:
        workspace, depot = self._home.workspace, self._depot
        # Only the workers need the secrets, but no parameter may hold one that is known here.
        site_for(plan, inputs, workspace, self._options.python, plan.steps_by_id)
        self._server.require_free()
        self._server.require_worker()
        with suppress(BusyError), self._home.locked():
            pass  # The folder marks the workspace, for the commands that follow.
        cover = Cover(
            workflow=plan.name,
            digest=plan.digest,
            started=time.time(),
            origin=self._origin,
            plan=depot.put(plan.to_json().encode()),
            sources=depot.put_json(Checkout(workspace, depot, inputs.parameters).sources(plan)),
            branch=inputs.branch,
            parameters=inputs.parameters,
            slots=self._options.jobs,
        )
        return self._go_on(self._shelf.add(cover, plan), True, observer)

    def resume(self, number: int | None, observer: Observer) -> Outcome:
        """Follows a run that is alive. Of one that has succeeded, it only fetches the files."""
        require_posix()
        live = self._server.live_run()
        book = self._shelf.open(number)
        if live == book.number:
            with noting_signals() as signals:
                return self._follow(book, observer, signals, delivers=True, may_be_attended=True)
        if book.run.status == "succeeded":
            self._deliver(book)
            return Outcome(book.run)
        self._admit(book, goes_on=True)
        return self._go_on(book, not has_untaken_answer(book.run), observer)

    def answer(
        self, step: str, text: str, number: int | None, goes_on: bool, observer: Observer
    ) -> Outcome:
        """Answers a question.

        With `goes_on`, it then goes on with the run, unless that is alive.
        """
        require_posix()
        book = self._shelf.open(number or run_asking(self._shelf, step))

        def admit(_run: StoredRun) -> None:
            if self._server.live_run() != book.number:
                self._admit(book, goes_on)

        submit(self._shelf, book.number, step, text, admit)
        patience = time.monotonic() + _HANDOVER_SECONDS
        while self._server.live_run() == book.number:
            book.read_on()
            if self._forward(book) or time.monotonic() > patience:
                return Outcome(with_answers(book.run))
            time.sleep(0.1)
        book.read_on()
        if not (goes_on and has_untaken_answer(book.run)):
            return Outcome(with_answers(book.run))
        return self._go_on(book, False, observer, delivers=book.cover.origin == self._origin)

    def live_run(self) -> int | None:
        return self._server.live_run()

    def read_run(self, number: int | None) -> tuple[StoredRun, Standing]:
        before = self.live_run()
        run = self._shelf.read(number)
        return with_answers(run), standing_of(run, (before, self.live_run()))

    def list_runs(self) -> list[tuple[Summary, Standing]]:
        before, summaries = self.live_run(), self._shelf.summaries()
        live = (before, self.live_run())
        return [(each, standing_of(each, live)) for each in summaries]

    def read_log(self, number: int | None, step: str, attempt: int | None) -> Iterator[bytes]:
        book = self._shelf.open(number)
        name = attempt_id(step, attempt_of(book.run, step, attempt))
        if not any(event.id == name and event.status for event in book.events):
            raise InputError("that attempt has not ended, and its log comes with its end")
        return book.log(name)

    def _admit(self, book: Book, goes_on: bool) -> None:
        """Raises InputError if a stopped run cannot go on: its files changed, or no worker can."""
        if book.cover.origin == self._origin:
            self._require_unchanged(book)
        if goes_on:
            self._server.require_free()
            self._server.require_worker()

    def _require_unchanged(self, book: Book) -> None:
        run = book.run
        checkout = Checkout(self._home.workspace, self._depot, run.inputs.parameters)
        old, new, obstacles = checkout.delivery(run.plan, book.layers())
        outputs, sources = history_of(run.events, True).outputs, book.sources()
        footprints = Footprints(run.plan, Bindings(outputs, run.inputs.parameters, {}).value)
        read = checkout.differences(map(run.plan.step, outputs), footprints, sources)
        if changed := sorted({*obstacles, *read} - {*old, *new}):
            raise InputError(
                f"run {run.id} cannot go on: {quote_all(changed)} is not as its steps left it; "
                'undo the change, or start anew with "waveplan run"'
            )

    def _go_on(self, book: Book, again: bool, observer: Observer, delivers: bool = True) -> Outcome:
        """Launches the workflow, and follows it.

        With `again`, the steps that did not succeed get another turn.
        """
        run, cover, options = book.run, book.cover, self._options
        slots = options.jobs or cover.slots or run.plan.execution["maxParallel"]
        slots = slots or (self._server.workers() or 1) * (os.cpu_count() or 1)
        history = history_of(run.events, again)._replace(questions=deadlines(run))
        context = Context(
            book=book.name,
            run=run.id,
            token=os.urandom(8).hex(),
            plan=book.plan_blob,
            sources=cover.sources,
            branch=cover.branch,
            parameters=dict(cover.parameters),
            cache=options.cache,
        )
        asked = open_questions(run.events)
        job = Job(
            context=context,
            plan=run.plan.to_json(),
            slots=min(slots, _MAX_SLOTS),
            history=json.dumps(history),
            tips=book.tips,
            page=book.pages,
            clock_ns=run.events[-1].time_ns if run.events else 0,
            asked={name: json.dumps(event.details) for name, event in asked.items()},
            answers=_untaken(run),
            is_attended=observer.can_ask,
        )
        with noting_signals() as signals:
            if not self._server.launch(job):
                raise InputError(f"run {run.id} cannot go on: another run has taken the queue")
            return self._follow(book, observer, signals, delivers, job.is_attended)

    def _follow(
        self,
        book: Book,
        observer: Observer,
        signals: list[int],
        delivers: bool,
        may_be_attended: bool,
    ) -> Outcome:
        def record(step: str, text: str) -> None:
            submit(self._shelf, book.number, step, text, lambda _run: None)

        observer.begin(book.run)
        follower = Follower(book, self._server, observer, record, lambda: self._forward(book))
        follower.follow(signals, may_be_attended)
        if book.run.status is None and not signals:
            raise InputError(
                f"Temporal ended the workflow of run {book.number} before its time; go on with "
                '"waveplan resume --temporal"'
            )
        if len(signals) > 1:
            observer.warn(f"run {book.number} has been told to stop, and may not have yet")
        elif delivers:
            self._deliver(book)
        return Outcome(book.run, signals)

    def _forward(self, book: Book) -> bool:
        """Returns whether the live run has taken all its recorded answers."""
        return all(map(self._server.offer, _untaken(book.run)))

    def _deliver(self, book: Book) -> None:
        """Gives this workspace the run's writes. Raises InputError for those it cannot."""
        checkout = Checkout(self._home.workspace, self._depot, book.cover.parameters)
        old, new, obstacles = checkout.delivery(book.plan, book.layers())
        if old or new:
            with self._home.locked():
                checkout.replace(old, new)
        if obstacles:
            raise InputError(
                f"run {book.number} wrote or removed {quote_all(obstacles)}, but what is there "
                "now is not waveplan's work, and was left alone; move it away, and fetch the "
                f'rest with "waveplan resume {book.number} --temporal"'
            )


def _untaken(run: StoredRun) -> list[Answer]:
    answers, secrets = [], Secrets.of(run.plan)
    for (step, attempt), record in run.answers.items():
        failure, facts = verdict(record, secrets)
        answers.append(Answer(run.id, step, attempt, json.dumps(facts), failure))
    return answers
