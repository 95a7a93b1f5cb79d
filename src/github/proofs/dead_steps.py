"""Finds the steps that no leg of a fixed matrix runs."""

import re
from collections.abc import Iterator

from ...diagnostics import Diagnostic
from ...text.wording import join, printable, quote
from ..expressions.evaluator import is_false
from ..expressions.solver import Budget
from ..expressions.templates import parse_condition
from ..expressions.tree import Constant, Node, references, walk
from ..expressions.values import find_key, to_text
from ..matrix import Leg
from ..model import Job
from .cases import Subject
from .codes import JobNeverRunsWarning

_UNITS = 15_000


def dead_steps(subject: Subject) -> Iterator[Diagnostic]:
    """Yields a warning for each step that runs in no leg of a fixed matrix."""
    budget = Budget(_UNITS)
    for job in subject.written.values():
        if not job.legs:
            continue
        running: set[str] = set()  # the conditions that may hold in some leg
        for node in (step.condition for step in job.steps if step.condition):
            if node.text in running or "matrix" not in node.text.lower():
                continue
            condition = parse_condition(node.text)
            if condition.form != "expression":
                continue
            cost = 1 + len(node.text) // 100
            if not all(
                budget.spend(cost) and is_false(condition.written, {"matrix": leg.values})
                for leg in job.legs
            ):
                running.add(node.text)
            elif not _is_switched_off(job, condition.written):
                case = "its condition is false in every leg" + _axes(condition.written, job.legs)
                advice = "test for a value that the matrix has, or remove the step"
                if "'true'" in node.text and " true" in case:
                    advice += "; the text 'true' does not equal true"
                yield JobNeverRunsWarning(
                    job.id, "if", _case=case, _advice=advice, _is_step=True, at=node
                )


def _is_switched_off(job: Job, condition: Node) -> bool:
    """Whether a step is off on purpose: by a literal, or as its leg is commented out."""
    if is_false(condition, {}):
        return True
    strategy = job.node.entries["strategy"][0]
    later = [key.start for key, _ in job.node.entries.values() if key.start > strategy.start]
    text = strategy.source.text[strategy.start : min(later, default=job.node.end)]
    comments = "\n".join(re.findall(r"(?m)^[ \t]*#(.*)", text)).lower()
    if not comments:
        return False
    set_keys = {key.lower() for leg in job.legs or () for key in leg.values}
    read = set(_matrix_keys(condition))
    texts = {
        node.value.lower()
        for node in walk(condition)
        if isinstance(node, Constant) and isinstance(node.value, str)
    }
    return any(f"{key}:" in comments for key in read - set_keys) or any(
        re.search(rf"(?m)^[ #]*(?:- |[\w-]+:).*{re.escape(text)}", comments)
        for text in texts - read - {"", "true", "false"}
    )


def _matrix_keys(condition: Node) -> list[str]:
    chains = (names for names in references(condition) if names[0].text == "matrix")
    return list(dict.fromkeys(names[1].text for names in chains if names[1:] and names[1].text))


def _axes(condition: Node, legs: tuple[Leg, ...]) -> str:
    """Returns words for the values of the matrix that a condition reads."""
    clauses = []
    for name in _matrix_keys(condition):
        values = [leg.values[key] for leg in legs if (key := find_key(leg.values, name))]
        words = {
            quote(value) if isinstance(value, str) else to_text(value) or "null": None
            for value in values
        }
        if len(values) < len(legs):
            words["not set"] = None
        clauses.append(f"matrix.{printable(name)} is {join(words, 'or')}")
    return f", where {'; '.join(clauses)}" if clauses else ""
