"""Times whole processes, in turns."""

import os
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


def in_turns(commands, folder, rounds, findings=()):
    """Returns each command's least cost, by name, so that a busy moment counts against none.

    Those named in `findings` must exit with 1, and the others with 0.
    """
    costs = {name: [] for name in commands}
    for _ in range(rounds + 1):
        for name, command in commands.items():
            costs[name].append(once(command, folder, int(name in findings)))
    return {name: Cost(*map(min, zip(*each, strict=True))) for name, each in costs.items()}
