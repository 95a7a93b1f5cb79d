"""Finds the steps that run while a step whose output they read is skipped."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache

from ...manifest.conditions import Branches, runs_on
from ..stage4_graph import Graph, Read


def skipped_reads(
    graph: Graph, candidates: Callable[[Branches, frozenset[str]], Iterable[str]]
) -> Iterator[tuple[Read, str]]:
    """Yields each such read, with the first branch on which it finds no output.

    `candidates` gives the branches to try, for those of a reader and of its producer.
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
