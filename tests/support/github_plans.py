"""Makes the plan of a GitHub workflow that is given as data."""

import json

from waveplan.github.assembly import assemble_plan
from waveplan.github.stages.graph import build_graph, find_waves
from waveplan.github.stages.interpolation import read_expressions
from waveplan.github.stages.parse import parse
from waveplan.github.stages.providers import load_providers, with_outputs
from waveplan.github.stages.structure import read_structure


def plan_of(data, called=None):
    """`called` has the workflows that it calls, by path."""
    files = {path: json.dumps(each).encode() for path, each in (called or {}).items()}
    workflow, _ = read_structure(parse(json.dumps(data), "ci.yml")[0])
    providers, _ = load_providers(workflow, "ci.yml", files.get)
    workflow = with_outputs(workflow, providers)
    graph, _ = build_graph(workflow, read_expressions(workflow)[0])
    return assemble_plan(workflow, graph, find_waves(graph)[0], providers)


def job(condition=None, needs=(), **more):
    work = {} if "uses" in more else {"steps": [{"run": "./work"}]}
    return {**({"if": condition} if condition else {}), "needs": needs, **work, **more}


def callee(jobs, **inputs):
    return {"on": {"workflow_call": {"inputs": inputs}}, "jobs": jobs}
