"""Finds the errors in a user's JSON Schema itself."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ... import dag
from ...diagnostics import Diagnostic, Fix
from ...diagnostics.limits import DEPTH_LIMIT, FINDING_LIMIT
from ...diagnostics.source import Span
from ...diagnostics.spelling import Speller
from ...diagnostics.wording import did_you_mean
from ...syntax.shapes.codes import InvalidValueError
from ...syntax.yaml.edits import guess
from ...syntax.yaml.nodes import Mapping, Node, descend
from .evaluator import Evaluator
from .graph import ANY_KIND, CONTAINERS, IN_PLACE, Path, Schema, SchemaObject, every_schema
from .patterns import Budget, Matcher, OverBudgetError
from .wording import rule
from .written import SchemaNodes

# The meta-schema, as a rule for each keyword's value. Subschemas are checked one by one.
_SCHEMA = {"type": ["object", "boolean"]}
_LIST = {"type": "array"}
_NAMES = {"type": "array", "items": {"type": "string"}, "uniqueItems": True}
_KIND = {"enum": sorted([*ANY_KIND, "null"])}
_KINDS = {"items": _KIND, "minItems": 1, "uniqueItems": True}
_COUNT = {"type": "integer", "minimum": 0}
_RULES: dict[str, Any] = {
    "const default x-secret patternErrorMessage markdownDescription": True,
    "$schema $ref $dynamicRef $comment title description pattern format": {"type": "string"},
    "contentMediaType contentEncoding": {"type": "string"},
    "$id": {"type": "string", "pattern": "^[^#]*#?$"},
    "$anchor $dynamicAnchor": {"type": "string", "pattern": "^[A-Za-z_][-A-Za-z0-9._]*$"},
    "$vocabulary": {"type": "object", "additionalProperties": {"type": "boolean"}},
    "uniqueItems deprecated readOnly writeOnly": {"type": "boolean"},
    "enum examples": _LIST,
    "minimum maximum exclusiveMinimum exclusiveMaximum": {"type": "number"},
    "multipleOf": {"type": "number", "exclusiveMinimum": 0},
    "minLength maxLength minProperties maxProperties": _COUNT,
    "minItems maxItems minContains maxContains": _COUNT,
    "type": {"if": {"type": "array"}, "then": _KINDS, "else": _KIND},
    "required": _NAMES,
    "dependentRequired": {"type": "object", "additionalProperties": _NAMES},
    "additionalProperties unevaluatedProperties propertyNames contentSchema": _SCHEMA,
    "items unevaluatedItems contains not if then else": _SCHEMA,
    "allOf anyOf oneOf prefixItems": {"type": "array", "minItems": 1},
    "properties patternProperties dependentSchemas $defs definitions": {"type": "object"},
}
KEYWORDS = {keyword: rule for names, rule in _RULES.items() for keyword in names.split()}

_IS_SCHEMA = '"{}" is JSON Schema 2020-12'


def keyword_speller() -> Speller:
    """Returns a speller for keywords. The schemas of one file share it, which bounds its work."""
    return Speller(sorted(KEYWORDS.keys() - {"$id"}))


def schema_mistakes(
    node: Node, schema: SchemaObject, name: str = "with", speller: Speller | None = None
) -> list[Diagnostic]:
    """Returns the errors of the first check that fails. Each assumes the earlier ones passed.

    `name` is the field that holds the schema. The schema of `with` must describe a mapping.
    """
    if not isinstance(node, Mapping):
        return [_invalid(node, name, "must be a mapping", _IS_SCHEMA.format(name))]
    whole, nodes = Schema(schema), SchemaNodes(node, schema)
    diagnostics: dict[Span, Diagnostic] = {}  # Aliases may lead to one node by several paths.
    for check in (
        _check_standard(whole, nodes, name),
        _check_keywords(whole, nodes, name, speller or keyword_speller()),
        _check_references(whole, nodes, name),
    ):
        for each in check:
            diagnostics.setdefault(each.at, each)
            if len(diagnostics) > FINDING_LIMIT.maximum:
                break
        if diagnostics:
            break
    return list(diagnostics.values())


def _invalid(at: Span, field: str, problem: str, advice: str, fix: Fix | None = None) -> Diagnostic:
    return InvalidValueError(field, None, problem, None, advice, at=at, fix=fix)


def _check_standard(whole: Schema, nodes: SchemaNodes, name: str) -> Iterator[Diagnostic]:
    evaluator = Evaluator(Schema({}), Matcher(Budget()))
    pending = whole.subschemas[::-1]
    try:
        while pending:
            for keyword, value in (schema := pending.pop()).items():
                if keyword == "contentSchema":  # No other check looks inside it.
                    pending += every_schema(value)
                for path, problem in _problems(keyword, value, evaluator):
                    field = next((each for each in path[::-1] if isinstance(each, str)), keyword)
                    at = descend(nodes[schema], [keyword, *path])
                    yield _invalid(at, field, problem, _IS_SCHEMA.format(name))
    except OverBudgetError as error:
        yield error.limit.exceeded(nodes[whole.root])


def _problems(keyword: str, value: Any, evaluator: Evaluator) -> Iterator[tuple[Path, str]]:
    """Yields each problem in a keyword's value with its path, but none inside a subschema."""
    parts: Iterable[tuple[Path, object]] = ()
    if (required := KEYWORDS.get(keyword, True)) is _SCHEMA:
        parts = [((), value)]
    elif value and isinstance(value, CONTAINERS.get(keyword) or ()):
        entries = value.items() if isinstance(value, dict) else enumerate(value)
        parts = (((key,), each) for key, each in entries)
    elif required is not True and not (required is _LIST and isinstance(value, list)):
        for each in evaluator.violations(required, value):
            yield each.path, rule(each.keyword, each.schema)
    for path, part in parts:
        if not isinstance(part, (dict, bool)):
            yield path, "must be a schema, such as {type: string}"


def _check_keywords(
    whole: Schema, nodes: SchemaNodes, name: str, speller: Speller
) -> Iterator[Diagnostic]:
    """Yields the errors that the meta-schema allows, such as a typo in a keyword."""
    root = whole.root
    if name == "with" and root.get("type", "object") not in ("object", ["object"]):
        yield _invalid(descend(nodes[root], ["type"]), "type", 'must be "object" here', "remove it")
    for each in whole.subschemas:
        for keyword in each:
            if keyword == "$dynamicRef" or (keyword in ("$id", "$schema") and each is not root):
                key = nodes[each].entries[keyword][0]
                yield _invalid(key, keyword, "is not supported here", 'use "$ref" and "$defs"')
            elif keyword not in KEYWORDS:
                meant = speller.closest(keyword)
                is_extension = keyword.startswith("x-") and meant != "x-secret"
                if (meant or each is root) and not is_extension:
                    key, problem = nodes[each].entries[keyword][0], "is not a JSON Schema keyword"
                    advice = did_you_mean(meant, 'declare fields under "properties"')
                    yield _invalid(key, keyword, problem, advice, guess(key, meant))
            elif keyword == "x-secret" and not isinstance(each["x-secret"], bool):
                value = nodes[each].entries[keyword][1]
                yield _invalid(value, keyword, "must be true or false", "write x-secret: true")
            elif keyword in ("pattern", "patternProperties"):
                patterns = [each["pattern"]] if keyword == "pattern" else each["patternProperties"]
                if not all(map(_compiles, patterns)):
                    value = nodes[each].entries[keyword][1]
                    advice = "check its brackets and escapes; the dialect is Python's"
                    yield _invalid(value, keyword, "is not a valid regular expression", advice)


def _compiles(pattern: str) -> bool:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError, ValueError):  # the last: flags that conflict
        return False
    return True


def _check_references(whole: Schema, nodes: SchemaNodes, name: str) -> Iterator[Diagnostic]:
    referring = {id(each): each for each in whole.subschemas if "$ref" in each}
    if not referring:
        return
    targets = {key: _target_id(whole, each["$ref"]) for key, each in referring.items()}
    invalid = set(targets.values()).difference(map(id, [True, False, *every_schema(whole.root)]))
    broken = [each for key, each in referring.items() if targets[key] in invalid]
    for each in broken:
        at = descend(nodes[each], ["$ref"])
        advice = 'put the schema under "$defs" and write "#/$defs/NAME"; nothing is ever fetched'
        yield _invalid(at, "$ref", f'must point to a schema inside this "{name}"', advice)
    if broken:
        return
    keywords = IN_PLACE | {"not", "if"}
    leading_on = {
        id(each): each for each in whole.subschemas if not each.keys().isdisjoint(keywords)
    }
    graph = {
        key: [
            id(other)
            for other in (*whole.in_place(each, maybe=True), each.get("not"), each.get("if"))
            if id(other) in leading_on
        ]
        for key, each in leading_on.items()
    }
    waves = dag.waves(graph)
    for group in dag.cyclic_groups(graph) if sum(map(len, waves)) < len(graph) else ():
        each = next(referring[key] for key in group if key in referring)
        advice = "a schema may refer to itself only for a part of its value"
        yield _invalid(descend(nodes[each], ["$ref"]), "$ref", "leads back to itself", advice)
    if len(waves) > DEPTH_LIMIT.maximum:
        problem = f"refers onward more than {DEPTH_LIMIT.maximum} times for one value"
        yield _invalid(nodes[whole.root], name, problem, "point each reference at its final schema")


def _target_id(whole: Schema, reference: str) -> int | None:
    try:
        return id(whole.follow(reference))
    except LookupError:
        return None
