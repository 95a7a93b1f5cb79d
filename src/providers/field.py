"""What a provider's JSON Schema says of one value: its kinds, its parts, and if it is secret."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from ..manifest.scalars import kind_of

ANY_KIND = ("string", "number", "integer", "boolean", "array", "object")


class Field:
    """`certain` holds the subschemas that apply to the value, `possible` those that may."""

    def __init__(self, root: Any, certain: list[Any], possible: list[Any]) -> None:
        self._root = root
        self.schemas = _reach(root, certain, maybe=False)
        self._possible = _reach(root, certain + possible, maybe=True)
        self._declared = certain or possible
        self._alternatives = not certain
        self._children: dict[str | int, Field | None] = {}
        self.secret = any(schema.get("x-secret") is True for schema in self._possible)

    @cached_property
    def kinds(self) -> tuple[str, ...]:
        if self.secret:
            return ("secret",)
        each = [_kinds(self._root, schema) for schema in self._declared]
        kinds = _union(each) if self._alternatives else _intersection(each)
        return tuple(kind for kind in (*ANY_KIND, "null") if kind in kinds) if kinds else ANY_KIND

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The keys that a mapping here is declared to have."""
        named = (
            (*each.get("properties", ()), *each.get("required", ())) for each in self._possible
        )
        return tuple(dict.fromkeys(name for names in named for name in names))

    @cached_property
    def required(self) -> tuple[str, ...]:
        return tuple(name for each in self.schemas for name in each.get("required", ()))

    @cached_property
    def closed(self) -> bool:
        """Whether the schema forbids keys that it does not declare."""
        closers = ("additionalProperties", "unevaluatedProperties")
        return any(each.get(closer) is False for each in self.schemas for closer in closers)

    @property
    def open(self) -> bool:
        """Whether the schema declares keys that it does not name."""
        return any(
            each.get("patternProperties") or each.get("additionalProperties", False) is not False
            for each in self._possible
        )

    @cached_property
    def defaults(self) -> dict[str, Any]:
        children = ((name, self.child(name)) for name in self.names)
        return {
            name: each["default"]
            for name, child in children
            for each in reversed(child.schemas if child else [])
            if "default" in each
        }

    @property
    def description(self) -> str:
        return str(
            next((each["description"] for each in self._possible if "description" in each), "")
        )

    @property
    def choices(self) -> list[Any]:
        return [
            value
            for each in self._possible
            for value in ([each["const"]] if "const" in each else each.get("enum", ()))
        ]

    def child(self, part: str | int) -> Field | None:
        """The field under a key or index, if the schema declares one."""
        if isinstance(part, int):
            part = min(part, self._prefix_length)
        if part not in self._children:
            certain = [sub for each in self.schemas for sub in _subschemas(each, part)]
            possible = [sub for each in self._possible for sub in _subschemas(each, part)]
            if not possible and part not in self.names:
                return None
            self._children[part] = Field(self._root, certain, possible)
        return self._children[part]

    @cached_property
    def _prefix_length(self) -> int:
        return max((len(each.get("prefixItems", ())) for each in self._possible), default=0)


def follow(root: Any, reference: str) -> Any:
    """The target of a `$ref` inside the schema. Raises LookupError if there is none."""
    from urllib.parse import unquote

    pointer = unquote(reference[1:])
    if pointer[:1] not in ("", "/"):
        return {each.get("$anchor"): each for _, each in every_schema(root)}[pointer]
    target = root
    for part in pointer.split("/")[1:]:
        if isinstance(target, list) and part.isdecimal():
            target = target[int(part)]
        elif isinstance(target, dict):
            target = target[part.replace("~1", "/").replace("~0", "~")]
        else:
            raise LookupError(reference)
    return target


_HOLD_ONE = (
    *("additionalProperties", "unevaluatedProperties", "propertyNames", "items"),
    *("unevaluatedItems", "contains", "not", "if", "then", "else"),
)
_HOLD_LISTS = ("allOf", "anyOf", "oneOf", "prefixItems")
_HOLD_NAMED = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")


def every_schema(schema: Any, *path: str | int) -> Iterator[tuple[list[str | int], Any]]:
    """A schema and each one written inside it, with its path."""
    if not isinstance(schema, dict):
        return
    yield list(path), schema
    for keyword, value in schema.items():
        if keyword in _HOLD_ONE:
            yield from every_schema(value, *path, keyword)
        elif keyword in _HOLD_LISTS or keyword in _HOLD_NAMED:
            for part, each in value.items() if keyword in _HOLD_NAMED else enumerate(value):
                yield from every_schema(each, *path, keyword, part)


def in_place(root: Any, schema: dict[str, Any], maybe: bool) -> list[Any]:
    """The subschemas that apply to the same value as the schema does."""
    found = [*schema.get("allOf", ())]
    if "$ref" in schema:
        found.append(follow(root, schema["$ref"]))
    if maybe:
        found += [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
        found += [schema.get("then"), schema.get("else")]
        found += schema.get("dependentSchemas", {}).values()
    return [each for each in found if isinstance(each, dict)]


def _reach(root: Any, starts: list[Any], maybe: bool) -> list[dict[str, Any]]:
    found: dict[int, dict[str, Any]] = {}
    pending = [each for each in reversed(starts) if isinstance(each, dict)]
    while pending:
        if id(schema := pending.pop()) not in found:
            found[id(schema)] = schema
            pending += reversed(in_place(root, schema, maybe))
    return list(found.values())


def _subschemas(schema: dict[str, Any], part: str | int) -> list[Any]:
    if isinstance(part, int):
        prefix = schema.get("prefixItems", ())
        found = [prefix[part]] if part < len(prefix) else [schema.get("items", False)]
        return [each for each in found if each is not False]
    patterns = schema.get("patternProperties", {})
    found = [each for pattern, each in patterns.items() if re.search(pattern, part)]
    if part in schema.get("properties", ()):
        found.append(schema["properties"][part])
    if not found and schema.get("additionalProperties", False) is not False:
        found.append(schema["additionalProperties"])
    return found


def _kinds(root: Any, schema: Any) -> set[str] | None:
    """None where the schema says nothing of kinds."""
    limits: list[set[str] | None] = []
    for each in _reach(root, [schema], maybe=False):
        if "type" in each:
            named = {each["type"]} if isinstance(each["type"], str) else set(each["type"])
            limits.append(named | {"integer"} if "number" in named else named)
        if "enum" in each or "const" in each:
            kinds = set(map(kind_of, each["enum"] if "enum" in each else [each["const"]]))
            limits.append(kinds | {"integer"} if "number" in kinds else kinds)
        for choice in ("anyOf", "oneOf"):
            if choice in each:
                limits.append(_union([_kinds(root, option) for option in each[choice]]))
    return _intersection(limits)


def _union(sets: list[set[str] | None]) -> set[str] | None:
    return set[str]().union(*(each or ANY_KIND for each in sets))


def _intersection(sets: list[set[str] | None]) -> set[str] | None:
    given = [each for each in sets if each is not None]
    return set.intersection(*given) if given else None
