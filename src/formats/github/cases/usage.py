"""How the expressions that decide a run test each value, and which samples cover those tests."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache

from ....execution.behaviour.cases import other_than
from ....plan.model import Plan
from ..expressions.evaluator import value_or_unknown
from ..expressions.templates import parse_template
from ..expressions.tree import Access, Context, FunctionCall, Node, Operation, children, references
from ..expressions.values import Scalar, Unknown, Value, members, to_text
from ..job_rules import UNKNOWN_VALUE
from ..planning.codec import decode_workflow

_SUBSTRING_TESTS = ("startswith", "endswith", "contains")


@dataclass
class ValueUsage:
    """The tests of one value."""

    equals: dict[str, str] = field(default_factory=dict)  # the texts, by their lower case
    substrings: dict[tuple[str, str], None] = field(default_factory=dict)  # function and text
    is_truth_tested: bool = False
    is_computed: bool = False  # whether it is also used in a way that these fields do not describe
    is_text_tested: bool = False  # whether `equals` has a text, and not only booleans or numbers

    def add(self, other: ValueUsage) -> None:
        self.equals |= other.equals
        self.substrings |= other.substrings
        self.is_truth_tested |= other.is_truth_tested
        self.is_computed |= other.is_computed
        self.is_text_tested |= other.is_text_tested

    @property
    def is_covered(self) -> bool:
        """Whether `samples` has a text for each way in which the tests can turn out."""
        only_prefixes = all(function == "startswith" for function, _ in self.substrings)
        return not self.is_computed and (only_prefixes or len(self.substrings) == 1)

    def samples(self) -> dict[str, str]:
        """Returns texts that pass some test, each with the pattern that it stands for."""
        samples = {text: text for text in self.equals.values()}
        for function, text in self.substrings:
            before, after = function != "startswith", function != "endswith"
            sample = "x" * before + text + "x" * after
            samples.setdefault(sample, "*" * before + text + "*" * after)
        if len(parts := [t for function, t in self.substrings if function == "contains"]) > 1:
            samples.setdefault(" ".join(parts), "*".join(["", *parts, ""]))
        return samples

    def other(self) -> str:
        """Returns a text that equals none of the samples."""
        return other_than(self.samples())

    def answers(self, text: str) -> tuple[object, ...]:
        """Returns how each comparison turns out for a text."""
        text = text.lower()
        tests = {"startswith": text.startswith, "endswith": text.endswith}
        return (
            text if text in self.equals else None,
            *(tests.get(f, text.__contains__)(part.lower()) for f, part in self.substrings),
        )


class Usages(dict[str, ValueUsage]):
    """The usage of each value, by its lower-case path."""

    def add(self, path: str, usage: ValueUsage) -> None:
        self.setdefault(path, ValueUsage()).add(usage)

    def combined(self, paths: Iterable[str]) -> ValueUsage:
        total = ValueUsage()
        for path in filter(self.__contains__, paths):
            total.add(self[path])
        return total


_TRUTH = ValueUsage(is_truth_tested=True)


@lru_cache(maxsize=32)  # Each run of a part of a plan asks for them.
def usages_of(plan: Plan) -> Usages:
    """Returns how a workflow and those that it calls test the values from outside."""
    workflow = decode_workflow(plan)

    @cache
    def read(path: str | None) -> Usages:
        usages, stored = Usages(), workflow.called[path] if path else workflow.main
        for job in stored.jobs.values():
            tests = [test for tree in job.expressions(()) for test in _tests(tree, _TRUTH)]
            if callee := workflow.called.get(job.calls or ""):
                tests += _through_call(
                    read(job.calls), {**callee.defaults, **stored.passes[job.id]}
                )
            for name, usage in tests:
                usages.add(name, usage)
        return usages

    return read(None)


def _through_call(inner: Usages, passed: Mapping[str, Scalar]) -> Iterator[tuple[str, ValueUsage]]:
    """Yields a called workflow's tests. A test of an input is a test of what the caller passes."""
    for path, usage in inner.items():
        if not path.startswith("inputs."):
            yield path, usage
        elif isinstance(text := passed.get(path.split(".")[1]), str) and text != UNKNOWN_VALUE:
            yield from _tests(parse_template(text), usage)


def _tests(node: Node, usage: ValueUsage) -> Iterator[tuple[str, ValueUsage]]:
    """Yields each path that a tree reads, with its usage. `usage` is that of the tree's value."""
    below = children(node)
    name = node[0] if isinstance(node, Operation | FunctionCall) else ""
    if isinstance(node, Access | Context) and (path := _path(node)):
        yield path, usage
    elif name in ("!", "&&", "||"):
        for operand in below:
            yield from _tests(operand, _TRUTH)
            if name != "!" and usage is not _TRUTH:  # These operators return an operand.
                yield from _tests(operand, usage)
    elif name in ("==", "!=") or (name == "contains" and isinstance(_constant(below[0]), list)):
        for one, other in (below, below[::-1]):
            yield from _tests(one, _compared_with(other))
    elif name in _SUBSTRING_TESTS and isinstance(text := _constant(below[1]), str):
        is_list = "*" in (_path(below[0]) or "")
        found = _equal_to([text]) if is_list else ValueUsage(substrings={(name, text): None})
        yield from _tests(below[0], found)
    else:
        guesses = _equal_to(list(_guesses(name, below)), is_computed=True)
        guesses.add(usage)
        for child in below:
            yield from _tests(child, guesses)


def _path(node: Node) -> str | None:
    """Returns the dotted path of a plain reference."""
    root = node
    while isinstance(root, Access):
        root = root.target
    chains = list(references(node))
    if not isinstance(root, Context) or len(chains) > 1:
        return None
    return ".".join(name.text or "*" for name in chains[0])


def _constant(node: Node) -> Value:
    """Returns the value of a tree that reads nothing, or else an Unknown."""
    return value_or_unknown(node, {})


def _compared_with(node: Node) -> ValueUsage:
    value = _constant(node)
    if isinstance(value, Unknown):
        return _equal_to(value.choices, is_computed=True)
    return _equal_to([value] if isinstance(value, Scalar) else members(value))


def _equal_to(values: Sequence[Value], is_computed: bool = False) -> ValueUsage:
    """Returns the usage of a value that is compared with these."""
    equals = {text.lower(): text for text in map(to_text, values)}
    are_text = [isinstance(each, str) for each in values]
    # Values of different types are compared as numbers, so the empty text can equal a constant.
    is_loose = not (is_computed or all(are_text))
    return ValueUsage(equals, {}, is_loose, is_computed, any(are_text))


def _guesses(name: str, arguments: Iterable[Node]) -> Iterator[str]:
    """Yields values that are likely to matter to a function or an ordering."""
    if name == "fromjson":
        yield from ("true", "false")
    for value in map(_constant, arguments) if name != "format" else ():
        if isinstance(value, float):
            yield from (to_text(value + step) for step in (-1, 0, 1))
        elif isinstance(value, str):
            yield value
