"""Finds all the processes of a step by reading /proc, since no system call lists them.

The watcher runs this file as a script, so it imports only the standard library.
"""

import json
import os
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

# Process ids are assigned in order, and cannot wrap around in so short a time.
_YOUNG_SECONDS = 0.25
_FEW_IDS = 200
_PASSES = 3


class _Stat(NamedTuple):
    """A live process. Sorting puts the oldest first."""

    start: int
    pid: int
    parent: int
    group: int
    session: int


class ProcessTable:
    """A snapshot of the live processes, by session.

    No process can join a session that it did not start or inherit. So if a step started a session,
    all processes in it are the step's.
    """

    def __init__(self) -> None:
        self._groups = defaultdict[int, set[int]](set)
        self._children = defaultdict[int, set[int]](set)  # the sessions that a session started
        self._by_output = defaultdict[bytes, set[int]](set)
        self._is_known = True
        try:
            self._fill(sorted(_all_stats()))
        except OSError:
            self._is_known = False

    def sessions(self, known: Iterable[int], output: str) -> set[int]:
        """Returns a step's live sessions, given those that are known and its WAVEPLAN_OUTPUT.

        A session is the step's if its parent is, or if its oldest process has that variable. A
        server that merely passes the variable to a child does not become the step's.
        """
        if not self._is_known:
            return set(known)
        found, pending = set[int](), [*known, *self._by_output[os.fsencode(output)]]
        while pending:
            if (session := pending.pop()) in self._groups and session not in found:
                found.add(session)
                pending += self._children[session]
        return found

    def groups(self, sessions: Iterable[int]) -> set[int]:
        """Returns the process groups of live sessions. Without /proc, those are the leaders'."""
        return {group for session in sessions for group in self._groups.get(session, [session])}

    def _fill(self, stats: list[_Stat]) -> None:
        session_of = {stat.pid: stat.session for stat in stats}
        for stat in stats:
            if stat.session not in self._groups:
                for output in _outputs(stat.pid):
                    self._by_output[output].add(stat.session)
            self._groups[stat.session].add(stat.group)
            if stat.parent in session_of:
                self._children[session_of[stat.parent]].add(stat.session)


def signal_groups(groups: Iterable[int], number: int) -> bool:
    """Signals each process group. Returns whether any got the signal."""
    is_alive = False
    for group in groups:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)
            is_alive = True
    return is_alive


def kill_steps(sessions: set[int], outputs: list[str]) -> None:
    """Kills all processes of the steps that have these sessions and output files."""
    if len(outputs) > len(sessions):
        time.sleep(0.1)  # A step was being started, and has its variables only after its exec.
    killed = set[int]()
    while True:
        table = ProcessTable()
        sessions = {each for output in outputs for each in table.sessions(sessions, output)}
        if not (groups := table.groups(sessions) - killed):
            return
        signal_groups(groups, signal.SIGKILL)
        killed |= groups


def live_groups(session: int, started: float) -> set[int]:
    """Returns the groups in which a process still runs. Without /proc, that is the leader's.

    `started` is the monotonic time at which the session began.
    """
    groups = set()
    try:
        for pid in _repeated(lambda: _ids_since(session, started)):
            with suppress(OSError):
                if os.getsid(pid) == session and (stat := _stat(pid)):
                    groups.add(stat.group)
    except OSError:
        return {session}
    return groups


def _all_stats() -> list[_Stat]:
    """Returns the live processes. Raises OSError if there is no /proc like that of Linux."""
    _read("/proc/self/stat")
    stats = map(_stat, _repeated(_all_ids))
    # The id 0 stands for what is outside this namespace, and to `killpg` for our own group.
    return [stat for stat in stats if stat and stat.session and stat.group]


def _repeated(list_ids: Callable[[], Iterable[int]]) -> Iterator[int]:
    """Yields the ids of several listings, since a process may start another and end meanwhile."""
    seen = set[int]()
    for _ in range(_PASSES):
        if not (new := set(list_ids()) - seen):
            return
        seen |= new
        yield from new


def _stat(pid: int) -> _Stat | None:
    """Returns None if the process has ended, or is hidden."""
    with suppress(FileNotFoundError, ProcessLookupError, PermissionError, IndexError):
        fields = _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
        # The first process of a container may never reap a zombie.
        if fields[0] not in (b"Z", b"X") or int(fields[17]) > 1:
            return _Stat(int(fields[19]), pid, *map(int, fields[1:4]))
    return None


def _outputs(pid: int) -> Iterator[bytes]:
    """Yields the WAVEPLAN_OUTPUT with which a process started, if it has one."""
    with suppress(OSError), open(f"/proc/{pid}/environ", "rb") as file:
        for variable in file.read().split(b"\0"):
            if variable.startswith(b"WAVEPLAN_OUTPUT="):
                yield variable.partition(b"=")[2]


def _ids_since(first: int, started: float) -> Iterable[int]:
    """Returns candidate ids that include every process started since `first`."""
    last = int(_read("/proc/loadavg").split()[-1])
    if 0 <= last - first < _FEW_IDS and time.monotonic() - started < _YOUNG_SECONDS:
        return range(first, last + 1)
    return _all_ids()


def _all_ids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def _read(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 4096)
    finally:
        os.close(descriptor)


if __name__ == "__main__":
    kill_steps(set(map(int, sys.argv[1:])), json.loads(sys.stdin.buffer.readline()))
