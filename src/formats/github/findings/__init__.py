"""The lint findings for workflows. Each is a proof: nothing is reported when in doubt.

To add a finding, declare it in `codes.py`, write a module that yields it, and call it below.
"""

from ....diagnostics import Diagnostic
from ....diagnostics.source import Regions
from ..stages.graph import CheckedWorkflow
from ..stages.references import ReferenceChecker, undefined_names
from ..stages.repository import Repository
from ..triggers.inputs import input_names
from .constant_tests import constant_tests
from .dead_triggers import dead_triggers


def prove(checked: CheckedWorkflow, repository: Repository) -> list[Diagnostic]:
    """Returns the findings for the triggers, and for all the jobs that have no errors."""
    workflow, expressions, graph, _ = checked
    proofs = _search(checked)
    diagnostics = [*dead_triggers(workflow, repository), *proofs]
    references = ReferenceChecker(graph.jobs, graph.indexes, graph.needs)
    diagnostics += references.of_outputs(expressions.output_reads)
    mistakes = list(constant_tests(checked))
    inputs = [name for each in (workflow.triggers or {}).values() for name in input_names(each)]
    for job, reads in zip(workflow.jobs, expressions.local_reads, strict=True):
        mistakes += undefined_names(job, reads, inputs)
    # If one of these mistakes keeps a whole job or step from running, one warning says so.
    dead = Regions((each.at.start, each.at.end) for each in proofs if each.code == "never-runs")
    diagnostics += (each for each in mistakes if not dead.overlap(each.at.start, each.at.start + 1))
    if "cancel-in-progress" in workflow.root.source.text:
        from .shared_groups import shared_groups  # Imported here because it needs the events.

        diagnostics += shared_groups(workflow, graph)
    return diagnostics


def _search(checked: CheckedWorkflow) -> list[Diagnostic]:
    """Returns the findings that need the solver."""
    jobs = checked.workflow.jobs
    has_needs, has_condition = any(job.needs for job in jobs), any(job.condition for job in jobs)
    matrix_tests = (step.condition for job in jobs if job.matrix for step in job.steps)
    has_matrix_test = any(node and "matrix" in node.text.lower() for node in matrix_tests)
    if not (has_matrix_test or has_needs or has_condition):
        return []
    # Imported here because the solver is slow to load.
    from .dead_jobs import dead_jobs
    from .dead_steps import dead_steps
    from .faulty_gates import faulty_gates
    from .valid_jobs import ValidJobs

    valid = ValidJobs(checked)
    diagnostics = list(dead_steps(valid))
    if valid.triggers and has_needs:
        diagnostics += faulty_gates(valid)
    if valid.triggers and has_condition:
        diagnostics += dead_jobs(valid)
    return diagnostics
