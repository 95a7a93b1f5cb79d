"""Holds a stored plan against the published schema of its version."""

import json
import pkgutil
from typing import Any

from ..text.frozen import JsonObject
from ..text.wording import quote


def flaw_in_shape(plan: JsonObject) -> str | None:
    """Returns the first schema violation, or None."""
    from jsonschema import Draft202012Validator, validators

    standard: Any = Draft202012Validator.VALIDATORS
    seen: set[tuple[int, str]] = set()

    def is_new(schema: object, value: object) -> bool:
        before = len(seen)
        seen.add((id(schema), repr(value)))
        return len(seen) > before

    # Most values stand in many steps, and checking each once takes a fifth of the time.
    def properties(validator: Any, fields: JsonObject, value: Any, schema: JsonObject) -> Any:
        if isinstance(value, dict) and value is not plan:
            fields = {k: f for k, f in fields.items() if k in value and is_new(f, value[k])}
        return standard["properties"](validator, fields, value, schema)

    def items(validator: Any, each: JsonObject, value: Any, schema: JsonObject) -> Any:
        if each == {"type": "string"} and isinstance(value, list) and {*map(type, value)} <= {str}:
            return ()
        return standard["items"](validator, each, value, schema)

    # JSON Schema takes 2.0 for an integer, which nothing that reads a plan expects.
    types = Draft202012Validator.TYPE_CHECKER.redefine("integer", lambda _, v: type(v) is int)
    extend: Any = validators.extend
    checker = extend(Draft202012Validator, {"properties": properties, "items": items}, None, types)
    name = "plan.schema.json" if plan["formatVersion"] == 1 else "plan-2.schema.json"
    package = __name__.partition(".")[0]
    schema = json.loads(pkgutil.get_data(f"{package}.schemas", name) or "")
    for error in checker(schema).iter_errors(plan):
        place = quote("/" + "/".join(map(str, error.absolute_path)))
        return f"the value at {place} is not as {name} describes it"
    return None
