"""Times `simulate --table` and `diff` on GitHub workflows, as whole processes."""

import json
import sys
import tempfile
from pathlib import Path

from measure import once

TRIGGERS = {"push": {"branches": ["main"], "tags": ["v*"]}, "pull_request": {}, "merge_group": {}}
CONDITIONS = {
    3: "github.event_name == 'push'",
    5: "needs.j0.outputs.docs == 'true'",
    7: "github.ref == 'refs/heads/main'",
}


def workflow(size: int, edits: dict[str, str]) -> str:
    """Returns a tree of jobs with a gate that needs them all. `edits` replaces conditions."""
    work = {"runs-on": "ubuntu-latest", "steps": [{"run": "make"}]}
    jobs: dict[str, dict[str, object]] = {"j0": {**work, "outputs": {"docs": "true"}}}
    for n in range(1, size - 1):
        needs = sorted({"j0", f"j{n // 4}"})
        jobs[f"j{n}"] = {**work, "needs": needs, "if": CONDITIONS.get(n % 10, "success()")}
    check = {"if": "contains(needs.*.result, 'failure')", "run": "exit 1"}
    jobs["gate"] = {**work, "needs": list(jobs), "if": "always()", "steps": [check]}
    for name, condition in edits.items():
        jobs[name]["if"] = condition
    return json.dumps({"on": TRIGGERS, "jobs": jobs})


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        old, new = Path(directory, "old.yml"), Path(directory, "new.yml")
        for size in (60, 200):
            old.write_text(workflow(size, {}))
            commands: dict[str, dict[str, str] | None] = {
                "simulate --table": None,
                "diff, one job's condition": {"j8": "github.event_name != 'merge_group'"},
                "diff, the gate's condition": {"gate": "success()"},
            }
            for name, edits in commands.items():
                new.write_text(workflow(size, edits or {}))
                arguments = (
                    ("diff", old.name, new.name) if edits else ("simulate", old.name, "--table")
                )
                command, status = [sys.executable, "-m", "waveplan", *arguments], int(bool(edits))
                seconds = min(once(command, directory, status).seconds for _ in range(3))
                print(f"| {size} jobs | {name} | {seconds:.2f} s |")


if __name__ == "__main__":
    main()
