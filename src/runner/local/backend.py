"""The backend that runs steps on this machine, and keeps its runs in `.waveplan`."""

import errno
import os
from collections.abc import Iterator, Mapping
from contextlib import (
    AbstractContextManager,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)

from ...diagnostics import FileError
from ...diagnostics.wording import count
from ...execution.history import History, history_of
from ...execution.run_conditions import ruled_out
from ...execution.scheduler import Scheduler
from ...execution.state import RunInputs
from ...formats import format_of_engine
from ...plan.model import Plan
from .. import cache
from ..admission import Site, site_for
from ..attempts import Attempts
from ..binding import Bindings
from ..changes import (
    Change,
    changes_since,
    secrets_of,
    warn_of_cut_off_steps,
    warn_of_unchecked_answers,
)
from ..claims import Claims, RunSteps
from ..growth import Grower
from ..home import Home
from ..lifecycle import Backend, Continuation
from ..logs import read_log
from ..observer import Observer
from ..options import Options, open_cache
from ..process.resources import cpu_count, reserve_open_files
from ..process.signals import keeping_exit_statuses, noting_signals
from ..questions import Admit
from ..stored import RunOrigin, RunOutcome, StoredRun
from .journal import Journal
from .loop import LocalRuntime

KEPT_RUNS = 20
_PRUNE_EVERY = 10  # runs, so that most of them do not pay for it


class LocalBackend(Backend[Journal]):
    def live_runs(self) -> set[int]:
        return self._home.live_runs()

    def prune(self, keep_runs: int, keep_bytes: int) -> tuple[int, int]:
        """Deletes old runs and cache entries. Returns how many runs and bytes it freed.

        A live run is kept too. So is one that waits for an answer, unless `keep_runs` is 0.
        """
        home = self._home
        if not os.path.isdir(home.path):
            return 0, 0
        # Files are deleted first, because deleting rows needs free space.
        with home.locked(shared=True):
            freed = cache.prune(home.workspace, keep_bytes)
            with home.mutex(), closing(Journal(home.journal, create=True)) as journal:
                deleted = self._delete_old_runs(journal, keep_runs)
                journal.compact()
        return deleted, freed

    def _delete_old_runs(self, journal: Journal, keep: int) -> int:
        live = self.live_runs()
        older = [each for each in journal.summaries()[::-1][keep:] if each.id not in live]
        old = [each.id for each in older if each.status != "waiting" or not keep]
        for number in old:
            self._home.delete_logs(number)
            with suppress(FileNotFoundError):
                os.remove(self._home.run_lock(number))
        journal.delete(old)
        return len(old)

    def _records(self, read_only: bool = False) -> AbstractContextManager[Journal]:
        return closing(Journal(self._home.journal, read_only=read_only))

    @contextmanager
    def _lock(self, run: int) -> Iterator[None]:
        with self._home.locked(shared=True):
            with self._home.mutex():
                self._home.take_run(run)
            yield

    def _changes(self, run: StoredRun, question: str | None) -> Iterator[Change]:
        return changes_since(run, self._home.workspace, question)

    def _require_ready(self, run: StoredRun, will_continue: bool) -> None:
        if will_continue and run.id not in self.live_runs():
            self._home.require_shareable()
            done = history_of(run.events, again=False).outputs
            site_for(run.plan, run.inputs, self._home.workspace, self._options.python, done)

    def _offer_answers(self, run: StoredRun) -> bool:
        return run.status is None  # The runner polls the journal until it records the run's end.

    def _start(
        self, plan: Plan, inputs: RunInputs, origin: RunOrigin, observer: Observer
    ) -> RunOutcome:
        home, options = self._home, self._options
        site = site_for(plan, inputs, home.workspace, options.python)
        execution = _Execution(plan, inputs, History(), home, site, options, observer)
        with home.locked(shared=True), ExitStack() as stack:
            with home.mutex():
                journal = stack.enter_context(closing(Journal(home.journal, create=True)))
                journal.make_reserve()
                run = journal.add_run(plan, inputs, origin, home.take_run)
                if run.id > KEPT_RUNS and not run.id % _PRUNE_EVERY:
                    self._delete_old_runs(journal, KEPT_RUNS)
            # If the journal was moved away, its logs are still here under the same run numbers.
            home.delete_logs(run.id)
            stack.enter_context(execution.cache)
            return execution.drive(run, journal, self._admit_typed_answer, {})

    def _continue(
        self, records: Journal, run: StoredRun, continuation: Continuation, observer: Observer
    ) -> RunOutcome:
        home, options, history = self._home, self._options, continuation.history
        inputs = run.inputs._replace(slots=options.jobs or run.inputs.slots)
        site = site_for(run.plan, inputs, home.workspace, options.python, history.outputs)
        site = site._replace(secrets=secrets_of(run, home.workspace))
        execution = _Execution(run.plan, inputs, history, home, site, options, observer)
        with execution.cache:
            records.make_reserve()
            warn_of_cut_off_steps(run, history, observer)
            warn_of_unchecked_answers(run, home.workspace, observer)
            return execution.drive(run, records, self._admit_typed_answer, continuation.allowed)

    def _log(self, run: StoredRun, step: str, attempt: int) -> Iterator[bytes]:
        return read_log(self._home.log(run.id, list(run.plan.steps_by_id).index(step), attempt))


class _Execution:
    """One process's part of a run. The constructor checks the options, and writes nothing."""

    def __init__(
        self,
        plan: Plan,
        inputs: RunInputs,
        history: History,
        home: Home,
        site: Site,
        options: Options,
        observer: Observer,
    ) -> None:
        self._home, self._site, self._observer = home, site, observer
        self._watch = options.watch
        slots = inputs.slots or plan.execution["maxParallel"] or cpu_count()
        can_grow = any(step.expand for step in plan.steps)
        wanted = slots if can_grow else min(slots, len(plan.steps))
        if (possible := reserve_open_files(wanted)) < wanted:
            slots = possible
            observer.warn(f"the limit on open files allows only {count(slots, 'step')} at a time")
        rules = format_of_engine(plan.engine).engine_rules
        self._grower = Grower(options.catalogue, site.secrets, observer.output, inputs.branch)
        self._scheduler = Scheduler(
            plan, rules, inputs._replace(slots=slots), history, self._grower
        )
        # The bindings see each output as soon as the scheduler does.
        outputs = self._scheduler.state.outputs
        outputs |= history.outputs
        self._bindings = Bindings(outputs, inputs.parameters, site.secrets.values)
        self.cache = open_cache(plan, site, self._bindings, options, observer)
        services = {step.id for step in plan.steps if step.service} - history.outputs.keys()
        services -= ruled_out(plan, rules, inputs).keys() if services else set()
        self._services = services

    def drive(
        self, run: StoredRun, journal: Journal, admit: Admit, allowed: Mapping[str, str]
    ) -> RunOutcome:
        home, observer, bindings, cache = self._home, self._observer, self._bindings, self.cache
        os.makedirs(home.logs(run.id), exist_ok=True)
        claims = self._watch.claims if self._watch else Claims(home.workspace)
        steps = RunSteps(
            run.id,
            run.plan.name,
            self._services,
            cache.footprints,
            cache.scanner.forget,
            observer.waiting,
        )
        with (
            nullcontext() if self._watch else closing(claims),
            claims.during(steps),
            keeping_exit_statuses(),
            noting_signals() as signals,
            closing(
                Attempts(self._site, bindings, cache, observer, self._watch, [claims.descriptor])
            ) as attempts,
        ):
            observer.begin(run)
            runtime = LocalRuntime(
                run,
                self._scheduler,
                home,
                journal,
                attempts,
                bindings,
                cache,
                observer,
                signals,
                admit,
                allowed,
                claims,
            )
            self._grower.logs = runtime.logs
            runtime.drive()
        if journal.is_short_of_space and runtime.events[-1].status == "interrupted":
            advice = 'the disk is full; free some space, and go on with "waveplan resume"'
            raise FileError(errno.ENOSPC, advice, home.journal)
        plan = self._scheduler.state.plan
        return RunOutcome(run._replace(plan=plan, events=runtime.events), signals)
