"""Makes the Plan of a compilation that has no errors."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TypeVar, cast

from ..diagnostics import ManifestError, has_errors
from ..manifest.conditions import runs_on
from ..manifest.model import Execution
from ..plan.bound import to_bound
from ..plan.forms import (
    PlanApprovals,
    PlanEffects,
    PlanEnvironment,
    PlanExecution,
    PlanInput,
    PlanPlace,
    PlanSecret,
    PlanSource,
    PlanUses,
)
from ..plan.keys import digest_of, key_of
from ..plan.model import Plan, PlanStep, encode
from ..plan.places import Place
from ..providers.catalogue import Provider
from ..providers.effects import Access
from ..shapes.durations import SECOND
from ..shapes.validated import Fields
from ..text.frozen import FrozenMap, freeze
from .compilation import Compilation
from .workflow import Workflow

_Form = TypeVar("_Form", bound=Mapping[str, object])

_NO_EFFECTS = PlanEffects(reads=(), writes=(), removes=(), onOverlap="serialize")


def assemble(compilation: Compilation) -> Plan:
    """Returns the plan. Raises ManifestError if the compilation has an error."""
    workflow = compilation.workflow
    if workflow is None or has_errors(compilation.unmasked):
        raise ManifestError(compilation.diagnostics())
    manifest, schedule = workflow.manifest, workflow.schedule
    source = cast(PlanSource, FrozenMap(manifest.source))
    secrets = FrozenMap(
        {
            name: _frozen(PlanSecret(fromEnv=manifest.secrets.within(name).text("fromEnv")))
            for name in sorted(manifest.secrets.values)
        }
    )
    keys: dict[str, str] = {}
    steps = []
    for step in _steps(workflow):
        keys[step.id] = key_of(step, source, secrets, keys)
        steps.append(step._replace(key=keys[step.id]))
    plan = Plan(
        name=manifest.name,
        digest="",
        branch=schedule.branch,
        source=source,
        secrets=secrets,
        execution=_execution(manifest.execution),
        environments=_environments(manifest.spec.within("environments")),
        policies=_policies(manifest.spec.within("policies")),
        waves=tuple(tuple(map(workflow.graph.name, wave)) for wave in schedule.waves),
        steps=tuple(steps),
    )
    return replace(plan, digest=digest_of(encode(plan)))


def _steps(workflow: Workflow) -> Iterator[PlanStep]:
    """Yields the steps in wave order, without their keys."""
    graph, schedule, branch = workflow.graph, workflow.schedule, workflow.schedule.branch
    name = list(map(graph.name, graph.needs)).__getitem__
    places = schedule.effects.places if schedule.effects else {}
    no_effects = _frozen(_NO_EFFECTS)
    inputs = {
        read.reader: _frozen(PlanInput(step=name(read.producer)))
        for read in graph.reads
        if read.field == "input"
    }
    for number, wave in enumerate(schedule.waves):
        for index in wave:
            step, provider = graph.steps[index], workflow.providers[index]
            assert provider is not None
            arguments = workflow.arguments[index]
            yield PlanStep(
                id=name(index),
                wave=number,
                key="",
                capability=provider.capability,
                uses=cast(
                    PlanUses, FrozenMap({provider.by: provider.name, "version": provider.version})
                ),
                needs=tuple(map(name, sorted(graph.needs[index]))),
                after=tuple(map(name, schedule.after.get(index, ()))),
                input=inputs.get(index),
                output=graph.outputs[name(index)],
                arguments=FrozenMap({key: to_bound(arguments[key]) for key in sorted(arguments)}),
                effects=_effects(places[index], provider) if index in places else no_effects,
                conflicts=tuple(map(name, schedule.conflicts.get(index, ()))),
                when=FrozenMap({k: tuple(n.text for n in step.when[k]) for k in sorted(step.when)}),
                skipped=branch is not None and not runs_on(step.branches, branch),
                attempts=step.attempts,
            )


def _execution(execution: Execution) -> PlanExecution:
    seconds, fraction = divmod(execution.timeout_ns, SECOND)
    settings = PlanExecution(
        maxParallel=execution.max_parallel,
        failFast=bool(execution.fail_fast),
        timeoutSeconds=execution.timeout_ns / SECOND if fraction else seconds or None,
    )
    return _frozen(settings)


def _effects(places: Mapping[Access, list[Place]], provider: Provider) -> PlanEffects:
    def listed(access: Access) -> tuple[PlanPlace, ...]:
        return tuple(cast(PlanPlace, {place.form: place.text}) for place in places[access])

    effects = PlanEffects(
        reads=listed("reads"),
        writes=listed("writes"),
        removes=listed("removes"),
        onOverlap=provider.effects["onOverlap"],
    )
    return _frozen(effects)


def _environments(environments: Fields) -> Mapping[str, PlanEnvironment]:
    names = sorted(environments.values)
    return _frozen({name: _environment(environments.within(name)) for name in names})


def _environment(environment: Fields) -> PlanEnvironment:
    if "approvals" not in environment.values:
        return PlanEnvironment()
    approvals = environment.within("approvals")
    if "required" not in approvals.values:
        return PlanEnvironment(approvals=PlanApprovals())
    required = tuple(approver.text for approver in approvals.scalars("required"))
    return PlanEnvironment(approvals=PlanApprovals(required=required))


def _policies(policies: Fields) -> Mapping[str, Mapping[str, bool]]:
    def flags(group: Fields) -> dict[str, bool]:
        return {name: bool(group.flag(name)) for name in sorted(group.values)}

    return _frozen({name: flags(policies.within(name)) for name in sorted(policies.values)})


def _frozen(form: _Form) -> _Form:
    """Returns a deeply immutable copy, which has the same type to its readers."""
    return cast(_Form, freeze(form))
