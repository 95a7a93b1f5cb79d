"""After the stages: makes the Plan of a workflow that has no errors."""

from typing import Any

from ..manifest.checked import Fields
from ..manifest.conditions import runs_on
from ..manifest.nodes import Scalar
from ..plan.keys import with_digest, with_keys
from ..plan.model import FORMAT_VERSION, Plan
from ..providers.values import Secret, Waiting, holds_pending
from .compilation import Workflow

_NO_EFFECTS = {"reads": (), "writes": (), "removes": (), "onOverlap": "serialize"}


def assemble(workflow: Workflow) -> Plan:
    manifest, graph, schedule = workflow.manifest, workflow.graph, workflow.schedule
    names = list(map(graph.name, graph.needs))
    effects = schedule.effects.declared if schedule.effects else {}
    inputs = {read.reader: names[read.producer] for read in graph.reads if read.field == "input"}

    def step_json(place: int, wave: int) -> dict[str, Any]:
        step, provider = graph.steps[place], workflow.providers[place]
        assert provider is not None
        return {
            "id": names[place],
            "wave": wave,
            "key": "",
            "capability": provider.capability,
            "uses": {provider.by: provider.name, "version": provider.version},
            "needs": [names[each] for each in sorted(graph.needs[place])],
            "after": [names[each] for each in schedule.after.get(place, ())],
            "input": {"step": inputs[place]} if place in inputs else None,
            "output": graph.outputs[names[place]],
            "with": {k: _bound(v) for k, v in sorted(workflow.arguments[place].items())},
            "effects": effects.get(place, _NO_EFFECTS),
            "conflicts": [names[each] for each in schedule.conflicts.get(place, ())],
            "when": {key: [node.text for node in step.when[key]] for key in sorted(step.when)},
            "skipped": schedule.branch is not None and not runs_on(step.branches, schedule.branch),
            "attempts": step.attempts,
        }

    seconds, fraction = divmod(manifest.execution.timeout_ns, 10**9)
    data = {
        "formatVersion": FORMAT_VERSION,
        "name": manifest.name,
        "digest": "",
        "branch": schedule.branch,
        "source": dict(manifest.source),
        "secrets": _plain(manifest.secrets),
        "execution": {
            "maxParallel": manifest.execution.max_parallel,
            "failFast": manifest.execution.fail_fast,
            "timeoutSeconds": manifest.execution.timeout_ns / 10**9
            if fraction
            else seconds or None,
        },
        "environments": _plain(manifest.spec.within("environments")),
        "policies": _plain(manifest.spec.within("policies")),
        "waves": [[names[place] for place in wave] for wave in schedule.waves],
        "steps": [step_json(place, n) for n, wave in enumerate(schedule.waves) for place in wave],
    }
    return Plan(with_digest(with_keys(data)))


def _bound(value: Any) -> dict[str, Any]:
    if isinstance(value, Secret):
        return {"secret": str(value)}
    if isinstance(value, Waiting):
        return {
            "parts": [{"value": p} if isinstance(p, str) else {"step": p.name} for p in value.parts]
        }
    if not isinstance(value, list | dict) or not holds_pending(value):
        return {"value": _sorted(value)}
    if isinstance(value, list):
        return {"items": list(map(_bound, value))}
    return {"entries": {name: _bound(value[name]) for name in sorted(value)}}


def _sorted(value: Any) -> Any:
    """Equal values give equal bytes: keys are in order, and a whole number has no `.0`."""
    if isinstance(value, dict):
        return {name: _sorted(value[name]) for name in sorted(value)}
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
        return int(value)
    return list(map(_sorted, value)) if isinstance(value, list) else value


def _plain(value: Any) -> Any:
    if isinstance(value, Fields):
        return {name: _plain(value.values[name]) for name in sorted(value.values)}
    if isinstance(value, tuple):
        return list(map(_plain, value))
    return value.text if isinstance(value, Scalar) else value
