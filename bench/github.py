"""Compares the CPU time of `waveplan check` and actionlint on the GitHub workflows below a folder.

python bench/github.py FOLDER... [--actionlint PATH]

The first row checks all the workflows in one command. The second is the median repository, checked
alone as pre-commit does it.
"""

import argparse
import os
import resource
import subprocess
import sys
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

ROUNDS = 9
# An installed package has its bytecode, which the first round writes here.
ENVIRONMENT = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}


def cpu_seconds(command: list[str]) -> float:
    """Returns the user and system time of one run. Findings are no failure."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = subprocess.run(command, capture_output=True, text=True, check=False, env=ENVIRONMENT)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if result.returncode > 1 or "Traceback" in result.stderr:
        sys.exit(f"{command[0]} failed:\n{result.stderr}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


class Row(NamedTuple):
    workflows: int
    waveplan: float  # CPU seconds, as is the next
    actionlint: float


def ratio(row: Row) -> float:
    return row.waveplan / row.actionlint


def compare(files: list[str], actionlint: str) -> Row:
    ours = [str(Path(sys.executable).with_name("waveplan")), "check", *files]
    theirs = [actionlint, "-shellcheck=", "-pyflakes=", *files]
    # In turns, and the least of each, so that a busy moment counts against neither.
    times = [(cpu_seconds(ours), cpu_seconds(theirs)) for _ in range(ROUNDS)]
    return Row(len(files), *map(min, zip(*times, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="a checkout, or a folder of them")
    parser.add_argument("--actionlint", default="actionlint")
    options = parser.parse_args()
    files = sorted(
        str(path)
        for folder in options.folders
        for above in ("", "*/")
        for path in folder.glob(f"{above}.github/workflows/*.y*ml")
    )
    if not files:
        sys.exit("there is no workflow in these folders")
    repositories = groupby(files, key=os.path.dirname)
    alone = sorted((compare(list(own), options.actionlint) for _, own in repositories), key=ratio)
    print("| workflows | waveplan, CPU ms | actionlint, CPU ms | `check` takes |")
    print("|--:|--:|--:|--:|")
    for row in (compare(files, options.actionlint), alone[len(alone) // 2]):
        times = f"{row.waveplan * 1000:.0f} | {row.actionlint * 1000:.0f}"
        print(f"| {row.workflows} | {times} | {ratio(row):.2f} × |")


if __name__ == "__main__":
    main()
