"""Checks a run's parameters, arguments, branch and secrets before any step starts."""

import os
from collections.abc import Collection, Mapping
from typing import NamedTuple

from ..diagnostics import InputError
from ..diagnostics.secrecy.urls import password_spans
from ..diagnostics.wording import quote, quote_all
from ..execution.run_conditions import ruled_out
from ..execution.state import RunInputs, bind_parameters
from ..formats import format_of_engine
from ..plan.model import Plan, PlanStep
from .git import current_branch
from .home import require_posix
from .masking import Secrets
from .stored import RunOrigin


class Site(NamedTuple):
    """Where steps run."""

    workspace: str  # a real path
    environ: Mapping[str, str]  # without the variables behind secrets
    secrets: Secrets
    python: str  # the interpreter for `call` steps


def require_runnable(plan: Plan) -> None:
    require_posix()
    if kind := format_of_engine(plan.engine).not_runnable:
        raise InputError(f"{quote(plan.name)} is {kind}")
    if plan.generations:
        raise InputError(
            f"this plan of {quote(plan.name)} has grown in a run; run the manifest, or the plan "
            "that it grew from"
        )


def inputs_for(
    plan: Plan, workspace: str, parameters: Mapping[str, str], branch: str | None
) -> RunInputs:
    """Returns the inputs of a new run. Raises InputError if one is wrong or missing."""
    require_runnable(plan)
    bound = _bound_parameters(plan, parameters)
    branch = plan.branch if branch is None else branch
    # Steps that `expand` adds may need the branch too.
    if branch is None and any("branch" in step.when or step.expand for step in plan.steps):
        branch = current_branch(os.path.realpath(workspace)) or None
    require_branch(plan, branch)
    return RunInputs(branch, bound)


def as_invoked(plan: Plan, origin: RunOrigin) -> Plan:
    """Returns the plan with the origin's arguments and `interactive` applied to its one step.

    Raises InputError if the step cannot take them, or if an argument holds a secret.
    """
    if not (origin.arguments or origin.interactive):
        return plan
    from ..formats.waveplan.invocation import invoked  # Most runs have no arguments.

    if len(origin.steps) != 1:
        what = 'arguments after "--" need' if origin.arguments else "--interactive needs"
        raise InputError(f"{what} exactly one named step")
    secrets = Secrets.of(plan)
    for argument in origin.arguments:
        if (name := secrets.name_in(argument)) or password_spans(argument):
            held = f"the secret {quote(name)}" if name else "a URL with a password or token"
            raise InputError(
                f"an argument holds {held}, and arguments are stored in the journal; "
                'give secrets to a step through "env"'
            )
    return invoked(plan, origin.steps[0], origin.arguments, origin.interactive)


def _bound_parameters(plan: Plan, given: Mapping[str, str]) -> Mapping[str, str]:
    """Returns the values of all parameters. Raises InputError if one holds a URL's password."""
    try:
        bound = bind_parameters(plan, given, _used_parameters(plan))
    except InputError as error:
        # The message may quote a wrong value, and that may be a secret.
        error.args = (Secrets.of(plan).masked(str(error)),)
        raise
    for name, value in bound.items():
        declared = plan.parameters[name]
        # A password that is already in the plan was allowed by an ignore comment in the manifest.
        is_in_plan = value == declared["default"] or value in (declared["options"] or ())
        if password_spans(value) and not is_in_plan:
            raise InputError(
                f"the parameter {quote(name)} holds a URL with a password or token, and parameters "
                'are stored in the journal; declare a secret under "spec.secrets", and give it to '
                'the step through "env"'
            )
    return bound


def _used_parameters(plan: Plan) -> Collection[str]:
    """Returns the parameters that a run needs."""
    steps = _without_manual(plan)
    # The steps that `expand` adds may use any.
    if not plan.parameters or any(step.expand for step in steps):
        return plan.parameters
    # The conditions of an included step are evaluated even if it is manual.
    used = {name for step in plan.steps if step.given for name in step.parameters}
    for step in steps:
        used.update(step.parameters)
        used.update(
            name
            for name in plan.parameters
            if f"parameters.{name}" in step.when and name not in step.given
        )
    return used


def _without_manual(plan: Plan) -> list[PlanStep]:
    """Returns the steps, except the manual ones that no step needs."""
    steps, needed = [], set[str]()
    for step in reversed(plan.steps):
        if not step.manual or step.id in needed:
            steps.append(step)
            needed.update(step.needs)
    return steps[::-1]


def require_branch(plan: Plan, branch: str | None) -> None:
    """Raises InputError if a step asks for the branch, and none is known."""
    if branch is None and (asking := [s.id for s in _without_manual(plan) if "branch" in s.when]):
        raise InputError(
            f'the "when" of {quote_all(asking)} asks for the branch, and git is on none here; '
            f"name it with --branch{' in a new run' if plan.generations else ''}"
        )


def site_for(
    plan: Plan, inputs: RunInputs, workspace: str, python: str, done: Collection[str] = ()
) -> Site:
    """Returns where steps run, with the secrets taken out of the environment.

    Raises InputError if a parameter holds a secret, or a step that is not `done` may lack one.
    """
    variables = {name: secret["fromEnv"] for name, secret in plan.secrets.items()}
    secrets = Secrets.of(plan)
    if unset := variables.keys() - secrets.values.keys():
        idle = {*done, *ruled_out(plan, format_of_engine(plan.engine).engine_rules, inputs)}
        uses = [(step.id, step.secrets) for step in plan.steps if step.id not in idle]
        problems = [
            f"the secret {quote(name)}, which {quote_all(users)} may use, is not set; "
            f"put it in the variable {quote(variables[name])}"
            for name in sorted(unset)
            if (users := [step for step, names in uses if name in names])
        ]
        if problems:
            raise InputError("\n".join(problems))
    for parameter, value in inputs.parameters.items():
        if value != plan.parameters[parameter]["default"] and (held := secrets.name_in(value)):
            raise InputError(
                f"the parameter {quote(parameter)} holds the secret {quote(held)}, and parameters "
                'are stored in the journal; give the secret to a step through "env"'
            )
    hidden = set(variables.values())
    environ = {name: value for name, value in os.environ.items() if name not in hidden}
    return Site(workspace, environ, secrets, python)
