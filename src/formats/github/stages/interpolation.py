"""Stage 3: parses each expression, and checks that its contexts are available in that field."""

import re
from functools import lru_cache
from typing import NamedTuple

from ....diagnostics import Diagnostic, Edit, Excerpt, Fix, has_errors
from ....diagnostics.source import Span
from ....diagnostics.spelling import Speller
from ....diagnostics.wording import join, quote
from ....syntax.yaml.edits import guess
from ....syntax.yaml.nodes import Mapping, Node, Scalar, scalars_in
from ....syntax.yaml.offsets import locate
from ..codes import AlwaysTrueWarning, BadExpressionError, TrailingNewlineWarning
from ..expressions import tree
from ..expressions.parser import ExpressionError, parse
from ..expressions.templates import check_length, parse_condition, parse_template, placeholders
from ..model import ParsedWorkflow
from . import contexts
from .contexts import Availability


class ContextRead(NamedTuple):
    """A reference to a context such as `needs`, with the YAML scalar that contains it."""

    node: Scalar
    offset: int  # in the scalar's text, from which the offsets of the names count
    names: tree.Reference

    def name(self, depth: int) -> str | None:
        """Returns a name, or None if it is absent or computed. The context has the depth 0."""
        return self.names[depth].text if depth < len(self.names) else None

    def span(self, depth: int, inset: int = 0) -> Span:
        """Returns where a name is written, less `inset` characters at each end."""
        _, start, end = self.names[depth]
        return locate(self.node, self.offset + start + inset, self.offset + end - inset)


class Expressions(NamedTuple):
    reads: list[list[ContextRead]]  # of `needs`, by the job's index
    local_reads: list[list[ContextRead]]  # of `steps`, `inputs` and `matrix`, likewise
    output_reads: list[ContextRead]  # of `jobs`, in the outputs of `workflow_call`
    broken: set[int]  # the indexes of the jobs that have a bad expression


def read_expressions(workflow: ParsedWorkflow) -> tuple[Expressions, list[Diagnostic]]:
    """Checks every expression, and returns the references that later stages check."""
    top = _ExpressionChecker(None)
    top.visit(workflow.root, contexts.WORKFLOW_FIELDS, "")
    outputs = [read for read in top.local_reads if read.name(0) == "jobs"]
    expressions, diagnostics = Expressions([], [], outputs, set()), top.diagnostics
    for index, job in enumerate(workflow.jobs):
        checker = _ExpressionChecker(job.id)
        if job.condition:
            checker.check(job.condition, contexts.JOB_IF, "if", is_condition=True)
        checker.visit(job.node, contexts.JOB_FIELDS, "")
        for step in job.steps:
            if step.condition:
                checker.check(step.condition, contexts.STEP_IF, "steps.if", is_condition=True)
            checker.visit(step.node, contexts.STEP_FIELDS, "steps.")
        expressions.reads.append(checker.reads)
        expressions.local_reads.append(checker.local_reads)
        diagnostics += checker.diagnostics
        if has_errors(checker.diagnostics):
            expressions.broken.add(index)
    return expressions, diagnostics


@lru_cache(maxsize=4096)  # Most expressions occur many times.
def _uses(text: str, is_condition: bool) -> list[tree.Reference]:
    """Returns the references and the special functions in a condition or in one `${{ }}`."""
    root = parse_condition(text).written if is_condition else parse(text, 3, len(text) - 2)
    uses = list(tree.references(root))
    for name, _, start, end in tree.calls(root) if "(" in text else ():
        if f"{name}()" in contexts.SPECIAL_FUNCTIONS:
            uses.append((tree.Name(f"{name}()", start, end),))
    return uses


def _merge(node: Scalar) -> Fix | None:
    """Returns a fix that makes one expression of a condition with text beside `${{ }}`."""
    text = node.text
    if node.style or node.written != text or "'${{" in text or "}}'" in text:
        return None
    for start, end in reversed(list(placeholders(text))):
        inner = text[start + 3 : end - 2].strip()
        is_compound = isinstance(parse_template(text[start:end]), tree.Operation)
        text = text[:start] + (f"({inner})" if is_compound else inner) + text[end:]
    try:
        parse_condition(text)
    except ExpressionError:
        return None
    return Fix("make it one expression", False, (Edit(node, f"${{{{ {text} }}}}"),))


def _chomp(node: Scalar) -> Fix | None:
    """Returns a fix that makes a block scalar drop its final newline."""
    if not (header := re.match(r"[|>]\+?(?=\s)", node.written)):
        return None
    at, text = node.part(node.start, node.start + header.end()), f"{node.style}-"
    return Fix(f"replace with {quote(text)}", False, (Edit(at, text),))


class _ExpressionChecker:
    """Checks the expressions of one job, or those outside of the jobs."""

    def __init__(self, job_id: str | None) -> None:
        self._job_id = job_id
        self.reads: list[ContextRead] = []
        self.local_reads: list[ContextRead] = []
        self.diagnostics: list[Diagnostic] = []

    def visit(self, node: Node, availability: Availability, prefix: str) -> None:
        """Checks the expressions in a node. `prefix` is the name of its field, with a dot."""
        if isinstance(availability, frozenset):
            for scalar in scalars_in(node):
                if "${{" in scalar.text:
                    self.check(scalar, availability, prefix[:-1])
        elif isinstance(node, Mapping):
            for name, (_, value) in node.entries.items():
                if isinstance(value, Scalar) and "${{" not in value.text:
                    continue
                if below := availability.get(name) or availability.get("*"):
                    self.visit(value, below, f"{prefix}{name}.")
        elif "*" in availability:
            self.visit(node, availability["*"], prefix)

    def check(
        self, node: Scalar, offered: frozenset[str], field: str, is_condition: bool = False
    ) -> None:
        text, offset = node.text, 0
        uses: list[tuple[int, tree.Reference]] = []
        try:
            check_length(text)
            for offset, end in [(0, len(text))] if is_condition else list(placeholders(text)):
                for names in _uses(text[offset:end], is_condition):
                    uses.append((offset, names))
        except ExpressionError as error:
            at = locate(node, offset + error.start, offset + error.end)
            advice = "GitHub refuses the whole workflow until this is mended"
            self._report(at, field, str(error), advice)
            return
        reported = set()
        for offset, names in uses:
            context = names[0].text or ""
            if context not in offered:
                if context not in reported:
                    reported.add(context)
                    at = ContextRead(node, offset, names).span(0)
                    self._unavailable(context, at, offered, field)
            elif context == "needs":
                self.reads.append(ContextRead(node, offset, names))
            elif context in ("steps", "inputs", "matrix", "jobs"):
                self.local_reads.append(ContextRead(node, offset, names))
        if not is_condition or self._job_id is None:
            return
        form = parse_condition(text).form
        if form == "mixed":
            self.diagnostics.append(AlwaysTrueWarning(self._job_id, at=node, fix=_merge(node)))
        elif form == "unconfirmed" and text.endswith("\n"):
            self.diagnostics.append(TrailingNewlineWarning(self._job_id, at=node, fix=_chomp(node)))

    def _unavailable(self, name: str, at: Span, offered: frozenset[str], field: str) -> None:
        available = sorted(offered & contexts.CONTEXTS)
        advice = f"the contexts here are {join(available)}"
        if name in contexts.SPECIAL_FUNCTIONS:
            where = "a step" if name == "hashfiles()" else 'an "if"'
            self._report(at, field, "this function is not available here", f"call it in {where}")
        elif name in contexts.CONTEXTS:
            self._report(at, field, f'"{name}" is not available here', advice)
        else:
            advice = f"put text in single quotes; {advice}"
            meant = Speller(available).closest(name)
            self._report(at, field, "there is no such context", advice, meant)

    def _report(
        self, at: Span, field: str, problem: str, advice: str, meant: str | None = None
    ) -> None:
        found, suggestion = Excerpt(at.written, at), Excerpt(meant, at) if meant else None
        error = BadExpressionError(
            self._job_id, field, "body", found, suggestion, _problem=problem, _advice=advice, at=at
        )
        self.diagnostics.append(error.replace(fix=guess(at, meant)))
