"""Finds the errors in a user's JSON Schema itself."""

import re
from collections.abc import Container, Iterator
from typing import Any, cast

from ... import dag
from ...diagnostics import Diagnostic, Fix
from ...diagnostics.limits import DEPTH_LIMIT
from ...diagnostics.source import Span
from ...diagnostics.spelling import Speller
from ...diagnostics.wording import did_you_mean
from ...syntax.shapes.codes import InvalidValueError
from ...syntax.yaml.edits import guess
from ...syntax.yaml.nodes import Mapping, Node, descend
from ..values import Value
from .evaluator import Evaluator
from .graph import ANY_KIND, Schema, SchemaObject, every_schema
from .patterns import Budget, Matcher, OverBudgetError
from .wording import rule

# The meta-schema, which every schema must fit. It contains itself, in place of a `$ref`.
_META: Any = {"type": ["object", "boolean"]}
_NAMES = {"type": "array", "items": {"type": "string"}, "uniqueItems": True}
_KIND = {"enum": sorted([*ANY_KIND, "null"])}
_KINDS = {"items": _KIND, "minItems": 1, "uniqueItems": True}
_COUNT = {"type": "integer", "minimum": 0}
_RULES = {
    "const default x-secret patternErrorMessage markdownDescription": True,
    "$schema $ref $dynamicRef $comment title description pattern format": {"type": "string"},
    "contentMediaType contentEncoding": {"type": "string"},
    "$id": {"type": "string", "pattern": "^[^#]*#?$"},
    "$anchor $dynamicAnchor": {"type": "string", "pattern": "^[A-Za-z_][-A-Za-z0-9._]*$"},
    "$vocabulary": {"type": "object", "additionalProperties": {"type": "boolean"}},
    "uniqueItems deprecated readOnly writeOnly": {"type": "boolean"},
    "enum examples": {"type": "array"},
    "minimum maximum exclusiveMinimum exclusiveMaximum": {"type": "number"},
    "multipleOf": {"type": "number", "exclusiveMinimum": 0},
    "minLength maxLength minProperties maxProperties": _COUNT,
    "minItems maxItems minContains maxContains": _COUNT,
    "type": {"if": {"type": "array"}, "then": _KINDS, "else": _KIND},
    "required": _NAMES,
    "dependentRequired": {"type": "object", "additionalProperties": _NAMES},
    "additionalProperties unevaluatedProperties propertyNames contentSchema": _META,
    "items unevaluatedItems contains not if then else": _META,
    "allOf anyOf oneOf prefixItems": {"type": "array", "items": _META, "minItems": 1},
    "properties patternProperties dependentSchemas $defs definitions": {
        "type": "object",
        "additionalProperties": _META,
    },
}
KEYWORDS = {keyword: rule for names, rule in _RULES.items() for keyword in names.split()}
_META["properties"] = KEYWORDS

_IS_SCHEMA = '"{}" is JSON Schema 2020-12'


def schema_mistakes(node: Node, schema: SchemaObject, name: str = "with") -> list[Diagnostic]:
    """Returns the errors of the first check that fails. Each assumes the earlier ones passed.

    `name` is the field that holds the schema. The schema of `with` must describe a mapping.
    """
    if not isinstance(node, Mapping):
        return [_invalid(node, name, "must be a mapping", _IS_SCHEMA.format(name))]
    for check in (_check_standard, _check_keywords, _check_references):
        if diagnostics := list(check(node, schema, name)):
            return diagnostics
    return []


def _invalid(at: Span, field: str, problem: str, advice: str, fix: Fix | None = None) -> Diagnostic:
    return InvalidValueError(field, None, problem, None, advice, at=at, fix=fix)


def _check_standard(node: Node, schema: SchemaObject, name: str) -> Iterator[Diagnostic]:
    evaluator = Evaluator(Schema(_META), Matcher(Budget()))
    try:
        violations = evaluator.violations(_META, cast(Value, schema))
    except OverBudgetError as error:
        yield error.limit.exceeded(node)
        return
    # Aliases may lead to one node by several paths.
    for at, each in {descend(node, each.path): each for each in reversed(violations)}.items():
        field = next((part for part in reversed(each.path) if isinstance(part, str)), name)
        problem = rule(each.keyword, each.schema)
        if each.schema is _META:
            problem = "must be a schema, such as {type: string}"
        yield _invalid(at, field, problem, _IS_SCHEMA.format(name))


def _check_keywords(node: Node, schema: SchemaObject, name: str) -> Iterator[Diagnostic]:
    """Yields the errors that the meta-schema allows, such as a typo in a keyword."""
    speller = Speller(sorted(KEYWORDS.keys() - {"$id"}))
    if name == "with" and schema.get("type", "object") not in ("object", ["object"]):
        yield _invalid(descend(node, ["type"]), "type", 'must be "object" here', "remove it")
    for path, each in every_schema(schema):
        mapping = descend(node, path)
        assert isinstance(mapping, Mapping)
        for keyword, (key, value) in mapping.entries.items():
            if keyword == "$dynamicRef" or (keyword in ("$id", "$schema") and path):
                yield _invalid(key, keyword, "is not supported here", 'use "$ref" and "$defs"')
            elif keyword not in KEYWORDS:
                meant = speller.closest(keyword)
                is_extension = keyword.startswith("x-") and meant != "x-secret"
                if (meant or not path) and not is_extension:
                    problem = "is not a JSON Schema keyword"
                    advice = did_you_mean(meant, 'declare fields under "properties"')
                    yield _invalid(key, keyword, problem, advice, guess(key, meant))
            elif keyword == "x-secret" and not isinstance(each["x-secret"], bool):
                yield _invalid(value, keyword, "must be true or false", "write x-secret: true")
            elif keyword in ("pattern", "patternProperties"):
                patterns = [each["pattern"]] if keyword == "pattern" else each["patternProperties"]
                if not all(map(_compiles, patterns)):
                    advice = "check its brackets and escapes; the dialect is Python's"
                    yield _invalid(value, keyword, "is not a valid regular expression", advice)


def _compiles(pattern: str) -> bool:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError):
        return False
    return True


def _check_references(node: Node, schema: SchemaObject, name: str) -> Iterator[Diagnostic]:
    references = Schema(schema)
    schemas = {id(each): (path, each) for path, each in every_schema(schema)}
    targets = {path: each["$ref"] for path, each in schemas.values() if "$ref" in each}
    broken = [path for path in targets if not _leads_to_schema(references, targets[path], schemas)]
    for path in broken:
        at = descend(node, [*path, "$ref"])
        advice = 'put the schema under "$defs" and write "#/$defs/NAME"; nothing is ever fetched'
        yield _invalid(at, "$ref", f'must point to a schema inside this "{name}"', advice)
    if broken or not targets:
        return
    graph = {
        key: [
            id(other)
            for other in (*references.in_place(each, maybe=True), each.get("not"), each.get("if"))
            if isinstance(other, dict)
        ]
        for key, (_, each) in schemas.items()
    }
    for group in dag.cyclic_groups(graph):
        path = next(schemas[key][0] for key in group if "$ref" in schemas[key][1])
        advice = "a schema may refer to itself only for a part of its value"
        yield _invalid(descend(node, [*path, "$ref"]), "$ref", "leads back to itself", advice)
    if len(dag.waves(graph)) > DEPTH_LIMIT.maximum:
        problem = f"refers onward more than {DEPTH_LIMIT.maximum} times for one value"
        yield _invalid(node, name, problem, "point each reference at its final schema")


def _leads_to_schema(schema: Schema, reference: str, schemas: Container[int]) -> bool:
    try:
        target = schema.follow(reference) if reference.startswith("#") else None
    except LookupError:
        return False
    return isinstance(target, bool) or id(target) in schemas
