"""Stage 2 of `waveplan/v1`: the checks that the field declarations cannot express."""

import os
import re
from collections.abc import Iterator
from collections.abc import Mapping as Table
from typing import cast

from ....diagnostics import Diagnostic
from ....diagnostics.limits import Limit
from ....diagnostics.spelling import Speller
from ....diagnostics.wording import did_you_mean, join, quote_all
from ....manifest.capabilities import ACCESSES
from ....manifest.conditions import Branches
from ....manifest.model import Manifest, ManifestStep
from ....manifest.placeholders import NAME, placeholder_for, reference_in
from ....pipeline.format import ManifestFormat
from ....pipeline.stage1_parse import STEP_LIMIT
from ....pipeline.stage2_structure import read_manifest, step_of
from ....providers.command import (
    argument_mistakes,
    environment_mistakes,
    nul_error,
    own_tag,
    tag_error,
)
from ....providers.schema.graph import SchemaObject
from ....syntax.shapes.codes import InvalidValueError, MissingFieldError, WrongTypeError
from ....syntax.shapes.validated import Fields
from ....syntax.yaml.edits import guess
from ....syntax.yaml.nodes import (
    Document,
    Mapping,
    Node,
    Scalar,
    Sequence,
    descend,
    excerpt,
    is_null,
    text_of,
    to_data,
    walk,
)
from ....syntax.yaml.offsets import locate
from .. import API_VERSION
from ..codes import PlaceholderInScriptError
from ..fields import ACTIONS, COMMAND_FIELDS, INCOMPATIBLE_FIELDS, STEP, SYNTAX

EXPANSION_LIMIT = Limit(
    "expansion",
    1_000_000,
    'values and needs in the steps that "each" makes',
    "list fewer items, or put one step between two long lists, which needs the first",
)
_CHARACTERS_A_NEED = 64  # plans store each dependency's id, so a long id counts as several

_VERSION_LINE = rf"""(?m)^["']?apiVersion["']?[ \t]*:?[ \t]*["']?{API_VERSION}\b"""
_VERSION_IN_JSON = r'\A\s*\{(?s:.*)"apiVersion"\s*:\s*"waveplan\\?/v1"'
_INCOMPATIBLE_ADVICE = {
    "run": 'put the values in the list of "run", or in "env"',
    "ask": "remove it: a question starts no program, and is answered once",
    "workflow": "put it on the steps of that workflow",
}
# Flags, each with a field that makes no sense beside it and the reason.
_CONFLICTS = (
    ("service", "cache", "a service has no result to reuse"),
    ("service", "expand", "a service has no output"),
    ("service", "interactive", "a service runs beside other steps"),
    ("interactive", "cache", "an interactive step is never cached"),
)
_KIND_OF_FIELD = {"options": "select", "schema": "json"}


def is_waveplan(document: Document) -> bool:
    """Whether the file is waveplan/v1. Without an `apiVersion`, guesses from content and name."""
    root, source = document.root, document.source
    if isinstance(root, Mapping):
        if version := text_of(root.get("apiVersion")):
            return version == API_VERSION
        if any(text_of(value) == API_VERSION for _, value in root.entries.values()):
            return True
        steps = descend(root, ["spec", "steps"])
        items = steps.items if isinstance(steps, Sequence) else []
        keys = {key for item in items if isinstance(item, Mapping) for key in item.entries}
        if keys & {"run", "call"} and "capability" not in keys and "shipw" not in source.text:
            return True
    is_named = os.path.basename(source.name) in ("waveplan.yaml", "waveplan.yml")
    return bool(re.search(f"{_VERSION_LINE}|{_VERSION_IN_JSON}", source.text)) or (
        is_named and "shipwright.dev" not in source.text
    )


def structure(root: Node, format: ManifestFormat) -> tuple[Manifest | None, list[Diagnostic]]:
    """Returns the manifest with `each` expanded, or None if a limit is exceeded."""
    manifest, diagnostics = read_manifest(root, format, _step)
    if manifest is None:
        return None, diagnostics
    steps, excess = _expand(manifest.steps)
    if excess:
        return None, [excess]
    return manifest._replace(steps=steps), [*_check_parameters(manifest.parameters), *diagnostics]


def _expand(
    written: tuple[ManifestStep, ...],
) -> tuple[tuple[ManifestStep, ...], Diagnostic | None]:
    """Returns one step for each item of an `each`, or no steps and the error of a limit."""
    weights = {
        step.step_id: sum(
            1 + (len(step.name) + len(item.text)) // _CHARACTERS_A_NEED for item in items
        )
        for step in written
        if (items := step.fields.scalars("each"))
    }
    steps: list[ManifestStep] = []
    size = 0
    for step in written:
        items = step.fields.scalars("each")
        at = step.fields.key("each") if items else step.id or step.node
        if len(steps) + (len(items) or 1) > STEP_LIMIT.maximum:
            return (), STEP_LIMIT.exceeded(at)
        needs = sum(weights.get(need.text, 0) for need in step.needs)
        values = sum(1 for _ in walk(step.node)) - len(items) if items else 0
        size += (len(items) or 1) * (needs + values)
        if size > EXPANSION_LIMIT.maximum:
            return (), EXPANSION_LIMIT.exceeded(at)
        steps += [step._replace(item=item.text) for item in items] or [step]
    return tuple(steps), None


def _check_parameters(parameters: Fields) -> Iterator[Diagnostic]:
    for name in parameters.values:
        parameter, field = parameters.within(name), f"parameters.{name}"
        if not re.fullmatch(NAME, name):
            advice = 'write letters, digits, "_" and "-", and begin with a letter or "_"'
            at = parameters.key(name)
            yield InvalidValueError(field, None, "is no parameter's name", None, advice, at=at)
        if (default := parameter.scalar("default")) is None:
            continue
        if "\0" in default.text:
            yield nul_error(f"{field}.default", None, default)
        elif error := outside_options(parameter, default, f"{field}.default", None):
            yield error


def options_of(parameter: Fields) -> tuple[str, ...] | None:
    options = tuple(option.text for option in parameter.scalars("options"))
    return None if parameter.is_unknown("options") else options or None


def outside_options(
    parameter: Fields, node: Scalar, field: str, step_id: str | None
) -> Diagnostic | None:
    """Returns an error if the parameter cannot have this value."""
    options = options_of(parameter)
    if not options or node.text in options:
        return None
    advice = 'write one of these, or add it to "options"'
    return not_an_option(node, options, field, step_id, advice)


def not_an_option(
    node: Scalar, options: tuple[str, ...], field: str, step_id: str | None, advice: str
) -> Diagnostic:
    meant = Speller(options).closest(node.text)
    facts = (field, step_id, f"must be {quote_all(options, 'or')}", excerpt(node))
    return InvalidValueError(*facts, did_you_mean(meant, advice), at=node, fix=guess(node, meant))


def _step(fields: Fields, diagnostics: list[Diagnostic]) -> ManifestStep:
    step_id = fields.text("id") or text_of(fields.unknown.get("id")) or None
    diagnostics += _check_action(fields, step_id)
    for field in COMMAND_FIELDS:
        diagnostics += _check_command(fields, field, step_id)
    diagnostics += _check_combinations(fields, step_id)
    diagnostics += _check_each(fields, step_id)
    diagnostics += question_mistakes(fields.within("ask"), step_id)
    env = fields.within("env")
    diagnostics += environment_mistakes(env, step_id)
    commands = {name: fields.values.get(name) for name in COMMAND_FIELDS}
    lists = [name for name, value in commands.items() if type(value) is tuple]
    texts = [(name, node) for name in lists for node in fields.scalars(name)]
    texts += [(f"env.{name}", node) for name in env.values if (node := env.scalar(name))]
    texts += [("dir", node)] if (node := fields.scalar("dir")) else []
    texts += [("workflow", node)] if (node := fields.scalar("workflow")) else []
    texts += [("ask.prompt", node)] if (node := fields.within("ask").scalar("prompt")) else []
    texts += [(access, node) for access in ACCESSES for node in fields.scalars(access)]
    scripts = [(name, value) for name, value in commands.items() if isinstance(value, Scalar)]
    diagnostics += _check_texts([*scripts, *texts], step_id)
    step = step_of(fields, texts, diagnostics)
    # In this format, `capability` is only a label. It selects no provider.
    return step._replace(capability=None, branches=branches_in(step.when))


def branches_in(when: Table[str, tuple[str, ...]]) -> Branches:
    """Returns the branches that a `when` allows, whatever its other keys ask."""
    return frozenset(when["branch"]) if "branch" in when else None


def _check_texts(texts: list[tuple[str, Scalar]], step_id: str | None) -> Iterator[Diagnostic]:
    for field, node in texts:
        if tag := own_tag(node):
            yield tag_error(field, step_id, tag)
        elif field in ACCESSES and not node.text:
            advice = 'write a path, or "." for the whole workspace'
            yield InvalidValueError(field, step_id, "has an empty path", None, advice, at=node)


def _check_action(fields: Fields, step_id: str | None) -> Iterator[Diagnostic]:
    assert fields.node is not None
    entries = fields.node.entries
    given = [name for name in entries if name in ACTIONS and not is_null(entries[name][1])]
    unsure = any(map(fields.is_unknown, ACTIONS))
    if len(given) > 1 and not fields.node.repeated:
        problem, advice = f'cannot stand beside "{given[0]}"', f"keep one of {join(ACTIONS)}"
        yield InvalidValueError(given[1], step_id, problem, None, advice, at=fields.key(given[1]))
    elif not given and not unsure and entries.keys() <= STEP.fields.keys():
        missing = next((name for name in ACTIONS if name in entries), "run")
        at = fields.key(missing) if missing in entries else fields.scalar("id") or fields.node
        example = STEP.fields[missing].example
        yield MissingFieldError(missing, "steps[]", step_id, example, True, at=at)
    elif len(given) == 1 and not unsure:
        yield from _check_incompatible(fields, given[0], step_id)


def _check_incompatible(fields: Fields, action: str, step_id: str | None) -> Iterator[Diagnostic]:
    """Reports the fields that cannot be combined with the action, and marks them unknown."""
    for name in INCOMPATIBLE_FIELDS.get(action, ()):
        value = fields.values.get(name)
        if value.values if isinstance(value, Fields) else value:
            yield _meaningless(
                fields, name, step_id, f'beside "{action}"', _INCOMPATIBLE_ADVICE[action]
            )


def _check_combinations(fields: Fields, step_id: str | None) -> Iterator[Diagnostic]:
    """Reports the fields that another field, or its absence, makes meaningless."""
    for flag, name, reason in _CONFLICTS:
        if fields.flag(flag) and fields.flag(name):
            yield _meaningless(fields, name, step_id, f'beside "{flag}"', f"remove it: {reason}")
    if "ready" in fields.values and not (fields.flag("service") or fields.is_unknown("service")):
        advice = 'add "service: true", or remove it'
        yield _meaningless(fields, "ready", step_id, 'without "service"', advice)
    # The steps that a step adds inherit its shell.
    may_have_script = fields.flag("expand") or fields.unknown
    has_script = any(isinstance(fields.values.get(name), Scalar) for name in COMMAND_FIELDS)
    if "shell" in fields.values and not (has_script or may_have_script):
        advice = 'write "run" as a script, or remove it'
        yield _meaningless(fields, "shell", step_id, "without a script", advice)


def _meaningless(
    fields: Fields, name: str, step_id: str | None, where: str, advice: str
) -> Diagnostic:
    """Marks a field as unknown, and returns its error."""
    del fields.values[name]
    fields.unknown[name] = fields.written(name)
    problem = f"has no meaning {where}"
    return InvalidValueError(name, step_id, problem, None, advice, at=fields.key(name))


def _check_command(fields: Fields, field: str, step_id: str | None) -> Iterator[Diagnostic]:
    """Checks `run` or `ready`, and stores it as a script's scalar or a tuple of arguments."""
    if field not in fields.values:
        return
    node = fields.written(field)
    if isinstance(node, Sequence):
        yield from argument_mistakes(node, step_id, field)
        fields.values[field] = tuple(item for item in node.items if isinstance(item, Scalar))
    elif isinstance(node, Mapping):
        del fields.values[field]
        fields.unknown[field] = node
        advice = "write a list of arguments, or a script in quotes if it has braces or a colon"
        yield WrongTypeError(field, step_id, "array", "object", None, advice, at=node)
    elif not node.text.strip() and not own_tag(node):
        advice = "write a script, or a list of arguments"
        yield InvalidValueError(field, step_id, "may not be empty", None, advice, at=node)
    else:
        yield from _placeholders_in_script(node, step_id)


def _placeholders_in_script(node: Scalar, step_id: str | None) -> Iterator[Diagnostic]:
    for attempt in re.finditer(r"\$\{\{(?:[^{}\n]*\}\})?", node.text):
        variable, placeholder = "NAME", placeholder_for("variables", "name")
        if match := SYNTAX.pattern.fullmatch(attempt[0]):
            namespace, name, _, _ = reference_in(match)
            variable = name.upper().replace("-", "_") or "ITEM"
            placeholder = placeholder_for(namespace, name)
        at = locate(node, *attempt.span())
        yield PlaceholderInScriptError(step_id, variable, placeholder, at=at)


def _check_each(fields: Fields, step_id: str | None) -> Iterator[Diagnostic]:
    """Checks `each` and removes duplicate items. Marks the field unknown if it has a mistake."""
    if "each" not in fields.values:
        return
    listed = fields.written("each")
    assert isinstance(listed, Sequence)
    mistakes: list[tuple[Node, str, str]] = []
    if not listed.items:
        mistakes.append((listed, "may not be empty", "add an item, or remove the step"))
    for null in filter(is_null, listed.items):
        mistakes.append((null, "has an item with no value", "put it in quotes, or remove it"))
    items: dict[str, Scalar] = {}
    for item in fields.scalars("each"):
        if items.setdefault(item.text, item) is not item:
            mistakes.append((item, "has this item twice", "remove the repeat"))
    fields.values["each"] = tuple(items.values())
    for at, problem, advice in mistakes:
        fields.unknown["each"] = listed
        yield InvalidValueError("each", step_id, problem, None, advice, at=at)


def question_mistakes(ask: Fields, step_id: str | None) -> Iterator[Diagnostic]:
    if ask.node is None or ask.is_unknown("kind"):
        return
    kind = ask.text("kind", "confirm")
    for name, its_kind in _KIND_OF_FIELD.items():
        if name in ask.values and kind != its_kind:
            problem = f'has no meaning in a question of kind "{kind}"'
            advice = f'write "kind: {its_kind}", or remove it'
            yield InvalidValueError(f"ask.{name}", step_id, problem, None, advice, at=ask.key(name))
            return
    if kind == "select" and "options" not in ask.values and not ask.is_unknown("options"):
        yield MissingFieldError("options", "ask", step_id, "[a, b]", True, at=ask.key("kind"))
    seen: dict[str, Scalar] = {}
    for option in ask.scalars("options"):
        if seen.setdefault(option.text, option) is not option:
            problem, advice = "has this answer twice", "remove the repeat"
            yield InvalidValueError("ask.options", step_id, problem, None, advice, at=option)
    if "schema" in ask.values:
        from ....providers.schema.mistakes import schema_mistakes  # Imported here: it is rare.

        node = ask.written("schema")
        yield from schema_mistakes(node, cast(SchemaObject, to_data(node)), "schema")
