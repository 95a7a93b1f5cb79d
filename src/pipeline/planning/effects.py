"""After the stages: turns providers' declared effects into edges, conflicts and errors."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

from ... import dag
from ...diagnostics import Diagnostic, Related
from ...manifest.codes.planning import EffectsCycleError, OverlapForbiddenError
from ...manifest.conditions import can_run_together
from ...manifest.model import Step
from ...plan.ordering import OVERLAP_LIMIT, Ordering, order, with_sources
from ...plan.overlaps import Footprint
from ...providers.catalogue import Provider
from ...text.source import Span
from ...text.wording import quote
from ...yaml.limits import TEXT_LIMIT
from ..stage4_graph import Graph
from .declarations import places_of


class Order(NamedTuple):
    waves: list[list[int]]
    after: dict[int, list[int]]
    conflicts: dict[int, list[int]]


class Effects:
    """What the steps of a workflow touch. Adds the mistakes in that to `diagnostics`."""

    def __init__(
        self,
        graph: Graph,
        waves: list[list[int]],
        providers: Sequence[Provider | None],
        arguments: Sequence[dict[str, Any]],
        diagnostics: list[Diagnostic],
    ) -> None:
        self._graph = graph
        self._needs = _needs_in(graph, waves)
        self._can_run_together = can_run_together([step.branches for step in graph.steps])
        self._footprints: dict[int, Footprint] = {}
        self.declared: dict[int, dict[str, object]] = {}  # in the plan's form
        # Where edges or conditions are unknown, an overlap may not be one.
        unsure = dag.ancestors(dag.reverse(graph.needs), graph.incomplete)
        for index, (step, provider) in enumerate(zip(graph.steps, providers, strict=True)):
            if not provider or not provider.effects:
                continue
            places = places_of(step, provider, arguments[index], diagnostics)
            policy = provider.effects["onOverlap"]
            self.declared[index] = {
                **{access: [{p.form: p.text} for p in each] for access, each in places.items()},
                "onOverlap": policy,
            }
            sure = step.id and "when" not in step.unknown and index not in unsure
            if sure and index in self._needs:
                self._footprints[index] = Footprint(places, policy)

    def with_sources(self, steps: Collection[int]) -> set[int]:
        """Returns the steps, with all that it takes to write the files that they read."""
        outside_cycles = (step for step in steps if step in self._needs)
        kept = with_sources(outside_cycles, self._needs, self._footprints, self._can_run_together)
        return kept.union(steps)

    def path_behind(self, step: int, earlier: int) -> str:
        """Returns the path that puts a step `after` another."""
        ours = self._footprints[step]
        return self._footprints[earlier].shared_path(chain(ours.writes, ours.reads))

    def order(self, waves: list[list[int]], diagnostics: list[Diagnostic]) -> Order:
        """Returns the order that effects give to the steps of these waves."""
        graph = self._graph
        needs = _needs_in(graph, waves)
        footprints = {index: each for index, each in self._footprints.items() if index in needs}
        ordering = order(needs, footprints, self._can_run_together)
        if ordering is None or _text_added(graph, ordering) > TEXT_LIMIT.maximum:
            limit = OVERLAP_LIMIT if ordering is None else TEXT_LIMIT
            diagnostics.append(limit.exceeded(_name(graph.steps[max(footprints)])))
            return Order(waves, {}, {})
        after = _grouped(ordering.serialized + ordering.reads)
        conflicts = ordering.serialized + ordering.side_by_side
        edges = {index: [*needs[index], *after.get(index, ())] for index in needs}
        waves = dag.waves(edges) if after else waves
        diagnostics += _forbidden(graph, ordering, footprints)
        if sum(map(len, waves)) < len(edges):
            diagnostics += _cycles(graph, edges, ordering, footprints)
        both_ways = _grouped(conflicts + [(other, one) for one, other in conflicts])
        return Order(waves, after, both_ways)


def _needs_in(graph: Graph, waves: list[list[int]]) -> dag.Graph[int]:
    return {index: graph.needs[index] for index in sorted(chain.from_iterable(waves))}


def _text_added(graph: Graph, ordering: Ordering) -> int:
    """Each pair puts its steps' ids into the plan once more."""
    sizes = [len(graph.name(index)) for index in graph.needs]
    return sum(sizes[one] + sizes[other] for pairs in ordering for one, other in pairs)


def _name(step: Step) -> Span:
    return (step.id or step.node).use


def _grouped(pairs: list[tuple[int, int]]) -> dict[int, list[int]]:
    grouped: dict[int, list[int]] = {}
    for one, other in sorted(pairs):
        grouped.setdefault(one, []).append(other)
    return grouped


def _forbidden(
    graph: Graph, ordering: Ordering, footprints: dict[int, Footprint]
) -> Iterator[Diagnostic]:
    for later, earlier in ordering.forbidden:
        path = footprints[earlier].shared_path(footprints[later].writes)
        related = (Related("this step writes it too", _name(graph.steps[earlier])),)
        at = _name(graph.steps[later])
        yield OverlapForbiddenError(
            graph.name(later), graph.name(earlier), path, at=at, related=related
        )


def _cycles(
    graph: Graph, edges: dict[int, list[int]], ordering: Ordering, footprints: dict[int, Footprint]
) -> Iterator[Diagnostic]:
    groups = dag.cyclic_groups(edges)
    group_of = {index: group[0] for group in groups for index in group}
    closing = {
        group_of[reader]: (reader, writer)
        for reader, writer in reversed(ordering.reads)
        if group_of.get(reader, -1) == group_of.get(writer)
    }
    for group, blocked in zip(groups, dag.blocked_by(edges, groups), strict=True):
        reader, writer = closing[group[0]]
        loop = [reader, *dag.shortest_path(edges, writer, reader, within=group)]
        path = footprints[writer].shared_path(footprints[reader].reads)
        related = tuple(_link(graph, *edge) for edge in pairwise(loop[1:]))
        steps, waiting, names = (tuple(map(graph.name, each)) for each in (group, blocked, loop))
        at = _name(graph.steps[reader])
        yield EffectsCycleError(steps, waiting, names, path, at=at, related=related)


def _link(graph: Graph, one: int, other: int) -> Related:
    first, second = quote(graph.name(one)), quote(graph.name(other))
    if other in graph.needs[one]:
        return Related(f"{first} needs {second}", graph.needs[one][other].use)
    return Related(f"{first} goes after {second}, as their paths overlap", _name(graph.steps[one]))
