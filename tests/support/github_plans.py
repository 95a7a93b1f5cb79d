"""Makes the plan of a GitHub workflow that is given as data."""

import json

from support.github import Files
from waveplan.formats.github.format import FORMAT
from waveplan.pipeline.run import run
from waveplan.providers.catalogue import builtin_catalogue


def plan_of(data, called=None):
    """`called` has the workflows that it calls, by path."""
    files = {path: json.dumps(each).encode() for path, each in (called or {}).items()}
    loader = Files(files.get, "/.github/workflows/ci.yml")
    compilation = run(json.dumps(data), "ci.yml", [FORMAT], builtin_catalogue(), loader=loader)
    return compilation.result.plan()


def job(condition=None, needs=(), **more):
    work = {} if "uses" in more else {"runs-on": "x", "steps": [{"run": "./work"}]}
    return {**({"if": condition} if condition else {}), "needs": needs, **work, **more}


def callee(jobs, **inputs):
    return {"on": {"workflow_call": {"inputs": inputs}}, "jobs": jobs}
