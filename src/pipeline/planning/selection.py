"""Selects the requested steps and their dependencies, and orders them by their effects."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache

from ... import dag
from ...diagnostics import Diagnostic, InputError
from ...diagnostics.spelling import require
from ...diagnostics.wording import quote
from ...execution.rules import EngineRules
from ...manifest.codes.planning import SkippedOutputError
from ...manifest.conditions import Branches, runs_on
from ..stage4_graph import Graph, Read
from .checked import CheckedManifest, Schedule


def schedule(
    workflow: CheckedManifest, rules: EngineRules, wanted: Collection[str], branch: str | None
) -> tuple[CheckedManifest, list[Diagnostic]]:
    """Schedules the wanted steps and their dependencies, or all steps if `wanted` is empty."""
    graph, named = workflow.graph, _named_steps(workflow.graph, wanted)
    effects = None
    if _has_effects(workflow):
        from .effects import StepEffects  # Imported here because many manifests have none.

        effects = StepEffects(workflow, named)
    kept: Collection[int] = graph.needs
    waves, notes = workflow.waves, list[str]()
    if wanted:
        kept = dag.ancestors(graph.needs, named)
        if effects:
            kept, notes = effects.with_producers(kept)
        waves = [rest for wave in waves if (rest := [index for index in wave if index in kept])]
    diagnostics = [] if branch is None else list(_skipped_outputs(graph, kept, branch, rules))
    selected = Schedule(waves, branch, named, notes)
    if effects:
        selected = effects.order(selected)
        diagnostics += effects.diagnostics
    return workflow._replace(schedule=selected), diagnostics


def _named_steps(graph: Graph, wanted: Collection[str]) -> dict[int, bool]:
    """Returns `Schedule.named`. Raises InputError for a name that selects no step."""
    named: dict[int, bool] = {}
    for name in wanted:
        require("step", name, graph.groups | graph.indexes)
        if not graph.members(name):
            raise InputError(f"{quote(name)} has only manual steps; name one of them")
        for index in graph.members(name):
            step = graph.steps[index]
            named[index] = named.get(index) or name in (step.name, step.step_id)
    return named


def _has_effects(workflow: CheckedManifest) -> bool:
    inherited = any(provider and provider.effects for provider in workflow.providers)
    return inherited or any(command.paths for command in workflow.commands.values())


def _skipped_outputs(
    graph: Graph, kept: Collection[int], branch: str, rules: EngineRules
) -> Iterator[Diagnostic]:
    for read, _ in skipped_reads(graph, lambda *_: [branch]):
        reader = graph.steps[read.reader]
        awaited = reader.when.get(f"steps.{read.reference.name}.status", ())
        runs = rules.after_skipped_need == "runs" or "skipped" in awaited
        if read.reader in kept and runs:
            yield SkippedOutputError(reader.step_id, read.reference.name, branch, at=read.span)


def skipped_reads(
    graph: Graph, candidates: Callable[[Branches, frozenset[str]], Iterable[str]]
) -> Iterator[tuple[Read, str]]:
    """Yields each read of a skipped step's output, with the first branch where that happens.

    `candidates` gives the branches to try, given the reader's and the producer's branches.
    """

    @cache
    def first_branch(reader: Branches, producer: frozenset[str]) -> str | None:
        skipping = (name for name in candidates(reader, producer) if not runs_on(producer, name))
        return next((name for name in skipping if runs_on(reader, name)), None)

    for read in graph.reads:
        reader, producer = graph.steps[read.reader], graph.steps[read.producer]
        if producer.branches is None or "when" in reader.unknown or "when" in producer.unknown:
            continue
        if (branch := first_branch(reader.branches, producer.branches)) is not None:
            yield read, branch
