"""Makes the attempts of one run in a worker's checkout, by the local runner's own means."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass

from ...diagnostics import InputError
from ...execution.decisions import Attempt, Ending
from ...execution.events import details, merged
from ...execution.state import RunInputs
from ...plan.model import Plan, decode
from ...project.failures import failure_text
from ...shapes.durations import duration_text
from ...text.frozen import thaw
from ...text.wording import quote, quote_all
from ..admission import site_for
from ..attempts import Attempts
from ..binding import Bindings
from ..cache.footprints import Footprint, Footprints
from ..cache.scanner import Listing, digest_of_file
from ..home import Home
from ..logs import tail
from ..observer import Observer
from ..options import Options, open_cache
from .checkout import Checkout
from .messages import Context, Order, Report
from .store import RunStore

# With these, a step could put the worker's own access to the server in its log.
_WITHHELD = ("TEMPORAL_API_KEY", "TEMPORAL_TLS_CLIENT_KEY_DATA")


@dataclass
class _Running:
    order: Order
    attempt: Attempt
    log: str
    footprint: Footprint
    before: Listing
    deadline_ns: int | None
    done: Callable[[Report], object]
    stopped: str | None = None  # why


class StepRunner(Observer):
    """Makes one run's attempts on a worker.

    It serves one thread. Making one raises InputError or OSError.
    """

    def __init__(self, context: Context, home: Home, store: RunStore, options: Options) -> None:
        self.token = context.token
        self._home, self._store = home, store
        self._plans = {context.plan}
        self._plan = plan = decode(store.get_json(context.plan))
        self._sources: dict[str, str] = store.get_json(context.sources)
        inputs = RunInputs(context.branch, context.parameters)
        # A secret that is not set here fails only the steps that get it.
        site = site_for(plan, inputs, home.workspace, options.python, plan.steps_by_id)
        environ = {name: text for name, text in site.environ.items() if name not in _WITHHELD}
        self._site = site = site._replace(environ=environ)
        self._outputs: dict[str, str] = {}
        self._bindings = Bindings(self._outputs, context.parameters, site.secrets.values)
        self._checkout = Checkout(home.workspace, store, context.parameters)
        self._running: dict[str, _Running] = {}  # by step
        self._warnings: list[str] = []
        self._stack = ExitStack()
        options = options._replace(cache=context.cache)
        self._cache = open_cache(plan, site, self._bindings, options, self)
        self._stack.enter_context(self._cache)
        self._attempts = Attempts(site, self._bindings, self._cache, self.output)
        self._stack.enter_context(closing(self._attempts))

    def is_in_the_way(self, order: Order) -> bool:
        """Whether an attempt of another run, or of the same step, is still going."""
        is_other = order.context.token != self.token
        return bool(self._running) if is_other else order.step in self._running

    def warn(self, message: str) -> None:
        self._warnings.append(message)

    def close(self) -> None:
        self._stack.close()

    def start(self, order: Order, done: Callable[[Report], object]) -> None:
        """Begins an attempt, whose report goes to `done`."""
        try:
            self._start(order, done)
        except (InputError, OSError) as error:
            done(Report(self._text(error), {}, order.layers))

    def stop(self, order: Order, reason: str) -> None:
        running = self._running.get(order.step)
        if running and running.order is order and not running.stopped:
            running.stopped = reason
            self._attempts.cancel(running.attempt)

    def poll(self, seconds: float) -> bool:
        """Lets the attempts go on for at most that long. Returns whether any has not ended."""
        if not self._running:
            return False
        endings = self._attempts.poll(seconds)
        for running in self._running.values():
            if running.deadline_ns and running.deadline_ns <= time.monotonic_ns():
                limit = duration_text(running.order.timeout_ns)
                self.stop(running.order, f"timed out after {limit}")
        for ending in endings:
            self._finish(ending)
        if not self._attempts.is_cancelling:
            for running in [each for each in self._running.values() if each.stopped]:
                self._finish(Ending(running.attempt, running.stopped))
        return bool(self._running)

    def _start(self, order: Order, done: Callable[[Report], object]) -> None:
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
        if self._checkout.fetch(plan, order.layers):
            self._cache.forget_listings()
        if paths := self._checkout.differences([step], footprints, self._sources):
            raise InputError(
                f"it reads {quote_all(paths)}, which its worker's checkout does not have as the "
                "machine that started the run does"
            )
        attempt, before = Attempt(step, order.number), self._checkout.listing(footprint)
        log = f"{self._home.logs(0)}/{os.urandom(8).hex()}.log"
        deadline_ns = time.monotonic_ns() + order.timeout_ns if order.timeout_ns else None
        self._attempts.start(attempt, log)
        self._running[step.id] = _Running(order, attempt, log, footprint, before, deadline_ns, done)

    def _mend_home(self) -> None:
        """Makes the worker's own folder, which a step or `git clean` may have removed."""
        if not os.path.isdir(self._home.logs(0)):
            self._home.make_again(0)

    def _plan_of(self, context: Context) -> Plan:
        """Returns the largest plan so far, which has all the steps of the others."""
        if context.plan not in self._plans:
            plan = decode(self._store.get_json(context.plan))
            self._plans.add(context.plan)
            if len(plan.steps) > len(self._plan.steps):
                self._plan = plan
                self._cache.grow(plan)
        return self._plan

    def _finish(self, ending: Ending) -> None:
        (step, _), failure, facts = ending
        running = self._running.pop(step.id)
        order, log, layers = running.order, None, running.order.layers
        try:
            self._mend_home()
            if os.path.exists(running.log):
                self._store.put_file(digest := digest_of_file(running.log), running.log)
                log = digest
            given = (running.footprint, running.before, layers, order.outputs, self._site.secrets)
            layers = list(self._checkout.publish(step, *given))
        except (InputError, OSError) as error:
            failure, facts = failure or self._text(error), details()
        if failure is not None:
            facts = merged(facts, details(logTail=tail(running.log)))
        with suppress(FileNotFoundError):
            os.remove(running.log)
        warnings, self._warnings = self._warnings, []
        running.done(
            Report(
                failure, {name: thaw(each) for name, each in facts.items()}, layers, log, warnings
            )
        )

    def _text(self, error: Exception) -> str:
        return self._site.secrets.masked(failure_text(error))
