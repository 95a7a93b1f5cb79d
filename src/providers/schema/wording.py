"""Describes JSON Schema's constraints in English, for messages and listings."""

from ...diagnostics.secrecy.urls import without_passwords
from ...diagnostics.wording import join, kind_name, quote, quote_all, safe, shorten
from .field import Field
from .graph import SchemaObject, Subschema, types_of

_RULES = {
    "minimum": "must be {} or more",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be more than {}",
    "exclusiveMaximum": "must be less than {}",
    "multipleOf": "must be a multiple of {}",
    "const": "must be {}",
    "pattern": "must match the pattern {}",
    "minLength": "must have a length of {} or more",
    "maxLength": "must have a length of at most {}",
    "minItems": "must have {} or more items",
    "maxItems": "must have no more items than {}",
    "minProperties": "must have {} or more entries",
    "maxProperties": "must have no more entries than {}",
    "uniqueItems": "must not repeat an item",
    "items": "has more items than the provider takes",
    "unevaluatedItems": "has more items than the provider takes",
    "minContains": "must have {} or more items of the form that the provider requires",
    "maxContains": "must have no more than {} of the items that the provider limits",
    "x-secret": "must be a secret",
    "properties": "is not a key that the provider takes",
    "contains": "lacks an item that the provider requires",
    "additionalProperties": "is not a key that the provider takes",
    "propertyNames": "is not a key that the provider takes",
    "unevaluatedProperties": "is not a key that the provider takes",
    "anyOf": "must have one of the forms that the provider takes",
    "oneOf": "must have exactly one of the forms that the provider takes",
    "not": "has a form that the provider forbids",
}
_LISTED = {"enum", "const", "pattern", "multipleOf"} | {
    keyword for keyword in _RULES if keyword.startswith(("min", "max", "exclusive"))
}


def literal(value: object) -> str:
    """Returns a JSON value as it would be written in a manifest."""
    if isinstance(value, str):
        return quote(without_passwords(value))
    if isinstance(value, list | tuple):
        return shorten(f"[{', '.join(map(literal, value))}]")
    if isinstance(value, dict):
        return shorten(f"{{{', '.join(f'{literal(k)}: {literal(v)}' for k, v in value.items())}}}")
    return "null" if value is None else shorten(str(value).lower())


def rule(keyword: str, schema: SchemaObject) -> str:
    """Returns a keyword's constraint as a phrase, such as `must be at most 5`."""
    if keyword == "pattern" and "patternErrorMessage" in schema:
        return safe(str(schema["patternErrorMessage"]))
    if keyword == "enum" and schema["enum"]:
        return f"must be {join(map(literal, schema['enum']), 'or')}"
    if keyword == "type":
        return f"must be {join(map(kind_name, types_of(schema)), 'or')}"
    if keyword in ("anyOf", "oneOf"):
        options = list(map(_bare_required, schema["oneOf" if keyword == "oneOf" else "anyOf"]))
        if all(options):
            listed = join(map(quote_all, options), "or")
            return f"must have {'exactly one of ' if keyword == 'oneOf' else ''}{listed}"
    if keyword == "not" and (names := _bare_required(schema["not"])):
        return f"must not have {quote_all(names)}{' together' if len(names) > 1 else ''}"
    return _RULES.get(keyword, "is not allowed by the provider").format(
        literal(schema.get(keyword))
    )


def kind_names(kinds: tuple[str, ...]) -> str:
    """Returns the types in words. Integers are not listed if numbers are."""
    return join((kind_name(k) for k in kinds if k != "integer" or "number" not in kinds), "or")


def field_facts(parent: Field, name: str) -> str:
    """Returns a declared field's kind and constraints, on one line."""
    field = parent.child(name)
    assert field is not None
    facts = [kind_names(field.kinds)]
    if name in parent.defaults:
        facts.append(f"default {literal(parent.defaults[name])}")
    elif name in parent.required:
        facts.append("required")
    facts += [rule(key, each) for each in field.schemas for key in each if key in _LISTED]
    return "; ".join(facts)


def _bare_required(schema: Subschema) -> list[str]:
    """Returns a schema's required keys, if `required` is its only keyword."""
    return schema["required"] if isinstance(schema, dict) and list(schema) == ["required"] else []
