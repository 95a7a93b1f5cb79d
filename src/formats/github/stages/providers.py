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
    calls = _calls(workflow)
    if not calls or not (path := repository.own_path):
        return Providers({}, actions), []
    files: dict[str, ParsedWorkflow | None] = {path: workflow}
    diagnostics: list[Diagnostic] = []
    for job, uses, called in calls:
        if not _load_calls(called, files, repository):
            diagnostics.append(FILE_LIMIT.exceeded(uses))
            break
        callee = files.get(called)
        if called not in files or (callee and callee.interface is None):
            error = UnknownWorkflowError(job.id, uses.text, "provider", at=uses)
            diagnostics.append(error.replace(_exists=bool(callee)))
    else:
        diagnostics += _check_nesting(path, files)
    workflows = {name: each for name, each in files.items() if each and name != path}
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


def _load_calls(
    start: str, files: dict[str, ParsedWorkflow | None], repository: Repository
) -> bool:
    """Adds a workflow and all that it calls to `files`. Returns False if that exceeds FILE_LIMIT.

    A missing file is left out, and one that cannot be read is None.
    """
    pending = [start]
    while pending:
        if (path := pending.pop()) in files or repository.is_missing(path):
            continue
        if len(files) > FILE_LIMIT.maximum:
            return False
        file = repository.file(path)
        files[path] = file and _read_workflow(file.content, file.name)
        pending += (called for _, _, called in _calls(files[path]))
    return True


def _check_nesting(own: str, files: Mapping[str, ParsedWorkflow | None]) -> Iterator[Diagnostic]:
    """Yields the errors for calls that form a cycle, go too deep or add too many jobs."""
    paths = (*(path for path in files if path != own), own)
    edges = {path: [called for _, _, called in _calls(files[path])] for path in paths}
    edges |= {called: [] for each in edges.values() for called in each if called not in files}
    calls = _calls(files[own])
    for group in dag.cyclic_groups(edges):
        start = own if own in group else group[0]
        chain = dag.shortest_path(edges, start, start, group)
        at = next(uses for _, uses, path in calls if start in dag.ancestors(edges, [path]))
        yield CallCycleError(tuple(group), (), tuple(chain), at=at)
    depths: dict[str, int] = {}
    sizes: dict[str, int] = {}  # in jobs, with each call counted in full
    for depth, wave in enumerate(dag.waves(edges)):
        for path in wave:
            jobs = len(file.jobs) if (file := files.get(path)) else 0
            depths[path], sizes[path] = depth, jobs + sum(sizes[each] for each in edges[path])
    if depths.get(own, 0) > DEPTH_LIMIT.maximum:
        yield DEPTH_LIMIT.exceeded(max(calls, key=lambda call: depths[call[2]])[1])
    elif sizes.get(own, 0) > JOB_LIMIT.maximum:
        yield JOB_LIMIT.exceeded(max(calls, key=lambda call: sizes[call[2]])[1])
