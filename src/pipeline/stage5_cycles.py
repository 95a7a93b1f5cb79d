"""Stage 5: the graph falls into waves, as far as no cycle prevents it."""

from itertools import pairwise

from .. import dag
from ..diagnostics import Diagnostic, Related
from ..manifest.codes.graph import CycleError
from ..text.wording import quote
from .stage4_graph import Graph


def find_waves(graph: Graph) -> tuple[list[list[int]], list[Diagnostic]]:
    """Steps in or behind a cycle are in no wave."""
    waves = dag.waves(graph.needs)
    if sum(map(len, waves)) == len(graph.steps):
        return waves, []
    groups = dag.cyclic_groups(graph.needs)
    blocked = dag.blocked_by(graph.needs, groups)
    return waves, [_cycle(graph, *each) for each in zip(groups, blocked, strict=True)]


def _cycle(graph: Graph, group: list[int], blocked: list[int]) -> Diagnostic:
    chain = dag.shortest_path(graph.needs, group[0], group[0], within=group)
    first, *others = (
        Related(f"{quote(graph.name(a))} needs {quote(graph.name(b))}", graph.needs[a][b])
        for a, b in pairwise(chain)
    )
    steps, waiting, path = (tuple(map(graph.name, places)) for places in (group, blocked, chain))
    related = tuple(Related(each.message, each.at.use) for each in others)
    return CycleError(steps, waiting, path, at=first.at, related=related)
