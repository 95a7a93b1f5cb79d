"""The benchmark's inputs. A graph is a list that gives each step the numbers of its needs."""

import re

_RUNNABLE = "apiVersion: waveplan/v1\nkind: Workflow\nmetadata: {name: bench}\nspec:\n  steps:\n"
_HEAD = """\
apiVersion: shipwright.dev/v1
kind: Workflow
metadata:
  name: bench
spec:
  variables:
    go: "1.26"
  execution:
    failFast: true
  steps:
"""

CATALOGUE = """\
providers:
  - name: emit
    version: "1"
    capability: build
    with:
      properties:
        out: {type: string}
        hosts: {type: array, uniqueItems: true}
    effects: {writes: [{field: out}]}
"""


def layered(size):
    """Waves of ten steps, each of which needs two of the wave before."""
    width = 10 if size > 10 else 3
    return [
        [] if n < width else [n - width, n - n % width - 1 - n % width // 2] for n in range(size)
    ]


def chain(size):
    return [[n - 1] if n else [] for n in range(size)]


def wide(size):
    return [[] for _ in range(size)]


def dense(size):
    """Each step needs the twenty before it."""
    return [list(range(max(n - 20, 0), n)) for n in range(size)]


def _names(needs, prefix):
    return ", ".join(f"{prefix}{n}" for n in sorted(set(needs)))


def manifest(graph, needs_prefix="step"):
    """Each step has one placeholder. With another prefix, every need is misspelt."""
    return _HEAD + "".join(
        f"    - id: step{n}\n"
        "      capability: build\n"
        '      uses: {provider: go, version: "1"}\n'
        + (f"      needs: [{_names(needs, needs_prefix)}]\n" if needs else "")
        + "      with:\n        goVersion: ${{ variables.go }}\n"
        for n, needs in enumerate(graph)
    )


def github_workflow(graph):
    """The same jobs and edges, and one expression in each job."""
    return 'on: push\nenv:\n  GO: "1.26"\njobs:\n' + "".join(
        f"  step{n}:\n"
        "    runs-on: ubuntu-latest\n"
        + (f"    needs: [{_names(needs, 'step')}]\n" if needs else "")
        + "    steps:\n      - run: echo ${{ env.GO }}\n"
        for n, needs in enumerate(graph)
    )


def writers(size):
    """Steps that each write a file of their own, with the provider of CATALOGUE."""
    return _HEAD.replace('  variables:\n    go: "1.26"\n', "") + "".join(
        f"    - id: step{n}\n"
        "      capability: build\n"
        '      uses: {provider: emit, version: "1"}\n'
        f"      with: {{out: dist/{n}.js}}\n"
        for n in range(size)
    )


def runnable(graph):
    """The same steps and edges as a `waveplan/v1` manifest."""
    return _RUNNABLE + "".join(
        f"    - {{id: step{n}, needs: [{_names(needs, 'step')}], run: [echo, '{n}']}}\n"
        for n, needs in enumerate(graph)
    )


def trees_and_globs(size):
    """Steps that each write a tree, and read a glob of the tree before."""
    return _RUNNABLE + "".join(
        f"    - {{id: step{n}, run: [make], writes: [out/{n}/], "
        f"reads: ['out/{n - 1}/**/*.js', 'src/**/*.e{n}']}}\n"
        for n in range(size)
    )


def unique_items(size):
    """One step with a list of mappings, for the provider of CATALOGUE."""
    items = ", ".join(f"{{name: n{n}, port: {n}}}" for n in range(size))
    return writers(1).replace("out: dist/0.js", f"hosts: [{items}]")


def half_edited(text):
    """Every second step of `manifest` gets another value."""
    return re.sub(r"(?s)(goVersion: .*?goVersion: )\S+ \S+ \S+", r'\1"1.25"', text)
