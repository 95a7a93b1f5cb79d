"""Starts the processes of services, finds out when they are ready, and stops them."""

import math
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import count

from ..diagnostics import InputError
from ..diagnostics.wording import quote
from ..execution.events import details
from ..execution.runtime import Attempt, Ending, service_failure
from ..project.failures import failure_text
from .launch import Launch, failure_of
from .logs import LogWriter
from .masking import Secrets
from .observer import Observer
from .process.processes import GRACE_SECONDS, Process, Processes, Streams

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.05, 1.0  # seconds between two tries of `ready`
_SILENT_SECONDS = 1.0  # Most servers are not ready at once, which is not worth a line in the log.
_QUOTED_BYTES = 2000


@dataclass
class _Service:
    attempt: Attempt
    definition: object  # all that it was started from
    ready: Launch | None  # None once it is ready
    process: Process
    log: LogWriter
    is_kept: bool = False  # whether its run has ended, and it waits for the next
    is_stopping: bool = False
    probe: Process | None = None  # the `ready` command
    probe_at: float = 0.0
    probe_output: bytearray = field(default_factory=bytearray)
    logged_failure: str | None = None


class ServiceProcesses:
    """The running services. With `keeps`, one that is ready outlives its run, for `--watch`.

    `observer` gets their output. It is replaced whenever another view takes over.
    """

    def __init__(self, processes: Processes, observer: Observer, keeps: bool = False) -> None:
        self.observer = observer
        self.processes, self._keeps = processes, keeps
        self._services: dict[str, _Service] = {}  # by step
        self._endings: list[Ending] = []
        self._numbers = count()

    @property
    def is_stopping(self) -> bool:
        return any(each.is_stopping for each in self._services.values())

    @property
    def is_busy(self) -> bool:
        """Whether `poll` should be called again soon."""
        starting = any(each.ready for each in self._services.values())
        return starting or bool(self._endings) or self.processes.has_read

    def start(
        self,
        attempt: Attempt,
        launches: tuple[Launch, Launch | None],
        inputs: object,
        log_path: str,
        secrets: Secrets,
    ) -> None:
        """Starts a service and its `ready` command. Raises InputError or OSError.

        A kept service is taken over instead, if it has the same launches and inputs.
        """
        name, (launch, ready) = attempt.step.id, launches
        log = LogWriter(log_path, secrets, lambda chunk: self.observer.output(name, chunk))
        self._advance(0)
        if (service := self._services.get(name)) and service.definition == (launches, inputs):
            service.log.close()
            service.attempt, service.log, service.is_kept = attempt, log, False
            service.process.sink = log.write
        else:
            self.stop_all_but(self._services.keys() - {name})
            streams = Streams(self.observer.columns)
            process = launch.start(self.processes, self._new_output(), log.write, streams)
            service = _Service(attempt, (launches, inputs), ready, process, log)
            self._services[name] = service
        if not service.ready:
            self._endings.append(Ending(attempt, None, details(ready=True)))

    def is_up(self, step: str) -> bool:
        return step in self._services

    def cancel(self, attempt: Attempt) -> None:
        if service := self._services.get(attempt.step.id):
            if self._keeps and not service.ready:
                service.is_kept = True
            else:
                self._stop(service)

    def hurry(self) -> None:
        """Kills the services that are being stopped, without waiting for their grace period."""
        for service in self._services.values():
            if service.is_stopping:
                self.processes.stop(service.process, at_once=True)

    def stop_all_but(self, names: Collection[str]) -> None:
        """Stops the other services, and waits until they have ended."""
        for name in self._services.keys() - names:
            self._stop(self._services[name])
        while self.is_stopping:
            self._advance(0.01)

    def poll(self, seconds: float = 0) -> list[Ending]:
        """Returns the services that have become ready or have exited."""
        if self._services:
            self._advance(seconds)
        endings, self._endings = self._endings, []
        return endings

    def close(self) -> None:
        try:
            self.stop_all_but(())
        finally:
            self.processes.close()

    def _advance(self, seconds: float) -> None:
        ended = self.processes.poll(seconds)
        for service in list(self._services.values()):
            if service.process in ended:
                self._finish(service)
            elif service.ready and not service.is_stopping:
                if service.probe in ended:
                    self._judge_probe(service)
                elif time.monotonic() >= service.probe_at:
                    self._start_probe(service, service.ready)

    def _start_probe(self, service: _Service, ready: Launch) -> None:
        def collect(chunk: bytes) -> None:
            service.probe_output += chunk * (len(service.probe_output) < _QUOTED_BYTES)

        service.probe_at, service.probe_output = math.inf, bytearray()
        try:
            service.probe = ready.start(self.processes, self._new_output(), collect)
        except (InputError, OSError) as error:
            self._endings.append(Ending(service.attempt, f'"ready": {failure_text(error)}'))
            self._stop(service)

    def _judge_probe(self, service: _Service) -> None:
        assert service.probe
        failure, service.probe = failure_of(service.probe), None
        if failure is None:
            service.ready = None
            self._endings.append(Ending(service.attempt, None, details(ready=True)))
            return
        now = time.monotonic()
        waited = now - service.process.started
        service.probe_at = now + min(max(waited / 10, _SHORTEST_PAUSE), _LONGEST_PAUSE)
        if waited > _SILENT_SECONDS and failure != service.logged_failure:
            service.logged_failure = failure
            # Only whole lines are quoted, since half of a secret could not be masked.
            lines = service.probe_output[: service.probe_output.rfind(b"\n") + 1]
            service.log.write(f'waveplan: not ready yet; "ready" {failure}\n'.encode() + lines)

    def _stop(self, service: _Service) -> None:
        service.is_stopping = True
        self.processes.stop(service.process)
        self._stop_probe(service)

    def _stop_probe(self, service: _Service) -> None:
        if service.probe:
            self.processes.stop(service.probe, at_once=True)

    def _finish(self, service: _Service) -> None:
        name, failure = service.attempt.step.id, failure_of(service.process)
        del self._services[name]
        self._stop_probe(service)
        service.log.close()
        if service.process.outlasted_grace:
            self.observer.warn(
                f"the service {quote(name)} ignored SIGTERM for {GRACE_SECONDS:g}s, and was killed"
            )
        if service.is_stopping:
            return
        if service.is_kept:
            self.observer.warn(
                f"the service {quote(name)} {failure or 'exited'}; the next run starts it again"
            )
        else:
            reason = service_failure(failure, was_ready=service.ready is None)
            self._endings.append(Ending(service.attempt, reason))

    def _new_output(self) -> str:
        return f"{self.processes.scratch}/service-{next(self._numbers)}"
