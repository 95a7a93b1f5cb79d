"""Random graphs and workflows."""

import json

from hypothesis import strategies as st

BRANCHES = ("main", "develop")


@st.composite
def graphs(draw, acyclic=True, most=9):
    """Each number's needs, in an order that has edges pointing both ways."""
    size = draw(st.integers(1, most))
    graph = {}
    for node in draw(st.permutations(range(size))):
        others = range(node if acyclic else size)
        graph[node] = (
            draw(st.lists(st.sampled_from(others), max_size=3, unique=True)) if others else []
        )
    return graph


def conditions():
    listed = st.lists(st.sampled_from(BRANCHES), min_size=1, unique=True)
    return st.just({}) | st.just({}) | listed.map(lambda branches: {"branch": branches})


@st.composite
def workflows(draw):
    """A valid manifest's data. Every step builds, and may work on what one of its needs built."""
    steps = []
    for node, needs in draw(graphs()).items():
        step = {
            "id": f"s{node}",
            "capability": "build",
            "uses": {"provider": draw(st.sampled_from(["go", "rust"])), "version": "1"},
            "needs": [f"s{need}" for need in needs],
            "with": {"binaryName": draw(st.sampled_from("abc"))},
            "when": draw(conditions()),
            "attempts": draw(st.integers(1, 3)),
        }
        if needs and draw(st.booleans()):
            step["input"] = f"${{{{ steps.s{needs[0]}.output }}}}"
        steps.append(step)
    execution = {
        "concurrency": {"maxParallel": draw(st.integers(0, 4))},
        "failFast": draw(st.booleans()),
        "timeout": draw(st.sampled_from(["0", "3s"])),
    }
    return with_spec({"execution": execution, "steps": steps})


def with_spec(spec):
    head = {"apiVersion": "shipwright.dev/v1", "kind": "Workflow", "metadata": {"name": "random"}}
    return {**head, "spec": spec}


def as_text(data):
    return json.dumps(data, indent=1)


def reachable(graph, start):
    """All that a node waits for, the slow and plain way."""
    found = set(graph[start])
    while found != (more := found | {need for node in found for need in graph[node]}):
        found = more
    return found
