"""What Shipwright adds to the stages of a manifest: `source`, `input` and its lint rules."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...diagnostics import Diagnostic, Name
from ...diagnostics.secrecy.urls import password_spans
from ...manifest.capabilities import INPUT_KINDS
from ...manifest.codes.graph import InvalidInputError, KindMismatchError
from ...manifest.codes.structure import IgnoredFieldWarning
from ...manifest.model import Manifest, ManifestStep
from ...manifest.placeholders import placeholder_for
from ...pipeline.manifests import ManifestStages
from ...pipeline.planning.checked import CheckedManifest
from ...pipeline.stage2_structure import read_manifest, step_of
from ...pipeline.stage4_graph import Graph
from ...syntax.shapes.validated import Fields
from ...syntax.yaml.nodes import Node, Scalar, excerpt
from .rules import RULES

if TYPE_CHECKING:
    from ...plan.model import Plan


class ShipwrightStages(ManifestStages):
    rules = RULES

    def structure(self, root: Node) -> tuple[Manifest | None, list[Diagnostic]]:
        manifest, diagnostics = read_manifest(root, self.format, _step)
        if manifest:
            diagnostics += _check_source(manifest.spec.within("source"))
        return manifest, diagnostics

    def build_graph(self) -> None:
        super().build_graph()
        for step in self._graph.steps:
            for field, node in step.texts:
                if field == "input" and (error := _check_input(step, node, self._graph)):
                    self.diagnostics.append(error)

    def complete_plan(self, plan: "Plan", workflow: CheckedManifest) -> "Plan":
        from .plan import complete_plan  # Imported here because `check` does not need it.

        return complete_plan(plan, workflow.manifest.spec)


def _step(fields: Fields, diagnostics: list[Diagnostic]) -> ManifestStep:
    node = fields.scalar("input")
    return step_of(fields, [("input", node)] if node and node.text else [], diagnostics)


def _check_input(step: ManifestStep, node: Scalar, graph: Graph) -> Diagnostic | None:
    """Returns an error unless `input` is one step's output, of a kind that can be an input."""
    step_id, template = step.step_id, graph.templates.get(node.text)
    if template and not template.sound:
        return None
    only = template.only if template else None
    if only is None or only.namespace == "variables":
        read = [r.name for r in template.references if r.namespace == "steps"] if template else []
        named = read if read or node.text not in graph.indexes else [node.text]
        meant = placeholder_for("steps", named[0]) if len(named) == 1 else None
        return InvalidInputError(step_id, excerpt(node), meant, at=node)
    if only.namespace == "secrets":
        return KindMismatchError(step_id, None, "secret", at=only.span(node))
    output = graph.outputs.get(only.name)
    if output is None or output in INPUT_KINDS:
        return None
    return KindMismatchError(step_id, only.name, output, at=only.span(node))


class InvalidSourceError(Diagnostic):
    """`source.repo` lacks a `ref`, comes with `authSecretRef`, or holds a password.

    The engine refuses the first two. It would take a password in the URL, but that password
    would then stand in every plan and log. An access token in the user's place, or in the query,
    counts as one.

    Wrong:
        source: {repo: "https://example.com/api.git"}

    Right:
        source: {repo: "https://example.com/api.git", ref: main}
    """

    code = "invalid-source"
    stage = "structure"
    field: Name

    @property
    def message(self) -> str:
        return _SOURCE_PROBLEMS[self.field][0]

    @property
    def help(self) -> str:
        return _SOURCE_PROBLEMS[self.field][1]


_SOURCE_PROBLEMS = {
    "ref": ('the source has a "repo" but no "ref"', "name a branch or tag, as in ref: main"),
    "authSecretRef": (
        'the engine refuses "authSecretRef" beside "repo"',
        'remove it; for a private repository, use an SSH URL, or a checkout and "path"',
    ),
    "repo": (
        'the URL in "repo" holds a password',
        "take the password out of the URL, and change it if it was ever committed",
    ),
}


def _check_source(source: Fields) -> Iterator[Diagnostic]:
    ignored = [] if source.is_unknown("repo") else ["ref", "authSecretRef"]
    if source.text("repo"):
        ignored = ["path"]
        if not source.text("ref") and not source.is_unknown("ref"):
            yield InvalidSourceError("ref", at=source.key("repo"))
        if source.text("authSecretRef"):
            yield InvalidSourceError("authSecretRef", at=source.key("authSecretRef"))
        if any(password_spans(source.text("repo"), bare=True)):
            yield InvalidSourceError("repo", at=source.written("repo"))
    for name in filter(source.text, ignored):
        yield IgnoredFieldWarning(name, None, at=source.key(name))
