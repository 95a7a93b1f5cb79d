"""After the stages: keeps the steps that were asked for, and orders them by their effects."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from .. import dag
from ..manifest.conditions import runs_on
from ..manifest.diagnostics import Diagnostic
from ..manifest.diagnostics.plan import SkippedOutputError
from ..manifest.lookup import require_steps
from ..providers.catalogue import Provider
from .stage4_graph import Graph


class Schedule(NamedTuple):
    """The mappings have the steps that have anything to say."""

    branch: str | None
    waves: list[list[int]]
    effects: dict[int, dict[str, Any]]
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
    kept: Collection[int] = graph.needs
    if wanted:
        require_steps(wanted, graph.places)
        kept = dag.ancestors(graph.needs, [graph.places[name] for name in wanted])
        waves = [some for wave in waves if (some := [place for place in wave if place in kept])]
    result = Schedule(branch, waves, {}, {}, {})
    found = [] if branch is None else list(_skipped_outputs(graph, kept, branch))
    if any(provider and provider.effects for provider in providers):
        from .effects import apply_effects

        result = apply_effects(result, graph, providers, arguments, found)
    return result, found


def _skipped_outputs(graph: Graph, kept: Collection[int], branch: str) -> Iterator[Diagnostic]:
    for read in graph.reads:
        reader, producer = graph.steps[read.reader], graph.steps[read.producer]
        if read.reader not in kept or "when" in reader.unknown or "when" in producer.unknown:
            continue
        if runs_on(reader.branches, branch) and not runs_on(producer.branches, branch):
            yield SkippedOutputError(reader.step_id, read.reference.name, branch, at=read.span)
