"""Short ways to write waveplan/v1 manifests, and to run them."""

import json
import subprocess
import time
from pathlib import Path

from . import COMMAND, plan_of


def flow(*steps, **spec):
    """A manifest's text, from its steps and the other fields of its `spec`."""
    head = {"apiVersion": "waveplan/v1", "kind": "Workflow", "metadata": {"name": "example"}}
    return json.dumps(head | {"spec": spec | {"steps": list(steps)}}, indent=1)


def task(name, run="true", **fields):
    return {"id": name, "run": run} | fields


def plan(*steps, **spec):
    return plan_of(flow(*steps, **spec))


def ends(events):
    """Each step's last event."""
    return {event.step: event for event in events if event.type == "step-finished"}


def launch(*arguments, **options):
    """Starts the command, in the current folder."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen([*COMMAND, *arguments], **streams | options)


def eventually(condition):
    """Whether the condition comes to hold. The limit only keeps a failing test from hanging."""
    for _ in range(3000):
        if condition():
            return True
        time.sleep(0.01)
    return False


def written(name):
    """The text of a file, once a step has written a whole line to it."""
    path = Path(name)
    assert eventually(lambda: path.exists() and path.read_text().endswith("\n"))
    return path.read_text().strip()


def is_gone(pid):
    """Whether the process has ended. A zombie has."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] in ("", "Z")
