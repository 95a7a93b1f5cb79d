"""Stage 2: reads a workflow's triggers, jobs and steps, and reports the fields that are wrong."""

import re
from collections.abc import Iterator

from ....diagnostics import Diagnostic
from ....diagnostics.frozen import FrozenMap
from ....diagnostics.limits import Limit
from ....diagnostics.wording import printable
from ....syntax.shapes.codes import MissingFieldError
from ....syntax.yaml import nodes
from ....syntax.yaml.nodes import Document, Mapping, Node, Scalar, Sequence
from ..codes import NotAWorkflowError
from ..expressions.values import Unknown, Value
from ..matrix import MATRIX_ADVICE, Matrix
from ..model import DeclaredInput, Filters, Interface, Job, JobStep, ParsedWorkflow
from ..triggers.inputs import encode_inputs
from ..triggers.kinds import EVENTS
from . import keys
from .fields import FieldReader, is_expression

JOB_LIMIT = Limit("jobs", 10_000, "jobs", "split the workflow into several")

_COMPUTED = Unknown(("matrix",))
_ID = re.compile(r"(?!__)[A-Za-z_][A-Za-z0-9_-]{0,99}")
_ID_ADVICE = 'use at most 100 letters, digits, "_" and "-", and begin with a letter or a single "_"'
_ACTION = re.compile(r"(?s)(?:\.[/\\]|\$/|docker://).*|[^/\\@]+[/\\][^@]+@[^@]+")
_ACTION_ADVICE = 'write "owner/repository@ref", "./path" or "docker://image"'


def read_structure(document: Document) -> tuple[ParsedWorkflow | None, list[Diagnostic]]:
    """Returns the workflow, or None if the document is no mapping or is past a limit."""
    diagnostics: list[Diagnostic] = []
    if (root := document.root) is None:
        return None, []
    if not isinstance(root, Mapping):
        FieldReader(_empty_at(root), (), diagnostics).expect("", root, Mapping)
        return None, diagnostics
    if "runs" in root.entries and root.entries.keys().isdisjoint(("on", "jobs")):
        return None, [NotAWorkflowError(nodes.excerpt(key := root.entries["runs"][0]), at=key)]
    fields = FieldReader(root, keys.WORKFLOW, diagnostics)
    _check_settings(fields)
    fields.get("run-name", Scalar)
    triggers, interface = _triggers(fields)
    table = fields.get("jobs", Mapping)
    entries = list(table.entries.values()) if table else []
    for name, value, example in (("on", triggers, "push"), ("jobs", entries, "")):
        if not value and name not in fields.unknown:
            diagnostics.append(MissingFieldError(name, "", None, example, at=fields.first_key))
    if excess := entries[JOB_LIMIT.maximum :]:
        return None, [JOB_LIMIT.exceeded(excess[0][0])]
    jobs = tuple(_job(fields, key, node, diagnostics) for key, node in entries)
    on = None if "on" in fields.unknown or not triggers else FrozenMap(triggers)
    if on is None:
        interface = interface or Interface(None, None)
    return ParsedWorkflow(document, root, on, interface, jobs, tuple(diagnostics)), diagnostics


def _empty_at(node: Node) -> Mapping:
    return Mapping(node.source, node.start, node.end, node.path, False)


def _triggers(root: FieldReader) -> tuple[dict[str, Filters], Interface | None]:
    events = root.below("on", keys.ON)
    names = events.node.entries if events else [event.text for event in root.texts("on")]
    triggers: dict[str, Filters] = dict.fromkeys(names, FrozenMap())
    interface = Interface({}, {}, ()) if "workflow_call" in triggers else None
    if not events:
        return triggers, interface
    for event in triggers:
        if event not in EVENTS or event == "schedule" or not events.get(event, Mapping):
            continue
        if event in keys.INPUT_TYPES and (fields := events.below(event, tuple(keys.DECLARATIONS))):
            declared = _interface(fields, event)
            interface = declared if event == "workflow_call" else interface
            if inputs := fields.node.get("inputs"):
                triggers[event] = encode_inputs(event, nodes.to_data(inputs))
        elif fields := events.below(event, keys.FILTERS):
            names = [name for name in fields.node.entries if name in keys.FILTERS]
            filters = {name: tuple(item.text for item in fields.texts(name)) for name in names}
            triggers[event] = FrozenMap(filters)
            events.unknown |= fields.unknown
    if events.unknown:
        root.unknown.add("on")
    if interface and "workflow_call" in events.unknown:
        interface = Interface(None, None)
    return triggers, interface


def _interface(trigger: FieldReader, event: str) -> Interface:
    if event == "workflow_call":
        for _, output in _declarations(trigger, event, "outputs"):
            output.require("value")
    parameters: dict[str, dict[str, DeclaredInput]] = {}
    for section in ("inputs", "secrets"):
        trigger.get(section, Mapping)
        declared = {}
        for name, fields in _declarations(trigger, event, section):
            if section == "inputs":
                if event == "workflow_call":
                    fields.require("type", "string")
                fields.choice("type", keys.INPUT_TYPES[event])
            kind = nodes.text_of(fields.node.get("type"))
            declared[name.lower()] = DeclaredInput(name, fields.flag("required"), kind)
        if section not in trigger.unknown:
            parameters[section] = declared
    return Interface(parameters.get("inputs"), parameters.get("secrets"), _outputs(trigger))


def _declarations(
    trigger: FieldReader, event: str, section: str
) -> Iterator[tuple[str, FieldReader]]:
    """Yields the name and the fields of each input, secret or output of a trigger."""
    if not (table := trigger.below(section)):
        return
    is_call = event == "workflow_call"
    names = keys.DECLARATIONS[section] if is_call else ("required", "type", "default")
    for name, (key, _) in table.node.entries.items():
        if is_call and section == "secrets" and name.lower() == "github_token":
            advice = "remove it; a called workflow always has this secret"
            table.invalid(name, key, "is a name that GitHub reserves", advice)
        node = table.get(name, Mapping)
        fields = table.nested(name, node or _empty_at(key), names, closed=is_call)
        if name in table.unknown and not node:  # It has been reported, so nothing is missing.
            fields.unknown.update(names)
        yield name, fields


def _outputs(owner: FieldReader) -> tuple[str, ...] | None:
    table = owner.get("outputs", Mapping, computed=True)
    if owner.is_open("outputs"):
        return None
    return tuple(table.entries) if table else ()


def _check_settings(owner: FieldReader) -> None:
    """Checks the fields that a workflow and a job both have."""
    owner.get("name", Scalar)
    owner.values("env")
    if concurrency := owner.below("concurrency", keys.CONCURRENCY):
        concurrency.require("group")
    if scopes := owner.below("permissions", keys.SCOPES):
        for scope in scopes.node.entries:
            scopes.choice(scope, ("read", "write", "none"))
    else:
        owner.choice("permissions", ("read-all", "write-all"))


def _job(root: FieldReader, key: Scalar, node: Node, diagnostics: list[Diagnostic]) -> Job:
    if not isinstance(node, Mapping):
        root.expect(f"jobs.{key.text}", nodes.value_or_key((key, node)), Mapping)
        unknown = frozenset(keys.JOB)
        return Job(key, _empty_at(key), (), None, Matrix(_COMPUTED), None, None, (), unknown)
    if not _ID.fullmatch(key.text):
        root.invalid(f"jobs.{key.text}", key, "is not a valid id", _ID_ADVICE)
    job = FieldReader(node, keys.JOB, diagnostics, job_id=key.text)
    needs, condition, uses = tuple(job.texts("needs")), _condition(job), job.get("uses", Scalar)
    outputs = None if uses or "uses" in job.unknown else _outputs(job)
    job.flag("continue-on-error")
    _check_settings(job)
    job.values("with")
    if "uses" in node.entries:
        job.forbid(keys.STEPS_ONLY, "in a job that calls a workflow", "the called workflow's jobs")
        job.forbid_empty("uses", "name a workflow, as in ./.github/workflows/test.yml")
    elif "uses" not in job.unknown:
        job.forbid(keys.CALL_ONLY, 'in a job without "uses"', "a job that calls a workflow")
        if job.unknown.isdisjoint(keys.CALL_ONLY):  # Otherwise it may be "uses" that is missing.
            job.require("runs-on", "ubuntu-latest")
            job.forbid_empty("runs-on", "name a runner, such as ubuntu-latest")
    if container := job.below("container", keys.CONTAINER):
        container.require("image")
        container.forbid_empty("image", 'name an image, or remove "container"')
    if environment := job.below("environment", ("name", "url", "deployment")):
        environment.require("name")
    if nodes.text_of(node.get("secrets")) != "inherit":
        job.get("secrets", Mapping, computed=True)
    steps = tuple(_steps(job, job.get("steps", Sequence), set()))
    matrix = _matrix(job)
    return Job(key, node, needs, condition, matrix, outputs, uses, steps, frozenset(job.unknown))


def _steps(job: FieldReader, items: Sequence | None, ids: set[str]) -> Iterator[JobStep]:
    """Yields each step, and adds its id to `ids`. A `parallel` group stands for the steps in it."""
    for item in items.items if items else ():
        if not isinstance(item, Mapping):
            job.expect("steps", item, Mapping)
            continue
        step = job.nested("steps", item, keys.STEP)
        if group := step.get("parallel", Sequence):
            yield from _steps(job, group, ids)
            continue
        step.get("name", Scalar)
        step.values("env")
        step.values("with")
        _check_kind(step)
        if (name := step.get("id", Scalar)) and name.text:
            if not _ID.fullmatch(name.text):
                step.invalid("id", name, "is not a valid id", _ID_ADVICE)
            if name.text.lower() in ids:
                advice = "give each step an id of its own; GitHub ignores their case"
                step.invalid("id", name, "is already the id of an earlier step", advice)
            ids.add(name.text.lower())
        condition, uses, run = _condition(step), step.get("uses", Scalar), step.get("run", Scalar)
        step.flag("continue-on-error")
        yield JobStep(item, condition, uses, run, frozenset(step.unknown))


def _check_kind(step: FieldReader) -> None:
    """Checks that a step either runs a script or uses an action, and has the fields for that."""
    entries = step.node.entries
    if "run" in entries:
        step.forbid(("uses", "with"), 'in a step with "run"', "a step of its own")
    elif "uses" in entries:
        step.forbid(("shell", "working-directory"), 'in a step with "uses"', 'a step with "run"')
        uses = entries["uses"][1]
        if isinstance(uses, Scalar) and not _ACTION.fullmatch(uses.text):
            step.invalid("uses", uses, "does not name an action", _ACTION_ADVICE)
    # A key that is not known may be a new kind of step.
    elif not step.unknown and entries.keys() <= set(keys.STEP) - set(keys.STEP_KINDS):
        if "with" in entries:
            step.require("uses")
        elif entries.keys() & {"name", "shell", "working-directory"}:
            step.require("run")


def _condition(fields: FieldReader) -> Scalar | None:
    key, node = fields.node.entries.get("if", (None, None))
    if key and isinstance(node, Scalar) and node.tag and node.tag.startswith("!"):
        problem = 'begins with "!", which YAML reads as a tag'
        fields.invalid("if", key, problem, 'put it inside "${{ }}"')
        return None
    return key and fields.get("if", Scalar)


def _matrix(job: FieldReader) -> Matrix | None:
    job.get("strategy", Mapping, computed=True)
    if not (strategy := job.below("strategy", keys.STRATEGY, closed=True)):
        return Matrix(_COMPUTED) if job.is_open("strategy") else None
    strategy.flag("fail-fast")
    if not (node := strategy.get("matrix", Mapping, computed=True)):
        return Matrix(_COMPUTED) if strategy.is_open("matrix") else None
    matrix = Matrix(_matrix_value(node))
    for kind, path, message in matrix.mistakes:
        at, advice = nodes.descend(node, path), MATRIX_ADVICE[kind]
        if kind == "wrong-type":
            expected = "array" if len(path) == 1 else "object"
            strategy.wrong_type(f"matrix.{path[0]}", at, expected, advice)
            continue
        if kind == "not-an-axis" and isinstance(entry := nodes.descend(node, path[:-1]), Mapping):
            at = entry.entries[str(path[-1])][0]
        elif kind == "too-many-legs":
            at = strategy.node.entries["matrix"][0]
        strategy.invalid("matrix", at, f"is not valid: {printable(message)}", advice)
    return matrix


def _matrix_value(node: Node) -> Value:
    """Returns the node as data, with an unknown for each expression."""
    if isinstance(node, Scalar):
        return _COMPUTED if is_expression(node) else nodes.to_data(node)
    if isinstance(node, Sequence):
        return [_matrix_value(item) for item in node.items]
    if "${{" in " ".join(node.entries):
        return _COMPUTED
    return {name: _matrix_value(value) for name, (_, value) in node.entries.items()}
