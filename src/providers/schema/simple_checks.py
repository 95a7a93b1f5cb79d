"""Checks the few keywords that built-in providers use. A test ensures that they use no others.

The full evaluator would make `check` about a third slower on a manifest of 1,000 steps.
"""

import re
from typing import NamedTuple, cast

from ..values import Value
from .graph import SchemaObject


class Violation(NamedTuple):
    """A JSON Schema keyword that a value breaks."""

    path: tuple[str | int, ...]  # of the value, or of the mapping that lacks a key
    keyword: str
    schema: SchemaObject  # the one that holds the keyword
    value: Value
    key: str | None = None  # the key that is missing or not allowed
    because_of: str | None = None  # the key that makes a missing one required


def violations(schema: SchemaObject, values: dict[str, Value]) -> list[Violation]:
    """Returns the constraints that the values break. Their types are already checked."""
    broken = missing_keys(schema, values)
    fields, dependents = schema.get("properties", {}), schema.get("dependentSchemas", {})
    for name, value in values.items():
        if name in dependents:
            broken += violations(cast(SchemaObject, dependents[name]), values)
        field = cast(SchemaObject, fields.get(name, {}))
        if "maximum" in field and isinstance(value, int | float) and value > field["maximum"]:
            broken.append(Violation((name,), "maximum", field, value))
        if "pattern" in field and isinstance(value, str) and not re.search(field["pattern"], value):
            broken.append(Violation((name,), "pattern", field, value))
    return broken


def missing_keys(schema: SchemaObject, values: dict[str, Value]) -> list[Violation]:
    """Returns a violation for each key that `required` or `dependentRequired` finds missing."""
    missing = []
    for name in schema.get("required", ()):
        if name not in values:
            missing.append(Violation((), "required", schema, values, name))
    for cause, names in schema.get("dependentRequired", {}).items():
        for name in names if cause in values else ():
            if name not in values:
                missing.append(Violation((), "dependentRequired", schema, values, name, cause))
    return missing
