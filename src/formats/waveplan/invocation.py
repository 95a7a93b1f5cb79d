"""Applies `run STEP -- ARG...` and `run STEP --interactive` to a compiled plan."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from ...diagnostics import InputError
from ...diagnostics.frozen import FrozenMap
from ...diagnostics.spelling import require
from ...diagnostics.wording import quote
from ...plan.growth import as_compiled
from ...plan.json_types import PlanCommand
from ...plan.keys import sealed
from ...plan.model import Plan, PlanStep
from ...plan.value_codec import to_bound


def invoked(plan: Plan, step_id: str, arguments: Sequence[str], interactive: bool) -> Plan:
    """Returns the plan in which a step, or each item of an `each`, runs with these additions.

    Raises InputError if the step cannot take them.
    """
    if not arguments and not interactive:
        return plan
    if any("\0" in argument for argument in arguments):
        raise InputError("an argument has a NUL character, which no program can be given")
    plan = as_compiled(plan)
    members = _members(plan, step_id)
    steps = []
    for step in plan.steps:
        if step.id in members:
            step = _with_arguments(step, arguments) if arguments else step
            step = _made_interactive(step) if interactive else step
        steps.append(step)
    return sealed(replace(plan, steps=tuple(steps)))


def _members(plan: Plan, name: str) -> set[str]:
    require("step", name, {**plan.groups, **plan.steps_by_id})
    if name in plan.steps_by_id:
        return {name}
    items = {s.id for s in plan.steps if s.parent == name and s.id.startswith(f"{name}[")}
    if not items:
        raise InputError(f"{quote(name)} is an included workflow; name one of its steps")
    return items


def _with_arguments(step: PlanStep, arguments: Sequence[str]) -> PlanStep:
    command = step.command
    if "run" in command:
        command = PlanCommand(run=(*command["run"], *map(to_bound, arguments)))
    elif "script" in command:
        earlier = command.get("arguments", ())
        command = PlanCommand(script=command["script"], arguments=(*earlier, *arguments))
    else:
        raise InputError(f"step {quote(step.id)} {_kind(step)}, so it takes no arguments")
    return step._replace(command=cast(PlanCommand, FrozenMap(command)))


def _made_interactive(step: PlanStep) -> PlanStep:
    if step.service or step.command.keys().isdisjoint(("run", "script", "call")):
        kind = "is a service" if step.service else _kind(step)
        raise InputError(f"step {quote(step.id)} {kind}, so it cannot be interactive")
    return step._replace(interactive=True, cache=False, declares_files=True)


def _kind(step: PlanStep) -> str:
    if "call" in step.command:
        return "calls a function"
    return "is a question" if step.ask else "runs no command"
