"""The comparisons and the pure functions of the expression language."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from .values import (
    Scalar,
    Unknown,
    Value,
    equals,
    fold,
    members,
    shared,
    to_number,
    to_text,
    truth,
    unknown_paths,
)

# Nested calls can multiply the length of a text at each level.
MAX_TEXT = 1_000_000


class EvaluationError(ValueError):
    """An expression fails whatever its unknowns are, as `fromJSON('')` does."""


def apply(name: str, arguments: Sequence[Value]) -> Value:
    """Returns the result of a comparison, such as `<=`, or of a function named in lower case."""
    if test := _TESTS.get(name):
        return _boolean(test(*arguments), *arguments)
    try:
        return _FUNCTIONS[name](*arguments)
    except RecursionError:
        raise EvaluationError("the JSON is nested too deeply") from None


def _boolean(answer: bool | None, *sources: Value) -> Value:
    """Returns the answer, or for None an unknown boolean that depends on the sources."""
    return Unknown(unknown_paths(*sources), choices=(False, True)) if answer is None else answer


def _not(answer: bool | None) -> bool | None:
    return None if answer is None else not answer


def _any(answers: Iterable[bool | None]) -> bool | None:
    distinct = set(answers)
    return True if True in distinct else None if None in distinct else False


def _less(left: Value, right: Value) -> bool | None:
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return None
    if isinstance(left, str) and isinstance(right, str):
        return fold(left) < fold(right)
    return to_number(left) < to_number(right)


def _search(test: Callable[[str, str], bool], whole: Value, part: Value) -> bool | None:
    """Applies a string test, such as `startswith`. It is false for an array or an object."""
    if isinstance(whole, Unknown) and whole.choices:
        return shared(_search(test, choice, part) for choice in whole.choices)
    if isinstance(part, Unknown):
        return None
    if not isinstance(whole, Unknown):
        scalars = isinstance(whole, Scalar) and isinstance(part, Scalar)
        return scalars and test(fold(to_text(whole)), fold(to_text(part)))
    if whole.prefix is None or not isinstance(part, Scalar) or test is str.endswith:
        return None
    prefix, text = fold(whole.prefix), fold(to_text(part))
    if test(prefix, text):
        return True
    return False if test is str.startswith and not text.startswith(prefix) else None


def _contains(whole: Value, part: Value) -> bool | None:
    if isinstance(whole, list | tuple):
        return _any(equals(item, part) for item in whole)
    return _search(str.__contains__, whole, part)


def _concatenate(parts: Iterable[Value]) -> Value:
    texts: list[str] = []
    unknowns: list[Unknown] = []
    length = 0
    for part in parts:
        text = (part.prefix or "") if isinstance(part, Unknown) else to_text(part)
        if (length := length + len(text)) > MAX_TEXT:
            raise EvaluationError(f"the text is longer than {MAX_TEXT:,} characters")
        if not unknowns:
            texts.append(text)
        if isinstance(part, Unknown):
            unknowns.append(part)
    if unknowns:
        return Unknown(unknown_paths(*unknowns), truth=length > 0 or None, prefix="".join(texts))
    return "".join(texts)


_FORMAT_PART = re.compile(r"\{\{|\}\}|\{([0-9]{1,9})\}|[^{}]+|([{}])")


def _format(pattern: Value, *arguments: Value) -> Value:
    if isinstance(pattern, Unknown):
        return Unknown(unknown_paths(pattern, *arguments), prefix="")
    parts: list[Value] = []
    for match in _FORMAT_PART.finditer(to_text(pattern)):
        if match[2]:
            raise EvaluationError("a brace in the text of 'format' must be doubled")
        if not match[1]:
            parts.append(match[0][0] if match[0] in ("{{", "}}") else match[0])
        elif int(match[1]) < len(arguments):
            parts.append(arguments[int(match[1])])
        else:
            raise EvaluationError(f"'format' has no argument for {match[0]}")
    return _concatenate(parts)


def _join(items: Value, separator: Value = ",") -> Value:
    if isinstance(items, Unknown) or isinstance(separator, Unknown):
        return Unknown(unknown_paths(items, separator), prefix="")
    if isinstance(items, Scalar | Mapping):
        return to_text(items) if isinstance(items, Scalar) else ""
    separator = separator if isinstance(separator, Scalar) else ","
    return _concatenate([part for item in items for part in (separator, item)][1:])


def _to_json(value: Value) -> Value:
    if paths := unknown_paths(value):
        return Unknown(paths, truth=True, prefix="")
    return _concatenate([_json(value, "\n")])


def _json(value: Value, newline: str) -> str:
    if isinstance(value, int | float):
        return to_text(value)
    if value is None or isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    inner = newline + "  "
    lines = [_json(member, inner) for member in members(value)]
    opening, closing = "{}" if isinstance(value, Mapping) else "[]"
    if isinstance(value, Mapping):
        lines = [f"{_json(key, '')}: {line}" for key, line in zip(value, lines, strict=True)]
    body = inner + f",{inner}".join(lines) + newline if lines else ""
    return opening + body + closing


def _from_json(text: Value) -> Value:
    if isinstance(text, Unknown):
        return Unknown(text.paths)
    try:
        value: Value = json.loads(to_text(text), parse_int=float)
    except ValueError:
        raise EvaluationError("the argument of 'fromJSON' is not JSON") from None
    return value


_TESTS: dict[str, Callable[[Value, Value], bool | None]] = {
    "==": equals,
    "!=": lambda left, right: _not(equals(left, right)),
    "<": _less,
    ">": lambda left, right: _less(right, left),
    "<=": lambda left, right: _any([equals(left, right), _less(left, right)]),
    ">=": lambda left, right: _any([equals(left, right), _less(right, left)]),
    "contains": _contains,
    "startswith": lambda whole, part: _search(str.startswith, whole, part),
    "endswith": lambda whole, part: _search(str.endswith, whole, part),
}
_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "!": lambda value: _boolean(_not(truth(value)), value),
    "format": _format,
    "fromjson": _from_json,
    "join": _join,
    "tojson": _to_json,
}
