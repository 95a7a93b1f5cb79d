"""Validates values against a JSON Schema, when some of them are not known until run time.

jsonschema cannot handle unknown values, has no limit on its work, and can take exponential time.
This evaluator applies each subschema only once to each distinct value of a file.
"""

import operator
from collections.abc import Callable, Generator, Iterable
from typing import Literal

from ...diagnostics.limits import FINDING_LIMIT
from ...syntax.yaml.scalars import kind_of
from ..values import Broken, Pending, Secret, Value, Waiting
from .graph import CONTAINERS, Schema, SchemaObject, Subschema, types_of
from .patterns import Matcher
from .simple_checks import Violation, missing_keys

_APPLICATION = 8  # the cost of applying a subschema, in addition to one for each keyword


class Interner:
    """Numbers values. Two values get the same number if JSON Schema considers them equal."""

    def __init__(self) -> None:
        self._numbers: dict[object, int] = {}
        self._pending: set[int] = set()
        self._known: dict[int, tuple[int, object]] = {}  # by id(); storing the value keeps it valid

    def number(self, value: object) -> int:
        if isinstance(value, str):  # by far the most common
            return self._numbers.setdefault(value, len(self._numbers))
        if known := self._known.get(id(value)):
            return known[0]
        parts: list[int] = []
        key: object = value
        if isinstance(value, dict):
            parts = list(map(self.number, value.values()))
            key = frozenset(zip(value, parts, strict=True))
        elif isinstance(value, list):
            key = tuple(parts := list(map(self.number, value)))
        elif isinstance(value, bool | Pending):  # in Python, True == 1
            key = (type(value), value)
        number = self._numbers.setdefault(key, len(self._numbers))
        if isinstance(value, Pending) or not self._pending.isdisjoint(parts):
            self._pending.add(number)
        if isinstance(value, dict | list):
            self._known[id(value)] = (number, value)
        return number

    def holds_pending(self, value: object) -> bool:
        return self.number(value) in self._pending


def _is_multiple(value: float, divisor: float) -> bool:
    """Divides in decimal, because in binary floating point 0.07 is no multiple of 0.01."""
    from fractions import Fraction  # slow to import

    return Fraction(str(value)) % Fraction(str(divisor)) == 0


_NUMBER_BOUNDS: dict[str, Callable[[float, float], bool]] = {
    "minimum": operator.ge,
    "maximum": operator.le,
    "exclusiveMinimum": operator.gt,
    "exclusiveMaximum": operator.lt,
    "multipleOf": _is_multiple,
}
_SIZE_BOUNDS: dict[str, tuple[type, Callable[[float, float], bool]]] = {
    f"{end}{size}": (kind, holds)
    for end, holds in (("min", operator.ge), ("max", operator.le))
    for size, kind in (("Length", str), ("Items", list), ("Properties", dict))
}
_READ_TEXT = ("pattern", "minLength", "maxLength")
_CONSTRAINTS = {
    *("$ref", "type", "enum", "const", "x-secret", "uniqueItems", "required", "dependentRequired"),
    *(*CONTAINERS, *_NUMBER_BOUNDS, *_SIZE_BOUNDS, *_READ_TEXT),
}
_RestKeyword = Literal["additionalProperties", "unevaluatedProperties", "items", "unevaluatedItems"]


class _Result:
    """The result of applying a subschema to a value."""

    __slots__ = ("certain", "evaluated", "violations")

    def __init__(self) -> None:
        self.violations: list[Violation] = []  # certain, whatever the pending values are
        self.certain = True  # False if a pending value could still cause a violation
        self.evaluated: set[str | int] = set()  # the keys or indexes that may have been evaluated

    @property
    def size(self) -> int:
        """The cost, in operations, of merging this result into another."""
        return 1 + 3 * len(self.violations) + len(self.evaluated) // 10

    def add(self, other: "_Result") -> None:
        """Merges in another subschema's result for the same value."""
        self.violations += other.violations
        self.certain &= other.certain
        self.evaluated |= other.evaluated

    def add_part(self, at: str | int, other: "_Result") -> None:
        if len(self.violations) < 10 * _MAX_VIOLATIONS:  # `one_per_value` may merge some.
            self.violations += [each._replace(path=(at, *each.path)) for each in other.violations]
        self.certain &= other.certain
        self.evaluated.add(at)


# Yields a subschema and a value, and receives the result. Recursion could overflow the stack.
_Task = Generator[tuple[Subschema, Value], _Result, None]


class Evaluator:
    """Checks the values of one file against one schema."""

    def __init__(self, schema: Schema, matcher: Matcher) -> None:
        self._schema, self._matcher, self._spend = schema, matcher, matcher.budget.spend
        self._values = Interner()
        self._results: dict[tuple[int, int], _Result] = {}
        self._enums: dict[int, set[int]] = {}

    def violations(self, schema: Subschema, value: Value) -> list[Violation]:
        """Returns the violations that do not depend on pending values. Raises OverBudgetError."""
        stack: list[tuple[tuple[int, int], _Result, _Task]] = []
        while True:
            if isinstance(schema, dict) and schema.keys().isdisjoint(_CONSTRAINTS):
                schema = True  # All schemas that allow any value share their results.
            key = (id(schema), self._values.number(value))
            if (answer := self._results.get(key)) is None:
                stack.append((key, result := _Result(), self._apply(schema, value, result)))
            while True:
                self._spend(answer.size if answer else 1)
                if answer and not stack:
                    return answer.violations
                key, result, task = stack[-1]
                try:
                    schema, value = task.send(answer) if answer else next(task)
                    break
                except StopIteration:
                    stack.pop()
                    result.violations = one_per_value(result.violations)
                    answer = self._results[key] = result

    def _apply(self, schema: Subschema, value: Value, result: _Result) -> _Task:
        if value is Broken.VALUE:
            result.certain = False
            return
        if isinstance(schema, bool):
            result.violations += [] if schema else [Violation((), "false", {}, value)]
            return
        self._spend(_APPLICATION + len(schema))
        for keyword in schema:
            holds = self._holds(keyword, schema, value)
            result.certain &= holds is not None
            if holds is False:
                result.violations.append(Violation((), keyword, schema, value))
        if isinstance(value, dict):
            yield from self._mapping(schema, value, result)
        elif isinstance(value, list):
            yield from self._list(schema, value, result)
        yield from self._in_place(schema, value, result)
        if "unevaluatedProperties" in schema and isinstance(value, dict):
            keys = [entry for entry in value.items() if entry[0] not in result.evaluated]
            yield from self._rest("unevaluatedProperties", schema, value, keys, result)
        if "unevaluatedItems" in schema and isinstance(value, list):
            items = [entry for entry in enumerate(value) if entry[0] not in result.evaluated]
            yield from self._rest("unevaluatedItems", schema, value, items, result)

    def _holds(self, keyword: str, schema: SchemaObject, value: Value) -> bool | None:
        """Returns whether a keyword without subschemas holds; None if that is not known yet."""
        constraint = schema.get(keyword)
        if keyword == "type":
            return _has_type(value, types_of(schema))
        if keyword == "x-secret":
            return isinstance(value, Secret) or not constraint
        if keyword in ("enum", "const"):
            if self._values.holds_pending(value):
                return None
            if keyword == "const":
                return self._values.number(value) == self._values.number(constraint)
            if id(constraint) not in self._enums:
                self._enums[id(constraint)] = set(map(self._values.number, schema["enum"]))
            return self._values.number(value) in self._enums[id(constraint)]
        if keyword == "uniqueItems" and constraint and isinstance(value, list):
            self._spend(len(value))
            known = [self._values.number(v) for v in value if not self._values.holds_pending(v)]
            return len(set(known)) == len(known) and (len(known) == len(value) or None)
        if keyword in _READ_TEXT and isinstance(value, Pending):
            return None
        if keyword == "pattern" and isinstance(value, str):
            return self._matcher.search(schema["pattern"], value)
        if not isinstance(constraint, int | float):
            return True
        if keyword in _SIZE_BOUNDS and isinstance(value, str | list | dict):
            kind, holds = _SIZE_BOUNDS[keyword]
            return not isinstance(value, kind) or holds(len(value), constraint)
        if (
            keyword in _NUMBER_BOUNDS
            and isinstance(value, int | float)
            and not isinstance(value, bool)
        ):
            return _NUMBER_BOUNDS[keyword](value, constraint)
        return True

    def _mapping(self, schema: SchemaObject, value: dict[str, Value], result: _Result) -> _Task:
        needs = schema.get("dependentRequired", {}).values()
        self._spend(len(value) + (len(schema.get("required", ())) + sum(map(len, needs))) // 4)
        result.violations += missing_keys(schema, value)
        properties, patterns = schema.get("properties", {}), schema.get("patternProperties", {})
        others = []
        for name, each in value.items():
            declared = [properties[name]] if name in properties else []
            declared += [sub for p, sub in patterns.items() if self._matcher.search(p, name)]
            for sub in declared:
                if sub is False:
                    result.violations.append(Violation((), "properties", {}, value, name))
                else:
                    result.add_part(name, (yield sub, each))
            if not declared:
                others.append((name, each))
            if "propertyNames" in schema and (yield schema["propertyNames"], name).violations:
                result.violations.append(Violation((), "propertyNames", {}, value, name))
            if name in schema.get("dependentSchemas", ()):
                result.add((yield schema["dependentSchemas"][name], value))
        if "additionalProperties" in schema:
            yield from self._rest("additionalProperties", schema, value, others, result)

    def _list(self, schema: SchemaObject, value: list[Value], result: _Result) -> _Task:
        prefix = schema.get("prefixItems", ())
        for index, (sub, item) in enumerate(zip(prefix, value, strict=False)):
            result.add_part(index, (yield sub, item))
        if "items" in schema:
            others = enumerate(value[len(prefix) :], len(prefix))
            yield from self._rest("items", schema, value, others, result)
        if "contains" in schema:
            possible = certain = 0
            for index, item in enumerate(value):
                if not (match := (yield schema["contains"], item)).violations:
                    possible, certain = possible + 1, certain + match.certain
                    result.evaluated.add(index)
            result.certain &= possible == certain
            if possible < schema.get("minContains", 1):
                keyword = "minContains" if possible else "contains"
                result.violations.append(Violation((), keyword, schema, value))
            elif certain > schema.get("maxContains", certain):
                result.violations.append(Violation((), "maxContains", schema, value))

    def _rest(
        self,
        keyword: _RestKeyword,
        schema: SchemaObject,
        value: Value,
        parts: Iterable[tuple[str | int, Value]],
        result: _Result,
    ) -> _Task:
        """Applies a keyword to the keys or items that no other keyword covered."""
        for at, part in parts:
            if schema[keyword] is False:
                self._spend(2)
                key = at if isinstance(at, str) else None
                result.violations.append(Violation((), keyword, schema, value, key))
                result.evaluated.add(at)
            else:
                result.add_part(at, (yield schema[keyword], part))

    def _in_place(self, schema: SchemaObject, value: Value, result: _Result) -> _Task:
        if "$ref" in schema:
            result.add((yield self._schema.follow(schema["$ref"]), value))
        for each in schema.get("allOf", ()):
            result.add((yield each, value))
        for keyword in ("anyOf", "oneOf"):
            if keyword in schema:
                yield from self._choice(keyword, schema, value, result)
        if "not" in schema and not (match := (yield schema["not"], value)).violations:
            result.certain &= match.certain
            result.violations += [Violation((), "not", schema, value)] if match.certain else []
        if "if" in schema:
            yield from self._conditional(schema, value, result)

    def _conditional(self, schema: SchemaObject, value: Value, result: _Result) -> _Task:
        """Applies `then` or `else`. Applies neither if the condition depends on a pending value."""
        condition = yield schema["if"], value
        if condition.violations:
            result.add((yield schema.get("else", True), value))
            return
        result.add(condition)
        then = yield schema.get("then", True), value
        if condition.certain:
            result.add(then)
        else:
            otherwise = yield schema.get("else", True), value
            result.evaluated |= then.evaluated | otherwise.evaluated

    def _choice(
        self,
        keyword: Literal["anyOf", "oneOf"],
        schema: SchemaObject,
        value: Value,
        result: _Result,
    ) -> _Task:
        options = []
        for each in schema[keyword]:
            options.append((yield each, value))
        matches = [each for each in options if not each.violations]
        for match in matches:
            result.add(match)
        whole = [Violation((), keyword, schema, value)]
        if not matches:
            result.violations += shared_violations([each.violations for each in options]) or whole
            # Otherwise the same error would also be reported as unevaluated keys.
            result.evaluated.update(*(each.evaluated for each in options))
        elif keyword == "oneOf" and sum(each.certain for each in matches) > 1:
            result.violations += whole


def _has_type(value: Value, types: list[str]) -> bool | None:
    if isinstance(value, Secret):
        return None
    kind = "string" if isinstance(value, Waiting) else kind_of(value)
    if isinstance(value, int | float) and kind != "boolean":
        return "number" in types or ("integer" in types and value == int(value))
    return kind in types


_MAX_VIOLATIONS = FINDING_LIMIT.maximum + 1  # so that the report says that it is cut
_PRECEDENCE = {"x-secret": 2, "type": 1}


def shared_violations(options: list[list[Violation]]) -> list[Violation]:
    """Returns the violations shared by all the options that the user may have meant."""
    typed = [v for each in options for v in each if v.keyword == "type" and not v.path]
    if len(typed) == len(options):
        types = dict.fromkeys(name for each in typed for name in types_of(each.schema))
        return [typed[0]._replace(schema={"type": list(types)})]
    options = [each for each in options if not any(map(_has_wrong_type, each))]
    options = [each for each in options if not any(map(_has_wrong_discriminator, each))] or options
    if not options:
        return []
    shared = set.intersection(*(set(map(_constraint_key, each)) for each in options))
    return [each for each in options[0] if _constraint_key(each) in shared]


def _has_wrong_type(violation: Violation) -> bool:
    return not violation.path and violation.keyword in ("type", "false", "x-secret")


def _has_wrong_discriminator(violation: Violation) -> bool:
    """Returns whether a discriminator, such as `kind: {const: git}`, rules the option out."""
    return len(violation.path) == 1 and violation.keyword == "const"


def _constraint_key(violation: Violation) -> tuple[object, ...]:
    """Returns a key that is equal for violations of the same constraint by the same value."""
    constraint = violation.schema.get(violation.keyword) if violation.key is None else None
    same = constraint if isinstance(constraint, str | int | float) else id(constraint)
    return violation.path, violation.key, violation.keyword, same


def one_per_value(violations: list[Violation]) -> list[Violation]:
    """Keeps one violation for each value or key: a wrong type if there is one, else the first."""
    kept: dict[tuple[object, ...], Violation] = {}
    for each in violations:
        first = kept.setdefault((each.path, each.key), each)
        if _PRECEDENCE.get(each.keyword, 0) > _PRECEDENCE.get(first.keyword, 0):
            kept[each.path, each.key] = each
    return list(kept.values())[:_MAX_VIOLATIONS]
