"""Executes attempts of steps, from the cache or in a process, with no journal or scheduler."""

import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING

from ..diagnostics import InputError
from ..execution.events import details, merged
from ..execution.runtime import Attempt, Ending
from ..project.failures import failure_text
from .admission import Site
from .binding import Bindings
from .cache import Cache, Hit, Work
from .logs import replay
from .observer import Observer

if TYPE_CHECKING:
    from .attempt_processes import AttemptProcesses
    from .watch import Watch


class Attempts:
    """Starts, watches and stops attempts. The observer gets their masked output.

    Under `--watch`, `watch` has the services, and is told which files each step used. The
    descriptors in `locks` stay open until the steps are gone, even if the runner is killed.
    """

    def __init__(
        self,
        site: Site,
        bindings: Bindings,
        cache: Cache,
        observer: Observer,
        watch: "Watch | None" = None,
        locks: Sequence[int] = (),
    ) -> None:
        self._site, self._bindings, self._cache, self._observer = site, bindings, cache, observer
        self._watch, self._locks = watch, locks
        self._endings: list[Ending] = []
        # A run of cache hits needs none, but the services of `--watch` may be running already.
        self.processes = self._new_processes() if watch else None

    @property
    def is_cancelling(self) -> bool:
        return self.processes is not None and self.processes.is_cancelling

    def start(
        self, attempt: Attempt, log: str, before_effects: Callable[[], bool] = lambda: True
    ) -> None:
        """Starts an attempt that logs to the file `log`. An error while starting fails it.

        `before_effects` is called before it restores a file or starts a process. If it returns
        False, the run is stopping, and no process starts.
        """
        step = attempt.step
        try:
            if self._watch:
                self._watch.inputs.begin(step, self._cache.footprints.of(step))
            if isinstance(lookup := self._cache.begin(step, before_effects), Hit):
                with lookup.log or nullcontext():
                    return self._replay(attempt, lookup, log)
        except (InputError, OSError) as error:
            return self._fail_to_start(attempt, log, error)
        if not before_effects():
            return None
        try:
            self.processes = self.processes or self._new_processes()
            self.processes.start(attempt, log, lookup)
        except (InputError, OSError) as error:
            self._fail_to_start(attempt, log, error)

    def refuse(self, attempt: Attempt, reason: str) -> None:
        """Fails an attempt without starting it."""
        self._endings.append(Ending(attempt, self._site.secrets.masked(reason)))

    def cancel(self, attempt: Attempt) -> None:
        """Starts stopping an attempt. `poll` does not report a cancelled attempt."""
        if self.processes:
            self.processes.cancel(attempt)

    def hurry(self) -> None:
        """Kills the cancelled attempts without waiting for their grace period to end."""
        if self.processes:
            self.processes.hurry()

    def take_immediate(self) -> list[Ending]:
        """Returns the attempts that ended without a process: the hits, and those refused."""
        endings, self._endings = self._endings, []
        return endings

    def poll(self, seconds: float) -> list[Ending]:
        """Returns the attempts that have ended, after waiting for at most that long."""
        endings = self.take_immediate()
        if self.processes:
            endings += self.processes.poll(0 if endings else seconds)
        elif not endings:
            time.sleep(seconds)
        return endings

    def close(self) -> None:
        """Stops all processes that are still running, except the services of `--watch`."""
        if self.processes:
            self.processes.close()

    def _new_processes(self) -> "AttemptProcesses":
        from .attempt_processes import AttemptProcesses

        run = self._site, self._bindings, self._cache, self._observer
        return AttemptProcesses(*run, self._watch, self._locks)

    def _fail_to_start(self, attempt: Attempt, log: str, error: Exception) -> None:
        if self._watch:
            self._watch.inputs.add_trace(attempt.step, None)
        self._cache.end(attempt.step, Work(None, log))
        self.refuse(attempt, failure_text(error))

    def _replay(self, attempt: Attempt, hit: Hit, log: str) -> None:
        step, secrets = attempt.step, self._site.secrets
        facts = details(output=secrets.checked_output(hit.output), cached=True)
        try:
            if hit.log:
                replay(hit.log, log, secrets, partial(self._observer.output, step.id))
        except OSError as error:
            facts = merged(facts, details(logError=failure_text(error)))
        if self._watch:
            self._watch.inputs.add_hit(step, self._cache.used[step.id], hit.is_observed)
        self._endings.append(Ending(attempt, None, facts))
