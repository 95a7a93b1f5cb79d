"""Evaluates a tree whose contexts may be partly unknown."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import TypeAlias

from .functions import EvaluationError, apply
from .tree import STATUS_FUNCTIONS, Access, Constant, Context, FunctionCall, Node, Operation
from .values import (
    Scalar,
    Unknown,
    Value,
    find_key,
    members,
    shared,
    to_number,
    to_text,
    truth,
    unknown,
    unknown_paths,
)

Scope: TypeAlias = Mapping[str, Value]
"""Values by lower-case name: contexts (`github`), and results of `success()`, `failure()`,
`cancelled()` and `hashfiles()`. What is absent is unknown, but `always()` is true."""


def value_or_unknown(node: Node, scope: Scope, assumed: Mapping[str, Value] | None = None) -> Value:
    """Returns the value of a tree, which is unknown if GitHub would fail to evaluate it."""
    return ExpressionEvaluator(scope, assumed).value_or_unknown(node)


def is_false(node: Node, scope: Scope) -> bool:
    """Whether a tree is falsy whatever the unknowns are."""
    return truth(value_or_unknown(node, scope)) is False


class _Filtered(list[Value]):
    """The result of `.*`: a further access applies to each item."""


class ExpressionEvaluator:
    """Evaluates trees in one scope. `assumed` gives values to unknowns, by lower-case path.

    A result holds for all values of the other unknowns, except those on which GitHub would fail.
    """

    def __init__(self, scope: Scope, assumed: Mapping[str, Value] | None = None) -> None:
        self._scope = scope
        self._assumed = assumed or {}

    def value_or_unknown(self, node: Node) -> Value:
        try:
            return self.value(node)
        except EvaluationError:
            return Unknown(())

    def value(self, node: Node) -> Value:
        """Returns the value of a tree, or raises EvaluationError."""
        if isinstance(node, Constant):
            return node.value
        if isinstance(node, Context):
            return self._context(node)
        if isinstance(node, Access):
            return self._resolve(self._access(node))
        if isinstance(node, FunctionCall):
            return self._call(node)
        if node.operator in ("&&", "||"):
            return self._logical(node)
        return apply(node.operator, [self.value(operand) for operand in node.operands])

    def _resolve(self, value: Value) -> Value:
        if self._assumed and isinstance(value, Unknown) and value.path is not None:
            return self._assumed.get(value.path, value)
        return value

    def _resolve_nested(self, value: Value) -> Value:
        """Returns a value with the assumptions applied at every depth."""
        value = self._resolve(value)
        if not self._assumed or isinstance(value, Unknown) or not unknown_paths(value):
            return value
        if isinstance(value, Mapping):
            return {key: self._resolve_nested(member) for key, member in value.items()}
        return [self._resolve_nested(member) for member in members(value)]

    def _context(self, node: Context) -> Value:
        name = node.names[0].text or ""
        value = self._scope[name] if name in self._scope else unknown(name)
        for key, _, _ in node.names[1:]:
            value = found[0] if (found := lookup(self._resolve(value), key)) else None
        return self._resolve(value)

    def _access(self, node: Access) -> Value:
        target = self.value(node.target)
        key = node.key and self.value(node.key)
        if isinstance(key, Unknown):
            return Unknown(unknown_paths(key, target))
        if not isinstance(target, _Filtered):
            if node.key is not None:
                return found[0] if (found := lookup(target, key)) else None
            if isinstance(target, Unknown):
                return _below(target, None)
            return _Filtered(map(self._resolve, members(target)))
        # An item that may lack the key leaves even the length unknown.
        items, doubts = _Filtered(), list[Value]()
        for item in target:
            if isinstance(item, Unknown) and node.key is None:
                doubts.append(item)
            elif isinstance(item, Unknown) and find_key(item.known or {}, to_text(key)) is None:
                found = [self._resolve(value) for value in lookup(item, key)]
                (doubts if unknown_paths(*found) else items).extend(found)
            else:
                found = members(item) if node.key is None else lookup(item, key)
                items.extend(map(self._resolve, found))
        return Unknown(unknown_paths(*doubts, items), truth=True) if doubts else items

    def _logical(self, node: Operation) -> Value:
        stop = node.operator == "||"
        outcomes: list[Value] = []
        for operand in node.operands[:-1]:
            value = self._operand(operand, outcomes)
            if truth(value) is stop:
                return _either([*outcomes, value])
            if isinstance(value, Unknown) and value.truth is None:
                choices = tuple(choice for choice in value.choices if truth(choice) is stop)
                outcomes.append(Unknown(value.paths, truth=stop, choices=choices))
        return _either([*outcomes, self._operand(node.operands[-1], outcomes)])

    def _operand(self, node: Node, earlier: list[Value]) -> Value:
        """Evaluates an operand.

        Its error counts only if no earlier operand can short-circuit it.
        """
        try:
            return self.value(node)
        except EvaluationError:
            if not earlier:
                raise
            return Unknown(unknown_paths(*earlier))

    def _call(self, node: FunctionCall) -> Value:
        if node.name == "case":
            return self._case(node.arguments)
        arguments = [self.value(argument) for argument in node.arguments]
        name = f"{node.name}()"
        if node.name == "always":
            return True
        if node.name in STATUS_FUNCTIONS:
            if arguments:  # GitHub's parser allows them, but their meaning is not documented.
                return Unknown((name,), choices=(False, True))
            return self._resolve(self._scope.get(name, unknown(name, choices=(False, True))))
        if node.name == "hashfiles":
            # It has no path of its own, since calls with other arguments give other hashes.
            return self._assumed.get(name, self._scope.get(name, Unknown((name,), prefix="")))
        if node.name == "tojson":
            arguments = [self._resolve_nested(arguments[0])]
        elif node.name in ("contains", "join") and isinstance(arguments[0], list | tuple):
            arguments[0] = [self._resolve(item) for item in arguments[0]]
        return apply(node.name, arguments)

    def _case(self, arguments: tuple[Node, ...]) -> Value:
        tests: list[Value] = []
        outcomes: list[Value] = []
        chosen = arguments[-1]
        for predicate, result in zip(arguments[:-1:2], arguments[1::2], strict=True):
            test = self._operand(predicate, tests)
            if test is True:
                chosen = result
                break
            if isinstance(test, Unknown):
                tests.append(test)
                outcomes.append(self._operand(result, tests))
            elif test is not False and not tests:
                raise EvaluationError("a condition of 'case' must be true or false")
        value = _either([*outcomes, self._operand(chosen, tests)])
        if tests and isinstance(value, Unknown):
            return replace(value, paths=unknown_paths(*tests, value))
        return value


def _either(outcomes: list[Value]) -> Value:
    """Returns what is known of a value that is one of the outcomes."""
    if len(outcomes) == 1:
        return outcomes[0]
    paths, sure = unknown_paths(*outcomes), shared(map(truth, outcomes))
    choices: dict[str, Scalar] = {}  # keyed by repr, because True == 1 in Python
    for outcome in outcomes:
        if isinstance(outcome, Scalar):
            choices[repr(outcome)] = outcome
        elif isinstance(outcome, Unknown) and outcome.choices:
            choices.update((repr(choice), choice) for choice in outcome.choices)
        else:
            return Unknown(paths, truth=sure)
    if len(choices) == 1:
        return choices.popitem()[1]
    return Unknown(paths, truth=sure, choices=tuple(choices.values()))


def lookup(target: Value, key: Value) -> list[Value]:
    """Returns a list of the member that a known key selects. It is empty if there is none."""
    if isinstance(target, dict) and isinstance(key, str) and key in target:
        return [target[key]]
    if isinstance(target, Unknown):
        if target.prefix is not None or target.choices:
            return []
        if target.known and (known := lookup(target.known, key)):
            return known
        if isinstance(key, str):
            return [_below(target, key)]
        if isinstance(key, bool) or not isinstance(key, Scalar):
            return [Unknown(target.paths)]
        return [_below(target, to_text(key))]
    if isinstance(target, Mapping):
        name = find_key(target, to_text(key)) if isinstance(key, Scalar) else None
        return [] if name is None else [target[name]]
    if isinstance(target, Scalar):
        return []
    index = to_number(key)
    return [target[int(index)]] if 0 <= index < len(target) else []


def _below(parent: Unknown, key: str | None) -> Unknown:
    """Returns a property of an unknown value. A key of None stands for `.*`."""
    return Unknown(parent.paths) if parent.path is None else _unknown_at(parent.path, key)


@lru_cache(maxsize=1024)
def _unknown_at(path: str, key: str | None) -> Unknown:
    if key is None:
        return unknown(f"{path}.*")
    return unknown(f"{path}.{key}" if re.fullmatch(r"[\w-]+", key) else f"{path}[{key!r}]")
