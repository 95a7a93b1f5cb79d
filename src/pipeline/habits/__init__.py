"""Recognises syntax from other CI systems ("habits"), and advises how to write it here."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeAlias

from ...diagnostics import Diagnostic, Fix
from ...diagnostics.source import Span
from ...manifest.codes.interpolation import BadPlaceholderError
from ...manifest.placeholders import guess_reference
from ...syntax.shapes.codes import (
    InvalidValueError,
    MissingFieldError,
    UnknownFieldError,
    WrongTypeError,
)
from ...syntax.shapes.validated import Fields
from ...syntax.yaml.edits import uncut_end
from ...syntax.yaml.nodes import Mapping, Node, Sequence, text_of
from .advice import Advice
from .rewrites import Use
from .table import HABITS, PLACEHOLDER_HABITS, Habit, Level

_SHAPE_ERRORS = UnknownFieldError | WrongTypeError | InvalidValueError
# Keyed by where the node is written and where it is used. The two differ for an alias.
_Errors: TypeAlias = dict[tuple[Span, Span], Diagnostic]


def allow_for_habits(
    top: Fields, advice_for: dict[str, Advice], diagnostics: list[Diagnostic]
) -> None:
    """Marks the fields that habits replace as unknown, so they are not reported as missing."""
    errors, spec = _shape_errors(diagnostics), top.within("spec")
    levels: list[tuple[Level, Fields]] = [("top", top), ("spec", spec)]
    levels += [("step", step) for step in spec.records("steps")]
    for level, fields in levels:
        for use, advice, _ in _habits_in(fields.node, level, advice_for, errors):
            for field in advice.fields:
                # An existing `needs` may still lack the dependencies that the habit lists.
                if field not in fields.values or field == "needs":
                    fields.unknown.setdefault(field, use.value if field == "id" else None)


def explain_habits(
    diagnostics: list[Diagnostic], root: Node, advice_for: dict[str, Advice]
) -> list[Diagnostic]:
    """Replaces the errors that each habit caused with one that has the table's help and fix."""
    errors = _shape_errors(diagnostics)
    changed: dict[int, Diagnostic | None] = {}
    replaced_fields = set()
    for level, node in _levels(root):
        rewritten = set()  # Two fixes may not both write one field.
        for use, advice, (first, *others) in _habits_in(node, level, advice_for, errors):
            field = advice.fields[0] if advice.fields else ""
            fix = None
            if advice.rewrite and not use.key.via and field not in rewritten:
                fix = advice.rewrite(use, field)
            if fix and field:
                rewritten.add(field)
            changed |= dict.fromkeys(map(id, others))
            changed[id(first)] = _with_advice(first, advice, fix)
            replaced_fields |= {(use.parent.path, name) for name in advice.fields}
    for each in diagnostics:
        if isinstance(each, MissingFieldError) and (each.at.path, each.field) in replaced_fields:
            changed[id(each)] = None
        elif isinstance(each, BadPlaceholderError):
            changed[id(each)] = _explained_placeholder(each, root, advice_for)
    return list(filter(None, (changed.get(id(each), each) for each in diagnostics)))


def _levels(root: Node) -> Iterator[tuple[Level, Node | None]]:
    spec = _child(root, "spec")
    yield "top", root
    yield "spec", spec
    if isinstance(steps := _child(spec, "steps"), Sequence):
        for step in steps.items:
            yield "step", step


def _habits_in(
    node: Node | None, level: Level, advice_for: dict[str, Advice], errors: _Errors
) -> Iterator[tuple[Use, Advice, list[Diagnostic]]]:
    """Yields each entry that is a habit, with this format's advice and the errors it caused."""
    if not isinstance(node, Mapping) or not errors:
        return
    for key, value in node.entries.values():
        use = Use(node, key, value)
        for habit in _habits_by_key().get((level, key.text.lower()), ()):
            items = value.items if isinstance(value, Sequence) else []
            spans = [key, value, *items] if habit.is_form else [key]
            caused = _errors_at(spans, errors)
            if not habit.is_form:
                caused = [each for each in caused if _is_foreign(each)]
            if caused and (advice := advice_for.get(habit.example)) and habit.applies(use):
                yield use, advice, caused + _errors_at(_cut_items(use), errors)
                break


def _errors_at(spans: Iterable[Span], errors: _Errors) -> list[Diagnostic]:
    return [errors[at, at.use] for at in spans if (at, at.use) in errors]


def _cut_items(use: Use) -> list[Span]:
    """Returns list items that YAML parsed as keys, such as `b` in `{only: a, b}`."""
    start, end = use.value.end, uncut_end(use.value)
    keys = (key for key, _ in use.parent.entries.values())
    return [key for key in keys if start < key.start < end] if end > start else []


def _is_foreign(error: Diagnostic) -> bool:
    """Whether the key is unknown, and is not one of our fields in the wrong case."""
    return isinstance(error, UnknownFieldError) and error.field.lower() not in error.known


@cache
def _habits_by_key() -> dict[tuple[Level, str], list[Habit]]:
    index: dict[tuple[Level, str], list[Habit]] = {}
    for level, habits in HABITS.items():
        for habit in habits:
            for key in habit.keys:
                index.setdefault((level, key.lower()), []).append(habit)
    return index


def _shape_errors(diagnostics: Iterable[Diagnostic]) -> _Errors:
    return {(each.at, each.at.use): each for each in diagnostics if isinstance(each, _SHAPE_ERRORS)}


def _with_advice(error: Diagnostic, advice: Advice, fix: Fix | None) -> Diagnostic:
    text = advice.text.replace("`", "" if '"' in advice.text else '"')
    if isinstance(error, UnknownFieldError):
        meant = advice.fields[0] if advice.rewrite and advice.fields else None
        return error.replace(_advice=text, suggestion=meant, belongs_in=None, fix=fix)
    if isinstance(error, BadPlaceholderError):
        return error.replace(_advice=text, suggestion=None, fix=fix)
    return error.replace(advice=text, fix=fix)


def _explained_placeholder(
    error: BadPlaceholderError, root: Node, advice_for: dict[str, Advice]
) -> Diagnostic:
    body = error.found.removeprefix("${{").removesuffix("}}").strip()
    for example, pattern in PLACEHOLDER_HABITS.items():
        if (match := re.fullmatch(pattern, body)) and (advice := advice_for.get(example)):
            fix = _reference_fix(error.at, _child(root, "spec"), advice, match[1])
            return _with_advice(error, advice, fix)
    return error


def _reference_fix(at: Span, spec: Node | None, advice: Advice, name: str) -> Fix | None:
    """Returns the fix that reads the step, the declaration or the secret of that name."""
    if not advice.fields:
        return None
    namespace = advice.fields[0]
    if namespace == "steps" or _child(_child(spec, namespace), name):
        return guess_reference(at, namespace, name)
    secrets = _child(spec, "secrets")
    for secret, (_, value) in secrets.entries.items() if isinstance(secrets, Mapping) else ():
        if text_of(_child(value, "fromEnv")) == name:
            return guess_reference(at, "secrets", secret)
    return None


def _child(node: Node | None, key: str) -> Node | None:
    return node.get(key) if isinstance(node, Mapping) else None
