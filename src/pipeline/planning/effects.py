"""Turns the steps' declared effects into dependencies, conflicts and errors."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain
from operator import and_

from ... import dag
from ...diagnostics import Diagnostic, Related
from ...diagnostics.limits import TEXT_LIMIT
from ...diagnostics.wording import quote
from ...manifest.capabilities import Access
from ...manifest.codes.planning import OverlapForbiddenError
from ...manifest.conditions import agreeing, can_run_together
from ...plan.effects.ordering import OVERLAP_LIMIT, Overlaps, find_overlaps, with_producers
from ...plan.effects.overlaps import Footprint
from ...plan.effects.path_patterns import ANYWHERE, PathPattern, is_exclusion
from ..stage4_graph import Graph
from ..stage5_cycles import cycle_error
from .checked import CheckedManifest, Schedule
from .declarations import on_overlap, path_patterns_of


class StepEffects:
    """The paths that each step reads, writes and removes. `diagnostics` collects their errors."""

    def __init__(self, workflow: CheckedManifest, named: Collection[int]) -> None:
        self.diagnostics: list[Diagnostic] = []
        self._graph = graph = workflow.graph
        self._commands = workflow.commands
        self._needs = _needs_in(graph, workflow.waves)
        on_one_branch = can_run_together([step.branches for step in graph.steps])
        whens = [step.when for step in graph.steps]
        self._can_run_together = list(map(and_, on_one_branch, agreeing(whens)))
        self._places: dict[int, dict[Access, list[PathPattern]]] = {}
        self._footprints: dict[int, Footprint] = {}
        # If a step's dependencies or conditions are broken, its overlaps may not be real.
        unsure = dag.ancestors(dag.reverse(graph.needs), graph.incomplete)
        ordered = self._needs.keys() - unsure - self._left_out(named)
        for index, (step, provider) in enumerate(zip(graph.steps, workflow.providers, strict=True)):
            command = workflow.commands.get(index)
            if not (provider and provider.effects) and not (command and command.paths):
                continue
            places, errors = path_patterns_of(step, provider, workflow.arguments[index], command)
            self._places[index] = places
            self.diagnostics += errors
            if (
                index in ordered
                and step.id
                and step.unknown.keys().isdisjoint(("when", "onOverlap"))
            ):
                self._footprints[index] = Footprint(places, on_overlap(step, provider))

    def _left_out(self, named: Collection[int]) -> set[int]:
        """Returns the manual steps that are not named, and that no step which may run needs."""
        needs = self._graph.needs
        manual = {index for index, each in self._commands.items() if each.manual}.difference(named)
        return manual and manual - dag.ancestors(needs, needs.keys() - manual)

    def with_producers(self, steps: Collection[int]) -> tuple[set[int], list[str]]:
        """Returns the steps plus all that produce their inputs, and `Schedule.notes`."""
        footprints, name = self._footprints, self._graph.name
        products = {
            step: Footprint({**self._places[step], "reads": [], "removes": []}, each.on_overlap)
            for step, each in footprints.items()
            if self._is_producer(step)
        }
        outside_cycles = (step for step in steps if step in self._needs)
        readers = with_producers(
            outside_cycles, self._needs, footprints, products, self._can_run_together
        )
        notes = []
        for step, reader in readers.items():
            if reader is not None:
                path = quote(products[step].shared_path(footprints[reader].reads))
                reason = f"it writes {path}, which {quote(name(reader))} reads"
                notes.append(f"step {quote(name(step))} is included because {reason}")
        return {*steps, *readers}, notes

    def _is_producer(self, step: int) -> bool:
        """Whether the step may be selected for the files that it writes."""
        is_manual = step in self._commands and self._commands[step].manual
        is_service = self._graph.steps[step].fields.flag("service")
        return not (is_manual or is_service or _edits_in_place(self._places[step]))

    def order(self, selected: Schedule) -> Schedule:
        """Returns the schedule with the edges, conflicts and waves that the effects give it."""
        graph = self._graph
        needs = _needs_in(graph, selected.waves)
        footprints = {index: each for index, each in self._footprints.items() if index in needs}
        selected = selected._replace(places=self._places, footprints=footprints)
        overlaps = find_overlaps(needs, footprints, self._can_run_together)
        if overlaps is None or _text_added(graph, overlaps) > TEXT_LIMIT.maximum:
            limit = OVERLAP_LIMIT if overlaps is None else TEXT_LIMIT
            self.diagnostics.append(limit.exceeded(graph.span(max(footprints))))
            return selected
        after = _grouped(overlaps.serialized + overlaps.reads)
        conflicts = overlaps.serialized + overlaps.side_by_side
        edges = {index: [*needs[index], *after.get(index, ())] for index in needs}
        waves = dag.waves(edges) if after else selected.waves
        self.diagnostics += _forbidden(graph, overlaps, footprints)
        if sum(map(len, waves)) < len(edges):
            self.diagnostics += _cycles(graph, edges, overlaps, footprints)
        both_ways = _grouped(conflicts + [(other, one) for one, other in conflicts])
        return selected._replace(waves=waves, after=after, conflicts=both_ways)


def _edits_in_place(places: Mapping[Access, list[PathPattern]]) -> bool:
    """Whether one entry is in both `reads` and `writes`, as a formatter's is."""

    def entries(access: Access) -> set[object]:
        return {
            place.pending or place.text.removesuffix("/**")
            for place in places[access]
            # Two paths that are not known need not be the same.
            if place is not ANYWHERE and not is_exclusion(place.text)
        }

    return not entries("reads").isdisjoint(entries("writes"))


def _needs_in(graph: Graph, waves: Sequence[list[int]]) -> dag.Graph[int]:
    return {index: graph.needs[index] for index in sorted(chain.from_iterable(waves))}


def _text_added(graph: Graph, overlaps: Overlaps) -> int:
    """Returns how many characters the pairs add to the plan, which has both ids of each."""
    sizes = [len(graph.name(index)) for index in graph.needs]
    return sum(sizes[one] + sizes[other] for pairs in overlaps for one, other in pairs)


def _grouped(pairs: list[tuple[int, int]]) -> dict[int, list[int]]:
    grouped: dict[int, list[int]] = {}
    for one, other in sorted(pairs):
        grouped.setdefault(one, []).append(other)
    return grouped


def _forbidden(
    graph: Graph, overlaps: Overlaps, footprints: dict[int, Footprint]
) -> Iterator[Diagnostic]:
    for later, earlier in overlaps.forbidden:
        path = footprints[earlier].shared_path(footprints[later].writes)
        related = (Related("this step writes it too", graph.span(earlier)),)
        at = graph.span(later)
        yield OverlapForbiddenError(
            graph.name(later), graph.name(earlier), path, at=at, related=related
        )


def _cycles(
    graph: Graph, edges: dict[int, list[int]], overlaps: Overlaps, footprints: dict[int, Footprint]
) -> Iterator[Diagnostic]:
    """Yields an error for each cyclic group, at the first reader whose edge is in it."""
    cycles = list(dag.cycles(edges))
    group_of = {index: group[0] for group, _ in cycles for index in group}
    closing = {
        group_of[reader]: (reader, writer)
        for reader, writer in reversed(overlaps.reads)
        if group_of.get(reader, -1) == group_of.get(writer)
    }
    for group, blocked in cycles:
        reader, writer = closing[group[0]]
        loop = [reader, *dag.shortest_path(edges, writer, reader, within=group)]
        path = footprints[writer].shared_path(footprints[reader].reads)
        yield cycle_error(graph, group, blocked, loop, path)
