"""Stage 4: builds the dependency graph of the jobs, and checks their references to `needs`."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from .... import dag
from ....diagnostics import Diagnostic, Related
from ....diagnostics.spelling import Speller, require
from ....manifest.codes.graph import joined_names
from ....syntax.yaml import nodes
from ....syntax.yaml.edits import guess, split_item
from ....syntax.yaml.nodes import Scalar
from ..codes import DuplicateJobIdError, UnknownJobNeedsError
from ..model import Job, ParsedWorkflow
from .interpolation import Expressions
from .references import ReferenceChecker


class JobGraph(NamedTuple):
    jobs: tuple[Job, ...]
    indexes: Mapping[str, int]  # by lower-case id
    needs: Mapping[int, Mapping[int, Scalar]]  # each edge, with its entry of `needs`
    incomplete: frozenset[int]  # the jobs that may have more needs, because of an error
    root: nodes.Mapping  # the whole workflow

    def name(self, index: int) -> str:
        return self.jobs[index].id

    def span(self, index: int) -> Scalar:
        return self.jobs[index].key


class CheckedWorkflow(NamedTuple):
    """A workflow with its references and its graph. A number is a job's index."""

    workflow: ParsedWorkflow
    expressions: Expressions
    graph: JobGraph
    waves: list[list[int]]


def build_graph(
    workflow: ParsedWorkflow, expressions: Expressions
) -> tuple[JobGraph, list[Diagnostic]]:
    """Returns the graph. A `needs` entry that names no job is reported and left out."""
    jobs = workflow.jobs
    diagnostics: list[Diagnostic] = []
    indexes: dict[str, int] = {}
    incomplete = {index for index, job in enumerate(jobs) if "needs" in job.unknown}
    for index, job in enumerate(jobs):
        if (first := indexes.setdefault(job.id.lower(), index)) != index:
            related = (Related("the first is here", jobs[first].key),)
            diagnostics.append(DuplicateJobIdError(job.id, at=job.key, related=related))
            incomplete |= {first, index}
    speller = Speller([job.id for job in jobs])
    needs: dict[int, dict[int, Scalar]] = {index: {} for index in range(len(jobs))}
    for index, job in enumerate(jobs):
        for need in job.needs:
            if (other := indexes.get(need.text.lower())) is not None:
                needs[index].setdefault(other, need)
                continue
            incomplete.add(index)
            meant = speller.closest(need.text, other_than=job.id)
            names = joined_names(need.text, meant, lambda name: name.lower() in indexes)
            meant = ", ".join(names) or meant
            fix = split_item(need, names) if names else guess(need, meant)
            diagnostics.append(UnknownJobNeedsError(job.id, need.text, meant, at=need, fix=fix))
    references = ReferenceChecker(jobs, indexes, needs)
    for index, reads in enumerate(expressions.reads):
        if reads and index not in incomplete:
            diagnostics += references.of_needs(index, reads)
    return JobGraph(jobs, indexes, needs, frozenset(incomplete), workflow.root), diagnostics


def select(graph: JobGraph, waves: list[list[int]], wanted: Collection[str]) -> list[list[int]]:
    """Returns the waves of the wanted jobs and their ancestors. Raises InputError for a bad id."""
    if not wanted:
        return waves
    for name in wanted:
        if name.lower() not in graph.indexes:
            require("job", name, [job.id for job in graph.jobs], '"waveplan graph" lists the jobs')
    kept = dag.ancestors(graph.needs, [graph.indexes[name.lower()] for name in wanted])
    return list(filter(None, ([index for index in wave if index in kept] for wave in waves)))
