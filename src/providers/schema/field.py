"""Describes one value in a provider's schema: its types, its children and its secrecy."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Final

from ...diagnostics.frozen import FrozenMap
from ...diagnostics.limits import DEPTH_LIMIT
from ...diagnostics.secrecy.data import holds_password
from ...diagnostics.secrecy.urls import without_passwords
from ..values import Value
from .graph import ANY_KIND, Schema, SchemaObject, Subschema, intersection, names_in, union
from .patterns import Budget, Matcher, OverBudgetError

# The pattern timeout for look-ups that pass no matcher. They validate nothing, so it is short.
_LOOKUP_SECONDS = 0.5


class WithSchema(Schema):
    """The schema of a provider's `with`, and its fields. They are computed on first use."""

    def __init__(self, root: SchemaObject) -> None:
        super().__init__(root)
        self.matcher = Matcher(Budget(), _LOOKUP_SECONDS)
        self._fields: dict[tuple[int | None, ...], Field] = {}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, WithSchema) and self.root == other.root

    def __hash__(self) -> int:
        return hash(frozenset(self.root))

    def __reduce__(self) -> tuple[type[WithSchema], tuple[SchemaObject]]:
        return WithSchema, (self.root,)  # the caches are keyed by id(), which a copy changes

    @cached_property
    def arguments(self) -> Field:
        return self.field([self.root], [])

    @cached_property
    def fields(self) -> FrozenMap[Field]:
        named = ((name, self.arguments.child(name)) for name in self.arguments.names)
        return FrozenMap({name: field for name, field in named if field})

    def field(self, certain: list[Subschema], possible: list[Subschema]) -> Field:
        """Returns the field of these subschemas. Values with the same ones share a Field."""
        sure = set(map(id, certain))
        conditional = [each for each in possible if id(each) not in sure]
        key = (*map(_identity, certain), None, *map(_identity, conditional))
        if key not in self._fields:
            self._fields[key] = Field(self, certain, conditional)
        return self._fields[key]


def _identity(schema: Subschema) -> int:
    return 0 if schema == {} else id(schema)  # All empty schemas are alike.


class Field:
    """Everything that a schema declares about one value.

    `certain` lists the subschemas that always apply to the value. `conditional` lists those that
    apply only in a branch, such as an option of `anyOf`.
    """

    def __init__(
        self, schema: WithSchema, certain: list[Subschema], conditional: list[Subschema]
    ) -> None:
        self._schema = schema
        self._certain = certain
        self._conditional = conditional
        self._children: dict[tuple[object, ...], Field | None] = {}
        # Whether the value may be a secret. It must be one only if `kinds` is just "secret".
        self.secret = not schema.secret_holders.isdisjoint(map(id, certain + conditional))

    @cached_property
    def schemas(self) -> list[SchemaObject]:
        return self._schema.reach(self._certain, maybe=False)

    @cached_property
    def _possible(self) -> list[SchemaObject]:
        return self._schema.reach(self._certain + self._conditional, maybe=True)

    @cached_property
    def kinds(self) -> tuple[str, ...]:
        """The declared types. If only branches declare the field, the types of all branches."""
        certain = intersection(list(map(self._schema.kinds, self._certain)))
        branches = union(list(map(self._schema.kinds, self._conditional)))
        kinds = certain if self._certain else branches
        if self.secret and "secret" not in (kinds or ()):
            # One branch marks it as secret. Other types are allowed only if a branch has them.
            kinds = intersection([certain, (branches or frozenset()) | {"secret"}])
        order = (*ANY_KIND, "null", "secret")
        return tuple(kind for kind in order if kind in kinds) if kinds else ANY_KIND

    @cached_property
    def possible_kinds(self) -> tuple[str, ...]:
        """The types that are possible while it is still unknown which branches apply."""
        if self.secret:
            return self.kinds
        kinds = self.kinds if self._certain else ANY_KIND
        nullable = any("null" in (self._schema.kinds(each) or ()) for each in self._conditional)
        return (*kinds, "null") if nullable and kinds == ANY_KIND else kinds

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The keys that a mapping here is declared to have."""
        declared = (each.get("properties", {}) for each in self.schemas)
        forbidden = {name for each in declared for name in each if each[name] is False}
        return tuple(name for name in self._named if name not in forbidden)

    @cached_property
    def _named(self) -> dict[str, None]:
        conditions = self._schema.reach((s["if"] for s in self._possible if "if" in s), maybe=True)
        return dict.fromkeys(name for s in (*self._possible, *conditions) for name in names_in(s))

    @cached_property
    def required(self) -> tuple[str, ...]:
        return tuple(name for each in self.schemas for name in each.get("required", ()))

    @cached_property
    def closed(self) -> bool:
        """Whether the schema forbids keys that it does not declare."""
        return any(each.get(other) is False for each in self.schemas for other in _OTHER_KEYS)

    @cached_property
    def open(self) -> bool:
        """Whether the schema allows extra keys explicitly, by pattern or with a catch-all."""
        others = (each.get(other, False) for each in self._possible for other in _OTHER_KEYS)
        return bool(self._patterns) or any(other is not False for other in others)

    @cached_property
    def guards_secret(self) -> bool:
        """Whether an undeclared key would be accepted, and could be a typo of a secret field."""
        if self.open or self.closed:
            return False
        return any(child and child.secret for child in map(self.child, self.names))

    @cached_property
    def defaults(self) -> dict[str, Value]:
        """The defaults of a mapping's keys, as they are written."""
        return {name: holder["default"] for name, holder in self._default_holders.items()}

    @cached_property
    def _default_holders(self) -> dict[str, SchemaObject]:
        listed = (
            [*each.get("properties", ()), *each.get("required", ())] for each in self._possible
        )
        children = ((name, self.child(name)) for names in listed for name in names)
        return {
            name: each
            for name, child in children
            for each in reversed(child.schemas if child else [])
            if "default" in each
        }

    def default(self, name: str, matcher: Matcher, within: tuple[int, ...] = ()) -> Value:
        """Returns a key's default, with nested defaults. `within` has the enclosing ones' ids."""
        holder = self._default_holders[name]
        return self._filled_part(name, holder["default"], matcher, (*within, id(holder)))

    def filled(self, value: Value, matcher: Matcher, within: tuple[int, ...] = ()) -> Value:
        """Returns the value with defaults added at every depth. No default is nested in itself."""
        deeper = (*within, 0)
        if isinstance(value, list):
            return [self._filled_part(i, each, matcher, deeper) for i, each in enumerate(value)]
        if not isinstance(value, dict):
            return value
        given = {name: self._filled_part(name, v, matcher, deeper) for name, v in value.items()}
        return given | {
            name: self.default(name, matcher, within)
            for name, holder in self._default_holders.items()
            if name not in value and id(holder) not in within
        }

    def _filled_part(
        self, key: str | int, value: Value, matcher: Matcher, within: tuple[int, ...]
    ) -> Value:
        if len(within) > DEPTH_LIMIT.maximum:
            raise OverBudgetError
        field = self.child(key, matcher)
        matcher.budget.spend(10 + len(field.defaults if field else ()))
        return field.filled(value, matcher, within) if field else value

    @property
    def description(self) -> str:
        texts = (schema["description"] for schema in self._possible if "description" in schema)
        return without_passwords(next(texts, ""))

    @property
    def choices(self) -> list[Value]:
        """The values of `enum` and `const` that may be shown."""
        return [
            value
            for each in self._possible
            for value in ([each["const"]] if "const" in each else each.get("enum", ()))
            if not holds_password(value)
        ]

    def requires_secret(self, kind: str) -> bool:
        """Returns whether the field itself, not a parent's branch, requires a secret instead."""
        is_marked = not self._schema.secret_holders.isdisjoint(map(id, self._certain))
        return is_marked and kind not in self.kinds

    def children(self, matcher: Matcher) -> Iterator[Field]:
        """Yields the field of each declared key, pattern and index, and that of any other key."""
        if all(
            each.keys().isdisjoint(_ANY_KEY) and "properties" not in each for each in self._possible
        ):
            return
        keys: list[str | int] = [*self._named, *range(self._prefix_length + 1)]
        yield from filter(None, (self.child(key, matcher) for key in keys))
        for patterns in ([], *([pattern] for pattern in self._patterns)):
            matcher.budget.spend(len(self._possible))
            if child := self._child(None, frozenset(patterns)):
                yield child

    def child(self, part: str | int, matcher: Matcher | None = None) -> Field | None:
        """Returns the field under a key or index, if the schema declares one.

        Raises OverBudgetError only if it is given a matcher.
        """
        matched: frozenset[str] = frozenset()
        if isinstance(part, str):
            key: str | int | None = (name := part if part in self._named else None)
            if self._patterns:
                try:
                    matched = self._matching(part, matcher or self._schema.matcher)
                except OverBudgetError:
                    if matcher:
                        raise
                    return self._unmatched_child(name)
        else:
            key = min(part, self._prefix_length)
        if (key, matched) not in self._children:
            if matcher:
                matcher.budget.spend(len(self._possible))
            self._children[key, matched] = self._child(key, matched)
        return self._children[key, matched]

    def _matching(self, key: str, matcher: Matcher) -> frozenset[str]:
        return frozenset(each for each in self._patterns if matcher.search(each, key))

    def _child(self, key: str | int | None, matched: frozenset[str]) -> Field | None:
        always, maybe = (index.declaring(key) for index in self._indexes)
        certain = [sub for each in always for sub in _declared(each, key, matched)]
        possible = [sub for each in maybe for sub in _declared(each, key, matched)]
        for each in maybe:
            rest = (
                each.get("unevaluatedItems", False)
                if isinstance(key, int)
                else each.get("unevaluatedProperties", False)
            )
            if rest is not False:
                beside = self._schema.reach([each], maybe=False)
                if not any(_declared(other, key, matched) for other in beside):
                    possible.append(rest)
        return self._schema.field(certain, possible) if possible or key in self._named else None

    def _unmatched_child(self, name: str | None) -> Field | None:
        """Returns a key's field after a pattern timed out. Assumes that any pattern may match.

        This way no secret field is missed.
        """
        if (name,) not in self._children:
            named = (each.get("properties", {}) for each in self.schemas)
            certain = [each[name] for each in named if name in each]
            possible = [
                sub
                for matched in (frozenset[str](), frozenset(self._patterns))
                if (child := self._child(name, matched))
                for sub in child._certain + child._conditional
            ]
            self._children[name,] = self._schema.field(certain, possible)
        return self._children[name,]

    @cached_property
    def _indexes(self) -> tuple[_KeyIndex, _KeyIndex]:
        return _KeyIndex(self.schemas), _KeyIndex(self._possible)

    @cached_property
    def _patterns(self) -> list[str]:
        return list({p: 0 for each in self._possible for p in each.get("patternProperties", ())})

    @cached_property
    def _prefix_length(self) -> int:
        return max((len(each.get("prefixItems", ())) for each in self._possible), default=0)


_OTHER_KEYS: Final = ("additionalProperties", "unevaluatedProperties")
_ANY_KEY = {*_OTHER_KEYS, "patternProperties", "prefixItems", "items", "unevaluatedItems"}


class _KeyIndex:
    """Finds the few schemas of a long list that may declare a key or an index."""

    def __init__(self, schemas: list[SchemaObject]) -> None:
        self._schemas = schemas
        self._general = [
            n for n, each in enumerate(schemas) if not each.keys().isdisjoint(_ANY_KEY)
        ]
        self._by_name: dict[object, list[int]] = {}
        for position, each in enumerate(schemas):
            for name in each.get("properties", ()):
                self._by_name.setdefault(name, []).append(position)

    def declaring(self, key: str | int | None) -> list[SchemaObject]:
        return [self._schemas[n] for n in sorted({*self._general, *self._by_name.get(key, ())})]


def _declared(
    schema: SchemaObject, key: str | int | None, matched: frozenset[str]
) -> list[Subschema]:
    """Returns the subschemas that a schema declares directly for an index or a key."""
    if isinstance(key, int):
        prefix = schema.get("prefixItems", [])
        item = prefix[key] if key < len(prefix) else schema.get("items", False)
        return [] if item is False else [item]
    patterns = schema.get("patternProperties", {})
    declared = [each for pattern, each in patterns.items() if pattern in matched]
    if key is not None and key in schema.get("properties", ()):
        declared.append(schema["properties"][key])
    if not declared and schema.get("additionalProperties", False) is not False:
        declared.append(schema["additionalProperties"])
    return declared
