"""The Plan as a deeply immutable value."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple

from .json_text import dump_each, dump_json, json_lines

FORMAT_VERSION = 1


class PlanStep(NamedTuple):
    """The fields are those of the JSON form, where `arguments` is called `with`."""

    id: str
    wave: int
    key: str
    capability: str
    uses: Mapping[str, str]
    needs: tuple[str, ...]
    after: tuple[str, ...]
    input: Mapping[str, str] | None
    output: str
    arguments: Mapping[str, Mapping[str, Any]]
    effects: Mapping[str, Any]
    conflicts: tuple[str, ...]
    when: Mapping[str, tuple[str, ...]]
    skipped: bool
    attempts: int

    @property
    def provider(self) -> str:
        return self.uses.get("provider") or self.uses["module"]

    @property
    def reads(self) -> tuple[str, ...]:
        """The steps whose output it reads."""
        return steps_read(self.input, self.arguments)

    @property
    def secrets(self) -> tuple[str, ...]:
        """The names of those that it is given."""
        return tuple(dict.fromkeys(_names_in("secret", self.arguments.values())))


_STEP_FIELDS = ["with" if name == "arguments" else name for name in PlanStep._fields]


class Plan:
    """All that a runner needs. Lists are tuples, and mappings are read-only."""

    name: str
    digest: str
    branch: str | None
    source: Mapping[str, str]
    secrets: Mapping[str, Mapping[str, str]]
    execution: Mapping[str, Any]
    environments: Mapping[str, Any]
    policies: Mapping[str, Any]
    waves: tuple[tuple[str, ...], ...]
    _data: dict[str, Any]

    def __init__(self, data: dict[str, Any]) -> None:
        """Takes over a sound plan's JSON data."""
        head = {name: _freeze(data[name]) for name in data.keys() - {"steps", "formatVersion"}}
        self.__dict__.update(head, _data=data)

    @cached_property
    def steps(self) -> tuple[PlanStep, ...]:
        """In wave order."""
        steps = self._data["steps"]
        return tuple(PlanStep._make([_freeze(step[n]) for n in _STEP_FIELDS]) for step in steps)

    @cached_property
    def _by_id(self) -> dict[str, PlanStep]:
        return {step.id: step for step in self.steps}

    def step(self, step_id: str) -> PlanStep:
        return self._by_id[step_id]

    def to_dict(self) -> dict[str, Any]:
        """A fresh copy of the JSON form."""
        data: dict[str, Any] = json.loads(json.dumps(self._data))
        return data

    def to_json(self) -> str:
        """Each field of each step has a line, so that a stored plan's diff reads well."""
        texts = {name: dump_json(value) for name, value in self._data.items() if name != "steps"}
        texts["waves"] = "".join(json_lines(dump_each(self._data["waves"]), "  "))
        steps = self._data["steps"]
        columns = [dump_each([step[name] for step in steps]) for name in _STEP_FIELDS]
        layout = "{" + ",".join(f'\n      "{name}": %s' for name in _STEP_FIELDS) + "\n    }"
        texts["steps"] = "".join(json_lines(map(layout.__mod__, zip(*columns, strict=True)), "  "))
        return "{\n" + ",\n".join(f'  "{name}": {text}' for name, text in texts.items()) + "\n}\n"

    def __setattr__(self, name: str, value: object = None) -> None:
        raise AttributeError("a Plan is immutable")

    __delattr__ = __setattr__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Plan) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __reduce__(self) -> tuple[Any, ...]:
        return Plan, (self.to_dict(),)

    def __repr__(self) -> str:
        return f"Plan(name={self.name!r}, digest={self.digest!r})"


def _freeze(value: Any) -> Any:
    if isinstance(value, dict):
        return MappingProxyType({name: _freeze(each) for name, each in value.items()})
    return tuple(map(_freeze, value)) if isinstance(value, list | tuple) else value


def steps_read(given: Mapping[str, str] | None, arguments: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_names_in("step", [given or {}, *arguments.values()])))


def _names_in(form: str, values: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    for bound in values:
        if form in bound:
            yield bound[form]
        elif "value" not in bound:
            inner = bound.get("parts") or bound.get("items") or bound.get("entries", {}).values()
            yield from _names_in(form, inner)
