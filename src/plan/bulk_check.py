"""A fast check that a stored plan matches its schema. jsonschema is then needed only for errors.

All values of one subschema, such as the ids of all steps, are checked together. For a large plan,
that takes a tenth of jsonschema's time.
"""

import operator
import re
from itertools import chain, groupby
from typing import Any, TypeAlias

_Schema: TypeAlias = Any  # as parsed by `json`
_Values: TypeAlias = list[Any]

_TYPES: dict[str, set[type]] = {
    "null": {type(None)},
    "boolean": {bool},
    "integer": {int},  # 2.0 is refused, because readers of plans expect an int
    "number": {int, float},
    "string": {str},
    "array": {list},
    "object": {dict},
}
_BOUNDS = {
    "minimum": ("number", operator.ge),
    "exclusiveMinimum": ("number", operator.gt),
    "maximum": ("number", operator.le),
    "minLength": ("string", operator.ge),
    "minItems": ("array", operator.ge),
    "minProperties": ("object", operator.ge),
    "maxProperties": ("object", operator.le),
}


def surely_fits(schema: _Schema, data: object) -> bool:
    """Returns True only if the data is valid. An unsupported keyword gives False."""
    return _fit(schema, [data], schema.get("$defs", {}))


def _fit(schema: _Schema, values: _Values, definitions: _Schema) -> bool:
    if not values or isinstance(schema, bool):
        return not values or schema is True
    present = set(map(type, values))
    if len(present) == 1 and not any(values):  # All are equal, such as empty lists.
        values = values[:1]
    return all(_holds(keyword, schema, values, present, definitions) for keyword in schema)


def _holds(
    keyword: str, schema: _Schema, values: _Values, present: set[type], definitions: _Schema
) -> bool:
    def of(kind: str) -> _Values:
        types = _TYPES[kind]
        return values if present <= types else [each for each in values if type(each) in types]

    def fit(subschema: _Schema, inner: _Values) -> bool:
        return _fit(subschema, inner, definitions)

    rule = schema[keyword]
    match keyword:
        case "$ref":
            return fit(definitions[rule.removeprefix("#/$defs/")], values)
        case "type":
            names = [rule] if isinstance(rule, str) else rule
            return present <= set().union(*(_TYPES[name] for name in names))
        case "enum" | "const":
            return set(map(repr, values)) <= set(map(repr, rule if keyword == "enum" else [rule]))
        case "pattern":
            return all(map(re.compile(rule).search, of("string")))
        case "items":
            return fit(rule, list(chain.from_iterable(of("array"))))
        case "required":
            return all(map(set(rule).issubset, set(map(tuple, of("object")))))
        case "propertyNames":
            return fit(rule, list(set().union(*of("object"))))
        case "properties":
            columns = _columns(of("object"))
            return all(fit(rule[key], columns[key]) for key in rule if key in columns)
        case "additionalProperties":
            known = schema.get("properties", {}).keys()
            if set().union(*of("object")) <= known:
                return True
            return fit(
                rule, [v for each in of("object") for k, v in each.items() if k not in known]
            )
        case "anyOf" | "oneOf":
            counts = {sum(fit(option, [each]) for option in rule) for each in _distinct(values)}
            return counts == {1} if keyword == "oneOf" else 0 not in counts
        case _ if keyword in _BOUNDS:
            kind, compare = _BOUNDS[keyword]
            sizes = of(kind) if kind == "number" else map(len, of(kind))
            return all(compare(size, rule) for size in set(sizes))
    return keyword in ("$schema", "$defs", "title", "description")


def _distinct(values: _Values) -> _Values:
    return list({repr(each): each for each in values}.values())


def _columns(objects: _Values) -> dict[str, _Values]:
    """Returns, for each key, its values in all the objects."""
    columns: dict[str, _Values] = {}
    for keys, alike in groupby(objects, tuple):
        for key, values in zip(keys, zip(*map(dict.values, alike), strict=True), strict=True):
            columns.setdefault(key, []).extend(values)
    return columns
