"""Executes a run's attempts in a worker's checkout, with the same code as a local run."""

import os
import time
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace

from ...diagnostics import InputError
from ...diagnostics.frozen import thaw
from ...diagnostics.wording import quote, quote_all
from ...execution.runtime import Attempt, Ending, timeout_ns
from ...execution.state import RunInputs
from ...plan.model import Plan, decode
from ...project.failures import failure_text
from ...syntax.shapes.durations import duration_text
from ..admission import site_for
from ..attempts import Attempts
from ..binding import Bindings
from ..cache.footprints import Footprints, StepAreas
from ..cache.scanner import Listing
from ..home import Home
from ..logs import tail
from ..observer import Observer
from ..options import Options, open_cache
from .checkout import Checkout
from .guard import CheckoutGuard
from .messages import AttemptRequest, Report, RunContext
from .store import RunStore
from .tree import TrackedState

# Steps inherit only these of Temporal's variables. The others are credentials or lead to them.
_INHERITED = ("TEMPORAL_ADDRESS", "TEMPORAL_NAMESPACE")
_CHECK_SECONDS = 1


@dataclass
class AttemptJob:
    """An attempt that a worker has taken. Another thread may set `stop_reason` at any time."""

    order: AttemptRequest
    stop_reason: str | None = None
    report: Future[Report] = field(default_factory=Future)

    def refuse(self, reason: str) -> None:
        """Fails the attempt without starting it."""
        self.report.set_result(Report(reason, {}, self.order.layers))


@dataclass
class _Started:
    job: AttemptJob
    attempt: Attempt
    log: str
    footprint: StepAreas
    before: Listing
    started_ns: int
    stopped: str | None = None  # why


@dataclass
class _Ended:
    job: AttemptJob
    report: Report
    log_tail: str

    def fail(self, reason: str) -> bool:
        """Turns a success into a failure. Returns whether it was a success."""
        if is_success := self.report.failure is None:
            self.report = replace(self.report, failure=reason, details={"logTail": self.log_tail})
        return is_success


class StepRunner(Observer):
    """Executes one run's attempts on a worker.

    Only `kill` is thread-safe. The constructor raises InputError or OSError.
    """

    def __init__(self, context: RunContext, home: Home, store: RunStore, options: Options) -> None:
        self.token = context.token
        self._home, self._store = home, store
        self._plans = {context.plan}
        self._plan = plan = decode(store.get_json(context.plan))
        self._sources: dict[str, str] = store.get_json(context.sources)
        inputs = RunInputs(context.branch, context.parameters)
        # A secret that is not set here fails only the steps that get it.
        site = site_for(plan, inputs, home.workspace, options.python, plan.steps_by_id)
        environ = {
            name: text
            for name, text in site.environ.items()
            if name in _INHERITED or not name.startswith("TEMPORAL_")
        }
        self._site = site = site._replace(environ=environ)
        self._outputs: dict[str, str] = {}
        self._bindings = Bindings(self._outputs, context.parameters, site.secrets.values)
        self._checkout = Checkout(home.workspace, store, context.parameters)
        snapshot = TrackedState(*store.get_json(context.snapshot))
        self._guard = CheckoutGuard(self._checkout, snapshot, site.secrets, self.warn)
        self._next_check = 0.0
        self._running: dict[str, _Started] = {}  # by step
        # The attempts that have ended, but may have made an undeclared change that is still open.
        self._held: dict[str, _Ended] = {}
        self._warnings: list[str] = []
        self._guard.clear_leftovers()
        options = options._replace(cache=options.cache._replace(use_hits=context.cache))
        self._stack = stack = ExitStack()
        self._cache = stack.enter_context(open_cache(plan, site, self._bindings, options, self))
        self._attempts = Attempts(site, self._bindings, self._cache, self)
        stack.callback(self._attempts.close)

    def is_in_the_way(self, order: AttemptRequest) -> bool:
        """Whether an attempt of another run, or of the same step, is still going."""
        is_other = order.context.token != self.token
        return bool(self._running) if is_other else order.step in {*self._running, *self._held}

    def warn(self, message: str) -> None:
        self._warnings.append(message)

    def close(self) -> None:
        self._stack.close()

    def start(self, job: AttemptJob) -> None:
        """Begins an attempt. No process starts if it is stopped while its files are fetched."""
        try:
            self._start(job)
        except (InputError, OSError) as error:
            job.refuse(self._text(error))

    def kill(self, job: AttemptJob) -> None:
        """Kills an attempt's processes, even while the runner's thread waits for the store."""
        running, processes = self._running.get(job.order.step), self._attempts.processes
        if running and running.job is job and processes:
            processes.kill(running.attempt)

    def poll(self, seconds: float) -> bool:
        """Polls the attempts for at most that long. Returns whether any is still running."""
        if not self._running:
            return False
        endings = self._attempts.poll(seconds)
        for running in self._running.values():
            if not running.stopped and (reason := self._reason_to_stop(running)):
                running.stopped = reason
                self._attempts.cancel(running.attempt)
        for ending in endings:
            self._finish(ending)
        if not self._attempts.is_cancelling:
            for running in [each for each in self._running.values() if each.stopped]:
                self._finish(Ending(running.attempt, running.stopped))
        if self._running and time.monotonic() > self._next_check:
            self._guard.mark_busy()
            if self._held:  # The file that holds a report back may have been a temporary one.
                self._guard.scan(self._footprints())
                self._release()
            self._next_check = time.monotonic() + _CHECK_SECONDS
        return bool(self._running)

    def _reason_to_stop(self, running: _Started) -> str | None:
        limit_ns = timeout_ns(self._plan, running.attempt.step)
        if limit_ns and time.monotonic_ns() - running.started_ns >= limit_ns:
            return f"timed out after {duration_text(limit_ns)}"
        return running.job.stop_reason

    def _start(self, job: AttemptJob) -> None:
        order = job.order
        self._mend_home()
        plan = self._plan_of(order.context)
        step = plan.step(order.step)
        for name in step.secrets:
            if name not in self._site.secrets.values:
                variable = quote(plan.secrets[name]["fromEnv"])
                raise InputError(
                    f"the secret {quote(name)} is not set on its worker; put it in the variable "
                    f"{variable} there"
                )
        self._outputs |= order.outputs
        footprints = Footprints(plan, self._bindings.value)
        footprint = footprints.of(step)
        self._guard.scan(self._footprints())
        self._guard.require_match(plan, footprints, self._footprints())
        if fetched := self._checkout.fetch(plan, order.layers):
            self._guard.accept(fetched)
            self._cache.scanner.forget()
        if paths := self._checkout.differences([step], footprints, self._sources):
            raise InputError(
                f"it reads {quote_all(paths)}, which its worker's checkout does not have as the "
                "machine that started the run does"
            )
        attempt, before = Attempt(step, order.number), self._checkout.listing(footprint)
        log = f"{self._home.logs(0)}/{os.urandom(8).hex()}.log"
        if job.stop_reason:
            raise InputError(job.stop_reason)
        self._guard.mark_busy()
        started = _Started(job, attempt, log, footprint, before, time.monotonic_ns())
        self._attempts.start(attempt, log)
        self._running[step.id] = started

    def _footprints(self) -> dict[str, StepAreas]:
        return {name: each.footprint for name, each in self._running.items()}

    def _mend_home(self) -> None:
        """Recreates the worker's directory, which a step or `git clean` may have removed."""
        if not os.path.isdir(self._home.logs(0)):
            with self._home.made_again(0):
                pass

    def _plan_of(self, context: RunContext) -> Plan:
        """Returns the largest plan so far, which has all the steps of the others."""
        if context.plan not in self._plans:
            plan = decode(self._store.get_json(context.plan))
            self._plans.add(context.plan)
            if len(plan.steps) > len(self._plan.steps):
                self._plan = plan
                self._cache.grow(plan)
        return self._plan

    def _finish(self, ending: Ending) -> None:
        step, failure = ending.attempt.step, ending.failure
        running = self._running[step.id]
        facts = {name: thaw(each) for name, each in ending.details.items()}
        if failure is not None:
            failure = running.job.stop_reason or failure
        order, log, layers = running.job.order, None, running.job.order.layers
        try:
            self._guard.scan(self._footprints())
            self._mend_home()
            if os.path.exists(running.log):
                log = self._store.put_file(running.log)
            given = (running.footprint, running.before, layers, order.outputs, self._site.secrets)
            layers = list(self._checkout.publish(step, *given))
        except (InputError, OSError) as error:
            failure, facts = failure or self._text(error), {}
        log_tail = tail(running.log)
        if failure is not None:
            facts["logTail"] = log_tail
        with suppress(FileNotFoundError):
            os.remove(running.log)
        del self._running[step.id]
        self._held[step.id] = _Ended(running.job, Report(failure, facts, layers, log), log_tail)
        self._release()

    def _release(self) -> None:
        """Reports the ended attempts. A success is held while it may have a stray write."""
        for step, reason in self._guard.undo_changes(self._running).items():
            self._cache.scanner.forget()
            if not (step in self._held and self._held[step].fail(reason)):
                self.warn(f"step {quote(step)}: {reason}")
        if not self._running:
            self._guard.mark_idle()
        suspects = self._guard.suspects()
        for step, ended in list(self._held.items()):
            if step in suspects and ended.job.stop_reason:
                ended.fail(ended.job.stop_reason)
            if ended.report.failure is not None or step not in suspects:
                del self._held[step]
                warnings, self._warnings = self._warnings, []
                ended.job.report.set_result(replace(ended.report, warnings=warnings))

    def _text(self, error: Exception) -> str:
        return self._site.secrets.masked(failure_text(error))
