"""Steps that publish the wrong thing, or nothing."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from .. import dag
from ..manifest.conditions import companions
from ..manifest.diagnostics import Diagnostic, Related
from ..manifest.diagnostics.binding import WithUnknownWarning
from ..manifest.diagnostics.providers import WrongCapabilityError
from ..manifest.model import Step
from ..manifest.source import Span
from ..manifest.wording import quote, quote_all, step_name
from ..pipeline.compilation import Workflow
from ..providers.values import Pending

_MOST_TESTS_NAMED = 5
_DEFAULT_BINARY = "app"
# The fields that name each built-in provider's binary, in order, and what holds without them.
_BINARY = {
    "go": (("binaryName",), _DEFAULT_BINARY),
    "rust": (("binaryName", "bin", "package"), None),
    "container": (("binaryName",), _DEFAULT_BINARY),
    "rust-container": (("binaryName",), _DEFAULT_BINARY),
}


class UngatedReleaseWarning(Diagnostic):
    """An `artifact` or `deploy` step would run even though a test before it failed.

    `needs` sets an order and nothing more. Without `failFast`, a failure stops only the steps
    that read the failed step's output, and a test's output cannot be read.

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
    help = 'set "failFast: true" under spec.execution; "needs" alone does not stop a step'
    step_id: str
    tests: tuple[str, ...]  # the last few, if there are many

    @property
    def message(self) -> str:
        return f"{step_name(self.step_id)} runs even if {quote_all(self.tests, 'or')} fails"


class BinaryNameMismatchWarning(Diagnostic):
    """A container step looks for another binary than its input's builder makes.

    The container providers take the file named `binaryName`, `app` by default. `go` outputs
    only its own `binaryName`, with the same default. `rust` names its binary after
    `binaryName`, `bin` or `package`. Depending on the engine's release, the run fails.

    Wrong:
        steps:
          - id: build
            capability: build
            uses: {provider: go, version: "1"}
            with: {binaryName: api}
          - id: image
            capability: artifact
            uses: {provider: container, version: "1"}
            needs: [build]
            input: ${{ steps.build.output }}
            with: {ref: ghcr.io/acme/api}

    Right:
        steps:
          - id: build
            capability: build
            uses: {provider: go, version: "1"}
            with: {binaryName: api}
          - id: image
            capability: artifact
            uses: {provider: container, version: "1"}
            needs: [build]
            input: ${{ steps.build.output }}
            with: {ref: ghcr.io/acme/api, binaryName: api}
    """

    code = "binary-name-mismatch"
    severity = "warning"
    stage = "lint"
    step_id: str | None
    referenced_step_id: str
    wanted: str
    built: str

    @property
    def message(self) -> str:
        looks = f"{step_name(self.step_id)} looks for the binary {quote(self.wanted)}"
        builds = f"{quote(self.referenced_step_id)} builds {quote(self.built)}"
        return f"{looks}, but {builds}, so the run may fail"

    @property
    def help(self) -> str:
        return f'set "binaryName" to {quote(self.built)} in this step\'s "with"'


def ungated_releases(workflow: Workflow, found: list[Diagnostic]) -> Iterator[Diagnostic]:
    if workflow.manifest.execution.fail_fast is not False:
        return
    graph = workflow.graph
    miscast = {each.step_id for each in found if isinstance(each, WrongCapabilityError)}
    known = {
        place: step.capability.text
        for wave in workflow.waves
        for place in wave
        if (step := graph.steps[place]).id and step.capability
        if step.step_id not in miscast and "when" not in step.unknown
    }
    releases = [
        place for place, capability in known.items() if capability in ("artifact", "deploy")
    ]
    if not releases:
        return
    tests = sum(1 << place for place, capability in known.items() if capability == "test")
    ancestry = dag.Ancestry(graph.needs)
    together = companions([step.branches for step in graph.steps])
    for place in releases:
        before = islice(
            dag.members(ancestry.of(place) & tests & together[place]), _MOST_TESTS_NAMED
        )
        if (names := tuple(map(graph.name, before))[::-1]) and (at := graph.steps[place].id):
            yield UngatedReleaseWarning(at.text, names, at=at)


def binary_name_mismatches(workflow: Workflow, found: list[Diagnostic]) -> Iterator[Diagnostic]:
    graph = workflow.graph
    misspelt = {e.step_id for e in found if isinstance(e, WithUnknownWarning) and e.suggestion}

    def binary(place: int, capability: str) -> tuple[str | None, str | None]:
        step, provider = graph.steps[place], workflow.providers[place]
        if not provider or not provider.builtin or provider.capability != capability:
            return None, None
        if "with" in step.unknown or step.step_id in misspelt:
            return None, None
        return _binary(provider.name, workflow.arguments[place])

    for read in graph.reads:
        wanted, field = binary(read.reader, "artifact") if read.field == "input" else (None, None)
        built, origin = binary(read.producer, "build") if wanted else (None, None)
        if wanted and built and wanted != built:
            reader, builder = graph.steps[read.reader], graph.steps[read.producer]
            named = _value_at(builder, origin)
            yield BinaryNameMismatchWarning(
                *(reader.step_id, read.reference.name, wanted, built),
                at=_value_at(reader, field) or read.span,
                related=(Related("the binary gets its name here", named.use),) if named else (),
            )


def _binary(provider: str, values: dict[str, Any]) -> tuple[str | None, str | None]:
    """Its name if that is known, and the field that gives it."""
    fields, default = _BINARY[provider]
    for field in fields:
        if isinstance(values.get(field), Pending):
            return None, None
        if values.get(field):
            return values[field], field
    return default, None


def _value_at(step: Step, field: str | None) -> Span | None:
    return step.arguments[field][1] if field else None
