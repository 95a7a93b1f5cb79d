"""Reads a team's catalogue file, and finds every mistake in it."""

import re
from collections.abc import Iterator
from copy import copy
from typing import Any

from jsonschema import Draft202012Validator

from .. import dag
from ..diagnostics import CatalogueError, Diagnostic
from ..manifest.passwords import judge_passwords, written_in
from ..shapes.codes import InvalidValueError
from ..shapes.loader import load
from ..shapes.validated import Fields
from ..text.source import Span
from ..text.spelling import Speller
from ..text.wording import did_you_mean
from ..yaml.limits import DEPTH_LIMIT
from ..yaml.nodes import Mapping, Node, Scalar, descend, scalars_in, to_data, walk
from .behaviour import check_behaviour, read_behaviour
from .budget import Budget, OverBudgetError
from .catalogue import Catalogue, Provider, builtin_catalogue
from .defaults import DefaultChecker
from .effects import check_effects, read_effects
from .field import arguments_of
from .patterns import Matcher
from .schema import Json, Schema, every_schema, subschemas
from .secrecy import hidden_defaults
from .shape import CATALOGUE
from .wording import rule

_KEYWORDS = [
    *Draft202012Validator.VALIDATORS,
    *("$schema", "$defs", "$anchor", "$comment", "definitions", "then", "else", "title"),
    *("description", "default", "examples", "deprecated", "minContains", "maxContains"),
    *("readOnly", "writeOnly", "x-secret", "patternErrorMessage", "markdownDescription"),
    *("contentMediaType", "contentEncoding", "contentSchema"),
]
_PLANNED = {"name", "module", "version", "effects"}
_IS_SCHEMA = '"with" is JSON Schema 2020-12'


def catalogue_from_text(text: bytes | str, *, name: str = "providers.yaml") -> Catalogue:
    """Returns the built-in providers with those of a catalogue's text. Raises CatalogueError.

    `name` is what diagnostics call the text.
    """
    return Catalogue([*builtin_catalogue(), *read_catalogue(text, name)])


def read_catalogue(content: bytes | str, name: str) -> list[Provider]:
    """Returns the providers that a catalogue's text declares. Raises CatalogueError."""
    loaded = load(content, name, "catalogue", CATALOGUE)
    document, found = loaded.document, list[Diagnostic]()
    entries: tuple[Fields, ...] = loaded.fields.get("providers") or ()
    seen: set[tuple[str, ...]] = set()
    defaults = DefaultChecker(Matcher(Budget()))
    for entry in entries:
        try:
            found += _check_entry(entry, seen, defaults)
        except OverBudgetError as error:
            found.append(error.limit.exceeded(entry.values["with"]))
            break
    written = (parts for e in entries for node in _planned_texts(e) for parts in written_in(node))
    passwords, errors = judge_passwords(document, written)
    hidden = [*hidden_defaults(document, defaults.public), *(each.parts[0] for each in passwords)]
    if mistakes := loaded.mistakes(found + errors, hidden):
        raise CatalogueError(mistakes)
    return [Provider(_plain(entry)) for entry in entries]


def _planned_texts(entry: Fields) -> Iterator[Scalar]:
    """Yields the text of an entry that a plan may hold."""
    nodes = [entry.written(name) for name in entry.values.keys() & _PLANNED]
    for each in walk(entry.values["with"]) if entry.get("with") else ():
        names_fields = each.path and each.path[1] == "properties"
        if isinstance(each, Mapping) and not names_fields and (default := each.get("default")):
            nodes.append(default)
    for node in nodes:
        yield from scalars_in(node)


def _plain(entry: Fields) -> dict[str, Any]:
    texts = ("name", "module", "version", "capability", "description")
    data: dict[str, Any] = {name: entry.text(name) for name in texts}
    data["with"] = to_data(entry.values["with"]) if entry.get("with") else {}
    if entry.get("effects"):
        data["effects"] = read_effects(entry.within("effects"))
    data["behaviour"] = read_behaviour(entry.within("behaviour"))
    return data


def _invalid(at: Span, field: str, problem: str, advice: str) -> Diagnostic:
    return InvalidValueError(field, None, problem, None, advice, at=at)


def _check_entry(
    entry: Fields, seen: set[tuple[str, ...]], defaults: DefaultChecker
) -> Iterator[Diagnostic]:
    identity = tuple(map(entry.text, ("name", "module", "capability", "version")))
    if identity in seen and (name := entry.get("name") or entry.get("module")):
        problem = "is declared twice with one capability and version"
        yield _invalid(name, name.text, problem, "keep one of them")
    seen.add(identity)
    node = entry.get("with")
    schema: Any = to_data(node) if node else {}
    if node and (mistakes := _check_schema(node, schema, defaults)):
        yield from mistakes
    elif not entry.is_unknown("with"):
        arguments = arguments_of(schema)
        yield from check_effects(entry.within("effects"), arguments)
        yield from check_behaviour(entry.within("behaviour"), arguments)


def _check_schema(node: Node, schema: Any, defaults: DefaultChecker) -> list[Diagnostic]:
    """Each check counts on those before it."""
    if not isinstance(node, Mapping):
        return [_invalid(node, "with", "must be a mapping", _IS_SCHEMA)]
    for check in (_against_the_standard, _keywords, _references):
        if found := list(check(node, schema)):
            return found
    return defaults.check(node, schema)


def _against_the_standard(node: Node, schema: Any) -> Iterator[Diagnostic]:
    places = set()
    for path, cause in _meta_errors(schema):
        if (at := descend(node, path)) not in places:
            places.add(at)
            field = next((part for part in reversed(path) if isinstance(part, str)), "with")
            problem = rule(cause.validator, cause.schema)
            if cause.validator_value == ["object", "boolean"]:
                problem = "must be a schema, such as {type: string}"
            yield _invalid(at, field, problem, _IS_SCHEMA)


def _meta_errors(root: Json) -> Iterator[tuple[list[str | int], Any]]:
    """Checks one level at a time, and a level that aliases repeat only once."""
    validator = Draft202012Validator(Draft202012Validator.META_SCHEMA)
    checked = set()
    for path, each in every_schema(root):
        if (text := repr(level := _one_level(each))) not in checked:
            errors = list(validator.iter_errors(level))
            for cause in (error.context[0] if error.context else error for error in errors):
                yield [*path, *cause.absolute_path], cause
            if not errors:
                checked.add(text)


def _one_level(schema: Json) -> Json:
    """Returns the schema with `true` in place of its subschemas."""
    level = {keyword: copy(value) for keyword, value in schema.items()}
    for (keyword, *part), each in subschemas(schema):
        if isinstance(each, dict):
            holder: Any = level[str(keyword)] if part else level
            holder[part[0] if part else keyword] = True
    return level


def _keywords(node: Node, schema: Any) -> Iterator[Diagnostic]:
    """What JSON Schema lets pass in silence, though it cannot be meant."""
    speller = Speller(_KEYWORDS)
    if schema.get("type", "object") not in ("object", ["object"]):
        yield _invalid(descend(node, ["type"]), "type", 'must be "object" here', "remove it")
    for path, each in every_schema(schema):
        mapping = descend(node, path)
        assert isinstance(mapping, Mapping)
        for keyword, (key, value) in mapping.entries.items():
            if keyword == "$dynamicRef" or (keyword in ("$id", "$schema") and path):
                yield _invalid(key, keyword, "is not supported here", 'use "$ref" and "$defs"')
            elif keyword not in _KEYWORDS and keyword != "$id":
                meant = speller.closest(keyword)
                if not path or meant:
                    advice = did_you_mean(meant, 'declare fields under "properties"')
                    if meant == "x-secret" or not keyword.startswith("x-"):
                        yield _invalid(key, keyword, "is not a JSON Schema keyword", advice)
            elif keyword == "x-secret" and not isinstance(each[keyword], bool):
                yield _invalid(value, keyword, "must be true or false", "write x-secret: true")
            elif keyword in ("pattern", "patternProperties"):
                patterns = [each[keyword]] if keyword == "pattern" else each[keyword]
                if not all(map(_compiles, patterns)):
                    advice = "check its brackets and escapes; the dialect is Python's"
                    yield _invalid(value, keyword, "is not a valid regular expression", advice)


def _compiles(pattern: str) -> bool:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError):
        return False
    return True


def _references(node: Node, schema: Any) -> Iterator[Diagnostic]:
    references = Schema(schema)
    schemas = {id(each): (path, each) for path, each in every_schema(schema)}
    broken = [
        descend(node, [*path, "$ref"])
        for path, each in schemas.values()
        if "$ref" in each and not _leads_to_a_schema(references, each["$ref"], schemas)
    ]
    for at in broken:
        advice = 'put the schema under "$defs" and write "#/$defs/NAME"; nothing is ever fetched'
        yield _invalid(at, "$ref", 'must point to a schema inside this "with"', advice)
    if broken:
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
        yield _invalid(node, "with", problem, "point each reference at its final schema")


def _leads_to_a_schema(schema: Schema, reference: str, schemas: dict[int, Any]) -> bool:
    try:
        target = schema.follow(reference) if reference.startswith("#") else None
    except LookupError:
        return False
    return isinstance(target, bool) or id(target) in schemas
