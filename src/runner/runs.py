"""Starts a run, or goes on with one."""

import errno
import os
import shutil
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from ..diagnostics import FileError, InputError
from ..execution.events import Event
from ..execution.progress import Progress
from ..execution.scheduler import History, Scheduler
from ..execution.state import RunInputs
from ..formats import format_of_engine
from ..plan.model import Plan
from ..text.wording import quote_all
from .admission import site_for
from .attempts import Attempts, Site
from .binding import Bindings
from .cache import Cache
from .home import Home, require_posix
from .interrupts import noting_signals
from .journal import Journal, StoredRun
from .loop import LocalRuntime
from .observer import Observer


class Options(NamedTuple):
    """How to run. None of it is kept for `resume`, but `jobs`."""

    jobs: int | None = None
    cache: bool = True
    store: str | None = None
    store_read_only: bool = False
    python: str = "python3"  # what runs a `call`


class Outcome(NamedTuple):
    run: StoredRun  # with all its events
    signals: Sequence[int] = ()  # that came while it ran


def start(
    plan: Plan, inputs: RunInputs, workspace: str, options: Options, observer: Observer
) -> Outcome:
    """Runs a plan. Raises InputError or OSError; before `observer.begin`, nothing has started."""
    home = Home(workspace)
    inputs = inputs._replace(slots=options.jobs)
    site = site_for(plan, inputs, home.workspace, options.python)
    scheduler, bindings = _scheduler(plan, inputs, site, History())
    cache = open_cache(plan, site, bindings, options, observer)
    with home.locked(), closing(Journal(home.journal, create=True)) as journal, cache:
        journal.make_reserve()
        run = journal.add_run(plan, inputs)
        # A journal that was moved away leaves logs under the numbers that a new one gives out.
        shutil.rmtree(home.logs(run.id), ignore_errors=True)
        return _drive(run, scheduler, home, journal, site, bindings, cache, observer)


def resume(number: int | None, workspace: str, options: Options, observer: Observer) -> Outcome:
    """Goes on with a run, by default the last. One that has succeeded is returned as it is."""
    require_posix()
    home = Home(workspace)
    with closing(Journal(home.journal)) as journal, home.locked():
        run = journal.read(number)
        if run.status == "succeeded":
            return Outcome(run)
        history, unended = _history(run.events)
        plan, inputs = run.plan, run.inputs._replace(slots=options.jobs or run.inputs.slots)
        site = site_for(plan, inputs, home.workspace, options.python, history.outputs)
        scheduler, bindings = _scheduler(plan, inputs, site, history)
        with open_cache(plan, site, bindings, options, observer) as cache:
            done, stopped = ([*map(plan.step, names)] for names in (history.outputs, unended))
            if changed := cache.changed(run.files, done, stopped):
                raise InputError(
                    f"run {run.id} cannot go on: {quote_all(changed)} changed after its steps "
                    'used that; undo the change, or start anew with "waveplan run"'
                )
            journal.make_reserve()
            return _drive(run, scheduler, home, journal, site, bindings, cache, observer)


def open_cache(
    plan: Plan,
    site: Site,
    bindings: Bindings,
    options: Options,
    observer: Observer,
    dry_run: bool = False,
) -> Cache:
    return Cache(
        site.workspace,
        plan,
        bindings.value,
        site.environ,
        warn=lambda message: observer.warn(site.secrets.masked(message)),
        store=options.store,
        store_read_only=options.store_read_only,
        enabled=options.cache,
        dry_run=dry_run,
        python=options.python,
    )


def _scheduler(
    plan: Plan, inputs: RunInputs, site: Site, history: History
) -> tuple[Scheduler, Bindings]:
    """Returns a scheduler, and bindings that see each output as soon as it does."""
    slots = inputs.slots or plan.execution["maxParallel"] or os.cpu_count() or 1
    rules = format_of_engine(plan.engine).engine_rules
    scheduler = Scheduler(plan, rules, inputs._replace(slots=slots), history)
    scheduler.state.outputs |= history.outputs
    return scheduler, Bindings(scheduler.state.outputs, inputs.parameters, site.secrets.values)


def _history(events: Sequence[Event]) -> tuple[History, list[str]]:
    """Returns what is kept of a run, and the steps that were stopped in their work."""
    outputs: dict[str, str] = {}
    unended = []
    for node in Progress(events).steps():
        name, standing = str(node.latest.step), node.standing("interrupted")
        if standing == "succeeded":
            outputs[name] = node.latest.details.get("output", "")
        elif standing != "failed" and node.children:
            unended.append(name)
    attempts = {event.step: event.attempt for event in events if event.step and event.attempt}
    return History(len(events), outputs, attempts), unended


def _drive(
    run: StoredRun,
    scheduler: Scheduler,
    home: Home,
    journal: Journal,
    site: Site,
    bindings: Bindings,
    cache: Cache,
    observer: Observer,
) -> Outcome:
    os.makedirs(home.logs(run.id), exist_ok=True)
    home.announce(run.id)
    with (
        noting_signals() as signals,
        closing(Attempts(site, bindings, cache, observer.output)) as attempts,
    ):
        observer.begin(run)
        runtime = LocalRuntime(run, home, journal, attempts, bindings, cache, observer, signals)
        runtime.drive(scheduler)
    if journal.is_short_of_space and runtime.events[-1].status == "interrupted":
        advice = 'the disk is full; free some space, and go on with "waveplan resume"'
        raise FileError(errno.ENOSPC, advice, home.journal)
    return Outcome(run._replace(events=runtime.events), signals)
