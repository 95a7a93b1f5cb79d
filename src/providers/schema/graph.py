"""The type of a JSON Schema, and walks over its subschemas, references and types."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, TypeAlias, TypedDict, cast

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

# The keywords that hold subschemas, and whether they hold a list or a mapping of them, or just one.
CONTAINERS: dict[str, type[Any] | None] = {
    **dict.fromkeys(("additionalProperties", "unevaluatedProperties", "propertyNames", "items")),
    **dict.fromkeys(("unevaluatedItems", "contains", "not", "if", "then", "else")),
    **dict.fromkeys(("allOf", "anyOf", "oneOf", "prefixItems"), list),
    **dict.fromkeys(("properties", "patternProperties", "dependentSchemas"), dict),
    **dict.fromkeys(("$defs", "definitions"), dict),
}
IN_PLACE = frozenset({"$ref", "allOf", "anyOf", "oneOf", "then", "else", "dependentSchemas"})
_LIMIT_KINDS = IN_PLACE | {"x-secret", "type", "enum", "const"}


class Schema:
    """A whole schema, with caches of its references' targets and its subschemas' types."""

    def __init__(self, root: SchemaObject) -> None:
        self.root = root
        self._targets: dict[str, Subschema] = {}
        self._kinds: dict[int, Kinds] = {}

    @cached_property
    def subschemas(self) -> list[SchemaObject]:
        """The root and all its nested schemas, except the empty ones, which say nothing."""
        return list(filter(None, every_schema(self.root)))

    def follow(self, reference: str) -> Subschema:
        """Returns the target of a `$ref` inside the schema. Raises LookupError if there is none."""
        if reference not in self._targets:
            try:
                self._targets[reference] = self._resolve(reference)
            except (TypeError, ValueError):  # a pointer into a scalar, or a name for an index
                raise LookupError(reference) from None
        return self._targets[reference]

    def _resolve(self, reference: str) -> Subschema:
        from urllib.parse import unquote  # slow to import, and no built-in provider has a `$ref`

        if not reference.startswith("#/"):
            return self._anchors[reference]
        target: Any = self.root
        for part in unquote(reference[2:]).split("/"):
            name = part.replace("~1", "/").replace("~0", "~")
            target = target[int(name) if isinstance(target, list) else name]
        return cast(Subschema, target)

    @cached_property
    def _anchors(self) -> dict[str, SchemaObject]:
        return {"#": self.root} | {
            f"#{each.get(keyword)}": each
            for each in reversed(self.subschemas)
            for keyword in ("$anchor", "$dynamicAnchor")
            if keyword in each
        }

    def in_place(self, schema: SchemaObject, maybe: bool) -> list[SchemaObject]:
        """Returns the subschemas that apply, or with `maybe` may apply, to the same value.

        Empty ones are left out.
        """
        if schema.keys().isdisjoint(IN_PLACE):
            return []
        inner: list[Subschema | None] = [*schema.get("allOf", ())]
        if "$ref" in schema:
            inner.append(self.follow(schema["$ref"]))
        if maybe:
            inner += [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
            inner += [schema.get("then"), schema.get("else")]
            inner += schema.get("dependentSchemas", {}).values()
        return [each for each in inner if each and isinstance(each, dict)]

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
        passing = [id(each) for each in self.subschemas if test(each)]
        for each in self.subschemas if passing else ():
            for inner in self.in_place(each, maybe):
                if test(inner) or not inner.keys().isdisjoint(IN_PLACE):
                    users.setdefault(id(inner), []).append(id(each))
        return set(dag.reachable(passing, lambda key: users.get(key, ()), set()))

    def kinds(self, schema: Subschema) -> Kinds:
        """Returns the types of value that a subschema allows."""
        if isinstance(schema, bool) or schema.keys().isdisjoint(_LIMIT_KINDS):
            return frozenset() if schema is False else None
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
    return frozenset(kind for each in {*options} for kind in (ANY_KIND if each is None else each))


def intersection(limits: list[Kinds]) -> Kinds:
    """Returns the types that all limits allow.

    A secret needs only one limit to allow it, because the other limits apply to its text.
    """
    given = [each for each in limits if each is not None]
    if not given:
        return None
    return frozenset.intersection(*given) | (ONLY_SECRET & frozenset[str]().union(*given))


def every_schema(schema: object) -> list[SchemaObject]:
    """Returns a schema and all its nested schemas, in the order of the text. It may be invalid."""
    schemas, pending = [], [schema]
    while pending:
        if isinstance(schema := pending.pop(), dict):
            schemas.append(schema)
            for keyword in reversed(schema):
                value, container = schema[keyword], CONTAINERS.get(keyword)
                if container and isinstance(value, container):
                    pending += reversed(value.values() if isinstance(value, dict) else value)
                elif not container and keyword in CONTAINERS:
                    pending.append(value)
    return cast("list[SchemaObject]", schemas)
