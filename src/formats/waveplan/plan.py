"""What only the plans of `waveplan/v1` have: commands, parameters and groups."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import cast

from ...diagnostics.frozen import FrozenJson, FrozenMap
from ...manifest.model import Manifest
from ...pipeline.planning.assembly import frozen, seconds
from ...pipeline.planning.checked import CheckedManifest, parents_of
from ...plan.effects.overlaps import Writers
from ...plan.json_types import (
    AskKind,
    PlanAsk,
    PlanCommand,
    PlanExecution,
    PlanGiven,
    PlanParameter,
    PlanScope,
    Shell,
)
from ...plan.model import Plan, PlanStep
from ...plan.value_codec import to_bound
from ...providers.actions import Given, Placement
from ...providers.values import Parameter, Value, Waiting
from ...syntax.shapes.validated import Fields
from ...syntax.yaml.nodes import to_data
from .fields import DEFAULT_MAX_GENERATIONS
from .stages.structure import options_of


def complete_plan(plan: Plan, workflow: CheckedManifest) -> Plan:
    steps, execution = tuple(with_commands(plan.steps, workflow)), plan.execution
    if any(step.expand for step in steps):
        most = workflow.manifest.execution.integer("maxGenerations") or DEFAULT_MAX_GENERATIONS
        execution = cast(PlanExecution, frozen({**execution, "maxGenerations": most}))
    return replace(
        plan,
        steps=steps,
        execution=execution,
        parameters=_parameters(workflow.manifest.parameters),
        groups=groups_of(workflow),
        order=tuple(name for name in workflow.graph.indexes if name in plan.steps_by_id),
    )


def groups_of(workflow: CheckedManifest) -> Mapping[str, str | None]:
    """Returns each group's parent group. Parents come before their children."""
    groups: dict[str, str | None] = {}
    for index in chain.from_iterable(workflow.schedule.waves):
        names = parents_of(workflow.graph.steps[index], workflow.commands[index])
        groups.update(zip(names, (None, *names), strict=False))
    return FrozenMap(groups)


def with_commands(steps: Iterable[PlanStep], workflow: CheckedManifest) -> Iterator[PlanStep]:
    """Yields the planned steps, each with what it runs and the steps whose files it reads."""
    graph, schedule = workflow.graph, workflow.schedule
    writers = Writers(schedule.footprints)
    for planned in steps:
        index = graph.indexes[planned.id]
        planned = _with_command(planned, workflow, index)
        if earlier := schedule.after.get(index):
            written_by = writers.of(schedule.footprints[index].reads)
            sources = (graph.name(each) for each in earlier if written_by >> each & 1)
            planned = planned._replace(reads_from=tuple(sources))
        if index in schedule.named:
            planned = planned._replace(
                manual=False, named=planned.service and schedule.named[index]
            )
        if graph.steps[index].fields.flag("expand"):
            origin = workflow.commands[index].origin
            planned = planned._replace(expand=_scope(workflow.manifest, origin, planned))
        yield planned


def _with_command(planned: PlanStep, workflow: CheckedManifest, index: int) -> PlanStep:
    step, command = workflow.graph.steps[index], workflow.commands[index]
    fields, timeout = step.fields, step.fields.integer("timeout")
    origin, groups = command.origin, parents_of(step, command)
    if origin:
        timeout = origin.timeout_ns or None if timeout is None else timeout
        planned = planned._replace(folder=origin.folder, given=_given(origin.given))
    actions = {
        "run": tuple(map(to_bound, command.run)),
        "script": command.script,
        "call": command.call,
        "ask": None if command.prompt is None else _question(fields.within("ask"), command.prompt),
    }
    return planned._replace(
        parent=groups[-1] if groups else None,
        command=cast(PlanCommand, FrozenMap({key: each for key, each in actions.items() if each})),
        env=FrozenMap({name: to_bound(command.env[name]) for name in sorted(command.env)}),
        dir=None if command.dir in (None, ".") else to_bound(command.dir),
        retry_delay_seconds=seconds(fields.integer("retryDelay") or 0),
        timeout_seconds=None if timeout is None else seconds(timeout),
        optional=bool(fields.flag("optional")),
        priority=(fields.integer("priority") or 0) + (origin.priority if origin else 0),
        cache=command.cache,
        pass_env=tuple(sorted({node.text for node in fields.scalars("passEnv")})),
        observe=fields.flag("observe") is not False,
        pass_through_env=tuple(sorted({node.text for node in fields.scalars("passThroughEnv")})),
        declares_files=command.declares_files or not command.cache,
        description=fields.text("description"),
        manual=command.manual,
        interactive=bool(fields.flag("interactive")),
        service=bool(fields.flag("service")),
        ready=_ready(command.ready) if command.ready else None,
        shell=cast(Shell, command.shell),
    )


def _ready(command: tuple[Value, ...] | str) -> PlanCommand:
    if isinstance(command, str):
        return frozen(PlanCommand(script=command))
    return frozen(PlanCommand(run=tuple(map(to_bound, command))))


def _question(ask: Fields, prompt: Value) -> PlanAsk:
    schema = to_data(ask.written("schema")) if "schema" in ask.values else None
    question = PlanAsk(
        prompt=to_bound(prompt),
        kind=cast(AskKind, ask.text("kind", "confirm")),
        options=tuple(option.text for option in ask.scalars("options")) or None,
        schema=cast(Mapping[str, FrozenJson] | None, schema),
    )
    return frozen(question)


def _scope(manifest: Manifest, origin: Placement | None, planned: PlanStep) -> PlanScope:
    own = {
        name: Given(Waiting((Parameter(name),)), each["options"])
        for name, each in _parameters(manifest.parameters).items()
    }
    variables = (origin.manifest if origin else manifest).variables
    secrets = origin.secrets if origin else {name: name for name in planned.secrets}
    scope = PlanScope(
        variables={name: variables.text(name) for name in sorted(variables.values)},
        parameters=_given(origin.parameters if origin else own),
        secrets={
            name: secrets[name] for name in sorted(secrets) if secrets[name] in planned.secrets
        },
    )
    return frozen(scope)


def _given(parameters: Mapping[str, Given]) -> Mapping[str, PlanGiven]:
    return FrozenMap(
        {
            name: frozen(PlanGiven(value=to_bound(value), options=options))
            for name, (value, options) in sorted(parameters.items())
        }
    )


def _parameters(parameters: Fields) -> Mapping[str, PlanParameter]:
    def declared(parameter: Fields) -> PlanParameter:
        return PlanParameter(
            description=parameter.text("description"),
            default=parameter.text("default") if "default" in parameter.values else None,
            options=options_of(parameter),
        )

    return frozen({name: declared(parameters.within(name)) for name in sorted(parameters.values)})
