"""Stage 7: checks what jobs and steps give to local workflows and actions."""

import re
from collections.abc import Iterator, Mapping

from ....diagnostics import Diagnostic, Related
from ....diagnostics.spelling import Speller
from ....diagnostics.wording import join, printable, quote
from ....syntax.yaml import nodes
from ....syntax.yaml.edits import guess
from ....syntax.yaml.nodes import Node, Scalar, excerpt, is_null, text_of
from ..codes import (
    ActionInputUnknownWarning,
    CallInputMissingError,
    CallInputTypeError,
    CallInputUnknownError,
    CallRefusedError,
)
from ..expressions.parser import ExpressionError
from ..expressions.templates import parse_template
from ..expressions.tree import references
from ..model import DeclaredInput, Job, ParsedWorkflow, concurrency_group, entries_of
from .fields import is_expression
from .keys import PERMISSIONS
from .providers import Providers, local_path

_LEVELS = ("none", "read", "write")
_TYPE_ADVICE = {
    "boolean": "write true or false, without quotes",
    "number": "write a number, without quotes",
    "string": "write a single value",
}


def check_arguments(workflow: ParsedWorkflow, providers: Providers) -> Iterator[Diagnostic]:
    """Yields the mistakes in `with` and `secrets`."""
    for job in workflow.jobs:
        if job.uses and (interface := providers.interface(job)):
            yield from _check_section(job, job.uses, "with", interface.inputs)
            yield from _check_section(job, job.uses, "secrets", interface.secrets)
        if providers.actions:
            yield from _check_actions(job, providers)


def _check_section(
    job: Job, uses: Scalar, section: str, parameters: Mapping[str, DeclaredInput] | None
) -> Iterator[Diagnostic]:
    """Yields the mistakes in the `with` or the `secrets` of a job that calls a workflow."""
    is_whole = text_of(job.node.get(section)) is not None  # `inherit`, or an expression
    if parameters is None or section in job.unknown or is_whole:
        return
    passed = set()
    for name, (key, value) in entries_of(job.node, section).items():
        if parameter := parameters.get(name.lower()):
            passed.add(parameter.name)
            yield from _check_type(job, parameter, value)
            continue
        meant = Speller(each.name for each in parameters.values()).closest(name)
        passed.add(meant or name)
        problem = f"is no {'input' if section == 'with' else 'secret'} of {quote(uses.text)}"
        fix = guess(key, meant)
        yield CallInputUnknownError(job.id, uses.text, name, problem, None, meant, at=key, fix=fix)
    for name, required, _ in parameters.values():
        if required and name not in passed:
            yield CallInputMissingError(job.id, uses.text, name, _section=section, at=uses)


def _check_type(job: Job, parameter: DeclaredInput, value: Node) -> Iterator[Diagnostic]:
    """Yields an error if a literal value lacks its parameter's type. Any scalar is a string."""
    expected = parameter.type or "string"
    if expected not in _TYPE_ADVICE or is_null(value) or is_expression(value):
        return
    actual = "number" if value.kind == "integer" else value.kind
    if actual != expected and not (expected == "string" and isinstance(value, Scalar)):
        text = excerpt(value) if isinstance(value, Scalar) else None
        yield CallInputTypeError(
            job.id, parameter.name, (expected,), value.kind, text, _TYPE_ADVICE[expected], at=value
        )


def _check_actions(job: Job, providers: Providers) -> Iterator[Diagnostic]:
    """Yields a warning for each input that a step's local action does not declare."""
    is_replaced = False  # whether a checkout may have replaced `./` with another repository
    for step in job.steps:
        uses, given = text_of(step.uses) or "", entries_of(step.node, "with")
        if uses.startswith("actions/checkout@"):
            is_replaced |= "repository" in given and "path" not in given
        inputs = providers.actions.get(local_path(step.uses) or "")
        if inputs is None or (is_replaced and uses.startswith("./")):
            continue
        for name, (key, _) in given.items():
            if name.lower() not in inputs and not is_expression(key):
                meant = Speller(inputs.values()).closest(name)
                fix = guess(key, meant)
                yield ActionInputUnknownWarning(job.id, uses, name, meant, at=key, fix=fix)


def check_calls(workflow: ParsedWorkflow, providers: Providers) -> Iterator[Diagnostic]:
    """Yields an error for each call that lacks a permission or would wait for itself."""
    for job in workflow.jobs:
        if job.uses and providers.interface(job):
            yield from _check_permissions(workflow, job, job.uses, providers)
            yield from _check_concurrency(workflow, job, job.uses, providers)


def _called_jobs(
    caller: Job, providers: Providers, stops_at_grants: bool
) -> Iterator[tuple[str, ParsedWorkflow, Job]]:
    """Yields the jobs that a call runs, directly or not, each after its file's path and content."""
    callers, seen = [caller], set[str]()
    for each in callers:
        path = local_path(each.uses) or ""
        if path not in seen and (workflow := providers.workflows.get(path)):
            seen.add(path)
            for job in workflow.jobs:
                yield path, workflow, job
                if not (stops_at_grants and _permissions(workflow, job)):
                    callers.append(job)


def _permissions(workflow: ParsedWorkflow, job: Job) -> Node | None:
    return job.node.get("permissions") or workflow.root.get("permissions")


def _levels(permissions: Node | None, scopes: tuple[str, ...]) -> Mapping[str, int] | None:
    """Returns each scope's index in _LEVELS, or None if the field is absent or not valid.

    `read-all` and `write-all` apply to `scopes`.
    """
    if isinstance(permissions, nodes.Mapping):
        words = {name: text_of(value) or "" for name, (_, value) in permissions.entries.items()}
    else:
        words = dict.fromkeys(scopes, (text_of(permissions) or "").removesuffix("-all"))
    if not set(words.values()) <= set(_LEVELS):
        return None
    return {name: _LEVELS.index(word) for name, word in words.items()}


def _check_permissions(
    workflow: ParsedWorkflow, caller: Job, uses: Scalar, providers: Providers
) -> Iterator[Diagnostic]:
    # Without an explicit grant, the repository's settings decide.
    if (grant := _permissions(workflow, caller)) is None or "permissions" in caller.unknown:
        return
    missing: dict[str, int] = {}
    askers: list[str] = []
    for path, callee, job in _called_jobs(caller, providers, stops_at_grants=True):
        asked = _levels(_permissions(callee, job), PERMISSIONS) or {}
        if (granted := _levels(grant, tuple(asked))) is None:
            continue
        for scope, level in asked.items():
            if level > granted.get(scope, 0) and scope != "metadata":  # Every token has that one.
                missing[scope] = max(level, missing.get(scope, 0))
                askers.append(f"job {quote(job.id)} of {quote(path)}")
    if missing:
        wanted = join(quote(f"{scope}: {_LEVELS[level]}") for scope, level in missing.items())
        asks = "asks" if len(set(askers)) == 1 else "and others ask"
        yield CallRefusedError(
            caller.id,
            uses.text,
            "permissions",
            _case=f"{askers[0]} {asks} for {wanted}, which the caller does not grant",
            _advice=f'grant {wanted} under "permissions" of job {quote(caller.id)}',
            at=uses,
            related=(Related("the caller grants only this", grant),),
        )


def _check_concurrency(
    workflow: ParsedWorkflow, caller: Job, uses: Scalar, providers: Providers
) -> Iterator[Diagnostic]:
    groups = filter(None, map(concurrency_group, (workflow.root, caller.node)))
    held = {key: group for group in groups if (key := _group_key(group))}
    for path, callee, job in _called_jobs(caller, providers, False) if held else ():
        for group in filter(None, map(concurrency_group, (callee.root, job.node))):
            if own := held.get(_group_key(group) or ""):
                yield CallRefusedError(
                    caller.id,
                    uses.text,
                    "concurrency",
                    _case=f"{quote(path)} waits for the concurrency group that its caller holds",
                    _advice=f"remove or rename the group in {printable(path)}; in a called "
                    'workflow, "github.workflow" is the name of the caller',
                    at=uses,
                    related=(Related("both have this group", own),),
                )
                return


def _group_key(group: Scalar) -> str | None:
    """Returns a text that is equal for equal groups, or None if a call can change its value."""
    try:
        read = [[name.text for name in names] for names in references(parse_template(group.text))]
    except ExpressionError:
        return None
    if any(names[0] not in ("github", "vars") or names[1:2] == ["job"] for names in read):
        return None
    return re.sub(r"(?<=\$\{\{)\s+|\s+(?=\}\})", "", group.text).lower()
