"""Stage 3: the text of `input` and `with` becomes templates of text and references."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from ..diagnostics import Diagnostic, Related
from ..diagnostics.base import Excerpt
from ..diagnostics.limits import FINDING_LIMIT
from ..manifest.codes.interpolation import (
    BadPlaceholderError,
    SecretInTextError,
    UndefinedSecretError,
    UndefinedVariableError,
)
from ..manifest.model import Manifest, Step
from ..manifest.placeholders import (
    NAME,
    Reference,
    Template,
    flaws,
    guess_reference,
    placeholder_for,
    split,
)
from ..text.spelling import Speller
from ..text.wording import quote
from ..yaml.edits import guess
from ..yaml.nodes import Scalar, scalars_in
from ..yaml.offsets import locate


class TemplatedStep(NamedTuple):
    """A step, with the text in it that the engine interpolates."""

    step: Step
    texts: list[tuple[str, Scalar]]  # every scalar of `input` and `with`, with its field's name
    templates: Mapping[str, Template]  # by text; text that has no placeholder has none


def interpolate(manifest: Manifest) -> tuple[list[TemplatedStep], list[Diagnostic]]:
    """Returns each step with its templates. All steps share one table of them."""
    scanner = _Scanner(manifest)
    steps = []
    for step in manifest.steps:
        texts = [("input", step.input)] if step.input else []
        for name, (_, value) in step.arguments.items():
            for node in scalars_in(value):
                texts.append((f"with.{name}", node))
        for field, node in texts:
            if "}}" in node.text or "${{" in node.text:
                scanner.scan(node, step.step_id, field)
        steps.append(TemplatedStep(step, texts, scanner.templates))
    return steps, scanner.diagnostics


class _Scanner:
    """Parses each distinct text once, and collects the mistakes of each use."""

    def __init__(self, manifest: Manifest) -> None:
        self.templates: dict[str, Template] = {}
        self.diagnostics: list[Diagnostic] = []
        self._declared = manifest.declared
        self._spellers = {
            namespace: Speller([*fields.values, *fields.unknown])
            for namespace, fields in self._declared.items()
        }

    def scan(self, node: Scalar, step_id: str | None, field: str) -> None:
        if node.text not in self.templates:
            parts = split(node.text)
            sound = all(self._is_sound(part, alone=len(parts) == 1) for part in parts)
            self.templates[node.text] = Template(parts, sound)
        if not self.templates[node.text].sound:
            # An alias reports only its first mistake, or aliases would multiply the mistakes.
            limit = 1 if node.via else FINDING_LIMIT.maximum + 1
            self.diagnostics += islice(self._mistakes(node, step_id, field), limit)

    def _is_sound(self, part: str | Reference, alone: bool) -> bool:
        if isinstance(part, str):
            return "}}" not in part and "${{" not in part
        if part.namespace == "steps":
            return True
        declared = part.name in self._declared[part.namespace].values
        return declared and (alone or part.namespace == "variables")

    def _mistakes(self, node: Scalar, step_id: str | None, field: str) -> Iterator[Diagnostic]:
        flawed = False
        for flaw, start, end in flaws(node.text):
            flawed, text, at = True, node.text[start:end], locate(node, start, end)
            meant = None if flaw in ("stray", "nested") else _meant_placeholder(text)
            fix = guess(at.part(at.start, at.end), meant)
            quoted = Excerpt(text, at), Excerpt(meant, at) if meant else None
            yield BadPlaceholderError(step_id, field, flaw, *quoted, at=at, fix=fix)
        template = self.templates[node.text]
        for reference in template.references:
            namespace, name = reference.namespace, reference.name
            if namespace == "steps":
                continue
            declared = self._declared[namespace]
            if name not in declared.values and not declared.is_unknown(name):
                yield self._undefined(reference, node, step_id, field)
            if namespace == "secrets" and not template.only and not flawed:
                yield SecretInTextError(step_id, field, name, at=reference.span(node))

    def _undefined(
        self, reference: Reference, node: Scalar, step_id: str | None, field: str
    ) -> Diagnostic:
        is_secret, name = reference.namespace == "secrets", reference.name
        meant = self._spellers[reference.namespace].closest(name)
        related: tuple[Related, ...] = ()
        other = self._declared["variables" if is_secret else "secrets"]
        if name in other.values:
            note = f"{quote(name)} is declared as a {'variable' if is_secret else 'secret'}"
            related = (Related(note, other.key(name)),)
        error = UndefinedSecretError if is_secret else UndefinedVariableError
        at = reference.span(node)
        fix = guess_reference(at, reference.namespace, meant)
        return error(step_id, field, name, meant, at=at, related=related, fix=fix)


def _meant_placeholder(text: str) -> str | None:
    """Returns the placeholder that a slip such as `vars.x` stands for, or None."""
    match = re.fullmatch(rf"\$?\{{\{{\s*(\w+)\.({NAME})(\.\w+)?\s*\}}?\}}?", text)
    if match is None:
        return None
    synonyms = {"var": "variables", "vars": "variables", "needs": "steps"}
    namespace = synonyms.get(match[1]) or Speller(["variables", "secrets", "steps"]).closest(
        match[1]
    )
    if namespace is None or (match[3] and namespace != "steps"):
        return None
    return placeholder_for(namespace, match[2])
