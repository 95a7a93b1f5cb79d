"""Stage 5: sorts the steps into waves, and reports the cycles that prevent it."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Protocol

from .. import dag
from ..diagnostics import Diagnostic, Related
from ..diagnostics.source import Span
from ..diagnostics.wording import quote
from ..manifest.codes.graph import CycleError
from ..manifest.codes.planning import EffectsCycleError
from ..syntax.yaml.nodes import Scalar


class NeedsGraph(Protocol):
    """The dependency graph of any format. A node is the index of a step or a job."""

    @property
    def needs(self) -> Mapping[int, Mapping[int, Scalar]]: ...
    def name(self, index: int) -> str: ...
    def span(self, index: int) -> Span: ...


def find_waves(
    graph: NeedsGraph, error: type[CycleError] = CycleError
) -> tuple[list[list[int]], list[Diagnostic]]:
    """Returns the waves, and an `error` for each cycle. A step that a cycle blocks has no wave."""
    if graph.needs and not any(graph.needs.values()):
        return [list(graph.needs)], []
    waves = dag.waves(graph.needs)
    diagnostics: list[Diagnostic] = []
    if sum(map(len, waves)) < len(graph.needs):
        for group, blocked in dag.cycles(graph.needs):
            chain = dag.shortest_path(graph.needs, group[0], group[0], group)
            diagnostics.append(cycle_error(graph, group, blocked, chain, error=error))
    return waves, diagnostics


def cycle_error(
    graph: NeedsGraph,
    group: list[int],
    blocked: list[int],
    chain: list[int],
    path: str | None = None,
    error: type[CycleError] = CycleError,
) -> CycleError:
    """Returns the error for a group of steps that depend on each other.

    `chain` is one cycle through the group, and the error points at its first edge. That edge is an
    entry of `needs`, unless `path` names the file that causes it.
    """
    steps, waiting, names = (tuple(map(graph.name, part)) for part in (group, blocked, chain))
    related = tuple(_edge_note(graph, *edge) for edge in pairwise(chain[1:]))
    if path is None:
        return error(steps, waiting, names, at=graph.needs[chain[0]][chain[1]], related=related)
    return EffectsCycleError(steps, waiting, names, path, at=graph.span(chain[0]), related=related)


def _edge_note(graph: NeedsGraph, step: int, awaited: int) -> Related:
    first, second = quote(graph.name(step)), quote(graph.name(awaited))
    if awaited in graph.needs[step]:
        return Related(f"{first} needs {second}", graph.needs[step][awaited].use)
    return Related(f"{first} goes after {second}, as their paths overlap", graph.span(step))
