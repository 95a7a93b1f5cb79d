"""`never-runs` for steps: finds the steps that are skipped in every leg of a literal matrix."""

import re
from collections.abc import Container, Iterator

from ....diagnostics import Diagnostic
from ....diagnostics.wording import join, printable, quote
from ....syntax.yaml.nodes import scalars_in, to_data
from ..expressions import tree
from ..expressions.evaluator import is_false, lookup, value_or_unknown
from ..expressions.solver import SearchBudget
from ..expressions.templates import parse_condition
from ..expressions.tree import Constant, Node, literal_test, logical_parts, path_of, paths_read
from ..expressions.values import Scalar, Value, to_text, unknown
from ..matrix import Leg
from ..model import Job, ParsedWorkflow
from .codes import JobNeverRunsWarning
from .valid_jobs import ValidJobs

_BUDGET = 15_000
_NOT_SET = "not set"


def dead_steps(valid: ValidJobs) -> Iterator[Diagnostic]:
    """Yields a warning for each step that runs in no leg of a fixed matrix."""
    budget = SearchBudget(_BUDGET)
    hidden: set[str] | None = None
    for job in valid.written.values():
        running: set[str] = set()  # the conditions that may hold in some leg
        for node in (step.condition for step in job.steps if step.condition):
            if node.text in running or "matrix" not in node.text.lower():
                continue
            condition = parse_condition(node.text)
            if budget.steps < 0 or condition.form != "expression" or not job.legs:
                continue
            written, cost = condition.written, 1 + len(node.text) // 100
            scopes = ({"matrix": leg.values} for leg in job.legs)
            if not all(budget.spend(cost) and is_false(written, scope) for scope in scopes):
                running.add(node.text)
            elif _is_mistaken(written, job.legs) and not _is_switched_off(job, written):
                hidden = _hidden_values(valid.workflow) if hidden is None else hidden
                axes = _axes(written, job.legs, hidden)
                case = f"its condition is false in every leg{axes}"
                advice = "test for a value that the matrix has, or remove the step"
                if "'true'" in node.text and " true" in case:
                    advice += "; the text 'true' does not equal true"
                yield JobNeverRunsWarning(
                    job.id, "if", _case=case, _advice=advice, _subject="this step of ", at=node
                )


def _is_mistaken(condition: Node, legs: tuple[Leg, ...]) -> bool:
    """Whether a condition is false because of a key that no leg has, or a wrong type.

    A step for a value that the matrix no longer has, or does not have yet, is harmless.
    """
    keys = {path[0] for path in paths_read("matrix", condition) if path}
    suspects = {key for key in keys if not any(lookup(leg.values, key) for leg in legs)}
    for test, _ in logical_parts(condition):
        match literal_test(test):
            case subject, "==", literal if path_of(subject).startswith("matrix."):
                values = (value_or_unknown(subject, {"matrix": leg.values}) for leg in legs)
                if _kind(literal.value) not in map(_kind, values):
                    suspects.add(path_of(subject).split(".")[1])
    known = ({key: next(iter(lookup(leg.values, key)), None) for key in suspects} for leg in legs)
    return all(is_false(condition, {"matrix": unknown("matrix", known=each)}) for each in known)


def _kind(value: Value) -> type:
    """Returns a value's type. Numbers count as text, since versions are written either way."""
    return str if type(value) in (int, float) else type(value)


def _is_switched_off(job: Job, condition: Node) -> bool:
    """Whether a step is disabled on purpose: by `false` or by a commented-out value."""
    if is_false(condition, {}):
        return True
    strategy = job.node.entries["strategy"][0]
    later = [key.start for key, _ in job.node.entries.values() if key.start > strategy.start]
    text = strategy.source.text[strategy.start : min(later, default=job.node.end)]
    comments = "\n".join(re.findall(r"(?m)^[ \t]*#(.*)", text)).lower()
    if not comments:
        return False
    set_keys = {key.lower() for leg in job.legs or () for key in leg.values}
    read = {path[0] for path in paths_read("matrix", condition) if path}
    texts = {
        node.value.lower()
        for node in tree.walk(condition)
        if isinstance(node, Constant) and isinstance(node.value, str)
    }
    texts.update(name.text or "" for names in tree.references(condition) for name in names[1:])
    return any(f"{key}:" in comments for key in read - set_keys) or any(
        re.search(rf"(?m)^[ #]*(?:- |[\w-]+:).*{re.escape(text)}", comments)
        for text in texts - read - {"", "true", "false"}
    )


def _hidden_values(workflow: ParsedWorkflow) -> set[str]:
    """Returns the matrix values that reports mask in the source. No message may repeat them."""
    from ..secrecy import find_masks  # Imported here because few checks need it.

    masks = find_masks(workflow.document)
    strategies = filter(None, (job.node.get("strategy") for job in workflow.jobs))
    scalars = (node for strategy in strategies for node in scalars_in(strategy))
    return {to_text(to_data(node)) for node in scalars if masks.hides(node)}


def _axes(condition: Node, legs: tuple[Leg, ...], hidden: Container[str]) -> str:
    """Describes the matrix values that a condition reads, leaving out any that may be secret."""
    clauses = []
    for path in filter(None, paths_read("matrix", condition)):
        words = dict.fromkeys(_word(leg.values, path, hidden) for leg in legs)
        if None not in words:
            listed = sorted(filter(None, words), key=lambda word: word == _NOT_SET)
            clauses.append(f"matrix.{printable('.'.join(path))} is {join(listed, 'or')}")
    return f", where {'; '.join(clauses)}" if clauses else ""


def _word(value: Value, path: tuple[str, ...], hidden: Container[str]) -> str | None:
    """Formats a leg's value at a path. Returns None if it is no scalar or may be secret."""
    for name in path:
        if not (found := lookup(value, name)):
            return _NOT_SET
        value = found[0]
    if not isinstance(value, Scalar) or to_text(value) in hidden:
        return None
    return quote(value) if isinstance(value, str) else to_text(value) or "null"
