"""Searches for values of the unknowns that make a set of expressions true or false.

The search splits goals at `!`, `&&` and `||` until only simple tests such as `x == 'a'` remain. It
then checks the tests of each unknown for a contradiction. A witness, which is a set of values that
meets all goals, is returned only after evaluating the goals with it.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import islice, product
from typing import NamedTuple

from .evaluator import ExpressionEvaluator, Scope, value_or_unknown
from .tree import Constant, FunctionCall, Node, Operation, children, path_of
from .values import Scalar, Unknown, Value, fold, members, to_number, to_text, truth, unknown

_MAX_COMBINATIONS = 64


class Goal(NamedTuple):
    """An expression that must be truthy or falsy. Unknowns with one path are equal in all goals."""

    node: Node
    scope: Scope
    wanted: bool = True


class SearchBudget:
    """A number of steps that several searches share."""

    def __init__(self, steps: int) -> None:
        self.steps = steps

    def spend(self, steps: int) -> bool:
        """Subtracts the steps, and returns whether the budget covered them."""
        self.steps -= steps
        return self.steps >= 0


def find_witness(
    goals: Iterable[Goal], max_steps: int, budget: SearchBudget | None = None
) -> dict[str, Value] | None:
    """Returns values, by path, that meet the goals whatever the other unknowns are, or None.

    One step evaluates up to 100 characters of an expression.
    """
    search = _Search(list(goals), max_steps, budget)
    try:
        witnesses = map(search.witness, search.open_branches())
        return next((each for each in witnesses if each is not None), None)
    except _OutOfSteps:
        return None


def refutes(goals: Iterable[Goal], max_steps: int, budget: SearchBudget | None = None) -> bool:
    """Returns whether the goals certainly contradict each other."""
    try:
        return next(_Search(list(goals), max_steps, budget).open_branches(), None) is None
    except _OutOfSteps:
        return False


class _OutOfSteps(Exception):
    pass


class _Test(NamedTuple):
    """A goal that cannot be split, and whose truth is unknown."""

    goal: Goal
    paths: tuple[str, ...]
    subject: Unknown | None = None
    """The tested unknown, if the test is of its truthiness or compares it with a known scalar."""
    relation: str = ""
    """`truth`, `==` or `startswith`, if there is a subject."""
    operand: Scalar = None
    holds: bool = True


class _RecordingEvaluator(ExpressionEvaluator):
    """Evaluates each node once, and adds the unknowns that it reads to `unknowns`, by path."""

    def __init__(self, scope: Scope, unknowns: dict[str, Unknown]) -> None:
        super().__init__(scope)
        self._unknowns = unknowns
        self._values: dict[int, Value] = {}  # by id(); the goals keep the nodes alive

    def value(self, node: Node) -> Value:
        if isinstance(node, Constant):
            return node.value
        if id(node) not in self._values:
            value = self._values[id(node)] = super().value(node)
            if isinstance(value, Unknown) and value.path:
                self._unknowns[value.path] = value
        return self._values[id(node)]


class _Search:
    def __init__(self, goals: list[Goal], max_steps: int, budget: SearchBudget | None) -> None:
        self._goals = goals
        self._own, self._shared = SearchBudget(max_steps), budget
        self._unknowns: dict[str, Unknown] = {}
        self._evaluators = {
            id(goal.scope): _RecordingEvaluator(goal.scope, self._unknowns) for goal in goals
        }

    def open_branches(self) -> Iterator[list[_Test]]:
        """Yields each set of tests that would meet the goals, and that is not refuted."""
        branches: list[tuple[list[Goal], tuple[Goal, ...], dict[Hashable, _Test]]]
        branches = [(list(self._goals), (), {})]
        while branches:
            goals, forks, inherited = branches.pop()
            tests = dict(inherited)
            if (new_forks := self._expand(goals, tests)) is None:
                continue
            if forks := (*new_forks, *forks):
                options = reversed(children(forks[0].node))
                rest = forks[1:]
                branches.extend(([forks[0]._replace(node=node)], rest, tests) for node in options)
            else:
                yield list(tests.values())

    def _value(self, node: Node, scope: Scope, assumed: Mapping[str, Value]) -> Value:
        steps = 1 + abs(node.end - node.start) // 100
        if not self._own.spend(steps) or (self._shared and not self._shared.spend(steps)):
            raise _OutOfSteps
        if assumed:
            return value_or_unknown(node, scope, assumed)
        return self._evaluators[id(scope)].value_or_unknown(node)

    def _holds(self, goal: Goal, assumed: Mapping[str, Value]) -> bool | None:
        answer = truth(self._value(goal.node, goal.scope, assumed))
        return None if answer is None else answer is goal.wanted

    def _expand(self, goals: list[Goal], tests: dict[Hashable, _Test]) -> list[Goal] | None:
        """Adds the tests that the goals require to `tests`.

        Returns the goals that have alternatives, or None on a contradiction.
        """
        forks: list[tuple[Goal, tuple[str, ...]]] = []
        touched: dict[str, None] = {}
        while goals:
            node, scope, wanted = goal = goals.pop()
            value = self._value(node, scope, {})
            if not isinstance(value, Unknown) or value.truth is not None:
                if truth(value) is not wanted:
                    return None
            elif isinstance(node, Operation) and node.operator == "!":
                goals.append(Goal(node.operands[0], scope, not wanted))
            elif isinstance(node, Operation) and node.operator == ("&&" if wanted else "||"):
                goals.extend(Goal(operand, scope, wanted) for operand in node.operands)
            elif isinstance(node, Operation) and node.operator in ("&&", "||"):
                forks.append((goal, value.paths))
            else:
                test = tests.setdefault((id(scope), _shape(node)), self._test(goal, value))
                if test.goal.wanted is not wanted:
                    return None
                touched.update(dict.fromkeys(test.paths))
        for path in touched:
            if self._refuted(path, [test for test in tests.values() if path in test.paths]):
                return None
        # Only goals that share an unknown can conflict, so those are tried first.
        uses = Counter([*touched, *(path for _, paths in forks for path in paths)])
        forks.sort(key=lambda fork: -max((uses[path] for path in fork[1]), default=0))
        return [goal for goal, _ in forks]

    def _test(self, goal: Goal, value: Unknown) -> _Test:
        node, scope, wanted = goal
        if value.path:
            return _Test(goal, value.paths, value, "truth", None, wanted)
        name = node.operator if isinstance(node, Operation) else ""
        if name in ("==", "!=") or (isinstance(node, FunctionCall) and node.name == "startswith"):
            left, right = (self._value(child, scope, {}) for child in children(node))
            if name and isinstance(left, Scalar):
                left, right = right, left
            if isinstance(left, Unknown) and left.path and isinstance(right, Scalar):
                relation = "==" if name else "startswith"
                return _Test(goal, value.paths, left, relation, right, wanted != (name == "!="))
        return _Test(goal, value.paths)

    def _refuted(self, path: str, tests: list[_Test]) -> bool:
        """Returns whether certainly no value at the path passes all of its tests."""
        if (subject := self._unknowns.get(path)) is None:
            return False
        return any(
            all(
                any(self._holds(test.goal, {path: case}) is False for test in checked)
                for case in cases
            )
            for cases, checked in _coverings(subject, tests)
        )

    def witness(self, tests: list[_Test]) -> dict[str, Value] | None:
        by_path: dict[str, list[_Test]] = {}
        for test in tests:
            for path in test.paths:
                by_path.setdefault(path, []).append(test)
        objects: dict[str, Value] = {}
        options: dict[str, list[Value]] = {}
        for path, own in by_path.items():
            subject = self._unknowns.get(path) or unknown(path, prefix="")
            if subject.known is not None:
                continue
            if any(other.startswith(f"{path}.") for other in by_path):
                objects[path] = unknown(path, known={})
                continue
            alone = all(len(test.paths) == 1 for test in own)
            accepted = (True,) if alone else (True, None)
            passing = (
                value
                for value in self._candidates(subject, own)
                if all(self._holds(test.goal, {path: value}) in accepted for test in own)
            )
            options[path] = list(islice(passing, 1 if alone else 8))
        for values in islice(product(*options.values()), _MAX_COMBINATIONS):
            witness = dict(zip(options, values, strict=True))
            if all(self._holds(goal, objects | witness) for goal in self._goals):
                return witness
        return None

    def _candidates(self, subject: Unknown, tests: list[_Test]) -> Iterator[Value]:
        """Yields values that the unknown can have, and that have a chance of passing its tests."""
        if subject.choices:
            yield from subject.choices
            return
        constants: list[Scalar] = []
        for test in tests:
            for operand in children(test.goal.node) if test.relation != "truth" else ():
                value = self._value(operand, test.goal.scope, {})
                constants.extend(v for v in (value, *members(value)) if isinstance(v, Scalar))
        if ".*" in subject.paths[0]:
            yield from ([], *([constant] for constant in constants), constants)
            return
        prefix = subject.prefix or ""
        texts = [constant for constant in constants if isinstance(constant, str)]
        numbers = [c + step for c in constants if isinstance(c, float) for step in (1, -1)]
        joined = ["".join(texts), "".join(reversed(texts))]
        longer = [prefix + text for text in (*texts, *joined)] + [f"{text}x" for text in texts]
        fallbacks = [f"{prefix}other", "true", "{}"]
        for value in (*_representatives(constants), *numbers, *longer, *fallbacks):
            if subject.prefix is None or (isinstance(value, str) and value.startswith(prefix)):
                yield value


def _coverings(
    subject: Unknown, tests: list[_Test]
) -> Iterator[tuple[Iterable[Value], list[_Test]]]:
    """Yields sample values with tests. If any value passes the tests, one of the samples does."""
    if subject.choices:
        yield subject.choices, tests
        return
    if len(tests) == 1:
        return
    is_text = subject.prefix is not None
    direct = [test for test in tests if test.subject and test.subject.path == subject.path]
    for test in direct:
        if test.holds and isinstance(text := test.operand, str) and "INFINITY" not in fold(text):
            if test.relation == "==" and (is_text or math.isnan(to_number(text))):
                yield [text], tests
            # Without a slash, the text could also start `true` or a number.
            elif test.relation == "startswith" and (is_text or "/" in text):
                yield [unknown(subject.paths[0], prefix=text)], tests
    simple = [test for test in direct if test.relation != "startswith"]
    cases = _representatives([test.operand for test in simple])
    yield [case for case in cases if isinstance(case, str) or not is_text], simple


def _representatives(constants: list[Scalar]) -> list[Scalar]:
    """Returns one value from each class that truthiness and `==` with the constants distinguish."""
    texts = {fold(constant) for constant in constants if isinstance(constant, str)}

    def fresh(text: str, padding: str) -> str:
        while fold(text) in texts:
            text += padding
        return text

    cases: list[Scalar] = [*constants, True, False, fresh("other", "x"), "", None]
    for number in dict.fromkeys([0.0, *map(to_number, constants)]):
        if not math.isnan(number):
            digits = repr(number) if math.isfinite(number) else to_text(number)
            cases += [number, fresh(digits.removesuffix(".0"), " ")]
    return [*cases, math.nan]


def _shape(node: Node) -> Hashable:
    """Returns a key that is equal for trees that differ in their offsets alone."""
    if path := path_of(node):
        return path
    below = children(node)
    label = None if below and not isinstance(node[0], str) else repr(node[0])
    return type(node).__name__, label, tuple(map(_shape, below))
