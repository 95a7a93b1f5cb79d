"""Warnings for steps whose input lacks the files that their provider needs."""

from collections.abc import Iterator
from itertools import chain
from typing import Literal

from .... import dag
from ....diagnostics import Diagnostic, Excerpt, Name, Related
from ....diagnostics.source import Span
from ....diagnostics.wording import quote, step_name
from ....manifest.codes.binding import WithUnknownWarning
from ....manifest.model import ManifestStep
from ....manifest.placeholders import PLACEHOLDER, placeholder_for
from ....pipeline.planning.checked import CheckedManifest
from ....pipeline.stage4_graph import Read
from ....providers.catalogue import Provider


class WrongInputWarning(Diagnostic):
    """A step gets the source where it needs a binary, or a binary where it needs the source.

    `needs` passes nothing on: a step without `input` gets the source, so a container step does
    not see what its builder made. `go` and `rust` output their binary alone, so a step that
    tests, lints or builds finds no code in that output.

    Wrong:
        steps:
          - {id: build, capability: build, uses: {provider: go, version: "1"}}
          - id: unit
            capability: test
            uses: {provider: go-test, version: "1"}
            needs: [build]
            input: ${{ steps.build.output }}

    Right:
        steps:
          - {id: build, capability: build, uses: {provider: go, version: "1"}}
          - id: unit
            capability: test
            uses: {provider: go-test, version: "1"}
            needs: [build]
    """

    code = "wrong-input"
    severity = "warning"
    stage = "lint"
    step_id: Name | None
    referenced_step_id: Name
    wanted: Literal["source", "binary"]

    @property
    def message(self) -> str:
        step, builder = step_name(self.step_id), quote(self.referenced_step_id)
        if self.wanted == "source":
            return f"{step} reads source code, but {builder} outputs only a binary"
        return f'{step} has no "input", so it gets the source, not what {builder} builds'

    @property
    def help(self) -> str:
        if self.wanted == "source":
            return 'remove "input", and the step gets the source'
        output = placeholder_for("steps", self.referenced_step_id)
        if not PLACEHOLDER.fullmatch(output):
            return 'give the builder an id that a placeholder can hold, and read it in "input"'
        return f'set "input" to {quote(output)}, with {quote(self.referenced_step_id)} in "needs"'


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
    step_id: Name | None
    referenced_step_id: Name
    wanted: Excerpt
    built: Excerpt
    name_field: Name | None = "binaryName"  # the field of `with` that names the wanted binary

    @property
    def message(self) -> str:
        looks = f"{step_name(self.step_id)} looks for the binary {quote(self.wanted)}"
        builds = f"{quote(self.referenced_step_id)} builds {quote(self.built)}"
        return f"{looks}, but {builds}, so the run may fail"

    @property
    def help(self) -> str:
        if self.name_field is None:
            return f"make {quote(self.referenced_step_id)} build {quote(self.wanted)}"
        return f'set {quote(self.name_field)} to {quote(self.built)} in this step\'s "with"'


def binaries_for_source(workflow: CheckedManifest, _: list[Diagnostic]) -> Iterator[Diagnostic]:
    for read, reader in _binary_inputs(workflow):
        step, behaviour = workflow.graph.steps[read.reader], reader.behaviour
        # A step that has its own shell command may use it to run the binary.
        shell = behaviour.shell_fields or ()
        scripted = any(workflow.arguments[read.reader].get(name, "") != "" for name in shell)
        if behaviour.input == "source" and not scripted and not (shell and "with" in step.unknown):
            yield WrongInputWarning(step.step_id, read.reference.name, "source", at=read.span)


def missing_inputs(workflow: CheckedManifest, _: list[Diagnostic]) -> Iterator[Diagnostic]:
    graph, providers = workflow.graph, workflow.providers
    in_waves = chain.from_iterable(workflow.waves)
    ordered = [(index, provider) for index in in_waves if (provider := providers[index])]
    lacking = [
        index
        for index, provider in ordered
        if provider.behaviour.input == "binary" and _lacks_input(graph.steps[index])
    ]
    if not lacking:
        return
    builders = dag.bit_set(
        index for index, provider in ordered if _builds(provider) and graph.steps[index].id
    )
    ancestry = dag.Ancestry(graph.needs)
    for index in lacking:
        step = graph.steps[index]
        direct = builders & dag.bit_set(graph.needs[index])
        if step.id and (candidates := direct or builders & ancestry.of(index)):
            builder = graph.name(next(dag.members(candidates)))
            yield WrongInputWarning(step.step_id, builder, "binary", at=step.id)


def _lacks_input(step: ManifestStep) -> bool:
    """Whether the step has no `input` at all. A broken, misspelt or misplaced one counts."""
    return (
        not step.fields.text("input")
        and "input" not in step.unknown
        and "input" not in step.arguments
    )


def _builds(provider: Provider) -> bool:
    """Whether its build is available only through `input`, and not through the workspace."""
    builds = provider.capability == "build" or provider.behaviour.output == "binary"
    return builds and not provider.effects


def binary_name_mismatches(
    workflow: CheckedManifest, diagnostics: list[Diagnostic]
) -> Iterator[Diagnostic]:
    misspelt = {
        e.step_id for e in diagnostics if isinstance(e, WithUnknownWarning) and e.suggestion
    }
    for read, provider in _binary_inputs(workflow):
        reader, builder = workflow.graph.steps[read.reader], workflow.graph.steps[read.producer]
        if provider.behaviour.input != "binary" or misspelt & {reader.step_id, builder.step_id}:
            continue
        wanted, wanted_at = _binary_name(workflow, read.reader)
        built, built_at = _binary_name(workflow, read.producer)
        if wanted and built and wanted != built:
            field = next(iter(provider.behaviour.binary_fields), None)
            yield BinaryNameMismatchWarning(
                reader.step_id,
                read.reference.name,
                Excerpt(wanted, wanted_at or read.span),
                Excerpt(built, built_at or read.span),
                field,
                at=wanted_at or read.span,
                related=(Related("the binary gets its name here", built_at.use),)
                if built_at
                else (),
            )


def _binary_inputs(workflow: CheckedManifest) -> Iterator[tuple[Read, Provider]]:
    """Yields each valid `input` that is a single binary, with the provider that receives it."""
    graph = workflow.graph
    for read in graph.reads:
        reader, producer = workflow.providers[read.reader], workflow.providers[read.producer]
        if read.field != "input" or not reader or not producer:
            continue
        whole = read.reference.end - read.reference.start == len(read.node.text)
        declared = read.producer != read.reader and read.producer in graph.needs[read.reader]
        unique = read.reference.name in graph.outputs
        if producer.behaviour.output == "binary" and whole and declared and unique:
            yield read, reader


def _binary_name(workflow: CheckedManifest, index: int) -> tuple[str | None, Span | None]:
    """Returns the name of a step's binary if it is known, and where the step gives it."""
    step, provider = workflow.graph.steps[index], workflow.providers[index]
    if provider is None or "with" in step.unknown:
        return None, None
    for field in provider.behaviour.binary_fields:
        name = workflow.arguments[index].get(field, "")
        if not isinstance(name, str):
            return None, None
        if name:
            return name, step.arguments[field][1] if field in step.arguments else None
    return provider.behaviour.default_binary, None
