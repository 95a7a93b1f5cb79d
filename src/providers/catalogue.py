"""Providers, and how one is found."""

import os
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import Any

from ..manifest.shipwright import Capability
from ..text.urls import without_passwords
from ..yaml.nodes import to_data
from ..yaml.reader import read
from .behaviour import Behaviour
from .field import Field, arguments_of
from .schema import Schema, every_schema
from .simple_checks import require_simple


class Provider:
    """One entry of a catalogue, from its data in the catalogue format."""

    def __init__(self, entry: dict[str, Any], builtin: bool = False) -> None:
        self.by = "provider" if entry.get("name") else "module"  # the field of `uses` that finds it
        self.name: str = entry.get("name") or entry["module"]
        self.version: str = entry["version"]
        self.capability: Capability = entry["capability"]
        self.description: str = without_passwords(entry.get("description", ""))
        self.schema: dict[str, Any] = dict(entry.get("with", {}))
        self.schema.pop("x-secret", None)  # only a field can be a secret, never the whole `with`
        self.effects: dict[str, Any] = entry.get("effects", {})
        self.behaviour = Behaviour.from_data(entry.get("behaviour", {}))
        self.builtin = builtin
        if builtin:
            require_simple(self.schema)

    @cached_property
    def arguments(self) -> Field:
        return arguments_of(self.schema)

    @cached_property
    def fields(self) -> dict[str, Field]:
        named = ((name, self.arguments.child(name)) for name in self.arguments.names)
        return {name: field for name, field in named if field}


class Catalogue:
    """A later provider replaces an earlier one of the same capability, name and version."""

    def __init__(self, providers: Iterable[Provider]) -> None:
        self._providers: dict[tuple[str, ...], Provider] = {
            (p.capability, p.by, p.name, p.version): p for p in providers
        }
        self._by_name: dict[tuple[str, str], list[Provider]] = {}
        for provider in self:
            self._by_name.setdefault((provider.by, provider.name), []).append(provider)

    def __iter__(self) -> Iterator[Provider]:
        return iter(self._providers.values())

    def find(self, capability: str, by: str, name: str, version: str) -> Provider | None:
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
            secret = Schema(provider.schema).secret_holders()
            for _, schema in every_schema(provider.schema):
                fields = schema.get("properties", {})
                names.update(name for name in fields if id(fields[name]) in secret)
        return frozenset(names)


@cache
def builtin_catalogue() -> Catalogue:
    # importlib.resources would cost more to import than this file does to read.
    with open(os.path.join(os.path.dirname(__file__), "builtin.yaml"), "rb") as file:
        root = read(file.read(), "builtin.yaml")[0].root
    assert root is not None
    data: Any = to_data(root)
    return Catalogue(Provider(entry, builtin=True) for entry in data["providers"])
