"""Warnings for text that is not interpolated, and for unused variables and secrets."""

import re
from collections.abc import Collection, Iterator
from functools import cache

from ....diagnostics import Diagnostic, Excerpt
from ....diagnostics.base import error_regions
from ....manifest.placeholders import (
    BODY,
    PLACEHOLDER,
    SHELL_EXPANSION,
    guess_reference,
    placeholder_for,
    reference_in,
)
from ....pipeline.lint.codes import (
    NotInterpolatedWarning,
    UnusedSecretWarning,
    UnusedVariableWarning,
    unread_placeholder,
)
from ....pipeline.planning.checked import CheckedManifest
from ....providers.catalogue import Provider
from ....syntax.yaml.nodes import Scalar
from ....syntax.yaml.offsets import locate

_NEAR_MISS = rf"(?:\$?\{{\{{?|\$\(\(?|\$\[\[?) *{BODY} *(?:\}}|\)\)?|\]\]?)"
_HIDE_A_USE = ("bad-placeholder", "undefined-variable", "undefined-secret", "with-missing")
_WITHOUT_BRACKETS = rf"\${BODY}"


def not_interpolated(
    workflow: CheckedManifest, diagnostics: list[Diagnostic]
) -> Iterator[Diagnostic]:
    errors = error_regions(diagnostics)
    for warning in _literal_warnings(workflow):
        if not errors.overlap(warning.at.start, warning.at.end):
            yield warning


def _literal_warnings(workflow: CheckedManifest) -> Iterator[NotInterpolatedWarning]:
    """Yields a warning for each text that looks as if it is replaced. Aliases count once."""
    manifest = workflow.manifest
    for node in {node.start: node for node in reversed(manifest.placeholders)}.values():
        for match in PLACEHOLDER.finditer(node.text):
            yield unread_placeholder(NotInterpolatedWarning, None, node, match)
    misses, seen = cache(lambda text: list(_near_misses(text, workflow))), set()
    for step in manifest.steps:
        for _, node in step.texts:
            # Every namespace ends in "s", so text without "s." needs no search.
            if "s." in node.text and misses(node.text) and node.start not in seen:
                seen.add(node.start)
                for match in misses(node.text):
                    yield unread_placeholder(NotInterpolatedWarning, step.step_id, node, match)
    yield from _shell_expansions(workflow)


def _shell_expansions(workflow: CheckedManifest) -> Iterator[NotInterpolatedWarning]:
    """Yields a warning for shell syntax, such as `$NAME`, that no shell will expand."""
    variables, seen = workflow.manifest.variables.values, set()
    for step_id, node, in_with in _literal_texts(workflow):
        if "$" not in node.text or node.start in seen:
            continue
        seen.add(node.start)
        for match in re.finditer(SHELL_EXPANSION, node.text):
            at, name = locate(node, *match.span()), match[0].strip("${}")
            is_meant = in_with and name in variables
            meant = Excerpt(placeholder_for("variables", name), at) if is_meant else None
            fix = guess_reference(at, "variables", name) if is_meant else None
            found = Excerpt(match[0], at)
            yield NotInterpolatedWarning(step_id, found, meant, is_meant, at=at, fix=fix)


def _literal_texts(workflow: CheckedManifest) -> Iterator[tuple[str | None, Scalar, bool]]:
    """Yields (step id, scalar, whether it is in `with`) for text that no shell expands."""
    manifest, templates = workflow.manifest, workflow.graph.templates
    source, read = manifest.spec.within("source"), set[str]()
    for name in ("repo", "ref") if source.text("repo") else ("path",):
        if scalar := source.scalar(name):
            yield None, scalar, False
    for step, provider in zip(manifest.steps, workflow.providers, strict=True):
        for node in step.when_nodes("branch"):
            yield step.step_id, node, False
        for field, node in step.texts:
            if "$" not in node.text or provider is None:
                continue
            has_own = node.text.count("$") > node.text.count("${{")
            if (has_own or node.text not in read) and _is_literal(provider, field):
                if has_own:
                    yield step.step_id, node, True
                if node.text in templates:
                    read.add(node.text)
    references = (ref for text in read for ref in templates[text].references)
    names = {ref.name for ref in references if ref.namespace == "variables"}
    for name in filter(names.__contains__, manifest.variables.values):
        if scalar := manifest.variables.scalar(name):
            yield None, scalar, False


def _is_literal(provider: Provider, field: str) -> bool:
    """Whether the provider is known to use a field, such as `with.ref`, without a shell."""
    shell, name = provider.behaviour.shell_fields, field.removeprefix("with.")
    if shell is None or name == field or name in shell:
        return False
    declared = provider.arguments.child(name)
    return declared is not None and not declared.secret


def _near_misses(text: str, workflow: CheckedManifest) -> Iterator[re.Match[str]]:
    """Yields mistyped placeholders. `$secrets.txt` counts only if a secret has that name."""
    manifest = workflow.manifest
    declared: dict[str, Collection[str]] = {
        "variables": manifest.variables.values,
        "secrets": manifest.secrets.values,
        "steps": workflow.graph.indexes,
    }
    blanked = PLACEHOLDER.sub(lambda valid: " " * len(valid.group()), text)
    for pattern in (_NEAR_MISS, _WITHOUT_BRACKETS):
        for miss in re.finditer(pattern, blanked):
            reference = reference_in(miss)
            if miss.group().startswith("${") or reference.name in declared[reference.namespace]:
                yield miss


def unused_declarations(
    workflow: CheckedManifest, diagnostics: list[Diagnostic]
) -> Iterator[Diagnostic]:
    if workflow.manifest.spec.is_unknown("steps") or any(map(_may_hide_a_use, diagnostics)):
        return
    manifest, templates = workflow.manifest, workflow.graph.templates.values()
    unused = {
        placeholder_for(namespace, name): (namespace, declared.key(name))
        for namespace, declared in manifest.declared.items()
        for name in declared.values
    }
    unused.pop(
        placeholder_for("secrets", manifest.spec.within("source").text("authSecretRef")), None
    )
    for template in templates:
        for reference in template.references:
            unused.pop(placeholder_for(reference.namespace, reference.name), None)
    # A use that does not work has a diagnostic of its own.
    for warning in _literal_warnings(workflow) if unused else ():
        unused.pop(warning.placeholder or "", None)
    for namespace, key in unused.values():
        kind = UnusedSecretWarning if namespace == "secrets" else UnusedVariableWarning
        yield kind(key.text, at=key)


def _may_hide_a_use(diagnostic: Diagnostic) -> bool:
    """Whether this mistake could be hiding a use of a variable or secret."""
    if diagnostic.code in _HIDE_A_USE:
        return True
    unread = diagnostic.code in ("unknown-field", "wrong-type", "duplicate-key")
    return unread and diagnostic.pointer.startswith("/spec/steps")
