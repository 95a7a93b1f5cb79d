"""Builds the Plan of a workflow that has no errors. Each job becomes one step of the plan."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, cast

from ....diagnostics import ManifestError
from ....diagnostics.frozen import FrozenJson, freeze
from ....diagnostics.secrecy.sources import mask
from ....pipeline.stage5_cycles import find_waves
from ....plan.keys import fingerprint, sealed
from ....plan.model import Plan
from ....syntax.yaml import nodes
from ....syntax.yaml.nodes import descend, to_data
from ..codes import JobCycleError
from ..expressions.tree import Node, paths_read
from ..expressions.values import Scalar
from ..model import DeclaredInput, Job, ParsedWorkflow, values_by_name
from ..secrecy import find_masks
from ..stages.calls import check_calls
from ..stages.graph import CheckedWorkflow, JobGraph, build_graph
from ..stages.interpolation import read_expressions
from ..stages.providers import Providers, with_outputs
from .codec import bare_plan, encode_job
from .extraction import job_data
from .redaction import redacted_input, redacted_legs, redacted_triggers


def assemble_plan(
    checked: CheckedWorkflow, waves: Sequence[list[int]], providers: Providers
) -> Plan:
    """Returns the plan of the jobs in `waves`. Raises ManifestError for a called file's errors."""
    workflow, graph = checked.workflow, checked.graph
    kept = sorted(index for wave in waves for index in wave)
    assembler = _Assembler(providers)
    needs, forms, _ = assembler.jobs(graph, kept)
    ids = [[graph.jobs[index].id for index in wave] for wave in waves if wave]
    plan = bare_plan(workflow.name, needs, ids, forms)
    head = {
        "on": redacted_triggers(workflow.triggers or {}, assembler.trees),
        "hashes": _hashes(workflow.root, "", ("name", "jobs")),
        "called": dict(sorted(assembler.called.items())),
    }
    github = cast("Mapping[str, FrozenJson]", freeze(head))
    return sealed(replace(plan, github=github))


class _Jobs(NamedTuple):
    """The jobs of one workflow, as a plan stores them."""

    needs: dict[str, tuple[str, ...]]
    forms: dict[str, FrozenJson]
    trees: set[Node]  # of the expressions that affect a run


class _Assembler:
    """Encodes jobs for the plan, and collects the workflows that they call."""

    def __init__(self, providers: Providers) -> None:
        self._providers = providers
        self.called: dict[str, dict[str, Mapping[str, object]]] = {}  # the stored forms, by path
        self.trees: set[Node] = set()  # of all the workflows so far

    def jobs(self, graph: JobGraph, indexes: Iterable[int]) -> _Jobs:
        jobs = _Jobs({}, {}, set())
        for index in indexes:
            written, job = graph.jobs[index], job_data(graph, index)
            passes = self._passes(written, job.calls)
            trees = job.expressions(passes.values())
            legs = None if written.legs is None else redacted_legs(written.legs, trees)
            form = encode_job(job._replace(legs=legs))
            if passes:
                form["passes"] = passes
            form["hashes"] = _hashes(written.node, job.id, ("needs", "if", "continue-on-error"))
            jobs.needs[job.id], jobs.forms[job.id] = job.needs, freeze(form)
            jobs.trees.update(trees)
        self.trees |= jobs.trees
        return jobs

    def _passes(self, job: Job, path: str | None) -> dict[str, Scalar]:
        """Returns the inputs of a call that affect which jobs run."""
        if path is None or path not in self._providers.workflows:
            return {}
        callee = self._providers.workflows[path]
        if path not in self.called:
            self.called[path] = self._call(callee)
        return {
            name: redacted_input(name, node, _inputs(callee)[name].type)
            for name, node in sorted(values_by_name(job.node.get("with")).items())
            if name in self.called[path]["defaults"]
        }

    def _call(self, workflow: ParsedWorkflow) -> dict[str, Mapping[str, object]]:
        """Returns the stored form of a called workflow."""
        graph = _checked_graph(workflow, self._providers)
        needs, forms, trees = self.jobs(graph, graph.needs)
        read = {path[0] for tree in trees for path in paths_read("inputs", tree) if path}
        declared = values_by_name(descend(workflow.root, ["on", "workflow_call", "inputs"]))
        defaults = {
            name: redacted_input(name, values_by_name(declared.get(name)).get("default"), each.type)
            for name, each in sorted(_inputs(workflow).items())
            if name in read
        }
        hashes = _hashes(workflow.root, "", ("jobs",))
        return {"defaults": defaults, "hashes": hashes, "needs": needs, "jobs": forms}


def _inputs(workflow: ParsedWorkflow) -> Mapping[str, DeclaredInput]:
    return (workflow.interface and workflow.interface.inputs) or {}


def _checked_graph(workflow: ParsedWorkflow, providers: Providers) -> JobGraph:
    """Checks a called workflow and returns its graph. The caller's stages do not check it."""
    workflow = with_outputs(workflow, providers)
    expressions, in_expressions = read_expressions(workflow)
    graph, in_graph = build_graph(workflow, expressions)
    diagnostics = [*workflow.diagnostics, *in_expressions, *in_graph]
    diagnostics += [*find_waves(graph, JobCycleError)[1], *check_calls(workflow, providers)]
    if errors := [each for each in diagnostics if each.severity == "error"]:
        raise ManifestError(mask(errors, find_masks(workflow.document)))
    return graph


def _hashes(owner: nodes.Mapping, salt: str, stored: Collection[str]) -> dict[str, str]:
    """Returns a fingerprint of each field that is not in `stored`.

    Formatting does not change it.
    """
    return {
        name: fingerprint([salt, to_data(value)])
        for name, (_, value) in sorted(owner.entries.items())
        if name not in stored
    }
