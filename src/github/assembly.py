"""Makes the Plan of a workflow that has no errors. A job is a step."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple, cast

from ..diagnostics import ManifestError
from ..diagnostics.masks import mask
from ..plan.forms import PlanCommand
from ..plan.keys import digest_of, fingerprint, key_of
from ..plan.model import Plan, encode
from ..text.frozen import FrozenJson, FrozenMap, freeze
from ..text.source import Source
from ..text.urls import MASK
from ..yaml import nodes
from ..yaml.nodes import descend, text_of, to_data
from .data import UNKNOWN_VALUE, JobData
from .expressions.values import Scalar, Unknown, Value, members, to_text
from .model import Job, Workflow
from .planning import job_data
from .secrecy import find_masks
from .skeleton import bare_plan
from .stages.graph import Graph, build_graph, find_waves
from .stages.interpolation import read_expressions
from .stages.parse import parse
from .stages.providers import Providers, with_outputs
from .stages.structure import read_structure
from .stored import job_form

_SECRET_NAME = (
    r"(?i)pass(?:w(?:or)?d|phrase)?$|pwd$|secret|token|credential|(?:api|access|private|ssh).?key"
)
_URL_PASSWORD = r"://[^/\s]*@"


class _Called(NamedTuple):
    form: Mapping[str, object]
    texts: Collection[str]  # the inputs of type `string`
    deciding: Collection[str]  # the inputs that bear on what runs


def assemble_plan(
    workflow: Workflow,
    graph: Graph,
    waves: list[list[int]],
    providers: Providers,
) -> Plan:
    """Returns the plan of the jobs in `waves`. Raises ManifestError for a called file's errors."""
    kept = sorted(index for wave in waves for index in wave)
    assembler = _Assembler(providers)
    jobs = {job.id: (job, form) for job, form in assembler.jobs(graph, kept)}
    plan = bare_plan(
        text_of(workflow.root.get("name")) or posixpath.basename(workflow.root.source.name),
        {name: job.needs for name, (job, _) in jobs.items()},
        [[graph.jobs[index].id for index in wave] for wave in waves if wave],
    )
    keys: dict[str, str] = {}
    steps = []
    for bare in plan.steps:
        step = bare._replace(command=cast(PlanCommand, freeze({"job": jobs[bare.id][1]})))
        keys[step.id] = key_of(step, plan.source, plan.secrets, keys)
        steps.append(step._replace(key=keys[step.id]))
    head = {
        "on": workflow.triggers or {},
        "hashes": _hashes(workflow.root, "", ("name", "jobs")),
        "called": {path: each.form for path, each in sorted(assembler.called.items())},
    }
    github = cast("Mapping[str, FrozenJson]", freeze(head))
    plan = replace(plan, steps=tuple(steps), github=github)
    return replace(plan, digest=digest_of(encode(plan)))


class _Assembler:
    """Gives jobs their stored form, and collects the workflows that they call."""

    def __init__(self, providers: Providers) -> None:
        self._providers = providers
        self.called: dict[str, _Called] = {}

    def jobs(
        self, graph: Graph, indexes: Iterable[int]
    ) -> Iterator[tuple[JobData, dict[str, object]]]:
        for index in indexes:
            written, job = graph.jobs[index], job_data(graph, index)
            passes = self._passes(written, job.calls)
            reads = " ".join(map(str, [job.continue_on_error, *passes.values()])).lower()
            form = job_form(job._replace(legs=_legs(written, reads)))
            if passes:
                form["passes"] = passes
            form["hashes"] = _hashes(written.node, job.id, ("needs", "if", "continue-on-error"))
            yield job, form

    def _passes(self, job: Job, path: str | None) -> dict[str, Scalar]:
        """Returns the inputs of a call that bear on what runs."""
        if path is None or path not in self._providers.workflows:
            return {}
        if path not in self.called:
            self.called[path] = self._call(self._providers.workflows[path])
        callee, given = self.called[path], _entries(job.node.get("with"))
        return {
            name: _input(name, node, name in callee.texts)
            for name, node in sorted(given.items())
            if name in callee.deciding
        }

    def _call(self, workflow: Workflow) -> _Called:
        graph = _checked_graph(workflow.root.source, self._providers)
        jobs = list(self.jobs(graph, graph.needs))
        reads = str([(job._replace(legs=()), form.get("passes")) for job, form in jobs]).lower()
        named = set(re.findall(r"inputs\W+([\w-]+)", reads))
        inputs = (workflow.interface and workflow.interface.inputs) or {}
        texts = [name for name, each in inputs.items() if each.type == "string"]
        declared = _entries(descend(workflow.root, ["on", "workflow_call", "inputs"]))
        defaults: dict[str, Scalar] = {}
        for name in sorted(named & inputs.keys()):
            empty: dict[str | None, Scalar] = {"boolean": False, "number": 0}
            node = _entries(declared.get(name)).get("default")
            defaults[name] = (
                _input(name, node, name in texts) if node else empty.get(inputs[name].type, "")
            )
        form = {
            "defaults": defaults,
            "hashes": _hashes(workflow.root, "", ("jobs",)),
            "needs": {job.id: job.needs for job, _ in jobs},
            "jobs": {job.id: form for job, form in jobs},
        }
        return _Called(form, texts, defaults.keys())


def _checked_graph(source: Source, providers: Providers) -> Graph:
    """Returns the graph of a called workflow, whose own mistakes no stage has reported yet."""
    document, _ = parse(source.text, source.name)
    workflow, diagnostics = read_structure(document)
    assert workflow is not None  # Stage 6 has read it.
    workflow = with_outputs(workflow, providers)
    expressions, in_expressions = read_expressions(workflow)
    graph, in_graph = build_graph(workflow, expressions)
    diagnostics += [*in_expressions, *in_graph, *find_waves(graph)[1]]
    if errors := [each for each in diagnostics if each.severity == "error"]:
        raise ManifestError(mask(errors, find_masks(document)))
    return graph


def _entries(node: nodes.Node | None) -> dict[str, nodes.Node]:
    """Returns a mapping's values by lower-case key."""
    entries = node.entries if isinstance(node, nodes.Mapping) else {}
    return {name.lower(): value for name, (_, value) in entries.items()}


def _hashes(owner: nodes.Mapping, salt: str, held: Collection[str]) -> dict[str, str]:
    """Returns a hash of each field that is not held whole. Layout does not count."""
    return {
        name: fingerprint([salt, to_data(value)])
        for name, (_, value) in sorted(owner.entries.items())
        if name not in held
    }


def _input(name: str, node: nodes.Node, is_text: bool) -> Scalar:
    value = to_data(node)
    if isinstance(value, list | dict) or _is_password(name, value):
        return UNKNOWN_VALUE
    return to_text(value) if is_text or value is None else value


def _is_password(name: str, value: Value) -> bool:
    """Whether it is typed text whose name or form says that it may be a password."""
    if isinstance(value, bool) or not isinstance(value, str | int):
        return False
    typed = re.sub(r"(?s)\$\{\{.*?\}\}", "", str(value)).strip()
    return bool(typed and (re.search(_SECRET_NAME, name) or re.search(_URL_PASSWORD, typed)))


def _legs(job: Job, reads: str) -> tuple[tuple[str, FrozenJson], ...] | None:
    """Returns each leg's name, and those of its values that the text `reads` names."""
    if job.legs is None:
        return None
    legs = []
    for name, values in job.legs:
        passwords: list[str] = []
        safe = {key: _stored(key, value, passwords) for key, value in values.items()}
        shown = name
        for password in sorted(passwords, key=len, reverse=True):
            shown = shown.replace(password, MASK)
        kept = {key: value for key, value in safe.items() if key.lower() in reads}
        legs.append((shown, FrozenMap(kept)))
    return tuple(legs)


def _stored(name: str, value: Value, passwords: list[str]) -> FrozenJson:
    """Returns a matrix value without its passwords, which it adds to the list."""
    if _is_password(name, value):
        passwords.append(to_text(value))
        return UNKNOWN_VALUE
    if isinstance(value, Unknown):
        return UNKNOWN_VALUE
    if isinstance(value, Mapping):
        return FrozenMap({key: _stored(key, each, passwords) for key, each in value.items()})
    if isinstance(value, Scalar):
        return value
    return tuple(_stored(name, each, passwords) for each in members(value))
