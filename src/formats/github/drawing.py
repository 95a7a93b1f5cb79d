"""Builds the diagram of a workflow's jobs for `waveplan graph`."""

import posixpath

from ...diagnostics.wording import count
from ...pipeline.drawing import Arrow, Box, Drawing, draw, label
from ...plan.model import PlanStep
from ...syntax.yaml.nodes import text_of
from .model import Job
from .stages.graph import CheckedWorkflow


def draw_workflow(checked: CheckedWorkflow) -> Drawing:
    workflow, expressions, graph, waves = checked
    data = {
        (graph.indexes.get(read.name(1) or ""), reader)
        for reader, reads in enumerate(expressions.reads)
        for read in reads
        if read.name(2) == "outputs"
    }

    def box(index: int, in_cycle: bool) -> Box:
        job = graph.jobs[index]
        condition = _condition_label(text_of(job.condition) or "")
        return Box(index, label(job.id), _summary(job), condition, in_cycle)

    def arrow(start: int, end: int, in_cycle: bool) -> Arrow:
        return Arrow(start, end, "data" if (start, end) in data else "order", in_cycle, "")

    return draw(workflow.name, graph.needs, waves, box, arrow)._replace(step_noun="job")


def planned_condition(step: PlanStep) -> str:
    return _condition_label(str(step.command["job"].get("if", "")))


def _condition_label(condition: str) -> str:
    """Returns an `if` on one line, without the optional `${{ }}` around it."""
    text = " ".join(condition.split())
    if text.count("${{") == 1 and text.startswith("${{") and text.endswith("}}"):
        text = text[3:-2].strip()
    return text and label(f"if {text}")


def _summary(job: Job) -> str:
    """Returns the workflow that a job calls, or how many legs or steps it has."""
    if job.uses:
        return label(posixpath.basename(job.uses.text.partition("@")[0]))
    if job.legs:
        return count(len(job.legs), "leg")
    return "matrix" if job.legs is None else count(len(job.steps), "step")
