"""The immutable Plan, and its conversion to and from JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple, Never, cast

from ..diagnostics.errors import NoSuchStepError
from ..diagnostics.frozen import FrozenJson, FrozenMap, JsonObject, freeze, thaw
from ..diagnostics.json_text import dump_json, json_lines
from ..diagnostics.spelling import unknown_name
from ..diagnostics.wording import camel_case
from ..manifest.capabilities import ACCESSES, OutputKind
from ..providers.values import Output, Parameter, Pending, Secret, Waiting, pending_in
from .freezing import freeze_all
from .json_types import (
    Bound,
    Engine,
    PlanAsk,
    PlanCommand,
    PlanEffects,
    PlanEnvironment,
    PlanExecution,
    PlanGeneration,
    PlanGiven,
    PlanInput,
    PlanParameter,
    PlanScope,
    PlanSecret,
    PlanSource,
    PlanUses,
    Shell,
)
from .value_codec import from_bound

NEWEST_FORMAT_VERSION = 2
MAX_PLAN_BYTES = 256 * 1_048_576

_NOTHING: FrozenMap[Never] = FrozenMap()
_NO_SOURCE = cast(PlanSource, _NOTHING)


class PlanStep(NamedTuple):
    """One step of a plan.

    Its fields match the JSON, where `arguments` is called `with`. Fields with a default exist only
    in `formatVersion` 2.
    """

    id: str
    wave: int
    key: str
    capability: str | None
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
    parent: str | None = None  # its group, or the step that added it
    command: PlanCommand = cast(PlanCommand, _NOTHING)
    env: Mapping[str, Bound] = _NOTHING
    dir: Bound | None = None
    reads_from: tuple[str, ...] = ()  # the steps in `after` that write its input files
    retry_delay_seconds: float = 0
    timeout_seconds: float | None = None  # 0 means no limit; None uses the workflow's
    optional: bool = False
    priority: int = 0
    cache: bool = False
    pass_env: tuple[str, ...] = ()
    expand: PlanScope | None = None  # None unless its output lists further steps
    folder: str = "."  # its manifest's directory, where the module of a `call` is looked up
    given: Mapping[str, PlanGiven] = _NOTHING  # parameters of included workflows, for `when`
    observe: bool = True  # whether the cache watches which files it uses
    pass_through_env: tuple[str, ...] = ()  # inherited like `pass_env`, but not in the cache key
    declares_files: bool = True  # False if it is cached and has no `reads` or `writes`, even `[]`
    description: str = ""
    manual: bool = False  # it runs only if a step that runs needs it; False once it is named
    interactive: bool = False
    service: bool = False
    ready: PlanCommand | None = None  # a `run` or a `script` that succeeds once the service is up
    shell: Shell = "sh"  # runs its scripts
    named: bool = False  # whether it is a service that the selection named

    @property
    def provider(self) -> str:
        """The provider's name or module; `run`, `call`, `ask` or `job` if the step has none."""
        own = next((name for name in ("call", "ask", "job") if name in self.command), "run")
        return self.uses.get("provider") or self.uses.get("module") or own

    @property
    def ask(self) -> PlanAsk | None:
        return self.command.get("ask")

    @property
    def reads(self) -> tuple[str, ...]:
        """The steps whose output it reads."""
        steps = [part.step for part in self._parts() if isinstance(part, Output)]
        return tuple(dict.fromkeys([self.input["step"], *steps] if self.input else steps))

    @property
    def secrets(self) -> tuple[str, ...]:
        """The names of the secrets that it is given."""
        return tuple(dict.fromkeys([p.name for p in self._pending() if isinstance(p, Secret)]))

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names of the parameters that its values refer to."""
        return tuple(dict.fromkeys([p.name for p in self._parts() if isinstance(p, Parameter)]))

    def _parts(self) -> list[str | Output | Parameter]:
        return [
            part for each in self._pending() if isinstance(each, Waiting) for part in each.parts
        ]

    def _pending(self) -> list[Pending]:
        pending: list[Pending] = []
        for bound in self._values():
            if "value" not in bound:
                pending += pending_in(from_bound(bound))
        return pending

    def _values(self) -> list[Bound]:
        command = self.command
        values = [*self.arguments.values(), *command.get("run", ()), *self.env.values()]
        if self.ready:
            values += self.ready.get("run", ())
        if self.dir:
            values.append(self.dir)
        if "ask" in command:
            values.append(command["ask"]["prompt"])
        for given in self.given.values():
            values.append(given["value"])
        for access in ACCESSES:
            for place in self.effects[access]:
                if "pending" in place:
                    values.append(place["pending"])
        return values


@dataclass(frozen=True, repr=False)
class Plan:
    """Everything that a runner needs.

    Lists are tuples, and mappings are read-only. Fields that the plan's `formatVersion` lacks are
    empty.
    """

    name: str
    digest: str
    branch: str | None
    secrets: Mapping[str, PlanSecret]
    execution: PlanExecution
    waves: tuple[tuple[str, ...], ...]
    steps: tuple[PlanStep, ...]  # in wave order, generation after generation
    # version 1
    source: PlanSource = _NO_SOURCE
    environments: Mapping[str, PlanEnvironment] = _NOTHING
    policies: Mapping[str, Mapping[str, bool]] = _NOTHING
    # version 2
    engine: Engine = "shipwright"  # what runs it
    parameters: Mapping[str, PlanParameter] = _NOTHING
    groups: Mapping[str, str | None] = _NOTHING  # each group's parent group
    order: tuple[str, ...] = ()  # the steps as the manifest lists them
    generations: tuple[PlanGeneration, ...] = ()  # the batches of steps added by `expand`
    grown_from: str | None = None  # the digest of generation 0, if there are others
    github: Mapping[str, FrozenJson] = _NOTHING  # for that engine: triggers and called workflows
    format_version: int = 1  # `formatVersion`: which of these fields the JSON has

    def __repr__(self) -> str:
        return f"Plan(name={self.name!r}, digest={self.digest!r})"

    def __hash__(self) -> int:
        return hash(self.digest)

    @property
    def base_digest(self) -> str:
        """The digest of generation 0, which stays as the plan grows."""
        return self.grown_from or self.digest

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
        keys = _STEP_KEYS[self.format_version]
        layout = "{" + ",".join(f'\n      "{key}": %s' for key in keys) + "%s\n    }"
        steps = (
            layout % (*map(dump_json, step[: len(keys)]), _optional_lines(step))
            for step in self.steps
        )
        texts["steps"] = "".join(json_lines(steps, "  "))
        return "{\n" + ",\n".join(f'  "{name}": {text}' for name, text in texts.items()) + "\n}\n"


def _json_key(name: str) -> str:
    return "with" if name == "arguments" else camel_case(name)


# By format version, in the order of the text.
_HEAD_KEYS = {
    1: (
        "name",
        "digest",
        "branch",
        "source",
        "secrets",
        "execution",
        "environments",
        "policies",
        "waves",
    ),
    2: (
        "engine",
        "name",
        "digest",
        "branch",
        "parameters",
        "secrets",
        "execution",
        "groups",
        "order",
        "waves",
    ),
}
# These fields are omitted if they have the default.
_OPTIONAL = PlanStep._fields[PlanStep._fields.index("expand") :]
_STEP_KEYS = {
    1: [_json_key(name) for name in PlanStep._fields if name not in PlanStep._field_defaults],
    2: [_json_key(name) for name in PlanStep._fields if name not in _OPTIONAL],
}


def _optional_fields(step: PlanStep) -> dict[str, object]:
    defaults = PlanStep._field_defaults
    return {
        _json_key(name): value
        for name in _OPTIONAL
        if (value := getattr(step, name)) != defaults[name]
    }


def _optional_lines(step: PlanStep) -> str:
    return "".join(f',\n      "{k}": {dump_json(v)}' for k, v in _optional_fields(step).items())


def encode_step(step: PlanStep, version: int) -> dict[str, object]:
    return dict(zip(_STEP_KEYS[version], step, strict=False)) | _optional_fields(step)


def encode(plan: Plan, with_steps: bool = True) -> dict[str, object]:
    """Returns the plan's JSON form, which shares the plan's immutable parts."""
    version = plan.format_version
    data: dict[str, object] = {"formatVersion": version}
    data |= {key: getattr(plan, key) for key in _HEAD_KEYS[version]}
    if plan.generations:
        data |= {"baseDigest": plan.base_digest, "generations": plan.generations}
    if plan.github:
        data["github"] = plan.github
    if with_steps:
        data["steps"] = [encode_step(step, version) for step in plan.steps]
    return data


def decode(data: Mapping[str, Any]) -> Plan:
    """Returns the Plan of JSON data that has the shape of its version's schema."""
    version = data["formatVersion"]
    head: dict[str, Any] = {key: freeze(data[key]) for key in _HEAD_KEYS[version]}
    head["github"] = freeze(data.get("github", {}))
    if "generations" in data:
        head |= {"generations": freeze(data["generations"]), "grown_from": data.get("baseDigest")}
    return Plan(
        **head, format_version=version, steps=_decode_steps(data["steps"], _STEP_KEYS[version])
    )


def _decode_steps(steps: Sequence[Mapping[str, Any]], keys: list[str]) -> tuple[PlanStep, ...]:
    """Decodes one field of all steps at a time, as most fields need no work in any step."""
    columns = list(map(freeze_all, zip(*map(itemgetter(*keys), steps), strict=True)))
    for name in PlanStep._fields[len(keys) :]:
        key, default = _json_key(name), PlanStep._field_defaults[name]
        columns.append([freeze(step[key]) if key in step else default for step in steps])
    return tuple(map(PlanStep._make, zip(*columns, strict=True)))
