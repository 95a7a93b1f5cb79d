"""A workflow without steps, and needs that are listed twice."""

from collections.abc import Iterator

from ...diagnostics import Diagnostic, Fix, Name, Related
from ...diagnostics.wording import quote, step_name
from ...syntax.yaml.edits import remove_item
from ...syntax.yaml.nodes import Node, Sequence, text_of
from ..planning.checked import CheckedManifest


class DuplicateNeedWarning(Diagnostic):
    """`needs` names a step twice.

    That does no harm, but another step may have been meant. `--fix` removes the repeat.

    Wrong:
        steps:
          - {id: a, capability: build, uses: {provider: go, version: "1"}}
          - {id: b, capability: test, uses: {provider: go-test, version: "1"}, needs: [a, a]}

    Right:
        steps:
          - {id: a, capability: build, uses: {provider: go, version: "1"}}
          - {id: b, capability: test, uses: {provider: go-test, version: "1"}, needs: [a]}
    """

    code = "duplicate-need"
    severity = "warning"
    stage = "lint"
    help = "remove the repeat"
    step_id: Name | None
    need: Name

    @property
    def message(self) -> str:
        return f"{step_name(self.step_id)} already needs {quote(self.need)}"


class NoStepsWarning(Diagnostic):
    """The workflow has no steps.

    A run of it succeeds and does nothing, which a required check in CI would take for a pass.

    Wrong:
        steps: []

    Right:
        steps:
          - {id: unit, capability: test, uses: {provider: go-test, version: "1"}}
    """

    code = "no-steps"
    severity = "warning"
    stage = "lint"
    message = "the workflow has no steps, so a run does nothing"
    help = "add a step under spec.steps"


def duplicate_needs(workflow: CheckedManifest, _: list[Diagnostic]) -> Iterator[Diagnostic]:
    for step in workflow.graph.written.values():
        needs = step.needs
        if len(needs) < 2 or len({need.text for need in needs}) == len(needs):
            continue
        if not isinstance(listed := step.node.get("needs"), Sequence):
            continue
        first: dict[str, Node] = {}
        for index, item in enumerate(listed.items):
            name = text_of(item)
            if name is not None and first.setdefault(name, item) is not item:
                # If the repeated item is an alias, point at the alias instead of its anchor.
                at = item if listed.via else item.use
                edits = () if listed.via else remove_item(listed, index)
                earlier = first[name] if listed.via else first[name].use
                related = (Related("first listed here", earlier),)
                fix = Fix("remove the repeat", True, edits) if edits else None
                yield DuplicateNeedWarning(step.step_id, name, at=at, related=related, fix=fix)


def no_steps(workflow: CheckedManifest, _: list[Diagnostic]) -> Iterator[Diagnostic]:
    top, spec = workflow.manifest.top, workflow.manifest.spec
    if workflow.manifest.steps or spec.is_unknown("steps"):
        return
    for parent, name in ((spec, "steps"), (top, "spec"), (top, "kind")):
        if parent.node and name in parent.node.entries:
            yield NoStepsWarning(at=parent.key(name))
            return
