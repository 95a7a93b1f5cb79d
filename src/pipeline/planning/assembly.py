"""Builds the Plan from a compilation that has no errors."""

from collections.abc import Iterator, Mapping
from typing import TypeVar, cast

from ...diagnostics import ManifestError, has_errors
from ...diagnostics.frozen import FrozenMap, freeze
from ...manifest.capabilities import ACCESSES, Access
from ...manifest.conditions import runs_on
from ...plan.effects.path_patterns import PathPattern
from ...plan.json_types import (
    Engine,
    OnOverlap,
    PlanEffects,
    PlanExecution,
    PlanInput,
    PlanSecret,
    PlanUses,
)
from ...plan.model import Plan, PlanStep
from ...plan.value_codec import to_bound
from ...syntax.shapes.durations import SECOND
from ..compilation import Compilation
from ..format import ManifestFormat
from .checked import CheckedManifest, secrets_of
from .declarations import on_overlap

_Form = TypeVar("_Form", bound=Mapping[str, object])


def assemble(compilation: Compilation) -> Plan:
    """Returns the plan. Raises ManifestError if the compilation has an error."""
    files = compilation.files()
    if not all(file.result.is_whole and not has_errors(file.unmasked) for file in files):
        raise ManifestError([each for file in files for each in file.diagnostics()])
    return compilation.result.plan()


def plan_of(workflow: CheckedManifest, format: ManifestFormat) -> Plan:
    """Returns the part of a manifest's plan that all formats have, with no keys or digest."""
    manifest, schedule = workflow.manifest, workflow.schedule
    secrets = sorted(secrets_of(workflow).items())
    execution = PlanExecution(
        maxParallel=manifest.execution.within("concurrency").integer("maxParallel"),
        failFast=bool(manifest.execution.flag("failFast")),
        timeoutSeconds=seconds(manifest.timeout_ns) or None,
    )
    return Plan(
        name=manifest.name,
        digest="",
        branch=schedule.branch,
        secrets=frozen({name: PlanSecret(fromEnv=variable) for name, variable in secrets}),
        execution=frozen(execution),
        waves=tuple(tuple(map(workflow.graph.name, wave)) for wave in schedule.waves),
        steps=tuple(planned_steps(workflow)),
        engine=cast(Engine, format.engine),
        format_version=format.plan_version,
    )


def planned_steps(workflow: CheckedManifest) -> Iterator[PlanStep]:
    """Yields the steps in wave order, with the fields that all formats have, and no keys."""
    graph, schedule, branch = workflow.graph, workflow.schedule, workflow.schedule.branch
    name = list(map(graph.name, graph.needs)).__getitem__
    no_effects = frozen(PlanEffects(reads=(), writes=(), removes=(), onOverlap="serialize"))
    inputs = {
        read.reader: frozen(PlanInput(step=name(read.producer)))
        for read in graph.reads
        if read.field == "input"
    }
    for number, wave in enumerate(schedule.waves):
        for index in wave:
            step, provider = graph.steps[index], workflow.providers[index]
            uses = {provider.by: provider.name, "version": provider.version} if provider else {}
            arguments, effects = workflow.arguments[index], no_effects
            if places := schedule.places.get(index):
                effects = _effects(places, on_overlap(step, provider), index in workflow.commands)
            yield PlanStep(
                id=name(index),
                wave=number,
                key="",
                capability=step.fields.text("capability") or None,
                uses=cast(PlanUses, FrozenMap(uses)),
                needs=tuple(map(name, sorted(graph.needs[index]))),
                after=tuple(map(name, schedule.after.get(index, ()))),
                input=inputs.get(index),
                output=graph.outputs.get(name(index), "string"),
                arguments=FrozenMap({key: to_bound(arguments[key]) for key in sorted(arguments)}),
                effects=effects,
                conflicts=tuple(map(name, schedule.conflicts.get(index, ()))),
                when=FrozenMap(dict(sorted(step.when.items()))),
                skipped=branch is not None and not runs_on(step.branches, branch),
                attempts=max(step.fields.integer("attempts") or 1, 1),
            )


def _effects(
    places: Mapping[Access, list[PathPattern]], policy: OnOverlap, is_run: bool
) -> PlanEffects:
    listed: dict[str, object] = {
        access: [_place(each, is_run) for each in places[access]] for access in ACCESSES
    }
    return cast(PlanEffects, freeze(dict(listed, onOverlap=policy)))


def _place(place: PathPattern, is_run: bool) -> Mapping[str, object]:
    """Only runnable plans mark `src/*/` as directories, so the others keep their digest."""
    pending = {"pending": to_bound(place.pending)} if place.pending else {}
    return {place.form: place.text + "/**" * (is_run and place.folders), **pending}


def seconds(nanoseconds: int) -> float:
    """Returns a duration as a plan holds it, which is an int if it is whole."""
    whole, fraction = divmod(nanoseconds, SECOND)
    return nanoseconds / SECOND if fraction else whole


def frozen(form: _Form) -> _Form:
    """Returns a deeply immutable copy with the same static type."""
    return cast(_Form, freeze(form))
