"""Stage 6: loads the local workflows and actions that a workflow uses."""

import posixpath
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from .... import dag
from ....diagnostics import Diagnostic, has_errors
from ....diagnostics.limits import Limit
from ....syntax.yaml import nodes
from ....syntax.yaml.nodes import Scalar, descend, text_of
from ..codes import CallCycleError, UnknownWorkflowError
from ..model import Interface, Job, ParsedWorkflow, entries_of
from .parse import parse
from .repository import Repository
from .structure import JOB_LIMIT, read_structure

DEPTH_LIMIT = Limit("call depth", 10, "nested calls", "call the inner workflows from further up")
FILE_LIMIT = Limit("called workflows", 50, "called workflows", "merge some of them")


class Providers(NamedTuple):
    """The local workflows and actions that could be loaded, by their path in the repository."""

    workflows: Mapping[str, ParsedWorkflow]  # called directly or indirectly
    actions: Mapping[str, Mapping[str, str]]  # each action's inputs, by lower-case name

    def interface(self, job: Job) -> Interface | None:
        """Returns the interface of the local workflow that a job calls, or None."""
        callee = self.workflows.get(local_path(job.uses) or "")
        return callee.interface if callee else None


def local_path(uses: Scalar | None) -> str | None:
    """Returns the repository path that `uses` refers to, or None if it is not a local path."""
    if uses is None or not uses.text.startswith(("./", "$/")) or "${{" in uses.text:
        return None
    path = posixpath.normpath("./" + uses.text[2:])
    return None if path.split("/")[0] == ".." or not path.isprintable() else path


def load_providers(
    workflow: ParsedWorkflow, repository: Repository
) -> tuple[Providers, list[Diagnostic]]:
    """Loads the local workflows and actions, and checks the calls between workflows.

    Errors inside a called file are not reported here. An unreadable file is treated as unknown.
    """
    used = {local_path(step.uses) for job in workflow.jobs for step in job.steps if step.uses}
    actions = {}
    for directory in filter(None, used):
        find = repository.file
        file = find(f"{directory}/action.yml") or find(f"{directory}/action.yaml")
        if file and (inputs := _action_inputs(file.content)) is not None:
            actions[directory] = inputs
    if not _calls(workflow) or not (path := repository.own_path):
        return Providers({}, actions), []
    calls = _Calls(workflow, path, repository)
    diagnostics = list(calls.check())
    workflows = {name: each for name, each in calls.files.items() if each and name != path}
    return Providers(workflows, actions), diagnostics


def with_outputs(workflow: ParsedWorkflow, providers: Providers) -> ParsedWorkflow:
    """Adds each called workflow's outputs to the calling job, for stage 4 to check."""
    jobs = []
    for job in workflow.jobs:
        interface = providers.interface(job)
        jobs.append(job._replace(outputs=interface.outputs) if interface else job)
    return workflow._replace(jobs=tuple(jobs))


@lru_cache(maxsize=64)
def _action_inputs(content: bytes) -> Mapping[str, str] | None:
    document, diagnostics = parse(content)
    if diagnostics or not isinstance(root := document.root, nodes.Mapping):
        return None
    names = list(entries_of(root, "inputs"))
    if text_of(descend(root, ["runs", "using"])) == "docker":
        names += ["args", "entrypoint"]
    return {name.lower(): name for name in names}


@lru_cache(maxsize=64)
def _read_workflow(content: bytes, path: str) -> ParsedWorkflow | None:
    document, diagnostics = parse(content, path)
    return None if has_errors(diagnostics) else read_structure(document)[0]


def _calls(workflow: ParsedWorkflow | None) -> list[tuple[Job, Scalar, str]]:
    jobs = workflow.jobs if workflow else ()
    return [(job, job.uses, path) for job in jobs if job.uses and (path := local_path(job.uses))]


class _Calls:
    """The graph of files that call each other. Each file is read once."""

    def __init__(self, workflow: ParsedWorkflow, path: str, repository: Repository) -> None:
        self._workflow, self._path, self._repository = workflow, path, repository
        self.files: dict[str, ParsedWorkflow | None] = {path: workflow}
        self._missing: set[str] = set()
        self._edges: dict[str, list[str]] = {}

    def check(self) -> Iterator[Diagnostic]:
        calls = _calls(self._workflow)
        for job, uses, path in calls:
            if not self._follow(path):
                yield FILE_LIMIT.exceeded(uses)
                return
            callee = self.files[path]
            if path in self._missing or (callee and callee.interface is None):
                yield UnknownWorkflowError(
                    job.id, uses.text, "provider", _exists=bool(callee), at=uses
                )
        edges = self._edges
        edges[self._path] = [path for _, _, path in calls]
        for group in dag.cyclic_groups(edges):
            start = self._path if self._path in group else group[0]
            chain = dag.shortest_path(edges, start, start, group)
            at = next(uses for _, uses, path in calls if start in dag.ancestors(edges, [path]))
            yield CallCycleError(tuple(group), (), tuple(chain), at=at)
        depths: dict[str, int] = {}
        sizes: dict[str, int] = {}  # in jobs, with each call counted in full
        for depth, wave in enumerate(dag.waves(edges)):
            for path in wave:
                own = len(file.jobs) if (file := self.files[path]) else 0
                depths[path], sizes[path] = depth, own + sum(sizes[each] for each in edges[path])
        if depths.get(self._path, 0) > DEPTH_LIMIT.maximum:
            yield DEPTH_LIMIT.exceeded(max(calls, key=lambda call: depths[call[2]])[1])
        elif sizes.get(self._path, 0) > JOB_LIMIT.maximum:
            yield JOB_LIMIT.exceeded(max(calls, key=lambda call: sizes[call[2]])[1])

    def _follow(self, start: str) -> bool:
        """Loads a workflow and all that it calls. Returns False if that exceeds FILE_LIMIT."""
        pending = [start]
        while pending:
            if (path := pending.pop()) in self.files:
                continue
            if self._repository.is_missing(path):
                self._missing.add(path)
            elif len(self.files) - len(self._missing) > FILE_LIMIT.maximum:
                return False
            file = self._repository.file(path)
            self.files[path] = file and _read_workflow(file.content, file.name)
            self._edges[path] = [callee for _, _, callee in _calls(self.files[path])]
            pending += self._edges[path]
        return True
