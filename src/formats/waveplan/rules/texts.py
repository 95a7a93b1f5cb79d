"""Warnings for text that is not interpolated, and for unused declarations."""

import re
from collections.abc import Iterator

from ....diagnostics import Diagnostic, Excerpt, Name
from ....diagnostics.base import error_regions
from ....diagnostics.wording import quote, step_name
from ....manifest.model import ManifestStep
from ....manifest.placeholders import NAME
from ....pipeline.lint.codes import (
    NotInterpolatedWarning,
    UnusedSecretWarning,
    UnusedVariableWarning,
    unread_placeholder,
)
from ....pipeline.planning.checked import CheckedManifest
from ....syntax.yaml.nodes import Mapping, Scalar, walk
from ....syntax.yaml.offsets import locate
from ..fields import BODY, COMMAND_FIELDS, SYNTAX

_NEAR_MISS = rf"(?<!\$)\{{\{{ *{BODY} *\}}\}}"
_ONE_BRACE = rf"\$\{{ *{BODY} *\}}"
_SHELL_VARIABLE = r"\$(?:\{([A-Za-z_]\w*)\}|([A-Z_][A-Z0-9_]+)\b)"
# After one of these, an argument may be read by a shell.
_SHELLS = r"-[a-z]*c|(?:.*/)?(?:\w*sh|envsubst|watch|parallel|grep|rg|git|awk|sed|jq)"
_HIDE_A_USE = ("bad-placeholder", "invalid-condition", "duplicate-key")


class UnusedParameterWarning(Diagnostic):
    """No step reads this parameter.

    Parameters are not exported to a step's environment. A step gets one through a placeholder,
    or asks about it in `when`.

    Wrong:
        apiVersion: waveplan/v1
        kind: Workflow
        metadata: {name: site}
        spec:
          parameters: {sha: {}}
          steps:
            - {id: ship, run: ./ship.sh}

    Right:
        apiVersion: waveplan/v1
        kind: Workflow
        metadata: {name: site}
        spec:
          parameters: {sha: {}}
          steps:
            - {id: ship, run: [./ship.sh, "${{ parameters.sha }}"]}
    """

    code = "unused-parameter"
    severity = "warning"
    stage = "lint"
    help = 'read it in a step\'s "run" list, "env" or "when", or remove it'
    name: Name

    @property
    def message(self) -> str:
        return f"parameter {quote(self.name)} is never used"


class UnsplitCommandWarning(Diagnostic):
    """The first item of a `run` list is a whole command.

    The list is one program and its arguments, and no item is split at its spaces. Several
    commands are the lines of a script.

    Wrong:
        apiVersion: waveplan/v1
        kind: Workflow
        metadata: {name: site}
        spec:
          steps:
            - id: test
              run: [npm ci, npm test]

    Right:
        apiVersion: waveplan/v1
        kind: Workflow
        metadata: {name: site}
        spec:
          steps:
            - id: test
              run: |
                npm ci
                npm test
    """

    code = "unsplit-command"
    severity = "warning"
    stage = "lint"
    help = 'make each argument an item of its own, or write "run" as a script, a command a line'
    step_id: Name | None

    @property
    def message(self) -> str:
        return f"{step_name(self.step_id)} has a whole command in the place of a program"


class UnreadVariableWarning(UnusedVariableWarning):
    help = 'read it in a step\'s "run" list or "env", or remove it'


class UngivenSecretWarning(UnusedSecretWarning):
    help = 'give it to a step in "env", or remove it: no step inherits its variable'


class LiteralTextWarning(NotInterpolatedWarning):
    @property
    def help(self) -> str:
        if self.placeholder is None:
            return 'write "run" as a script and use the variable there, or write a placeholder'
        return super().help if self.near_miss else f"{SYNTAX.advice}; write the value itself"


def not_interpolated(
    workflow: CheckedManifest, diagnostics: list[Diagnostic]
) -> Iterator[Diagnostic]:
    errors = error_regions(diagnostics)
    seen = set()
    for warning in _literal_texts(workflow):
        if warning.at.start not in seen and not errors.overlap(warning.at.start, warning.at.end):
            seen.add(warning.at.start)
            yield warning


def _literal_texts(workflow: CheckedManifest) -> Iterator[Diagnostic]:
    for node in workflow.manifest.placeholders:
        for match in SYNTAX.pattern.finditer(node.text):
            yield unread_placeholder(LiteralTextWarning, None, node, match)
    for step in workflow.graph.written.values():
        for node in (node for _, node in step.texts if "{" in node.text):
            for pattern in (_NEAR_MISS, _ONE_BRACE):
                for match in re.finditer(pattern, node.text):
                    if match[1] or match[3] or step.item is not None:
                        yield unread_placeholder(LiteralTextWarning, step.step_id, node, match)
        for node, match in _shell_variables(step):
            at = locate(node, *match.span())
            yield LiteralTextWarning(step.step_id, Excerpt(match[0], at), None, False, at=at)


def _shell_variables(step: ManifestStep) -> Iterator[tuple[Scalar, re.Match[str]]]:
    """Yields each `$NAME` that begins a value, or that extends the variable which it sets."""
    reaches_shell = False
    for field, node in step.texts:
        if field.startswith("with."):
            continue
        if "$" in node.text and not (field in COMMAND_FIELDS and reaches_shell):
            for match in re.finditer(_SHELL_VARIABLE, node.text):
                name = match[1] or match[2]
                begins = re.fullmatch(r"(?:--?[\w-]+=)?", node.text[: min(match.start(), 99)])
                if (begins and name != "ORIGIN") or field == f"env.{name}":  # a linker variable
                    yield node, match
        reaches_shell = reaches_shell or bool(re.fullmatch(_SHELLS, node.text[:99]))


def unsplit_commands(workflow: CheckedManifest, _: list[Diagnostic]) -> Iterator[Diagnostic]:
    """Finds a whole command in place of a program. A path counts only if an option follows it."""
    for step in workflow.graph.written.values():
        programs = {name: node for name, node in reversed(step.texts) if name in COMMAND_FIELDS}
        for node in reversed(programs.values()):
            if "${{" not in node.text and re.match(r"[^\s/]+\s+\S|\S+\s+--?\w", node.text):
                yield UnsplitCommandWarning(step.step_id, at=node)


def unused_declarations(
    workflow: CheckedManifest, diagnostics: list[Diagnostic]
) -> Iterator[Diagnostic]:
    """Any mention counts as a use, since one that does not work has a diagnostic of its own."""
    manifest = workflow.manifest
    if not any(declared.values for declared in manifest.declared.values()):
        return
    if manifest.spec.is_unknown("steps") or any(
        each.code in _HIDE_A_USE or each.code.startswith("undefined-") for each in diagnostics
    ):
        return
    assert manifest.spec.node is not None
    texts: set[str] = set()
    for node in walk(manifest.spec.node):
        if isinstance(node, Mapping):
            texts.update(node.entries)
        elif isinstance(node, Scalar):
            texts.add(node.text)
    mention = re.compile(rf"(variables|secrets|parameters)\.({NAME})")
    used = {pair for text in texts for pair in mention.findall(text)}
    if any(step.fields.flag("expand") or "expand" in step.unknown for step in manifest.steps):
        # Generated steps may read any of these.
        used |= {
            (n, name) for n in ("variables", "parameters") for name in manifest.declared[n].values
        }
    warnings = (UnreadVariableWarning, UngivenSecretWarning, UnusedParameterWarning)
    for (namespace, declared), warning in zip(manifest.declared.items(), warnings, strict=True):
        for name in declared.values:
            if (namespace, name) not in used and re.fullmatch(NAME, name):
                yield warning(name, at=declared.key(name))
