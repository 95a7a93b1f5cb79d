"""After the stages: keeps the steps that were asked for, and orders them by their effects."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from ... import dag
from ...diagnostics import Diagnostic
from ...diagnostics.lookup import require
from ...manifest.codes.planning import SkippedOutputError
from ...manifest.conditions import runs_on
from ...providers.catalogue import Provider
from ..stage4_graph import Graph
from .effects import Effects, Order


class Schedule(NamedTuple):
    """The mappings have the steps that have anything to say."""

    branch: str | None
    waves: list[list[int]]
    effects: Effects | None  # None if no provider declares any
    after: dict[int, list[int]]
    conflicts: dict[int, list[int]]


def schedule(
    graph: Graph,
    waves: list[list[int]],
    providers: Sequence[Provider | None],
    arguments: Sequence[dict[str, Any]],
    wanted: Collection[str] = (),
    branch: str | None = None,
) -> tuple[Schedule, list[Diagnostic]]:
    diagnostics: list[Diagnostic] = []
    effects = None
    if any(provider and provider.effects for provider in providers):
        effects = Effects(graph, waves, providers, arguments, diagnostics)
    kept: Collection[int] = graph.needs
    if wanted:
        for name in wanted:
            require("step", name, graph.places)
        kept = dag.ancestors(graph.needs, [graph.places[name] for name in wanted])
        kept = effects.with_sources(kept) if effects else kept
        waves = [some for wave in waves if (some := [place for place in wave if place in kept])]
    if branch is not None:
        diagnostics += _skipped_outputs(graph, kept, branch)
    order = effects.order(waves, diagnostics) if effects else Order(waves, {}, {})
    return Schedule(branch, order.waves, effects, order.after, order.conflicts), diagnostics


def _skipped_outputs(graph: Graph, kept: Collection[int], branch: str) -> Iterator[Diagnostic]:
    for read in graph.reads:
        reader, producer = graph.steps[read.reader], graph.steps[read.producer]
        if read.reader not in kept or "when" in reader.unknown or "when" in producer.unknown:
            continue
        if runs_on(reader.branches, branch) and not runs_on(producer.branches, branch):
            yield SkippedOutputError(reader.step_id, read.reference.name, branch, at=read.span)
