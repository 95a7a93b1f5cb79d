"""Finds the process groups of a session, which no system call lists."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress

# Process ids are given out in order, and cannot come round again in so short a time.
_YOUNG_SECONDS = 0.25
_FEW_IDS = 200
_PASSES = 3


def live_groups(session: int, started: float) -> set[int]:
    """Returns the groups in which a process still runs. Without /proc, that is the leader's.

    `started` is the monotonic time at which the session began.
    """
    try:
        groups, checked = set[int](), set[int]()
        # A process may start another and end between the listing and the look at it.
        for _ in range(_PASSES):
            candidates = set(_ids_since(session, started)) - checked
            checked |= candidates
            if not candidates or (groups := _groups_among(candidates, session)):
                break
    except OSError:
        return {session}
    return groups


def _groups_among(candidates: Iterable[int], session: int) -> set[int]:
    groups = set()
    for pid in candidates:
        with suppress(OSError, IndexError):
            if os.getsid(pid) == session:
                fields = _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
                state, group, threads = fields[0], int(fields[2]), int(fields[17])
                # The first process of a container may never reap a zombie.
                if state != b"Z" or threads > 1:
                    groups.add(group)
    return groups


def _ids_since(first: int, started: float) -> Iterable[int]:
    """Returns ids among which are those of all processes that are no older than `first`."""
    last = int(_read("/proc/loadavg").split()[-1])
    if 0 <= last - first < _FEW_IDS and time.monotonic() - started < _YOUNG_SECONDS:
        return range(first, last + 1)
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def _read(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 4096)
    finally:
        os.close(descriptor)
