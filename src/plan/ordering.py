"""The edges that effects add between steps that `needs` leaves unordered."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .. import dag
from ..manifest.limits import MAX_OVERLAPS
from .places import Footprint, overlaps

Pair = tuple[int, int]


class Ordering(NamedTuple):
    """Steps are numbers, in the manifest's order. In a pair, the first would wait."""

    serialized: list[Pair]
    side_by_side: list[Pair]
    forbidden: list[Pair]
    reads: list[Pair]  # the reader, then the writer; these alone may close a cycle


def order(
    needs: dag.Graph[int], footprints: Mapping[int, Footprint], companions: Sequence[int]
) -> Ordering | None:
    """`companions` has each step's bit set of those that it can run with. None past the limit."""
    pairs = _overlapping_pairs(footprints, companions)
    if pairs is None:
        return None
    writers, readers = pairs
    result = Ordering([], [], [], [])
    by_needs, by_any_edge = dag.Ancestry(needs), dag.Ancestry(needs)
    # The nearest earlier writer comes first, so that n writers of one path get n - 1 edges.
    for pair in sorted(writers, key=lambda pair: (pair[0], -pair[1])):
        if by_any_edge.orders(*pair):
            continue
        policies = {footprints[step].on_overlap for step in pair}
        if "fail" in policies:
            result.forbidden.append(pair)
        elif "lane" in policies:
            result.side_by_side.append(pair)
        else:
            result.serialized.append(pair)
            by_any_edge.add(*pair)
    for pair in sorted(readers):
        if (max(pair), min(pair)) not in writers and not by_needs.orders(*pair):
            result.reads.append(pair)
    return result


def _overlapping_pairs(
    footprints: Mapping[int, Footprint], companions: Sequence[int]
) -> tuple[set[Pair], set[Pair]] | None:
    """The pairs of writers, the later first; and the pairs of a reader and a writer."""
    write_with, read_from, read_by = (defaultdict[int, int](int) for _ in range(3))
    for step, writes, writers_above, readers_above in overlaps(footprints):
        if writes:
            write_with[step] |= writers_above
            read_by[step] |= readers_above
        else:
            read_from[step] |= writers_above
    writers: set[Pair] = set()
    readers: set[Pair] = set()
    every: set[Pair] = set()
    for step in footprints:
        others = companions[step] & ~(1 << step)
        writers.update(_later_first(step, o) for o in dag.members(write_with[step] & others))
        readers.update((step, other) for other in dag.members(read_from[step] & others))
        readers.update((other, step) for other in dag.members(read_by[step] & others))
        touching = (write_with[step] | read_from[step] | read_by[step]) & others
        every.update(_later_first(step, other) for other in dag.members(touching))
        if len(every) > MAX_OVERLAPS:
            return None
    return writers, readers


def _later_first(one: int, other: int) -> Pair:
    return (one, other) if one > other else (other, one)
