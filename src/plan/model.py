"""The Plan, a deeply immutable value, and its one codec to JSON and back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

from ..diagnostics.errors import NoSuchStepError
from ..diagnostics.lookup import unknown_name
from ..manifest.shipwright import Capability, OutputKind
from ..providers.values import Output, Pending, Secret, Waiting, pending_in
from ..text.frozen import FrozenMap, JsonObject, freeze, thaw
from ..text.json_text import dump_json, json_lines
from .bound import from_bound
from .forms import (
    Bound,
    PlanEffects,
    PlanEnvironment,
    PlanExecution,
    PlanInput,
    PlanSecret,
    PlanSource,
    PlanUses,
)

FORMAT_VERSION = 1
MAX_PLAN_BYTES = 256 * 1_048_576


class PlanStep(NamedTuple):
    """The fields are those of the JSON form, where `arguments` is called `with`."""

    id: str
    wave: int
    key: str
    capability: Capability
    uses: PlanUses
    needs: tuple[str, ...]
    after: tuple[str, ...]
    input: PlanInput | None
    output: OutputKind
    arguments: Mapping[str, Bound]
    effects: PlanEffects
    conflicts: tuple[str, ...]
    when: Mapping[str, tuple[str, ...]]
    skipped: bool
    attempts: int

    @property
    def provider(self) -> str:
        """The provider's name, or its module."""
        return self.uses.get("provider") or self.uses["module"]

    @property
    def reads(self) -> tuple[str, ...]:
        """The steps whose output it reads."""
        texts = (each for each in self._pending() if isinstance(each, Waiting))
        steps = [part.step for each in texts for part in each.parts if isinstance(part, Output)]
        return tuple(dict.fromkeys([self.input["step"], *steps] if self.input else steps))

    @property
    def secrets(self) -> tuple[str, ...]:
        """The names of the secrets that it is given."""
        return tuple(dict.fromkeys(p.name for p in self._pending() if isinstance(p, Secret)))

    def _pending(self) -> list[Pending]:
        unknown = (bound for bound in self.arguments.values() if "value" not in bound)
        return [each for bound in unknown for each in pending_in(from_bound(bound))]


_STEP_KEYS = ["with" if name == "arguments" else name for name in PlanStep._fields]


@dataclass(frozen=True)
class Plan:
    """All that a runner needs. Lists are tuples, and mappings are read-only."""

    name: str
    digest: str
    branch: str | None = field(repr=False)
    source: PlanSource = field(repr=False)
    secrets: Mapping[str, PlanSecret] = field(repr=False)
    execution: PlanExecution = field(repr=False)
    environments: Mapping[str, PlanEnvironment] = field(repr=False)
    policies: Mapping[str, Mapping[str, bool]] = field(repr=False)
    waves: tuple[tuple[str, ...], ...] = field(repr=False)
    steps: tuple[PlanStep, ...] = field(repr=False)  # in wave order

    def __hash__(self) -> int:
        return hash(self.digest)

    @property
    def engine(self) -> str:
        """What runs it. A plan of `formatVersion` 1 does not say, as it has only one."""
        return "shipwright"

    @cached_property
    def steps_by_id(self) -> Mapping[str, PlanStep]:
        return FrozenMap({step.id: step for step in self.steps})

    def step(self, step_id: str) -> PlanStep:
        """Raises NoSuchStepError, which is a KeyError."""
        if step_id not in self.steps_by_id:
            raise NoSuchStepError(unknown_name("step", step_id, self.steps_by_id))
        return self.steps_by_id[step_id]

    def to_dict(self) -> JsonObject:
        """Returns a fresh copy of the JSON form."""
        return {name: thaw(value) for name, value in encode(self).items()}

    def to_json(self) -> str:
        """Returns the text of a stored plan. Each field of a step has a line, for a clear diff."""
        head = encode(self, with_steps=False)
        texts = {name: dump_json(value) for name, value in head.items()}
        texts["waves"] = "".join(json_lines(map(dump_json, self.waves), "  "))
        layout = "{" + ",".join(f'\n      "{key}": %s' for key in _STEP_KEYS) + "\n    }"
        steps = (layout % tuple(map(dump_json, step)) for step in self.steps)
        texts["steps"] = "".join(json_lines(steps, "  "))
        return "{\n" + ",\n".join(f'  "{name}": {text}' for name, text in texts.items()) + "\n}\n"


def encode(plan: Plan, with_steps: bool = True) -> dict[str, object]:
    """Returns the plan's JSON form, which shares the plan's immutable parts."""
    data: dict[str, object] = {"formatVersion": FORMAT_VERSION}
    data |= {each.name: getattr(plan, each.name) for each in fields(plan) if each.name != "steps"}
    if with_steps:
        data["steps"] = [dict(zip(_STEP_KEYS, step, strict=True)) for step in plan.steps]
    return data


def decode(data: Mapping[str, Any]) -> Plan:
    """Returns the Plan of JSON data that has the shape of `plan.schema.json`."""
    head: dict[str, Any] = {f.name: freeze(data[f.name]) for f in fields(Plan) if f.name != "steps"}
    steps = (PlanStep._make([freeze(step[key]) for key in _STEP_KEYS]) for step in data["steps"])
    return Plan(**head, steps=tuple(steps))
