"""TypedDicts for the JSON objects in a plan."""

from collections.abc import Mapping
from typing import Literal, NotRequired, TypeAlias, TypedDict

from ..diagnostics.frozen import FrozenJson, ReadOnly

AskKind: TypeAlias = Literal["confirm", "select", "text", "json"]
Engine: TypeAlias = Literal["shipwright", "waveplan", "github"]
Shell: TypeAlias = Literal["sh", "bash"]
OnOverlap: TypeAlias = Literal["serialize", "lane", "fail"]


class Bound(TypedDict, total=False):
    """An encoded value, with exactly one key. `step` and `parameter` occur only in `parts`."""

    value: ReadOnly[FrozenJson]
    secret: ReadOnly[str]
    step: ReadOnly[str]
    parameter: ReadOnly[str]
    parts: ReadOnly[tuple["Bound", ...]]
    items: ReadOnly[tuple["Bound", ...]]
    entries: ReadOnly[Mapping[str, "Bound"]]


class PlanUses(TypedDict, total=False):
    """Has `version` and one of the others, or nothing if the step has a command of its own."""

    provider: ReadOnly[str]
    module: ReadOnly[str]
    version: ReadOnly[str]


class PlanInput(TypedDict):
    step: ReadOnly[str]


class PlanPlace(TypedDict, total=False):
    """A path pattern, with one of the first three keys.

    If `pending` is set, the pattern is `**` until a run resolves it.
    """

    path: ReadOnly[str]
    tree: ReadOnly[str]
    glob: ReadOnly[str]
    pending: ReadOnly[Bound]


class PlanEffects(TypedDict):
    reads: ReadOnly[tuple[PlanPlace, ...]]
    writes: ReadOnly[tuple[PlanPlace, ...]]
    removes: ReadOnly[tuple[PlanPlace, ...]]
    onOverlap: ReadOnly[OnOverlap]


class PlanSource(TypedDict, total=False):
    """Has `path`, or both of the others."""

    path: ReadOnly[str]
    repo: ReadOnly[str]
    ref: ReadOnly[str]


class PlanSecret(TypedDict):
    fromEnv: ReadOnly[str]


class PlanExecution(TypedDict):
    maxParallel: ReadOnly[int | None]  # None leaves it to the runner
    failFast: ReadOnly[bool]
    timeoutSeconds: ReadOnly[float | None]
    maxGenerations: NotRequired[ReadOnly[int]]  # only if a step expands


class PlanApprovals(TypedDict, total=False):
    required: ReadOnly[tuple[str, ...]]


class PlanEnvironment(TypedDict, total=False):
    approvals: ReadOnly[PlanApprovals]


class PlanAsk(TypedDict):
    prompt: ReadOnly[Bound]
    kind: ReadOnly[AskKind]
    options: ReadOnly[tuple[str, ...] | None]  # of `select`
    schema: ReadOnly[Mapping[str, FrozenJson] | None]  # of `json`; None takes any JSON


class PlanCommand(TypedDict, total=False):
    """What a step runs. It has exactly one of these keys, apart from `arguments`."""

    run: ReadOnly[tuple[Bound, ...]]  # a program and its arguments
    script: ReadOnly[str]  # for the step's shell
    arguments: ReadOnly[tuple[str, ...]]  # a script's "$@", from the command line
    call: ReadOnly[str]  # `module:function`
    ask: ReadOnly[PlanAsk]
    job: ReadOnly[Mapping[str, FrozenJson]]  # GitHub runs it; `github.stored` has the fields


class PlanParameter(TypedDict):
    description: ReadOnly[str]
    default: ReadOnly[str | None]  # None if each run must give it
    options: ReadOnly[tuple[str, ...] | None]


class PlanGiven(TypedDict):
    """The value passed for a parameter of an included workflow."""

    value: ReadOnly[Bound]
    options: ReadOnly[tuple[str, ...] | None]


class PlanScope(TypedDict):
    """The names in scope for the steps that an expanding step adds."""

    variables: ReadOnly[Mapping[str, str]]
    parameters: ReadOnly[Mapping[str, PlanGiven]]
    secrets: ReadOnly[Mapping[str, str]]  # each with its name in the plan


class PlanGeneration(TypedDict):
    step: ReadOnly[str]  # the step that added this generation
    size: ReadOnly[int]  # how many steps it added to `steps` and `order`
    bytes: ReadOnly[int]  # an upper bound on the stored plan's size at that point
    digest: ReadOnly[str]  # of the plan, once it was added
