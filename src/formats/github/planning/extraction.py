"""Extracts the JobData of a parsed job, for a plan or for the lint findings."""

import re

from ....syntax.yaml import nodes
from ....syntax.yaml.nodes import text_of
from ..gates.recognition import read_gate
from ..job_rules import JobData
from ..matrix import axis_names
from ..stages.graph import JobGraph
from ..stages.providers import local_path


def job_data(graph: JobGraph, index: int) -> JobData:
    """Extracts a job's data. `legs` is left as None, because only a plan needs them."""
    job = graph.jobs[index]
    needs = tuple(graph.jobs[need].id for need in graph.needs[index])
    strategy, gate = job.node.get("strategy"), read_gate(job, graph.root, needs)
    return JobData(
        job.id,
        needs,
        text_of(job.condition) or "",
        _setting(job.node, "continue-on-error", "false"),
        job.outputs,
        None,
        _setting(strategy, "fail-fast", "true"),
        _setting(strategy, "max-parallel", ""),
        local_path(job.uses),
        gate.steps if gate and gate.affects_result else None,
        matrix=_computed_matrix(strategy),
        recognised=gate,
    )


def _computed_matrix(strategy: nodes.Node | None) -> tuple[str, ...]:
    """Returns the expressions for a whole matrix, for its axes or, without axes, for `include`."""
    matrix = strategy.get("matrix") if isinstance(strategy, nodes.Mapping) else None
    parts = [matrix]
    if isinstance(matrix, nodes.Mapping):
        parts = [matrix.get(name) for name in axis_names(matrix.entries) or ["include"]]
    # Only a value from outside can be set. Other expressions stay out of the plan.
    texts = (text_of(part) or "" for part in parts)
    return tuple(text for text in texts if re.search(r"(?is)\$\{\{.*(needs|inputs|vars)\b", text))


def _setting(owner: nodes.Node | None, name: str, default: str) -> str:
    text = text_of(owner.get(name)) if isinstance(owner, nodes.Mapping) else None
    return default if text is None else text if "${{" in text else text.lower()
