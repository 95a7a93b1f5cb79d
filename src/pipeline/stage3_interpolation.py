"""Stage 3: parses the placeholders in `with` and other fields, and checks their names."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from ..diagnostics import Diagnostic, Excerpt, Related
from ..diagnostics.limits import bounded
from ..diagnostics.spelling import Speller
from ..diagnostics.wording import quote
from ..manifest.codes.interpolation import (
    BadPlaceholderError,
    SecretInTextError,
    UndefinedParameterError,
    UndefinedSecretError,
    UndefinedVariableError,
    takes_secrets,
)
from ..manifest.model import Manifest, ManifestStep, written_steps
from ..manifest.placeholders import (
    NAME,
    Reference,
    Syntax,
    Template,
    flaws,
    guess_reference,
    placeholder_for,
    split,
)
from ..syntax.shapes.codes import InvalidValueError
from ..syntax.yaml.edits import guess
from ..syntax.yaml.nodes import Scalar
from ..syntax.yaml.offsets import locate

_UNDEFINED = {
    error.namespace: error
    for error in (UndefinedVariableError, UndefinedSecretError, UndefinedParameterError)
}
_ADD_EACH = "list the items, as in each: [api, web]"


def interpolate(manifest: Manifest) -> tuple[dict[str, Template], list[Diagnostic]]:
    """Returns the template of each text that has placeholders, by that text."""
    scanner = _Scanner(manifest)
    for step in written_steps(manifest.steps).values():
        for field, node in step.texts:
            if "}}" in node.text or "${{" in node.text:
                scanner.scan(node, step, field)
    return scanner.templates, scanner.diagnostics


class _Scanner:
    """Parses each distinct text once, and collects the mistakes of each use."""

    def __init__(self, manifest: Manifest) -> None:
        self.templates: dict[str, Template] = {}
        self.diagnostics: list[Diagnostic] = []
        self._declared, self._syntax = manifest.declared, manifest.syntax
        self._speller = cache(self._new_speller)

    def scan(self, node: Scalar, step: ManifestStep, field: str) -> None:
        if node.text not in self.templates:
            parts = split(node.text, self._syntax)
            sound = all(self._is_sound(part, alone=len(parts) == 1) for part in parts)
            references = [part for part in parts if isinstance(part, Reference)]
            self.templates[node.text] = Template(parts, references, sound)
        template = self.templates[node.text]
        if not template.sound or not takes_secrets(field) or "each" in node.text:
            # An alias reports only its first mistake, or aliases would multiply the mistakes.
            mistakes = self._mistakes(node, step, field)
            self.diagnostics += islice(mistakes, 1) if node.via else bounded(mistakes)

    def _is_sound(self, part: str | Reference, alone: bool) -> bool:
        if isinstance(part, str):
            return "${{" not in part and not (self._syntax.reserves_braces and "}}" in part)
        if part.namespace in ("steps", "each"):
            return True
        declared = part.name in self._declared[part.namespace].values
        return declared and (alone or part.namespace != "secrets")

    def _mistakes(self, node: Scalar, step: ManifestStep, field: str) -> Iterator[Diagnostic]:
        flawed, step_id, syntax = False, step.step_id, self._syntax
        for flaw, start, end in flaws(node.text, syntax):
            flawed, text, at = True, node.text[start:end], locate(node, start, end)
            meant = None if flaw in ("stray", "nested") else _meant_placeholder(text, syntax)
            fix = guess(at.part(at.start, at.end), meant)
            quoted = Excerpt(text, at), Excerpt(meant, at) if meant else None
            has_parameters = "parameters" in syntax.namespaces
            yield BadPlaceholderError(step_id, field, flaw, *quoted, has_parameters, at=at, fix=fix)
        template = self.templates[node.text]
        may_be_secret = template.only and takes_secrets(field)
        for reference in template.references:
            namespace, name = reference.namespace, reference.name
            if namespace == "each" and step.item is None and "each" not in step.unknown:
                problem, advice = 'reads "${{ each }}", but the step has no "each"', _ADD_EACH
                at = reference.span(node)
                yield InvalidValueError(field, step_id, problem, None, advice, at=at)
            if namespace in ("steps", "each"):
                continue
            declared = self._declared[namespace]
            if name not in declared.values and not declared.is_unknown(name):
                yield self._undefined(reference, node, step_id, field)
            if namespace == "secrets" and not (may_be_secret or flawed):
                yield SecretInTextError(step_id, field, name, at=reference.span(node))

    def _new_speller(self, namespace: str) -> Speller:
        fields = self._declared[namespace]
        return Speller(n for n in (*fields.values, *fields.unknown) if re.fullmatch(NAME, n))

    def _undefined(
        self, reference: Reference, node: Scalar, step_id: str | None, field: str
    ) -> Diagnostic:
        name = reference.name
        meant = self._speller(reference.namespace).closest(name)
        related = tuple(
            Related(f"{quote(name)} is declared as a {namespace[:-1]}", other.key(name))
            for namespace, other in self._declared.items()
            if name in other.values
        )
        error = _UNDEFINED[reference.namespace]
        at = reference.span(node)
        fix = guess_reference(at, reference.namespace, meant)
        return error(step_id, field, name, meant, at=at, related=related, fix=fix)


def _meant_placeholder(text: str, syntax: Syntax) -> str | None:
    """Returns the placeholder that a typo such as `vars.x` stands for, or None."""
    has_items = syntax.pattern.fullmatch(each := placeholder_for("each", ""))
    if has_items and re.fullmatch(r"\W+(?:item|(?:each|matrix)\.[\w-]+)\W*", text):
        return each
    match = re.fullmatch(rf"\$?\{{\{{\s*(\w+)\.({NAME})(\.\w+)?\s*\}}?\}}?", text)
    if match is None:
        return None
    synonyms = {"var": "variables", "vars": "variables", "needs": "steps"}
    if "parameters" in syntax.namespaces:
        synonyms |= dict.fromkeys(["param", "params", "inputs"], "parameters")
    namespace = synonyms.get(match[1]) or Speller(syntax.namespaces).closest(match[1])
    if namespace is None or (match[3] and namespace != "steps"):
        return None
    return placeholder_for(namespace, match[2])
