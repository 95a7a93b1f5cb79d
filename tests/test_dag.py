"""Waves and cycles on random graphs, against a naive reference."""

from itertools import pairwise

import pytest
from hypothesis import given

from support import findings, manifest, plan_of, step
from support.strategies import graphs, reachable
from waveplan import dag


def as_manifest(graph):
    return manifest(*(step(node, more=f"needs: {needs}") for node, needs in graph.items()))


@given(graphs())
def test_wave_is_the_longest_chain_and_keeps_the_manifests_order(graph):
    def depth(node):
        return max((depth(need) + 1 for need in graph[node]), default=0)

    depths = range(max(map(depth, graph)) + 1)
    expected = tuple(tuple(str(node) for node in graph if depth(node) == n) for n in depths)
    assert plan_of(as_manifest(graph)).waves == expected


@given(graphs(acyclic=False))
def test_each_cyclic_group_is_reported_once(graph):
    reach = {node: reachable(graph, node) for node in graph}
    cyclic = [node for node in graph if node in reach[node]]
    groups = {tuple(str(b) for b in cyclic if a in reach[b] and b in reach[a]) for a in cyclic}
    blocked = [str(node) for node in graph if node not in cyclic and reach[node] & set(cyclic)]
    found = findings(as_manifest(graph))
    assert sorted(each.steps for each in found) == sorted(groups)
    assert sorted(name for each in found for name in each.blocked) == sorted(blocked)
    for each in found:
        assert each.chain[0] == each.chain[-1] == each.steps[0]
        assert all(int(b) in graph[int(a)] for a, b in pairwise(each.chain))
        assert all(int(each.steps[0]) in reach[int(name)] for name in each.blocked)


@given(graphs())
def test_ancestry_follows_added_edges(graph):
    ancestry = dag.Ancestry(graph)
    for node in graph:
        if node >= 2:
            ancestry.add(node, node - 2)
            graph[node] = [*graph[node], node - 2]
        assert all(set(dag.members(ancestry.of(n))) == reachable(graph, n) for n in graph)


@pytest.mark.parametrize(
    ("graph", "expected"),
    [
        ({}, []),
        ({"a": "", "b": "a", "c": "", "d": "bc", "e": "ca"}, ["ac", "be", "d"]),
        ({"e": "ca", "d": "bc", "c": "", "b": "a", "a": ""}, ["ca", "eb", "d"]),
        ({"a": "", "b": "ab", "c": "b", "d": "a"}, ["a", "d"]),
    ],
    ids=["empty", "in order", "backwards", "a loop"],
)
def test_waves_keep_the_order_of_the_graph(graph, expected):
    assert ["".join(wave) for wave in dag.waves(graph)] == expected
