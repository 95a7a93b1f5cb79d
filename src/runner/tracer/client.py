"""Starts observed commands through supervisor processes, one for each command that runs at once."""

import marshal
import os
import select
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .paths import Status
from .syscalls import ARCHITECTURES

_PROGRAM = "import sys; sys.path.append(sys.argv[1]); import tracer.supervisor as s; s.main()"
_REPORT_SECONDS = 10
_DIED: tuple[str, Any] = ("died", None)


class Trace(NamedTuple):
    """What a command's processes did. Its paths are absolute, and have no link before their end."""

    uses: Mapping[str, int]  # the flags of `paths.py`
    before: Mapping[str, Status | None]  # when each path was first used
    listings: Mapping[str, Sequence[str]]  # when each directory was first listed
    gap: str | None  # why they may have done more than this
    has_daemon: bool  # whether one of them still runs
    calls: int


class CannotTraceError(Exception):
    """This machine does not let a process be traced. Its message says why."""


class _Supervisor:
    def __init__(self) -> None:
        self.channel, theirs = socket.socketpair()
        theirs.setblocking(True)  # whatever `socket.setdefaulttimeout` was given
        self.channel.setblocking(True)
        self._poll = select.poll()
        self._poll.register(self.channel, select.POLLIN)
        package_parent = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
        with theirs, open(os.devnull, "rb") as nothing:
            self.process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _PROGRAM, package_parent],
                stdin=theirs.fileno(),
                stdout=nothing,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env={k: v for k, v in os.environ.items() if k == "LD_LIBRARY_PATH"},
                start_new_session=True,
            )

    def end(self) -> None:
        """Kills it, together with any process that it still traces."""
        self.channel.close()
        self.process.kill()
        self.process.wait()

    def send(self, request: tuple[Any, ...], files: Sequence[int]) -> None:
        message = marshal.dumps(request)
        socket.send_fds(self.channel, [len(message).to_bytes(8)], files)
        self.channel.sendall(message)

    def receive(self, seconds: float | None) -> tuple[str, Any] | None:
        """Returns the next message, or None if there is none in that time."""
        if not self._poll.poll(seconds and seconds * 1000):
            return None
        try:
            size = int.from_bytes(self._exactly(8))
            message: tuple[str, Any] = marshal.loads(self._exactly(size))
        except (OSError, EOFError):
            return _DIED
        return message

    def _exactly(self, size: int) -> bytes:
        chunks = []
        while size and (chunk := self.channel.recv(size, socket.MSG_WAITALL)):
            chunks.append(chunk)
            size -= len(chunk)
        return b"".join(chunks)


class TracedProcess:
    """The first process of an observed command, with the parts of `Popen` that a runner needs."""

    def __init__(self, pid: int, supervisor: _Supervisor, idle: list[_Supervisor]) -> None:
        self.pid = pid
        self.returncode: int | None = None
        self._supervisor, self._idle = supervisor, idle

    def poll(self) -> int | None:
        if self.returncode is None and (message := self._supervisor.receive(0)):
            # A command is killed together with its supervisor.
            self.returncode = message[1] if message[0] == "exited" else -signal.SIGKILL
        return self.returncode

    def trace(self) -> Trace:
        """Returns what it did. Call it once, when every process of its session has ended."""
        kind, facts = self._supervisor.receive(_REPORT_SECONDS) or _DIED
        if kind != "trace":
            self._supervisor.channel.close()
            return Trace({}, {}, {}, "its tracer stopped", True, 0)
        uses, before, listings, gap, has_daemon, calls = facts
        if has_daemon:  # The supervisor goes on serving the daemon, and ends with it.
            self._supervisor.channel.close()
        else:
            self._idle.append(self._supervisor)
        paths = list(map(os.fsdecode, uses))
        return Trace(
            dict(zip(paths, uses.values(), strict=True)),
            dict(zip(paths, before.values(), strict=True)),
            {os.fsdecode(path): list(map(os.fsdecode, each)) for path, each in listings.items()},
            gap,
            has_daemon,
            calls,
        )


class Tracer:
    """Starts observed commands. `root` is the real path of their workspace."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._idle: list[_Supervisor] = []
        self._refusal = why_not_traceable()

    def start(
        self,
        command: Sequence[str],
        directory: str,
        environment: Mapping[str, str],
        output: int,
        files: Sequence[int] = (),
    ) -> TracedProcess:
        """Starts a command in a session of its own, with its standard output and error at `output`.

        `files` stay open in it. Raises CannotTraceError, or else what `subprocess.Popen` would.
        """
        if self._refusal:
            raise CannotTraceError(self._refusal)
        arguments = list(map(os.fsencode, command))
        if any("=" in name for name in environment):
            raise ValueError("illegal environment variable name")
        variables = [os.fsencode(f"{name}={text}") for name, text in environment.items()]
        if any(b"\0" in each for each in (*arguments, *variables, os.fsencode(directory))):
            raise ValueError("embedded null byte")
        directories = [""] if "/" in command[0] else os.get_exec_path(environment)
        programs = [os.fsencode(os.path.join(each, command[0])) for each in directories]
        places = os.fsencode(directory), os.fsencode(self._root)
        supervisor = self._free_supervisor()
        request = [1, 2, *files], programs, arguments, variables, *places
        try:
            supervisor.send(request, [output, output, *files])
            kind, value = supervisor.receive(None) or _DIED
        except OSError:
            kind, value = _DIED
        if kind == "started":
            return TracedProcess(value, supervisor, self._idle)
        if kind == "failed":
            self._idle.append(supervisor)
            raise OSError(value, os.strerror(value))
        supervisor.end()
        self._refusal = "ptrace is not allowed here" if kind == "refused" else "its tracer stopped"
        raise CannotTraceError(self._refusal)

    def _free_supervisor(self) -> _Supervisor:
        while self._idle:
            if (supervisor := self._idle.pop()).process.poll() is None:
                return supervisor
            supervisor.end()
        return _Supervisor()

    def close(self) -> None:
        for supervisor in self._idle:
            supervisor.end()
        self._idle.clear()


def why_not_traceable() -> str | None:
    """Returns why no command can be traced here, as far as that shows without trying."""
    if sys.platform != "linux":
        return "that needs Linux"
    if os.uname().machine not in ARCHITECTURES or sys.maxsize < 2**32:
        return "that needs x86-64 or aarch64"
    try:
        with open("/proc/self/status", "rb") as file:
            is_traced = b"\nTracerPid:\t0\n" not in file.read()
    except OSError:
        return "that needs /proc"
    return "waveplan is being traced itself" if is_traced else None
