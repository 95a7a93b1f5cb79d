"""Constraints on bound values, as far as the built-in providers have any, without jsonschema."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .values import Pending

_OF_WITH = {"properties", "required", "dependentRequired", "dependentSchemas"}
_OF_FIELD = {"type", "description", "x-secret", "maximum", "pattern", "patternErrorMessage"}
_SCALARS = ("string", "integer", "number", "boolean")


class Violation(NamedTuple):
    """A JSON Schema keyword that a value breaks."""

    path: tuple[str | int, ...]  # of the value, or of the mapping that lacks a key
    keyword: str
    schema: dict[str, Any]  # the one that holds the keyword
    value: Any
    key: str | None = None  # the key that is missing or not allowed
    because_of: str | None = None


def require_simple(schema: dict[str, Any]) -> None:
    """Raises ValueError if the schema has a keyword that `violations` would pass over."""
    fields = schema.get("properties", {}).values()
    unchecked = (schema.keys() - _OF_WITH).union(*(field.keys() - _OF_FIELD for field in fields))
    if unchecked:
        raise ValueError(f"a built-in provider cannot use {', '.join(sorted(unchecked))}")
    if any(field.get("type") not in _SCALARS for field in fields):
        raise ValueError("each field of a built-in provider has one scalar type")
    for each in schema.get("dependentSchemas", {}).values():
        require_simple(each)


def violations(schema: dict[str, Any], values: dict[str, Any]) -> Iterator[Violation]:
    """Kinds have been checked before."""
    yield from missing_keys("required", schema, values, ())
    yield from missing_keys("dependentRequired", schema, values, ())
    for name, value in values.items():
        if name in schema.get("dependentSchemas", ()):
            yield from violations(schema["dependentSchemas"][name], values)
        field = schema.get("properties", {}).get(name, {})
        if isinstance(value, Pending):
            continue
        if "maximum" in field and value > field["maximum"]:
            yield Violation((name,), "maximum", field, value)
        if "pattern" in field and not re.search(field["pattern"], value):
            yield Violation((name,), "pattern", field, value)


def missing_keys(
    keyword: str, schema: dict[str, Any], values: dict[str, Any], path: tuple[str | int, ...]
) -> list[Violation]:
    if keyword not in schema:
        return []
    wanted = {None: schema[keyword]} if keyword == "required" else schema[keyword]
    return [
        Violation(path, keyword, schema, values, name, cause)
        for cause, names in wanted.items()
        if cause is None or cause in values
        for name in names
        if name not in values
    ]
