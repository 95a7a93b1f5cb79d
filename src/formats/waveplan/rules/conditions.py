"""`never-runs` and `skipped-producer`, by the rules of `waveplan run`."""

from collections.abc import Iterator
from itertools import chain
from typing import Literal, NamedTuple

from ....diagnostics import Diagnostic, Name, Related
from ....diagnostics.base import error_regions
from ....diagnostics.source import Span
from ....diagnostics.wording import quote, step_name
from ....manifest.codes.planning import SkippedOutputError
from ....manifest.conditions import STATUSES, parse_condition
from ....manifest.model import ManifestStep
from ....pipeline.lint.codes import NeverRunsWarning, SkippedProducerWarning
from ....pipeline.planning.checked import CheckedManifest
from ....pipeline.stage4_graph import Graph

_MAX_CONSTRAINTS = 64  # inherited per step; dropping the rest can only miss a warning
_RAN = frozenset(["succeeded", "failed"])


class NeverStartsWarning(NeverRunsWarning):
    _reason: Literal["empty", "conflict", "never-skipped"] = "empty"

    @property
    def message(self) -> str:
        reason = {
            "empty": "has an empty list",
            "conflict": "cannot be all that this step and its needs ask of it",
            "never-skipped": 'is never "skipped"',
        }[self._reason]
        return f"{step_name(self.step_id)} never runs: {quote(self.key)} {reason}"

    @property
    def help(self) -> str:
        return {
            "empty": "list a value, or remove the key",
            "conflict": 'a need that is skipped or fails stops this step, unless "when" names '
            "its status, as in steps.ID.status: [succeeded, skipped]",
            "never-skipped": 'only a "when" skips a step; after a failure, one is "not-run"',
        }[self._reason]


class MissingOutputWarning(SkippedProducerWarning):
    _status: Name = "skipped"

    @property
    def message(self) -> str:
        reader, producer = step_name(self.step_id), quote(self.referenced_step_id)
        return (
            f"{reader} reads the output of {producer}, but runs if that ends {quote(self._status)}"
        )

    @property
    def help(self) -> str:
        condition = f"steps.{self.referenced_step_id}.status: [succeeded]"
        return f'only a success has an output: put {quote(condition)} in "when", or do not read it'


class _Constraint(NamedTuple):
    """The values that a key of `when` must have for a step to run."""

    values: frozenset[str]
    at: Span


def never_runs(workflow: CheckedManifest, diagnostics: list[Diagnostic]) -> Iterator[Diagnostic]:
    """Yields a warning for the first step of a chain that cannot run."""
    graph = workflow.graph
    if not any(step.when for step in graph.steps):
        return
    errors = error_regions(diagnostics)
    written = graph.written
    asked = {key for step in written.values() for key in step.when}
    constraints: dict[int, dict[str, _Constraint]] = {}  # by the `id` of a step's fields
    skippable: set[int] = set()
    for index in filter(written.__contains__, chain.from_iterable(workflow.waves)):
        step = graph.steps[index]
        needed = (id(graph.steps[need].fields) for need in graph.needs[index])
        is_unsure = "when" in step.unknown or index in graph.incomplete
        may_skip = step.when or "workflow" in step.fields.values  # as its own steps do
        if may_skip or is_unsure or not skippable.isdisjoint(needed):
            skippable.add(id(step.fields))
        when = step.node.get("when")
        if is_unsure or (when and errors.overlap(when.start, when.end)):
            continue
        all_constraints = chain(
            _own_constraints(step), _inherited_constraints(step, graph, constraints, asked)
        )
        combined = _combine(step, all_constraints)
        if isinstance(combined, Diagnostic):
            yield combined
        elif warning := _impossible_skip(step, graph, skippable):
            yield warning
        else:
            constraints[id(step.fields)] = combined


def _own_constraints(step: ManifestStep) -> Iterator[tuple[str, _Constraint]]:
    for key, values in step.when.items():
        yield key, _Constraint(frozenset(values), step.fields.within("when").key(key))


def _inherited_constraints(
    step: ManifestStep,
    graph: Graph,
    constraints: dict[int, dict[str, _Constraint]],
    asked: set[str],
) -> Iterator[tuple[str, _Constraint]]:
    """Yields the conditions that the step inherits from dependencies that must have run."""
    for entry in step.needs:
        for need in (graph.steps[index] for index in graph.members(entry.text)[:1]):
            key = f"steps.{entry.text}.status"
            keys = [k for k in (key, f"steps.{need.step_id}.status") if k in step.when]
            is_watched = bool(keys) or any(k.startswith(f"steps.{entry.text}[") for k in step.when)
            if not is_watched or any(_RAN.issuperset(step.when[each]) for each in keys):
                yield from constraints.get(id(need.fields), {}).items()
            if key in asked and not is_watched and not _may_be_optional(need):
                yield key, _Constraint(frozenset(["succeeded"]), entry)


def _may_be_optional(step: ManifestStep) -> bool:
    return bool(step.fields.flag("optional")) or "optional" in step.unknown


def _combine(
    step: ManifestStep, constraints: Iterator[tuple[str, _Constraint]]
) -> dict[str, _Constraint] | Diagnostic:
    """Returns the intersection of the constraints, or a warning if it is empty."""
    combined: dict[str, _Constraint] = {}
    for key, constraint in constraints:
        if not constraint.values:
            return NeverStartsWarning(step.step_id, key, at=constraint.at)
        if (earlier := combined.get(key)) is None:
            if len(combined) < _MAX_CONSTRAINTS:
                combined[key] = constraint
        elif shared := earlier.values & constraint.values:
            combined[key] = earlier._replace(values=shared)
        else:
            is_own = key in step.when
            others = [constraint] if is_own else [earlier, constraint]
            related = tuple(Related("this asks for another value", each.at.use) for each in others)
            at = earlier.at if is_own else step.fields.key("needs")
            return NeverStartsWarning(step.step_id, key, None, "conflict", at=at, related=related)
    return combined


def _impossible_skip(step: ManifestStep, graph: Graph, skippable: set[int]) -> Diagnostic | None:
    for key, constraint in _own_constraints(step):
        condition = parse_condition(key)
        if condition and condition.subject == "status" and constraint.values == {"skipped"}:
            members = graph.members(condition.name)
            if members and id(graph.steps[members[0]].fields) not in skippable:
                return NeverStartsWarning(
                    step.step_id, key, None, "never-skipped", at=constraint.at
                )
    return None


def skipped_producers(
    workflow: CheckedManifest, diagnostics: list[Diagnostic]
) -> Iterator[Diagnostic]:
    """Yields a warning for each step that can run without an output that it reads."""
    steps, written = workflow.graph.steps, workflow.graph.written
    reported = {error.at for error in diagnostics if isinstance(error, SkippedOutputError)}
    for read in workflow.graph.reads:
        reader, producer, name = steps[read.reader], steps[read.producer], read.reference.name
        key = f"steps.{name}.status"
        if "when" in reader.unknown or f"steps.{name}.output" in reader.when:
            continue
        if key in reader.when:
            statuses, cause = reader.when[key], reader.fields.within("when").key(key)
        elif producer.fields.flag("optional"):
            statuses, cause = ("failed",), producer.fields.key("optional")
        else:
            continue
        status = next((each for each in STATUSES[1:] if each in statuses), None)
        if status and read.reader in written and read.span not in reported:
            related = (Related("this lets it run", cause.use),)
            yield MissingOutputWarning(
                reader.step_id, name, "", status, at=read.span, related=related
            )
