"""The type of a JSON Schema, and walks over its subschemas, references and types."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TypeAlias, TypedDict, cast

from ... import dag
from ...syntax.yaml.scalars import kind_of
from ..values import Value

Subschema: TypeAlias = "SchemaObject | bool"

# The keywords that are not valid Python identifiers.
_NonIdentifierKeywords = TypedDict(
    "_NonIdentifierKeywords",
    {
        "$ref": str,
        "not": "Subschema",
        "if": "Subschema",
        "else": "Subschema",
        "x-secret": bool,
    },
    total=False,
)


class SchemaObject(_NonIdentifierKeywords, total=False):
    """The keywords that our code accesses by name."""

    type: str | list[str]
    enum: list[Value]
    const: Value
    default: Value
    description: str

    allOf: list[Subschema]
    anyOf: list[Subschema]
    oneOf: list[Subschema]
    then: Subschema

    minimum: float
    maximum: float
    exclusiveMinimum: float
    exclusiveMaximum: float
    multipleOf: float

    pattern: str
    patternErrorMessage: Value

    prefixItems: list[Subschema]
    items: Subschema
    unevaluatedItems: Subschema
    contains: Subschema
    minContains: int
    maxContains: int
    uniqueItems: bool

    properties: dict[str, Subschema]
    patternProperties: dict[str, Subschema]
    additionalProperties: Subschema
    unevaluatedProperties: Subschema
    propertyNames: Subschema
    required: list[str]
    dependentRequired: dict[str, list[str]]
    dependentSchemas: dict[str, Subschema]
    minProperties: int


Path = tuple[str | int, ...]
Kinds = frozenset[str] | None  # None if a schema does not restrict the type

ANY_KIND = ("string", "number", "integer", "boolean", "array", "object")
ONLY_SECRET = frozenset({"secret"})

_SINGLE_SUBSCHEMA = (
    *("additionalProperties", "unevaluatedProperties", "propertyNames", "items"),
    *("unevaluatedItems", "contains", "not", "if", "then", "else"),
)
_SUBSCHEMA_LISTS = ("allOf", "anyOf", "oneOf", "prefixItems")
_SUBSCHEMA_MAPS = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")


class Schema:
    """A whole schema, with caches of its references' targets and its subschemas' types."""

    def __init__(self, root: SchemaObject) -> None:
        self.root = root
        self._targets: dict[str, Subschema] = {}
        self._kinds: dict[int, Kinds] = {}

    def follow(self, reference: str) -> Subschema:
        """Returns the target of a `$ref` inside the schema. Raises LookupError if there is none."""
        if reference not in self._targets:
            from referencing.exceptions import Unresolvable

            try:
                self._targets[reference] = self._resolve(reference)
            except (Unresolvable, TypeError, ValueError):  # the last two: a pointer into a scalar
                raise LookupError(reference) from None
        return self._targets[reference]

    @cached_property
    def _resolve(self) -> Callable[[str], Subschema]:
        from referencing import Registry  # slow to import, and no built-in provider has a `$ref`
        from referencing.jsonschema import DRAFT202012

        resolver = (
            Registry().with_resource("", DRAFT202012.create_resource(self.root)).crawl().resolver()
        )
        return lambda reference: cast(Subschema, resolver.lookup(reference).contents)

    def in_place(self, schema: SchemaObject, maybe: bool) -> list[SchemaObject]:
        """Returns the subschemas that apply, or with `maybe` may apply, to the same value."""
        inner: list[Subschema | None] = [*schema.get("allOf", ())]
        if "$ref" in schema:
            inner.append(self.follow(schema["$ref"]))
        if maybe:
            inner += [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
            inner += [schema.get("then"), schema.get("else")]
            inner += schema.get("dependentSchemas", {}).values()
        return [each for each in inner if isinstance(each, dict)]

    def reach(self, starts: Iterable[Subschema], maybe: bool) -> list[SchemaObject]:
        """Returns the schemas and, recursively, their `in_place` subschemas, without duplicates."""
        reached: dict[int, SchemaObject] = {}
        pending = [each for each in starts if isinstance(each, dict)][::-1]
        while pending:
            if id(schema := pending.pop()) not in reached:
                reached[id(schema)] = schema
                pending += reversed(self.in_place(schema, maybe))
        return list(reached.values())

    @cached_property
    def secret_holders(self) -> set[int]:
        """The ids of the subschemas whose value may be a secret."""
        return self.holders(lambda each: each.get("x-secret") is True, maybe=True)

    def holders(self, test: Callable[[SchemaObject], bool], maybe: bool) -> set[int]:
        """Returns the ids of the subschemas that pass the test, directly or through `in_place`."""
        users: dict[int, list[int]] = {}
        passing = []
        for _, each in every_schema(self.root):
            if test(each):
                passing.append(id(each))
            for inner in self.in_place(each, maybe):
                users.setdefault(id(inner), []).append(id(each))
        return set(dag.reachable(passing, lambda key: users.get(key, ()), set()))

    def kinds(self, schema: Subschema) -> Kinds:
        """Returns the types of value that a subschema allows."""
        if isinstance(schema, bool):
            return None if schema else frozenset()
        if id(schema) not in self._kinds:
            limits = [self.kinds(each) for each in self.in_place(schema, maybe=False)]
            if schema.get("x-secret") is True:
                limits.append(ONLY_SECRET)
            if "type" in schema:
                limits.append(frozenset(kinds_of_type(schema)))
            if "enum" in schema or "const" in schema:
                values = schema["enum"] if "enum" in schema else [schema["const"]]
                limits.append(_with_whole_numbers(map(kind_of, values)))
            for options in filter(None, (schema.get("anyOf"), schema.get("oneOf"))):
                limits.append(union(list(map(self.kinds, options))))
            self._kinds[id(schema)] = intersection(limits)
        return self._kinds[id(schema)]


def names_in(schema: SchemaObject) -> Iterator[str]:
    """Yields the keys that a schema's own keywords name."""
    yield from schema.get("properties", ())
    yield from schema.get("required", ())
    yield from schema.get("dependentRequired", ())
    yield from schema.get("dependentSchemas", ())
    for names in schema.get("dependentRequired", {}).values():
        yield from names


def types_of(schema: SchemaObject) -> list[str]:
    """Returns a schema's own `type` as a list."""
    named = schema.get("type", [])
    return [named] if isinstance(named, str) else list(named)


def kinds_of_type(schema: SchemaObject) -> tuple[str, ...]:
    """Returns the types that a schema's own `type` allows, in the usual order."""
    kinds = _with_whole_numbers(types_of(schema))
    return tuple(kind for kind in (*ANY_KIND, "null") if kind in kinds)


def _with_whole_numbers(kinds: Iterable[str]) -> frozenset[str]:
    named = frozenset(kinds)
    return named | {"integer"} if "number" in named else named


def union(options: list[Kinds]) -> Kinds:
    """Returns the types that at least one option allows."""
    return frozenset(kind for each in options for kind in (ANY_KIND if each is None else each))


def intersection(limits: list[Kinds]) -> Kinds:
    """Returns the types that all limits allow.

    A secret needs only one limit to allow it, because the other limits apply to its text.
    """
    given = [each for each in limits if each is not None]
    if not given:
        return None
    return frozenset.intersection(*given) | (ONLY_SECRET & frozenset[str]().union(*given))


def every_schema(schema: object) -> Iterator[tuple[Path, SchemaObject]]:
    """Yields a schema and all its nested schemas, with their paths. The schema may be invalid."""
    pending: list[tuple[Path, object]] = [((), schema)]
    while pending:
        path, schema = pending.pop()
        if isinstance(schema, dict):
            yield path, (typed := cast(SchemaObject, schema))
            pending += reversed([((*path, *at), each) for at, each in _subschemas(typed)])


def _subschemas(schema: SchemaObject) -> Iterator[tuple[Path, object]]:
    """Yields the direct subschemas with their paths. They may be invalid."""
    for keyword, value in schema.items():
        if keyword in _SINGLE_SUBSCHEMA:
            yield (keyword,), value
        elif keyword in _SUBSCHEMA_LISTS and isinstance(value, list):
            yield from (((keyword, index), each) for index, each in enumerate(value))
        elif keyword in _SUBSCHEMA_MAPS and isinstance(value, dict):
            yield from (((keyword, name), each) for name, each in value.items())
