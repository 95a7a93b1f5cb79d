"""Compares the CPU time of `waveplan check` and actionlint on the GitHub workflows below a folder.

python bench/github.py FOLDER... [--actionlint PATH]
"""

import argparse
import os
import resource
import subprocess
import sys
from pathlib import Path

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
    ours = [str(Path(sys.executable).with_name("waveplan")), "check", *files]
    theirs = [options.actionlint, "-shellcheck=", "-pyflakes=", *files]
    # In turns, and the least of each, so that a busy moment counts against neither.
    times = [(cpu_seconds(ours), cpu_seconds(theirs)) for _ in range(ROUNDS)]
    waveplan, actionlint = map(min, zip(*times, strict=True))
    print("| workflows | waveplan, CPU ms | actionlint, CPU ms | `check` takes |")
    print("|--:|--:|--:|--:|")
    ratio = waveplan / actionlint
    print(f"| {len(files)} | {waveplan * 1000:.0f} | {actionlint * 1000:.0f} | {ratio:.2f} × |")


if __name__ == "__main__":
    main()
