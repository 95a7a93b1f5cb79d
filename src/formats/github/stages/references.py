"""`empty-reference`: finds the reads of jobs, outputs, steps and inputs that are not there."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from .... import dag
from ....diagnostics import Diagnostic
from ....diagnostics.spelling import Speller
from ....syntax.yaml.edits import guess
from ....syntax.yaml.nodes import text_of
from ..codes import EmptyReferenceWarning, Missing
from ..model import Job
from .interpolation import ContextRead


class ReferenceChecker:
    """Checks the references to `needs` and `jobs`. The arguments are those of a JobGraph."""

    def __init__(
        self, jobs: Sequence[Job], indexes: Mapping[str, int], needs: dag.Graph[int]
    ) -> None:
        self._jobs, self._indexes, self._needs = jobs, indexes, needs
        self._job_ids = Speller(job.id for job in jobs)

    def of_needs(self, reader: int, reads: list[ContextRead]) -> Iterable[Diagnostic]:
        """Returns the warnings for one job's references to `needs`."""
        return _first_of_each(self._check(reader, read) for read in reads)

    def of_outputs(self, reads: list[ContextRead]) -> Iterable[Diagnostic]:
        """Returns the warnings for the outputs of `workflow_call`, which read `jobs`."""
        return filter(None, (self._check(None, read) for read in reads))

    def _check(self, reader: int | None, read: ContextRead) -> EmptyReferenceWarning | None:
        if (name := read.name(1)) is None:
            return None
        reader_id = None if reader is None else self._jobs[reader].id
        if (index := self._indexes.get(name)) is None:
            meant = self._job_ids.closest(name, other_than=reader_id)
            warning = _warning(read, reader_id, name, "job", meant)
            return warning.replace(name=read.name(3)) if reader is None else warning
        other, member, output = self._jobs[index], read.name(2), read.name(3)
        if reader is not None and not self._may_see(reader, index, read):
            would_cycle = reader == index or bool(self._is_ancestor(reader, index))
            return _warning(read, reader_id, other.id, "need").replace(_would_cycle=would_cycle)
        if reader is not None and member and member not in ("result", "outputs"):
            meant = Speller(["result", "outputs"]).closest(member)
            return _warning(read, reader_id, other.id, "property", meant)
        if member == "outputs" and output and not may_have_output(other.outputs, output):
            meant = Speller(other.outputs or ()).closest(output)
            return _warning(read, reader_id, other.id if reader_id else name, "output", meant)
        return None

    def _may_see(self, reader: int, other: int, read: ContextRead) -> bool:
        """Whether `other` is a direct need, or an indirect ancestor that the job's `if` reads."""
        if other in self._needs[reader]:
            return True
        is_condition = read.node is self._jobs[reader].condition
        return is_condition and self._is_ancestor(other, reader) is not False

    def _is_ancestor(self, ancestor: int, job: int) -> bool | None:
        """Whether the job depends on the other, directly or not. None if the graph has a cycle."""
        return None if self._ancestry is None else bool(self._ancestry.of(job) >> ancestor & 1)

    @cached_property
    def _ancestry(self) -> dag.Ancestry | None:
        needs = self._needs
        return dag.Ancestry(needs) if sum(map(len, dag.waves(needs))) == len(needs) else None


def may_have_output(outputs: tuple[str, ...] | None, name: str) -> bool:
    """Whether a job's outputs are not known, or have this lower-case name."""
    return outputs is None or name in map(str.lower, outputs)


def undefined_names(job: Job, reads: list[ContextRead], inputs: list[str]) -> Iterable[Diagnostic]:
    """Returns the warnings for one job's references to `steps`, `inputs` and `matrix`."""
    if not reads or job.unknown or any(step.unknown for step in job.steps):
        return ()
    by_context: dict[str | None, list[ContextRead]] = {}
    for read in reads:
        by_context.setdefault(read.names[0].text, []).append(read)
    warnings = list(_undefined_steps(job, by_context["steps"])) if "steps" in by_context else []
    # Of inputs and keys, only typos are reported. The others are mostly harmless leftovers.
    if "inputs" in by_context:
        warnings += _typos(job, by_context["inputs"], inputs, "input")
    if "matrix" in by_context and job.matrix:
        typos = _typos(job, by_context["matrix"], job.matrix.keys, "matrix-key")
        warnings += (each for each in typos if job.legs)
    return _first_of_each(warnings)


def _undefined_steps(job: Job, reads: list[ContextRead]) -> Iterator[EmptyReferenceWarning]:
    ids = [text_of(step.node.get("id")) or "" for step in job.steps]
    positions = {name.lower(): index for index, name in enumerate(ids) if name}
    # An action's `with` is left out, because GitHub evaluates it again when the job ends.
    read_at = {id(n): i for i, step in enumerate(job.steps) for n in (step.condition, step.run)}
    speller = Speller(ids)
    for read in reads:
        if (name := read.name(1)) is None:
            continue
        if name not in positions:
            yield _warning(read, job.id, name, "step", speller.closest(name))
        elif positions[name] >= read_at.get(id(read.node), len(ids)):
            yield _warning(read, job.id, name, "earlier-step")


def _typos(
    job: Job, reads: list[ContextRead], declared: list[str], missing: Missing
) -> Iterator[EmptyReferenceWarning]:
    known, speller = set(map(str.lower, declared)), Speller(declared)
    for read in reads:
        if (name := read.name(1)) and name not in known and (meant := speller.closest(name)):
            yield _warning(read, job.id, name, missing, meant)


def _warning(
    read: ContextRead, reader: str | None, other: str, missing: Missing, meant: str | None = None
) -> EmptyReferenceWarning:
    depth = {"property": 2, "output": 3}.get(missing, 1)
    at, name = read.span(depth), read.name(depth) if depth > 1 else None
    fix = None if "'" in at.written else guess(at, meant)
    return EmptyReferenceWarning(reader, other, missing, name, meant, at=at, fix=fix)


def _first_of_each(warnings: Iterable[EmptyReferenceWarning | None]) -> Iterable[Diagnostic]:
    """Keeps the first warning about each name, because one edit fixes every use of it."""
    first: dict[tuple[str, str, str | None], Diagnostic] = {}
    for each in filter(None, warnings):
        first.setdefault((each.missing, each.referenced_step_id, each.name), each)
    return first.values()
