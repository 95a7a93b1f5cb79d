"""The values of expressions, known or not, and GitHub's rules for converting and comparing them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

Scalar: TypeAlias = str | bool | int | float | None
Value: TypeAlias = "Scalar | Sequence[Value] | Mapping[str, Value] | Unknown"


@dataclass(slots=True, unsafe_hash=True)  # Never changed, but a frozen class is slow to create.
class Unknown:
    """A value that is not known, with any facts that are known about it. See `unknown()`."""

    paths: tuple[str, ...]
    """The dotted paths, in lower case, on which the value depends."""
    path: str | None = None
    """The path that this value was read from, or None if it was computed."""
    truth: bool | None = None
    """Whether it is truthy, or None if that is not known."""
    prefix: str | None = None
    """If not None, it is a string with this prefix."""
    known: Mapping[str, Value] | None = None
    """If not None, it is an object with these properties, and perhaps others."""
    choices: tuple[Scalar, ...] = ()
    """If there are any, it is one of these."""


Leaf: TypeAlias = Scalar | Unknown
"""A value that is not a known array or object."""


def unknown(
    path: str,
    *,
    prefix: str | None = None,
    known: Mapping[str, Value] | None = None,
    choices: tuple[Scalar, ...] = (),
) -> Unknown:
    """Returns the unknown at a dotted path. Give one keyword at most; `prefix=""` is any text."""
    path = path.lower()
    sure = True if prefix or known is not None else shared(map(truth, choices)) if choices else None
    return Unknown((path,), path, sure, prefix, known, choices)


def shared(answers: Iterable[bool | None]) -> bool | None:
    """Returns the answer if all the answers agree, and otherwise None."""
    distinct = set(answers)
    return distinct.pop() if len(distinct) == 1 else None


def unknown_paths(*values: Value) -> tuple[str, ...]:
    """Returns the paths on which the unknowns in these values depend, at any depth."""
    paths: list[str] = []
    stack = [*values[::-1]]
    while stack:
        value = stack.pop()
        if isinstance(value, Unknown):
            paths += value.paths
        elif not isinstance(value, Scalar):
            stack += members(value)[::-1]
    return tuple(dict.fromkeys(paths))


def members(value: Value) -> list[Value]:
    """Returns the items of an array or the values of an object, and nothing for the rest."""
    if isinstance(value, Leaf):
        return []
    return list(value.values() if isinstance(value, Mapping) else value)


def find_key(mapping: Mapping[str, object], name: str) -> str | None:
    """Returns the key that equals the name, ignoring case, or None."""
    if name in mapping:
        return name
    name = name.lower()
    for key in mapping:
        if key.lower() == name:
            return key
    return None


def truth(value: Value) -> bool | None:
    """Returns whether a value is truthy, or None if that is not known."""
    if isinstance(value, Unknown):
        return value.truth
    return bool(value) and value == value if isinstance(value, Scalar) else True


def fold(text: str) -> str:
    """Returns text as GitHub compares it: in upper case, except for the dotless i."""
    if text.isascii():
        return text.upper()
    return "\u0131".join([part.upper() for part in text.split("\u0131")])


_DECIMAL = re.compile(r"[+-]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|Infinity)")
_RADIX = re.compile(r"0x[0-9a-fA-F]{1,255}|0o[0-7]{1,255}")


def to_number(value: Value) -> float:
    """Returns a known value as a number, or NaN."""
    if isinstance(value, str):
        text = value.strip() or "0"
        if _DECIMAL.fullmatch(text):
            return float(text)
        return float(int(text, 0)) if _RADIX.fullmatch(text) else math.nan
    if isinstance(value, int) and value.bit_length() > 1023:
        return math.inf if value > 0 else -math.inf
    return float(value or 0) if isinstance(value, Scalar) else math.nan


def to_text(value: Value) -> str:
    """Returns a known value as text."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        digits = f"{to_number(value):.15G}"
        return {"INF": "Infinity", "-INF": "-Infinity", "NAN": "NaN"}.get(digits, digits)
    return "Object" if isinstance(value, Mapping) else "Array"


def equals(left: Value, right: Value) -> bool | None:
    """Returns `left == right` by GitHub's loose rules, or None if that is not known."""
    if isinstance(left, Unknown):
        return _unknown_equals(left, right)
    if isinstance(right, Unknown):
        return _unknown_equals(right, left)
    if isinstance(left, str) and isinstance(right, str):
        return fold(left) == fold(right)
    if isinstance(left, Scalar) and isinstance(right, Scalar):
        return to_number(left) == to_number(right)
    return left is right


def _unknown_equals(left: Unknown, right: Value) -> bool | None:
    if left.choices:
        return shared(equals(choice, right) for choice in left.choices)
    if left.known is not None and isinstance(right, Scalar):
        return False
    if left.prefix and isinstance(right, str) and not fold(right).startswith(fold(left.prefix)):
        return False
    if left.prefix and "/" in left.prefix and not isinstance(right, str | Unknown):
        return False  # No number is written with a slash.
    return None
