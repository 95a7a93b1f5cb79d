"""The warning for a release that runs even if the tests fail."""

from collections.abc import Iterator
from itertools import chain, islice

from .... import dag
from ....diagnostics import Diagnostic, Name
from ....diagnostics.wording import quote_all, step_name
from ....manifest.codes.providers import WrongCapabilityError
from ....manifest.conditions import can_run_together
from ....pipeline.planning.checked import CheckedManifest

_MOST_TESTS_NAMED = 5
_RELEASES = ("artifact", "deploy")


class UngatedReleaseWarning(Diagnostic):
    """An `artifact` or `deploy` step would run even though a test failed.

    `needs` sets an order and nothing more. Without `failFast`, a failure stops only the steps
    that read the failed step's output, and a test's output cannot be read.

    A release that waits for no test at all is reported too, unless every test waits for it. A
    test that merely comes earlier is no gate: `--step` leaves it out, and a new need may move it.

    Wrong:
        steps:
          - {id: unit, capability: test, uses: {provider: go-test, version: "1"}}
          - id: publish
            capability: artifact
            uses: {provider: container, version: "1"}
            needs: [unit]
            with: {ref: ghcr.io/acme/api}

    Right:
        execution: {failFast: true}
        steps:
          - {id: unit, capability: test, uses: {provider: go-test, version: "1"}}
          - id: publish
            capability: artifact
            uses: {provider: container, version: "1"}
            needs: [unit]
            with: {ref: ghcr.io/acme/api}
    """

    code = "ungated-release"
    severity = "warning"
    stage = "lint"
    step_id: Name
    tests: tuple[Name, ...]  # the last few, if there are many
    waits: bool = True  # whether the step depends on the tests
    fail_fast: bool = False

    @property
    def message(self) -> str:
        step, tests = step_name(self.step_id), quote_all(self.tests, "or")
        return (
            f"{step} runs even if {tests} fails"
            if self.waits
            else f"{step} does not wait for {tests}, nor for any other test"
        )

    @property
    def help(self) -> str:
        stop = 'set "failFast: true" under spec.execution'
        if self.waits:
            return f'{stop}; "needs" alone does not stop a step'
        wait = f'add {quote_all(self.tests)} to its "needs"'
        return wait if self.fail_fast else f"{wait}, and {stop}"


def ungated_releases(
    workflow: CheckedManifest, diagnostics: list[Diagnostic]
) -> Iterator[Diagnostic]:
    graph, execution = workflow.graph, workflow.manifest.execution
    if not any(step.capability and step.capability.text in _RELEASES for step in graph.steps):
        return
    capabilities = _capabilities(workflow, diagnostics)
    releases = [index for index, capability in capabilities.items() if capability in _RELEASES]
    tests = dag.bit_set(index for index, capability in capabilities.items() if capability == "test")
    if not releases or not tests:
        return
    may_fail_fast = execution.flag("failFast") or execution.is_unknown("failFast")
    waits = _waits(workflow)
    ancestors, descendants = dag.Ancestry(waits), dag.Ancestry(dag.reverse(waits))
    together = can_run_together([step.branches for step in graph.steps])
    certain = len(capabilities) == len(graph.steps) and _has_every_edge(workflow)
    reported = 0  # Fixing one of these also fixes the releases that depend on it.
    for index in releases:
        relevant = tests & together[index]
        if needed := relevant & ancestors.of(index):
            ignored_tests = 0 if may_fail_fast else needed
        else:
            follows = reported & ancestors.of(index) & together[index]
            ignored_tests = relevant & ~descendants.of(index) if certain and not follows else 0
            reported |= bool(ignored_tests) << index
        if ignored_tests and (at := graph.steps[index].id):
            last = islice(dag.members(ignored_tests), _MOST_TESTS_NAMED)
            names = tuple(map(graph.name, last))[::-1]
            yield UngatedReleaseWarning(at.text, names, bool(needed), may_fail_fast, at=at)


def _capabilities(workflow: CheckedManifest, diagnostics: list[Diagnostic]) -> dict[int, str]:
    """Returns each step's capability in run order, leaving out steps that have errors."""
    mismatched = {each.step_id for each in diagnostics if isinstance(each, WrongCapabilityError)}
    return {
        index: step.capability.text
        for index in chain.from_iterable(workflow.schedule.waves)
        if (step := workflow.graph.steps[index]).id and step.capability
        if step.step_id not in mismatched and "when" not in step.unknown
    }


def _waits(workflow: CheckedManifest) -> dict[int, list[int]]:
    """Returns each step's dependencies, from `needs` and from effects. Cycles are left out."""
    needs, after = workflow.graph.needs, workflow.schedule.after
    waits: dict[int, list[int]] = {}
    for index in chain.from_iterable(workflow.schedule.waves):
        waits[index] = [each for each in (*needs[index], *after.get(index, ())) if each in waits]
    return waits


def _has_every_edge(workflow: CheckedManifest) -> bool:
    """Whether no step, id or entry of `needs` is broken or missing."""
    graph = workflow.graph
    if graph.incomplete or len(graph.indexes) < len(graph.steps):
        return False
    declared = all(read.producer in graph.needs[read.reader] for read in graph.reads)
    return declared and not workflow.manifest.spec.is_unknown("steps")
