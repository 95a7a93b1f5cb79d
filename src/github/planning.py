"""Makes the data that a plan holds of each job."""

from collections.abc import Mapping

from ..text.frozen import FrozenJson, FrozenMap
from ..yaml import nodes
from ..yaml.nodes import text_of
from .data import UNKNOWN_VALUE, JobData
from .expressions.values import Scalar, Unknown, Value
from .gate_forms import read_gate
from .model import Job
from .stages.graph import Graph
from .stages.providers import local_path


def job_data(graph: Graph, index: int) -> JobData:
    """Returns what decides whether and when a job runs."""
    job = graph.jobs[index]
    strategy = job.node.get("strategy")
    return JobData(
        job.id,
        tuple(graph.jobs[need].id for need in graph.needs[index]),
        text_of(job.condition) or "",
        _setting(job.node, "continue-on-error", "false"),
        job.outputs,
        _legs(job),
        _setting(strategy, "fail-fast", "true"),
        _setting(strategy, "max-parallel", ""),
        local_path(job.uses),
        read_gate(job),
    )


def _legs(job: Job) -> tuple[tuple[str, FrozenJson], ...] | None:
    """Returns each leg's name, and of its values only those that `continue-on-error` names."""
    if job.legs is None:
        return None
    text = _setting(job.node, "continue-on-error", "").lower()
    return tuple(
        (name, _frozen({key: value for key, value in values.items() if key.lower() in text}))
        for name, values in job.legs
    )


def _setting(owner: nodes.Node | None, name: str, default: str) -> str:
    text = text_of(owner.get(name)) if isinstance(owner, nodes.Mapping) else None
    return default if text is None else text if "${{" in text else text.lower()


def _frozen(value: Value) -> FrozenJson:
    if isinstance(value, Unknown):
        return UNKNOWN_VALUE
    if isinstance(value, Mapping):
        return FrozenMap({name: _frozen(member) for name, member in value.items()})
    return value if isinstance(value, Scalar) else tuple(map(_frozen, value))
