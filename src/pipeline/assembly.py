"""Makes the Plan of a compilation that has no errors."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import cast

from ..diagnostics import ManifestError, has_errors
from ..manifest.conditions import runs_on
from ..manifest.model import Execution
from ..plan.bound import to_bound
from ..plan.forms import (
    PlanEffects,
    PlanEnvironment,
    PlanExecution,
    PlanInput,
    PlanSecret,
    PlanSource,
    PlanUses,
)
from ..plan.keys import digest_of, key_of
from ..plan.model import Plan, PlanStep, encode
from ..shapes.durations import SECOND
from ..shapes.validated import Fields
from ..text.frozen import FrozenJson, FrozenMap, freeze
from ..yaml.nodes import Scalar
from .compilation import Compilation
from .workflow import Workflow

_NO_EFFECTS = freeze({"reads": [], "writes": [], "removes": [], "onOverlap": "serialize"})


def assemble(compilation: Compilation) -> Plan:
    """Raises ManifestError if the compilation has an error."""
    workflow = compilation.workflow
    if workflow is None or has_errors(compilation.unmasked):
        raise ManifestError(compilation.diagnostics())
    manifest, schedule = workflow.manifest, workflow.schedule
    source = cast(PlanSource, FrozenMap(manifest.source))
    secrets = cast(Mapping[str, PlanSecret], _frozen(manifest.secrets))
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
        environments=cast(
            Mapping[str, PlanEnvironment], _frozen(manifest.spec.within("environments"))
        ),
        policies=cast(Mapping[str, Mapping[str, bool]], _frozen(manifest.spec.within("policies"))),
        waves=tuple(tuple(map(workflow.graph.name, wave)) for wave in schedule.waves),
        steps=tuple(steps),
    )
    return replace(plan, digest=digest_of(encode(plan)))


def _steps(workflow: Workflow) -> Iterator[PlanStep]:
    """Yields the steps in wave order, without their keys."""
    graph, schedule, branch = workflow.graph, workflow.schedule, workflow.schedule.branch
    name = list(map(graph.name, graph.needs)).__getitem__
    effects = schedule.effects.declared if schedule.effects else {}
    inputs = {
        read.reader: FrozenMap(step=name(read.producer))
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
                input=cast("PlanInput | None", inputs.get(index)),
                output=graph.outputs[name(index)],
                arguments=FrozenMap({key: to_bound(arguments[key]) for key in sorted(arguments)}),
                effects=cast(
                    PlanEffects, freeze(effects[index]) if index in effects else _NO_EFFECTS
                ),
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
    return cast(PlanExecution, freeze(settings))


def _frozen(value: object) -> FrozenJson:
    """Returns validated fields as JSON data, with their keys in order."""
    if isinstance(value, Fields):
        return FrozenMap({name: _frozen(value.values[name]) for name in sorted(value.values)})
    if isinstance(value, tuple):
        return tuple(map(_frozen, value))
    return value.text if isinstance(value, Scalar) else freeze(value)
