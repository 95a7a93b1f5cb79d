"""Starts processes, reads what they print, and ends their sessions, all in one thread."""

import math
import os
import select
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from .sessions import live_groups
from .watcher import Watcher

GRACE_SECONDS = 5.0  # between SIGTERM and SIGKILL

# What a step leaves behind may be about to end, as the `tee` of `> >(tee log)` is.
_LINGER_SECONDS = 0.25
_CHUNK = 65_536
_FULLEST_PIPE = 16  # chunks


class Process:
    """The leader of a session. Its standard output and error go to `sink`."""

    def __init__(self, popen: subprocess.Popen[bytes], pipe: int, sink: Callable[[bytes], None]):
        self.popen, self.sink = popen, sink
        self.pipe: int | None = pipe
        self.started = time.monotonic()
        self.closed_at = 0.0  # when its pipe was
        self.term_at = self.kill_at = math.inf

    def signal(self, number: int) -> bool:
        """Signals each process group of the session. Returns whether there still is one."""
        is_alive, seen = False, set[int]()
        while groups := live_groups(self.popen.pid, self.started) - seen:
            seen |= groups
            for group in groups:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(group, number)
                    is_alive = True
            # Only SIGKILL must also reach a group that was made meanwhile.
            if number != signal.SIGKILL:
                break
        return is_alive


class Processes:
    """The running processes. One has ended only once its whole session has."""

    def __init__(self) -> None:
        self._live: dict[int, Process] = {}  # by process id
        self._readers: dict[int, Process] = {}  # by pipe
        self._poll = select.poll()
        self._empty = os.open(os.devnull, os.O_RDONLY)

    @cached_property
    def _watcher(self) -> Watcher:
        return Watcher()

    @property
    def scratch(self) -> str:
        """A private folder, which goes with the runner however that ends."""
        return self._watcher.folder

    def start(
        self,
        command: Sequence[str],
        folder: str,
        environment: Mapping[str, str],
        sink: Callable[[bytes], None],
        files: Sequence[int] = (),
    ) -> Process:
        """Starts a process, in which `files` stay open. Raises OSError, or ValueError for a NUL."""
        self._watcher.watch(self._live, environment["WAVEPLAN_OUTPUT"])
        pipe, writer = os.pipe()
        try:
            popen = subprocess.Popen(
                command,
                stdin=self._empty,
                stdout=writer,
                stderr=writer,
                cwd=folder,
                env=environment,
                pass_fds=files,
                start_new_session=True,
            )
        except BaseException:
            os.close(pipe)
            raise
        finally:
            os.close(writer)
        process = self._live[popen.pid] = self._readers[pipe] = Process(popen, pipe, sink)
        self._poll.register(pipe, select.POLLIN)
        self._watcher.watch(self._live)
        return process

    def stop(self, process: Process, at_once: bool = False) -> None:
        """Sends SIGTERM once, and SIGKILL to what is left after the grace, or at once."""
        if process.kill_at == math.inf:
            process.signal(signal.SIGTERM)
            process.signal(signal.SIGCONT)
        deadline = 0 if at_once else time.monotonic() + GRACE_SECONDS
        process.term_at, process.kill_at = math.inf, min(process.kill_at, deadline)

    def poll(self, seconds: float) -> list[Process]:
        """Reads output for at most that long. Returns the processes that have ended."""
        now = time.monotonic()
        # A closed pipe mostly means an exit within microseconds, so look soon, then less often.
        waits = [now - each.closed_at for each in self._live.values() if each.pipe is None]
        for pipe, _ in self._poll.poll(min([seconds, *waits]) * 1000):
            self._read(self._readers[pipe])
        ended = [each for each in self._live.values() if self._has_ended(each)]
        for process in ended:
            self._forget(process)
        if ended:
            self._watcher.watch(self._live)
        return ended

    def close(self) -> None:
        """Ends all that still runs."""
        for process in self._live.values():
            process.sink = lambda _chunk: None
            self.stop(process)
        try:
            while self._live:
                self.poll(0.05)
        finally:
            os.close(self._empty)
            if "_watcher" in vars(self):
                self._watcher.close()

    def _has_ended(self, process: Process) -> bool:
        now = time.monotonic()
        if now >= process.kill_at:
            process.signal(signal.SIGKILL)
            return process.popen.poll() is not None
        if process.popen.poll() is None:
            return False
        if not process.signal(0):
            return True
        if now >= process.term_at:
            self.stop(process)
        elif process.term_at == process.kill_at == math.inf:
            process.term_at = now + _LINGER_SECONDS
        return False

    def _read(self, process: Process) -> None:
        assert process.pipe is not None
        if chunk := os.read(process.pipe, _CHUNK):
            process.sink(chunk)
        else:
            self._close_pipe(process)

    def _forget(self, process: Process) -> None:
        """Takes what is left in its pipe, which a daemon outside the session may hold open."""
        del self._live[process.popen.pid]
        if process.pipe is not None:
            os.set_blocking(process.pipe, False)
            with suppress(BlockingIOError):
                for _ in range(_FULLEST_PIPE):
                    if process.pipe is not None:
                        self._read(process)
            self._close_pipe(process)

    def _close_pipe(self, process: Process) -> None:
        if process.pipe is not None:
            self._poll.unregister(process.pipe)
            del self._readers[process.pipe]
            os.close(process.pipe)
            process.pipe, process.closed_at = None, time.monotonic()
