"""Text that looks as if it were interpolated, and is not."""

import re
from collections.abc import Iterator

from ..manifest.diagnostics import Diagnostic
from ..manifest.edits import guess_reference
from ..manifest.nodes import Scalar
from ..manifest.placeholders import BODY, PLACEHOLDER, Reference, placeholder_for, reference_in
from ..manifest.source import Regions
from ..manifest.wording import quote
from ..pipeline.compilation import Workflow

_NEAR_MISS = rf"(?:\$?\{{\{{?|\$\(\(?|\$\[\[?) *{BODY} *(?:\}}|\)\)?|\]\]?)"
_WITHOUT_BRACKETS = rf"\${BODY}"


class NotInterpolatedWarning(Diagnostic):
    """A placeholder stands where none is read, or is not quite a placeholder.

    Only `input` and the text in `with` are interpolated. A variable's value is literal, and
    substituted text is not scanned again. Forms such as `${variables.x}` are plain text.

    Wrong:
        variables:
          name: api
          binary: ${{ variables.name }}-v2
        steps:
          - id: build
            capability: build
            uses: {provider: go, version: "1"}
            with: {binaryName: "${{ variables.binary }}"}

    Right:
        variables:
          name: api
        steps:
          - id: build
            capability: build
            uses: {provider: go, version: "1"}
            with: {binaryName: "${{ variables.name }}-v2"}
    """

    code = "not-interpolated"
    severity = "warning"
    stage = "lint"
    step_id: str | None
    found: str
    placeholder: str
    near_miss: bool

    @property
    def message(self) -> str:
        if self.near_miss:
            return f"{quote(self.found)} is no placeholder, and stays as it is written"
        return f"{quote(self.placeholder)} is not read here, and stays as it is written"

    @property
    def help(self) -> str:
        if self.near_miss:
            return f"did you mean {quote(self.placeholder)}?"
        return 'placeholders are read in "input" and "with" alone; write the value itself'


def not_interpolated(workflow: Workflow, found: list[Diagnostic]) -> Iterator[Diagnostic]:
    misplaced = list(unread_references(workflow))
    errors = Regions((e.at.start, e.at.end) for e in found if misplaced and e.severity == "error")
    for step_id, node, reference in misplaced:
        text = node.text[reference.start : reference.end]
        near_miss, at = not text.endswith("}}"), reference.span(node)
        if not errors.overlap(at.start, at.end):
            meant = placeholder_for(reference.namespace, reference.name)
            fix = guess_reference(at, reference.namespace, reference.name) if near_miss else None
            yield NotInterpolatedWarning(step_id, text, meant, near_miss, at=at, fix=fix)


def unread_references(workflow: Workflow) -> Iterator[tuple[str | None, Scalar, Reference]]:
    """Each with the step that it is in, if it is in a `with`. Aliases of one text count once."""
    seen = set()
    for node in workflow.manifest.placeholders:
        if node.start not in seen:
            seen.add(node.start)
            yield from ((None, node, reference_in(m)) for m in PLACEHOLDER.finditer(node.text))
    seen.clear()
    for step, texts, templates in workflow.graph.templated:
        for _, node in texts:
            if "s." in node.text and node.start not in seen:
                seen.add(node.start)
                template = templates.get(node.text)
                if not template or any("s." in p for p in template.parts if isinstance(p, str)):
                    yield from ((step.step_id, node, r) for r in _near_misses(node.text, workflow))


def _near_misses(text: str, workflow: Workflow) -> Iterator[Reference]:
    """Such text as `$secrets.txt` may well be meant, so it counts only if it names something."""
    manifest = workflow.manifest
    declared = {
        "variables": manifest.variables.values,
        "secrets": manifest.secrets.values,
        "steps": workflow.graph.places,
    }
    blanked = PLACEHOLDER.sub(lambda valid: " " * len(valid.group()), text)
    for pattern in (_NEAR_MISS, _WITHOUT_BRACKETS):
        for miss in re.finditer(pattern, blanked):
            reference = reference_in(miss)
            if miss.group().startswith("${") or reference.name in declared[reference.namespace]:
                yield reference
