"""Constraints on bound values, as far as the built-in providers have any, without jsonschema."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .values import Pending


class Violation(NamedTuple):
    """A JSON Schema keyword that a value breaks."""

    path: tuple[str | int, ...]  # of the value, or of the mapping that lacks a key
    keyword: str
    schema: dict[str, Any]  # the one that holds the keyword
    value: Any
    key: str | None = None  # the key that is missing or not allowed
    because_of: str | None = None


def violations(schema: dict[str, Any], values: dict[str, Any]) -> Iterator[Violation]:
    """Kinds have been checked before."""
    yield from missing_keys("required", schema, values, ())
    yield from missing_keys("dependentRequired", schema, values, ())
    for name, value in values.items():
        if name in schema.get("dependentSchemas", ()):
            yield from violations(schema["dependentSchemas"][name], values)
        field = schema["properties"].get(name, {})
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
