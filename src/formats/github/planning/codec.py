"""Converts jobs to the form that a plan stores, and reads them back from a plan."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, cast

from ....diagnostics import InputError
from ....diagnostics.frozen import FrozenJson, FrozenMap
from ....diagnostics.wording import printable, quote
from ....plan.json_types import PlanCommand, PlanEffects, PlanExecution, PlanUses
from ....plan.model import Plan, PlanStep
from ..expressions.parser import ExpressionError
from ..expressions.tree import Node
from ..expressions.values import Scalar
from ..job_rules import GateStep, JobData, Jobs, ScriptDecision
from ..model import Triggers
from ..triggers.inputs import with_read_inputs

_EXECUTION = FrozenMap({"maxParallel": None, "failFast": False, "timeoutSeconds": None})
_EFFECTS = FrozenMap({"reads": (), "writes": (), "removes": (), "onOverlap": "serialize"})
_STEP = PlanStep(
    id="",
    wave=0,
    key="",
    capability=None,
    uses=cast(PlanUses, FrozenMap()),
    needs=(),
    after=(),
    input=None,
    output="string",
    arguments=FrozenMap(),
    effects=cast(PlanEffects, _EFFECTS),
    conflicts=(),
    when=FrozenMap(),
    skipped=False,
    attempts=1,
)
_KEYS = {
    "condition": "if",
    "continue_on_error": "continue-on-error",
    "outputs": "outputNames",
    "legs": "legs",
    "fail_fast": "fail-fast",
    "max_parallel": "max-parallel",
    "calls": "calls",
    "gate": "gate",
    "matrix": "computedMatrix",
}


class StoredWorkflow(NamedTuple):
    jobs: Jobs
    # The inputs that each job passes to its called workflow.
    passes: Mapping[str, Mapping[str, Scalar]]
    defaults: Mapping[str, Scalar]  # the default values of the workflow's inputs
    trees: Collection[Node]  # of the distinct expressions that affect a run


class DecodedWorkflow(NamedTuple):
    triggers: Triggers
    main: StoredWorkflow
    called: Mapping[str, StoredWorkflow]  # by path


def encode_job(job: JobData) -> dict[str, object]:
    """Returns a job's stored form. It omits the id, the needs and fields with default values."""
    form: dict[str, object] = {
        key: getattr(job, name)
        for name, key in _KEYS.items()
        if getattr(job, name) != JobData._field_defaults[name]
    }
    if job.legs:
        form["legs"] = [{"name": name, "values": values} for name, values in job.legs]
    if job.gate:
        form["gate"] = list(map(_encode_gate_step, job.gate))
    return form


def _encode_gate_step(step: GateStep) -> dict[str, object]:
    form: dict[str, object] = {"form": step.form, "if": step.condition, "arguments": step.arguments}
    if step.decisions:
        form["decisions"] = [
            {"value": each.expression, "cases": dict(each.cases), "else": each.otherwise}
            for each in step.decisions
        ]
    return form


def _gate_step(job: str, form: Mapping[str, Any]) -> GateStep:
    decisions = tuple(
        ScriptDecision(each["value"], tuple(each["cases"].items()), each["else"])
        for each in form.get("decisions", ())
    )
    if (form["form"] == "script") != bool(decisions) or any(
        not isinstance(target, str) and target not in range(index)
        for index, each in enumerate(decisions)
        for target in each.targets
    ):
        raise damaged(f"job {quote(job)} lacks a decision of its script")
    return GateStep(form["form"], form["if"], form["arguments"], decisions)


@lru_cache(maxsize=8)  # A diff asks for each side, and for parts of it, several times.
def decode_workflow(plan: Plan) -> DecodedWorkflow:
    """Returns the workflow stored in a plan. Raises InputError if the plan is damaged."""
    head: Any = plan.github
    steps = [plan.step(name) for name in plan.order]
    main = _workflow({s.id: s.command["job"] for s in steps}, {s.id: s.needs for s in steps}, {})
    called = {
        path: _workflow(each["jobs"], each["needs"], each["defaults"])
        for path, each in head["called"].items()
    }
    return DecodedWorkflow(with_read_inputs(head["on"], main.trees), main, called)


def damaged(problem: str) -> InputError:
    return InputError(f"the plan is damaged: {problem}; compile it again")


def _workflow(
    forms: Mapping[str, Any], needs: Mapping[str, tuple[str, ...]], defaults: Mapping[str, Scalar]
) -> StoredWorkflow:
    jobs = {name: _job(name, form, needs.get(name, ())) for name, form in forms.items()}
    passes = {name: form.get("passes", {}) for name, form in forms.items()}
    for job in jobs.values():
        if not all(need in jobs for need in job.needs):
            raise damaged(f"job {quote(job.id)} needs one that is not there")
        if any(step.form == "alls-green" and len(step.arguments) != 2 for step in job.gate or ()):
            raise damaged(f"job {quote(job.id)} lacks the two lists of alls-green")
    trees: dict[Node, None] = {}
    try:
        for name, job in jobs.items():
            trees |= dict.fromkeys(job.expressions([*passes[name].values(), *defaults.values()]))
    except ExpressionError as error:
        raise damaged(f"an expression is not valid ({printable(str(error))})") from None
    return StoredWorkflow(jobs, passes, defaults, trees)


def _job(name: str, form: Mapping[str, Any], needs: tuple[str, ...]) -> JobData:
    fields = {field: form[key] for field, key in _KEYS.items() if key in form}
    if fields.get("legs"):
        fields["legs"] = tuple((leg["name"], leg["values"]) for leg in form["legs"])
    if "gate" in fields:
        fields["gate"] = tuple(_gate_step(name, step) for step in form["gate"])
    return JobData(name, needs, **fields)


def bare_plan(
    name: str,
    needs: Mapping[str, tuple[str, ...]],
    waves: Sequence[Sequence[str]],
    forms: Mapping[str, FrozenJson] = FrozenMap(),
    parents: Mapping[str, str | None] = FrozenMap(),
) -> Plan:
    """Returns a plan without keys or a digest. Names in `parents` that lack `needs` are groups."""

    def step(name: str, wave: int) -> PlanStep:
        command = cast(PlanCommand, FrozenMap({"job": forms.get(name, FrozenMap())}))
        parent = parents.get(name)
        return _STEP._replace(id=name, wave=wave, needs=needs[name], command=command, parent=parent)

    return Plan(
        name=name,
        digest="",
        branch=None,
        secrets=FrozenMap(),
        execution=cast(PlanExecution, _EXECUTION),
        waves=tuple(map(tuple, waves)),
        steps=tuple(step(name, number) for number, wave in enumerate(waves) for name in wave),
        groups=FrozenMap({name: each for name, each in parents.items() if name not in needs}),
        engine="github",
        format_version=2,
        order=tuple(needs),
    )
