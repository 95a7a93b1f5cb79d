"""Finds the tests in an `if` whose answer is always the same.

A test is a comparison, or a value whose truth decides the condition. A test of an event that
cannot occur, or one that stops a whole job, gets `never-runs`. All others get `always-true`.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ....diagnostics import Diagnostic, Edit, Fix
from ....diagnostics.spelling import Speller
from ....diagnostics.wording import did_you_mean, quote, quote_all
from ....syntax.yaml import nodes
from ....syntax.yaml.nodes import Scalar, text_of
from ....syntax.yaml.offsets import locate
from ..expressions import tree
from ..expressions.parser import ExpressionError
from ..expressions.templates import parse_condition, parse_template
from ..expressions.tree import Constant, Node, Operation, is_boolean, logical_parts, path_of, walk
from ..expressions.values import to_number
from ..model import RESULTS, Job, JobStep, values_by_name
from ..stages.graph import CheckedWorkflow
from ..triggers.inputs import inputs_of
from ..triggers.kinds import EVENTS, kind_of
from .codes import ConstantTestWarning, JobNeverRunsWarning

_RESULT_WORDS = {"succeeded": "success", "failed": "failure", "canceled": "cancelled"}
_RESULT_PATH = r"needs\.[^.]+\.result|steps\.[^.]+\.(?:outcome|conclusion)"


class _Constant(NamedTuple):
    """Why a test always has the same answer."""

    reason: str
    advice: str
    repair: tuple[Node, str] | None = None  # a part of the condition, and what to write there
    is_about_event: bool = False


def constant_tests(checked: CheckedWorkflow) -> Iterator[Diagnostic]:
    """Yields a warning for each constant test in the jobs that have no errors."""
    for index, job in enumerate(checked.workflow.jobs):
        if index in checked.expressions.broken or job.unknown:
            continue
        steps = [step for step in job.steps if step.condition]
        runs = (step.run.text.lower() for step in job.steps if step.run)
        scripts = "\n".join(runs) if steps else ""
        for step in (None, *steps):
            node = step.condition if step else job.condition
            if node and parse_condition(node.text).form == "expression":
                yield from _ConstantFinder(checked, job, step, node, scripts).warnings()


class _ConstantFinder:
    def __init__(
        self, checked: CheckedWorkflow, job: Job, step: JobStep | None, node: Scalar, scripts: str
    ) -> None:
        self._graph, self._workflow = checked.graph, checked.workflow
        self._job, self._step, self._node, self._scripts = job, step, node, scripts
        self._triggers = checked.workflow.triggers or {}
        self._root = parse_condition(node.text).written

    def warnings(self) -> Iterator[Diagnostic]:
        for test, _ in logical_parts(self._root):
            if parts := tree.literal_test(test):
                answer, constant = parts[1] == "!=", self._comparison(*parts)
            else:
                answer, constant = True, self._bare_value(test)
            if constant:
                yield self._warning(test, answer, constant)

    def _warning(self, test: Node, answer: bool, constant: _Constant) -> Diagnostic:
        job, at, fix = self._job.id, locate(self._node, test.start, test.end), None
        if constant.repair:
            part, text = constant.repair
            span = locate(self._node, part.start, part.end)
            # A quote would have to be escaped in a scalar that is itself in single quotes.
            if span is not self._node and not (self._node.style == "'" and "'" in text):
                fix = Fix(f"replace with {quote(text)}", False, (Edit(span, text),))
        reason, advice = constant.reason, constant.advice
        is_whole = not self._step and any(test is each for each in _required(self._root))
        if not answer and (is_whole or constant.is_about_event):
            subject = "" if is_whole else "the case tested here in "
            return JobNeverRunsWarning(
                job, "if", _case=reason, _advice=advice, _subject=subject, at=at, fix=fix
            )
        case = f"is always {'true' if answer else 'false'}: {reason}"
        return ConstantTestWarning(job, _case=case, _advice=advice, at=at, fix=fix)

    def _comparison(self, subject: Node, operator: str, literal: Constant) -> _Constant | None:
        """Returns why the two sides of a comparison with a text are never equal, or None."""
        if not isinstance(literal.value, str) or not math.isnan(to_number(literal.value)):
            return None
        text, path = literal.value.lower(), path_of(subject)
        if is_boolean(subject):
            return self._boolean_with_text(subject, literal, text)
        is_flag = path.startswith("inputs.") and self._is_flag(path)
        if is_flag and path not in self._tested_without_text:
            reason = "the input is a boolean, and no boolean equals a text"
            repair = (literal, text) if text in ("true", "false") else None
            return _Constant(reason, "compare it with true or false, without quotes", repair)
        if re.fullmatch(_RESULT_PATH, path) and text not in RESULTS:
            meant = _RESULT_WORDS.get(text) or Speller(RESULTS).closest(text)
            reason = f"a result is {quote_all(RESULTS, 'or')}"
            return _misspelt(literal, meant, reason, "compare it with one of these")
        if path == "github.event_name":
            return self._event_name(literal, text)
        if path == "github.event.action" and operator == "==":
            return self._activity_type(text)
        return self._ref(text) if path == "github.ref" else None

    def _boolean_with_text(self, subject: Node, literal: Constant, text: str) -> _Constant:
        if isinstance(subject, Operation) and subject.operator == "!":
            reason = '"!" applies before the comparison, and no boolean equals a text'
            return _Constant(reason, 'remove the "!", or put the comparison in parentheses')
        reason = "it compares the answer of another test with a text, which no boolean equals"
        if text in ("true", "false"):
            return _Constant(reason, f"write {text} without quotes", (literal, text))
        return _Constant(reason, 'write each comparison in full, and join them with "&&" or "||"')

    def _event_name(self, literal: Constant, text: str) -> _Constant | None:
        if text == "workflow_call":
            reason = 'a called workflow has the event of its caller, never "workflow_call"'
            advice = "test for the caller's event, or for an input that only a caller sets"
            return _Constant(reason, advice, None, True)
        if text in EVENTS or text in self._triggers:
            return None
        meant = Speller(tuple(EVENTS)).closest(text)
        return _misspelt(literal, meant, "GitHub has no such event", "") if meant else None

    def _activity_type(self, text: str) -> _Constant | None:
        """Returns why no trigger gives this `github.event.action`, or None."""
        types: dict[str, None] = {}
        for event, filters in self._triggers.items():
            kind = kind_of(event)
            if kind.may_have("action") and not kind.types:  # Any type is possible.
                return None
            types |= dict.fromkeys(filters.get("types") or kind.default_types)
        if not types or text in types:
            return None
        reason = f"the triggers have only the activity types {quote_all(types)}"
        return _Constant(reason, 'add the type to the "types" of its event', None, True)

    def _ref(self, text: str) -> _Constant | None:
        if "*" in text:
            return _Constant('"==" does not match patterns, and no ref has a "*"', "use startsWith")
        # Some runs for a merged pull request are reported to have had a bare branch name.
        may_be_merged = "workflow_call" in self._triggers or any(
            "closed" in filters.get("types", ()) for filters in self._triggers.values()
        )
        if text.startswith("refs/") or may_be_merged or self._reads["github.ref"] > 1:
            return None
        advice = 'write the whole ref, such as "refs/heads/main", or test "github.ref_name"'
        return _Constant('"github.ref" begins with "refs/"', advice)

    def _bare_value(self, test: Node) -> _Constant | None:
        """Returns why a value that is not compared with anything is always true, or None."""
        if isinstance(test, Constant):
            is_alternative = test.start in self._last_alternatives
            if not (is_alternative and isinstance(test.value, str) and test.value):
                return None
            advice = 'write a whole comparison after "||", or leave the text out'
            return _Constant("any text that is not empty is true, even 'false'", advice)
        path = path_of(test)
        if not self._is_boolean_text(path) or self._reads[path] > 1:
            return None
        # `!x == 'true'` would negate first.
        written = self._node.text[test.start : test.end]
        is_negated = self._node.text[: test.start].rstrip().endswith("!")
        repair = f"({written} == 'true')" if is_negated else f"{written} == 'true'"
        reason = "the value is the text 'true' or 'false', and both count as true"
        return _Constant(reason, "compare it with 'true'", (test, repair))

    def _is_boolean_text(self, path: str) -> bool:
        """Whether a value is a boolean that GitHub has turned into text."""
        match path.split("."):
            case ["github", "event", "inputs", _]:
                return "workflow_dispatch" in self._triggers and self._is_flag(path)
            case ["needs", need, "outputs", name] if need in self._graph.indexes:
                job = self._graph.jobs[self._graph.indexes[need]]
                return _holds_boolean(values_by_name(job.node.get("outputs")).get(name))
            case ["env", name] if self._step:
                # A script may set the variable again.
                if f"{name}=" in self._scripts:
                    return False
                owners = (self._step.node, self._job.node, self._workflow.root)
                values = (values_by_name(owner.get("env")).get(name) for owner in owners)
                return _holds_boolean(next(filter(None, values), None))
        return False

    def _is_flag(self, path: str) -> bool:
        """Whether every trigger that declares the input at this path makes it a boolean."""
        inputs = (inputs_of(each).get(path.split(".")[-1]) for each in self._triggers.values())
        return {each.type for each in inputs if each} == {"boolean"}

    @cached_property
    def _reads(self) -> Counter[str]:
        """How often each path is read. A second test may cover the first: `x && x != 'false'`."""
        return Counter(map(path_of, walk(self._root)))

    @cached_property
    def _tested_without_text(self) -> set[str]:
        """The paths for which the author allows for a boolean, as in `x == true || x == 'true'`."""
        paths: set[str] = set()
        for test, _ in logical_parts(self._root):
            sides = test.operands if isinstance(test, Operation) else (test,)
            if not any(isinstance(s, Constant) and isinstance(s.value, str) for s in sides):
                paths.update(map(path_of, sides))
        return paths

    @cached_property
    def _last_alternatives(self) -> set[int]:
        """The offset of the last operand of each `||`."""
        operations = (node for node in walk(self._root) if isinstance(node, Operation))
        return {each.operands[-1].start for each in operations if each.operator == "||"}


def _required(node: Node) -> Iterator[Node]:
    """Yields the parts of a condition that must all be true."""
    if isinstance(node, Operation) and node.operator == "&&":
        for operand in node.operands:
            yield from _required(operand)
    else:
        yield node


def _misspelt(literal: Constant, meant: str | None, reason: str, advice: str) -> _Constant:
    repair = (literal, f"'{meant}'") if meant else None
    return _Constant(reason, did_you_mean(meant, advice), repair)


def _holds_boolean(node: nodes.Node | None) -> bool:
    """Whether a value is `false`, or a single expression that gives a boolean."""
    text = text_of(node) or ""
    try:
        return text == "false" or ("${{" in text and is_boolean(parse_template(text)))
    except ExpressionError:
        return False
