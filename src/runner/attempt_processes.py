"""Runs the attempts that the cache cannot serve, each in a process."""

import os
import re
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, cast

from ..diagnostics import InputError
from ..diagnostics.frozen import FrozenMap
from ..execution.answers import MAX_OUTPUT_BYTES
from ..execution.events import Details
from ..execution.runtime import Attempt, Ending
from ..formats.waveplan.environment import TEMPORARY
from ..plan.model import PlanStep
from ..project.failures import failure_text
from .admission import Site
from .binding import Bindings
from .cache import Cache, Miss, Work
from .launch import failure_of, launch_of
from .logs import LogWriter, tail
from .observer import Observer
from .process import terminal
from .process.processes import Process, Processes, Streams
from .process.sessions import kill_steps
from .services import ServiceProcesses
from .tracer.client import CannotTraceError, Tracer

if TYPE_CHECKING:
    from .watch import Watch

# What such programs print when they are traced, or may not gain privileges.
_NEEDS_NO_TRACER = r"ptrace|PTRACE|LeakSanitizer|no new privileges|setuid|nosuid|effective uid"
_BUSY_SECONDS = 0.002  # the longest wait while a service prints or starts


class _Running(NamedTuple):
    attempt: Attempt
    log: LogWriter
    miss: Miss | None
    keyboard: terminal.Keyboard | None = None


class AttemptProcesses:
    """The part of `Attempts` that needs processes. Its arguments and methods are the same."""

    def __init__(
        self,
        site: Site,
        bindings: Bindings,
        cache: Cache,
        observer: Observer,
        watch: "Watch | None",
        locks: Sequence[int],
    ) -> None:
        self._site, self._bindings, self._cache, self._observer = site, bindings, cache, observer
        self._watch = watch
        self._processes = Processes()
        self._services = watch.services if watch else ServiceProcesses(Processes(), observer)
        self._processes.locks = self._services.processes.locks = locks
        self._tracer = Tracer(site.workspace)
        self._running: dict[Process, _Running] = {}
        self._cancelled: set[Process] = set()
        self._count = 0

    @property
    def is_cancelling(self) -> bool:
        return bool(self._cancelled) or self._services.is_stopping

    def start(self, attempt: Attempt, log: str, miss: Miss | None) -> None:
        """Raises InputError or OSError if the attempt cannot start."""
        step = attempt.step
        if step.service:
            self._start_service(attempt, log)
        elif step.interactive and (screen := terminal.screen()):
            self._start_in_terminal(attempt, log, screen)
        else:
            writer = LogWriter(log, self._site.secrets, partial(self._observer.output, step.id))
            streams = Streams(self._observer.columns, has_input=step.interactive)
            self._running[self._spawn(step, writer, streams)] = _Running(attempt, writer, miss)

    def kill(self, attempt: Attempt) -> None:
        """Sends SIGKILL to an attempt's processes. It changes no state, so any thread may call."""
        for process, running in self._running.copy().items():
            if running.attempt == attempt:
                kill_steps({process.popen.pid}, [process.output])

    def cancel(self, attempt: Attempt) -> None:
        if attempt.step.service:
            self._services.cancel(attempt)
            self._cache.end(attempt.step, Work(None, os.devnull))
        for process, running in self._running.items():
            if running.attempt == attempt:
                self._cancelled.add(process)
                self._processes.stop(process)

    def hurry(self) -> None:
        self._services.hurry()
        for process in self._cancelled:
            self._processes.stop(process, at_once=True)

    def poll(self, seconds: float) -> list[Ending]:
        seconds = min(seconds, _BUSY_SECONDS) if self._services.is_busy else seconds
        endings = list(filter(None, map(self._finish, self._processes.poll(seconds))))
        for ending in self._services.poll():
            if ending.details.get("ready"):
                self._cache.scanner.forget()
            else:
                self._cache.end(ending.attempt.step, Work(None, os.devnull))
            failure = ending.failure and self._site.secrets.masked(ending.failure)
            endings.append(ending._replace(failure=failure))
        return endings

    def close(self) -> None:
        self._processes.close()
        self._tracer.close()
        for running in self._running.values():
            self._release(running)
        if not self._watch:
            self._services.close()

    def _start_service(self, attempt: Attempt, log: str) -> None:
        step, site, bindings = attempt.step, self._site, self._bindings
        ready = launch_of(step._replace(command=step.ready), site, bindings) if step.ready else None
        inputs = self._watch.inputs.of_service(step) if self._watch else None
        launches = launch_of(step, site, bindings), ready
        self._services.start(attempt, launches, inputs, log, site.secrets)

    def _start_in_terminal(self, attempt: Attempt, log: str, screen: int) -> None:
        writer = LogWriter(log, self._site.secrets, partial(terminal.show, screen))
        self._observer.lend_terminal(attempt.step.id)
        try:
            process = self._spawn(attempt.step, writer, Streams(has_terminal=True))
        except BaseException:
            self._observer.reclaim_terminal()
            raise
        assert process.pipe is not None
        self._running[process] = _Running(attempt, writer, None, terminal.Keyboard(process.pipe))

    def _spawn(self, step: PlanStep, log: LogWriter, streams: Streams) -> Process:
        """Starts a step's process, under the tracer if its files matter and that works here."""
        self._count += 1
        site, output = self._site, f"{self._processes.scratch}/{self._count}"
        if step.cache:
            os.mkdir(private := f"{output}.tmp")
            temporary = dict.fromkeys(TEMPORARY, private)
            site = site._replace(environ=self._cache.environment(step) | temporary)
        launch = launch_of(step, site, self._bindings)
        refusal = None
        if step.observe and (step.cache or self._watch) and not step.interactive:
            try:
                return launch.start(self._processes, output, log.write, streams, self._tracer)
            except CannotTraceError as error:
                refusal = str(error)
        if step.cache:
            self._cache.will_not_observe(step, refusal)
        return launch.start(self._processes, output, log.write, streams)

    def _release(self, running: _Running) -> None:
        running.log.close()
        if running.keyboard:
            running.keyboard.close()
            self._observer.reclaim_terminal()

    def _end(self, step: PlanStep, work: Work) -> str | None:
        """Returns why the cache did not store a success, or None."""
        if self._watch:
            self._watch.inputs.add_trace(step, work.trace)
        return self._cache.end(step, work)

    def _finish(self, process: Process) -> Ending | None:
        attempt, log, miss, _ = running = self._running.pop(process)
        self._release(running)
        work = Work(None, log.path, process.trace, self._processes.scratch)
        if process in self._cancelled:
            self._cancelled.remove(process)
            self._end(attempt.step, work)
            return None
        failure, output = failure_of(process), None
        if failure and process.trace and re.search(_NEEDS_NO_TRACER, tail(log.path)):
            failure += '; if it needs sudo, a debugger or LeakSanitizer, give it "observe: false"'
        try:
            if not failure:
                output = self._site.secrets.checked_output(_take_output(process.output))
        except InputError as error:
            failure = str(error)
        facts: dict[str, str] = {} if output is None else {"output": output}
        if miss:
            facts["cacheMiss"] = self._site.secrets.masked(miss.reason)
        if log.error:
            facts["logError"] = self._site.secrets.masked(failure_text(log.error))
            work = work._replace(problem="its log is incomplete")
        if process.left_processes:
            work = work._replace(problem="it left background processes, which had to be stopped")
        if not_stored := self._end(attempt.step, work._replace(output=output)):
            facts["notStored"] = self._site.secrets.masked(not_stored)
        return Ending(attempt, failure, cast(Details, FrozenMap(facts)))


def _take_output(path: str) -> str:
    """Returns the text of an output file, which it deletes. Raises InputError if it is no text."""
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_OUTPUT_BYTES + 2).removesuffix(b"\n")
        os.remove(path)
        if len(content) > MAX_OUTPUT_BYTES:
            raise InputError(f"its output is past the limit of {MAX_OUTPUT_BYTES:,} bytes")
        return content.decode()
    except UnicodeDecodeError:
        raise InputError("its output is not UTF-8 text") from None
    except OSError as error:
        raise InputError(f"its output could not be read: {error.strerror}") from None
