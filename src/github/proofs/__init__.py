"""The warnings that prove what they say. What cannot be settled is no finding."""

from ...diagnostics import Diagnostic
from ..model import Workflow
from ..stages.graph import Graph
from ..stages.interpolation import Expressions
from .cases import Subject
from .gates import faulty_gates
from .never_runs import dead_jobs, dead_steps


def prove(
    workflow: Workflow, expressions: Expressions, graph: Graph, waves: list[list[int]]
) -> list[Diagnostic]:
    """Returns `never-runs`, `gate-skipped` and `gate-passes`, for the jobs that are sound."""
    subject = Subject(workflow, expressions, graph, waves)
    diagnostics = list(dead_steps(subject))
    if subject.triggers:
        diagnostics += [*faulty_gates(subject), *dead_jobs(subject)]
    return diagnostics
