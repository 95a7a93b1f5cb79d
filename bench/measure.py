"""Times whole processes, in turns."""

import os
import statistics
import subprocess
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float  # of CPU, user and system
    mebibytes: float  # at the peak


def once(command, folder, status):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command, cwd=folder, **quiet)
    _, result, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(result)
    if process.returncode != status:
        raise SystemExit(f"{' '.join(command[:6])} exited with {process.returncode}, not {status}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def in_turns(commands, folder, rounds, status=0):
    """The median cost of each command, by name. A round before those warms the caches."""
    costs = {name: [] for name in commands}
    for _ in range(rounds + 1):
        for name, command in commands.items():
            costs[name].append(once(command, folder, status))
    return {
        name: Cost(*map(statistics.median, zip(*each[1:], strict=True)))
        for name, each in costs.items()
    }
