"""Providers, and the catalogue in which they are looked up."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from typing import Literal, NamedTuple, Self, TypeAlias, TypedDict, cast

from ..diagnostics.frozen import FrozenMap, Json, freeze
from ..diagnostics.secrecy.urls import without_passwords
from ..manifest.capabilities import ACCESSES, Capability
from ..syntax.shapes.loader import load
from ..syntax.shapes.validated import Fields
from ..syntax.yaml.nodes import scalars_in, to_data
from .actions import Command
from .schema.field import Field, WithSchema
from .schema.graph import SchemaObject
from .shape import CATALOGUE


class Behaviour(NamedTuple):
    """What lint rules may assume about a provider. None means that the catalogue does not say."""

    input: Literal["source", "binary"] | None
    output: Literal["binary"] | None
    binary_fields: tuple[str, ...]
    default_binary: str | None
    shell_fields: frozenset[str] | None
    implemented: bool


EffectForm: TypeAlias = Literal["path", "tree", "glob", "field"]


class Effects(TypedDict, total=False):
    """An entry's `effects`. Either empty, or has every key. Each path is a one-key mapping."""

    reads: tuple[Mapping[EffectForm, str], ...]
    writes: tuple[Mapping[EffectForm, str], ...]
    removes: tuple[Mapping[EffectForm, str], ...]
    onOverlap: Literal["serialize", "lane", "fail"]


class Provider(NamedTuple):
    """One entry of a catalogue."""

    by: Literal["provider", "module"]  # the field of `uses` that holds its name
    name: str
    version: str
    capability: Capability | None  # None if it is only for `waveplan run`
    description: str
    with_schema: WithSchema
    effects: Effects
    behaviour: Behaviour
    builtin: bool
    command: Command | None = None  # None if only Shipwright can run it

    @classmethod
    def from_entry(cls, entry: Fields, schema: WithSchema, builtin: bool = False) -> Self:
        """Builds a provider from a valid catalogue entry and its `schema_of`."""
        if schema.root.pop("x-secret", None):  # only a field can be a secret, never all of `with`
            schema = WithSchema(schema.root)
        return cls(
            "provider" if entry.text("name") else "module",
            entry.text("name") or entry.text("module"),
            entry.text("version"),
            cast("Capability | None", entry.text("capability") or None),
            without_passwords(entry.text("description")),
            schema,
            _effects(entry),
            _behaviour(entry.within("behaviour")),
            builtin,
            _command(entry),
        )

    @property
    def schema(self) -> SchemaObject:
        """The JSON Schema of `with`. Callers must not modify it."""
        return self.with_schema.root

    @property
    def arguments(self) -> Field:
        """The root field, which describes the whole `with` mapping."""
        return self.with_schema.arguments

    @property
    def fields(self) -> Mapping[str, Field]:
        """The declared fields of `with`."""
        return self.with_schema.fields


def schema_of(entry: Fields) -> WithSchema:
    """Returns the schema of an entry's `with`, which has not been checked yet."""
    data = to_data(entry.written("with")) if "with" in entry.values else {}
    return WithSchema(cast(SchemaObject, data))


def _effects(entry: Fields) -> Effects:
    if "effects" not in entry.values:
        return cast(Effects, FrozenMap())
    effects = entry.within("effects")
    data: dict[str, Json] = {"onOverlap": effects.text("onOverlap", "serialize")}
    for access in ACCESSES:
        data[access] = [
            {form: path.text(form) for form in path.values if path.text(form)}
            for path in effects.records(access)
        ]
    return cast(Effects, freeze(data))


def _behaviour(fields: Fields) -> Behaviour:
    shell_fields = frozenset(node.text for node in fields.scalars("shellFields"))
    return Behaviour(
        cast('Literal["source", "binary"] | None', fields.text("input") or None),
        cast('Literal["binary"] | None', fields.text("output") or None),
        tuple(node.text for node in fields.scalars("binaryFields")),
        fields.text("defaultBinary") or None,
        shell_fields if "shellFields" in fields.values else None,
        "implemented" not in fields.values or bool(fields.flag("implemented")),
    )


def _command(entry: Fields) -> Command | None:
    words = scalars_in(entry.written("run")) if "run" in entry.values else ()
    run, call = tuple(word.text for word in words), entry.text("call") or None
    if not run and not call:
        return None
    env = entry.within("env")
    variables = FrozenMap({name: env.text(name) for name in env.values})
    return Command(run, call=call, env=variables, cache=bool(entry.flag("cache")))


class Catalogue:
    """Providers by capability, name and version. Of two duplicates, the later one wins."""

    def __init__(self, providers: Iterable[Provider]) -> None:
        self._providers: dict[tuple[str | None, ...], Provider] = {
            (p.capability, p.by, p.name, p.version): p for p in providers
        }
        self._by_name: dict[tuple[str, str], list[Provider]] = {}
        for provider in self:
            self._by_name.setdefault((provider.by, provider.name), []).append(provider)

    def __iter__(self) -> Iterator[Provider]:
        return iter(self._providers.values())

    def find(self, capability: str | None, by: str, name: str, version: str) -> Provider | None:
        return self._providers.get((capability, by, name, version))

    def named(self, by: str, name: str) -> list[Provider]:
        return self._by_name.get((by, name), [])

    def names(self, capability: str | None = None) -> list[str]:
        return list(dict.fromkeys(p.name for p in self if capability in (None, p.capability)))

    @cached_property
    def secret_names(self) -> frozenset[str]:
        """The keys that name a secret field in any provider, at any depth."""
        names: set[str] = set()
        for provider in self:
            secret = provider.with_schema.secret_holders
            for schema in provider.with_schema.subschemas if secret else ():
                fields = schema.get("properties", {})
                names.update(name for name in fields if id(fields[name]) in secret)
        return frozenset(names)


@cache
def builtin_catalogue() -> Catalogue:
    """Returns the built-in providers."""
    # Importing importlib.resources would take longer than reading this file.
    with open(os.path.join(os.path.dirname(__file__), "builtin.yaml"), "rb") as file:
        entries = load(file.read(), "builtin.yaml", "catalogue", CATALOGUE).fields
    return Catalogue(
        Provider.from_entry(each, schema_of(each), True) for each in entries.records("providers")
    )
