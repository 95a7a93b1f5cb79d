"""Validates nodes against a shape. Invalid fields are marked unknown, and valid ones are kept."""

from __future__ import annotations

import re
from functools import cache
from typing import TypeAlias

from ...diagnostics import Diagnostic, Excerpt, Fix
from ...diagnostics.limits import SEARCH_LIMIT
from ...diagnostics.source import Span
from ...diagnostics.spelling import Speller
from ...diagnostics.wording import did_you_mean, join, quote, quote_all
from ..yaml.edits import guess, make_list, uncut_end
from ..yaml.nodes import Mapping, Node, Scalar, Sequence, excerpt, is_null, text_of
from ..yaml.scalars import BOOLEAN_WORDS, NULL_WORDS, read_plain
from .codes import (
    InvalidValueError,
    MissingFieldError,
    NumberTruncatedWarning,
    UnknownFieldError,
    WrongTypeError,
)
from .declarations import (
    Anything,
    Boolean,
    Duration,
    Integer,
    ListOf,
    MapOf,
    Record,
    Shape,
    Text,
    field_paths,
    shape_at,
)
from .durations import nanoseconds
from .validated import Fields, FieldValue

_Outcome: TypeAlias = FieldValue | Diagnostic


class _PartialList(tuple[FieldValue, ...]):
    """The valid items of a list that has broken ones too."""


class ShapeValidator:
    """Validates one document. The method for each shape returns a value or a diagnostic.

    `placeholder_advice` is added where a placeholder stands for a value that is not text.
    """

    def __init__(self, shape: Record, placeholder_advice: str = "") -> None:
        self.diagnostics: list[Diagnostic] = []
        self.placeholders: list[Scalar] = []  # keys and text with "${{", where it is not allowed
        self._shape = shape
        self._placeholder_advice = placeholder_advice
        self._step_id: str | None = None
        self._strays: dict[str, Node] = {}  # unknown keys near the record being read
        self._speller = cache(Speller)
        self._paths_by_shape: dict[int, dict[str, str]] = {}

    def validate(self, root: Node) -> Fields:
        """Returns the document's valid fields, and adds its mistakes to `diagnostics`."""
        fields = self._record(root, self._shape, "", root)
        if isinstance(fields, Fields):
            return fields
        self.diagnostics.append(fields)
        return Fields(None, {}, {}, whole=False)

    def _value(self, node: Node, shape: Shape, name: str, owner: Span) -> _Outcome:
        """Validates a node. `name` is what messages call it, and `owner` its key or itself."""
        if type(shape) is Text:
            return self._text(node, shape, name)
        if type(shape) is Record:
            return self._record(node, shape, name, owner)
        if type(shape) is ListOf:
            return self._list(node, shape, name)
        if type(shape) is MapOf:
            return self._map(node, shape, name)
        if type(shape) is Boolean:
            return self._boolean(node, shape, name)
        if type(shape) is Integer:
            return self._integer(node, shape, name)
        if type(shape) is Duration:
            return self._duration(node, shape, name)
        return node

    def _record(self, node: Node, shape: Record, name: str, owner: Span) -> Fields | Diagnostic:
        if not isinstance(node, Mapping):
            return self._wrong_type(node, shape, name, "object")
        known, named_by = shape.fields, shape.named_by
        if named_by:
            self._step_id, self._strays = text_of(node.get(named_by)) or None, {}
        fields = Fields(node, values := {}, {})
        if not node.entries.keys() <= known.keys():
            self._unknown_fields(node, shape, name, fields)
        for field, (key, value) in node.entries.items():
            if field not in known:
                continue
            declared = known[field]
            outcome: _Outcome
            if isinstance(value, Scalar) and value.text in NULL_WORDS and is_null(value):
                if shape.nullable:
                    continue
                outcome = self._invalid(key, field, "has no value", None, _example_advice(declared))
            elif type(declared) is Text:  # the commonest by far
                outcome = self._text(value, declared, field)
            else:
                outcome = self._value(value, declared, field, key)
            if outcome is value or type(outcome) is Fields or type(outcome) is tuple:
                values[field] = outcome
            else:
                self._store(fields, field, value, outcome)
        if node.repeated:
            fields.unknown |= {key.text: value for key, value in node.repeated}
            if named_by:
                _drop_next_item(node, shape, fields)
        if self._strays:
            self._allow_for_strays(shape, fields)
        for field in shape.required:
            if field not in values and field not in fields.unknown:
                self._missing(field, shape, name, node, owner)
        if shape.one_of:
            self._one_of(fields, shape, name, node, owner)
        if named_by:
            self._step_id, self._strays = None, {}
        return fields

    def _store(self, fields: Fields, field: str, node: Node, outcome: _Outcome) -> None:
        if isinstance(outcome, Diagnostic):
            self.diagnostics.append(outcome)
            fields.unknown[field] = node
        elif type(outcome) is _PartialList:
            fields.values[field], fields.unknown[field] = tuple(outcome), node
        else:
            fields.values[field] = outcome

    def _unknown_fields(self, node: Mapping, shape: Record, name: str, fields: Fields) -> None:
        """Reports each unknown key, and marks the field that was probably meant as unknown."""
        below, anywhere = self._field_paths(shape), self._field_paths(self._shape)
        known, list_items = tuple(shape.fields), _cut_list_items(node, shape)
        for field, (key, value) in node.entries.items():
            if field in shape.fields or field in list_items:
                continue
            parent, meant = below.get(field), None
            if parent:
                fields.unknown[_outermost(parent)] = None
            elif (meant := self._meant_field(field, shape)) and meant not in node.entries:
                fields.unknown[meant] = value
            else:
                meant, parent = None, anywhere.get(field)
            self._strays[field] = value
            misspelt = meant and field.lower() not in shape.synonyms and ":" not in field
            fix = guess(key, meant) if misspelt else None
            facts = (field, name, self._step_id, meant, _belongs_in(parent), known)
            self.diagnostics.append(
                UnknownFieldError(*facts, bool(shape.named_by), at=key, fix=fix)
            )

    def _meant_field(self, key: str, shape: Record) -> str | None:
        """Returns the field of which an unknown key is a synonym or a misspelling, or None."""
        word = key.partition(":")[0]
        return shape.synonyms.get(word.lower()) or self._speller(tuple(shape.fields)).closest(word)

    def _allow_for_strays(self, shape: Record, fields: Fields) -> None:
        """Marks the field of a wrongly indented key as unknown, so that it is not also missing."""
        below = self._field_paths(shape)
        for stray in sorted(below.keys() & self._strays.keys()):
            parent = _outermost(below[stray])
            if not parent and stray not in fields.values:
                fields.unknown[stray] = self._strays[stray]
            elif parent and parent not in fields.values:
                fields.unknown.setdefault(parent, None)

    def _field_paths(self, shape: Record) -> dict[str, str]:
        if id(shape) not in self._paths_by_shape:
            self._paths_by_shape[id(shape)] = field_paths(shape)
        return self._paths_by_shape[id(shape)]

    def _missing(self, field: str, shape: Record, name: str, node: Mapping, owner: Span) -> None:
        at = node.entries[field][0] if field in node.entries else _heading(node, owner)
        facts = (field, name, self._step_id, shape.fields[field].example, bool(shape.named_by))
        self.diagnostics.append(MissingFieldError(*facts, at=at))

    def _one_of(self, fields: Fields, shape: Record, name: str, node: Mapping, at: Span) -> None:
        given = [field for field in shape.one_of if field in fields.values and fields.text(field)]
        if len(given) == 1:
            return
        if given:
            given.sort(key=list(node.entries).index)
            problem = f"takes one of {quote_all(shape.one_of)}, but has {len(given)}"
            second = fields.key(given[1])
            self.diagnostics.append(self._invalid(second, name, problem, None, "keep one of them"))
            for field in given:
                fields.unknown[field] = fields.written(field)
                del fields.values[field]
        elif tagged := [field for field in shape.one_of if _is_tag(fields, field)]:
            advice = 'put it in quotes: "!" begins a tag in YAML'
            self.diagnostics.append(
                self._invalid(fields.key(tagged[0]), tagged[0], "has no value", None, advice)
            )
        elif not any(map(fields.is_unknown, shape.one_of)):
            self._missing(shape.one_of[0], shape, name, node, at)

    def _map(self, node: Node, shape: MapOf, name: str) -> Fields | Diagnostic:
        if not isinstance(node, Mapping):
            return self._wrong_type(node, shape, name, "object")
        fields = Fields(node, {}, {})
        list_items = _cut_list_items(node, shape) if isinstance(shape.value, ListOf) else ()
        for field, (key, value) in node.entries.items():
            if "${{" in field:
                self.placeholders.append(key)
            if isinstance(shape.value, Anything):
                fields.values[field] = value
            elif field not in list_items:
                filled = _empty(shape.value, value) if is_null(value) else value
                outcome = self._value(filled, shape.value, f"{name}.{field}", key)
                self._store(fields, field, filled, outcome)
        for key, value in node.repeated:
            fields.unknown[key.text] = value
        return fields

    def _list(self, node: Node, shape: ListOf, name: str) -> _Outcome:
        if not isinstance(node, Sequence):
            if shape.lone and isinstance(node, Scalar):
                item = self._value(node, shape.item, name, node)
                return item if isinstance(item, Diagnostic) else (item,)
            fix = make_list(node) if isinstance(shape.item, Text) else None
            return self._wrong_type(node, shape, name, "array", fix)
        values: list[FieldValue] = []
        errors, item_shape, item_name = list[Diagnostic](), shape.item, f"{name}[]"
        for item in node.items:
            if len(self.diagnostics) + len(errors) > SEARCH_LIMIT.maximum:
                errors.append(SEARCH_LIMIT.exceeded(item))
                break
            if isinstance(item, Scalar) and item.text in NULL_WORDS and is_null(item):
                continue
            outcome = self._value(item, item_shape, item_name, item)
            if outcome is not item and isinstance(outcome, Diagnostic):
                errors.append(outcome)
            else:
                values.append(outcome)
        if not values and not errors and shape.filled:
            return self._invalid(node, name, "may not be empty", None, "add an item")
        self.diagnostics += errors
        return _PartialList(values) if errors else tuple(values)

    def _text(self, node: Node, shape: Text, name: str) -> Scalar | Diagnostic:
        if not isinstance(node, Scalar):
            return self._wrong_type(node, shape, name, "string")
        if (choices := shape.choices) and node.text not in choices:
            meant = self._speller(choices).closest(node.text)
            advice = did_you_mean(meant, "write one of these")
            problem = f"must be {join(choices, 'or')}"
            return self._invalid(node, name, problem, node.text, advice, guess(node, meant))
        if not node.text and shape.filled:
            return self._invalid(node, name, "may not be empty", None, _example_advice(shape))
        if shape.pattern and not re.fullmatch(shape.pattern.regex, node.text):
            return self._invalid(node, name, shape.pattern.problem, None, shape.pattern.advice)
        if "${{" in node.text and not shape.allows_placeholders:
            self.placeholders.append(node)
        return node

    def _boolean(self, node: Node, shape: Boolean, name: str) -> bool | Diagnostic:
        value = node.value if isinstance(node, Scalar) else None
        if isinstance(value, str) and value in BOOLEAN_WORDS:
            return BOOLEAN_WORDS[value]
        return value if isinstance(value, bool) else self._wrong_type(node, shape, name, "boolean")

    def _integer(self, node: Node, shape: Integer, name: str) -> int | Diagnostic:
        if not isinstance(node, Scalar) or not isinstance(value := node.value, int | float):
            return self._wrong_type(node, shape, name, "integer")
        if isinstance(value, bool) or not -(2**63) <= value < 2**63:
            return self._wrong_type(node, shape, name, "integer")
        if shape.minimum is not None and int(value) < shape.minimum:
            problem = f"must be {shape.minimum} or more"
            return self._invalid(node, name, problem, node.text, _example_advice(shape))
        if value != int(value):
            self.diagnostics.append(
                NumberTruncatedWarning(name, self._step_id, excerpt(node), at=node)
            )
        return int(value)

    def _duration(self, node: Node, shape: Duration, name: str) -> int | Diagnostic:
        if not isinstance(node, Scalar):
            return self._wrong_type(node, shape, name, "duration")
        length = nanoseconds(node.text or "0")
        if length is None:
            advice = "write numbers with units (ms, s, m or h) and no space, as in 30m or 1h30m"
            return self._invalid(node, name, "must be a duration", node.text, advice)
        if length < 0 and not shape.signed:
            return self._invalid(
                node, name, "must be zero or more", node.text, _example_advice(shape)
            )
        return length

    def _wrong_type(
        self, node: Node, shape: Shape, name: str, expected: str, fix: Fix | None = None
    ) -> Diagnostic:
        text = excerpt(node) if isinstance(node, Scalar) else None
        advice = _example_advice(shape)
        if fix:
            advice = 'put it in "[ ]"' if fix.safe else 'list the items in "[ ]", with commas'
        elif isinstance(node, Scalar) and _is_quoted(node, expected):
            advice = "remove the quotes"
        elif isinstance(node, Mapping) and expected == "array":
            advice = 'begin each item with "- "'
        elif self._placeholder_advice and "${{" in (text or ""):
            advice = f"{self._placeholder_advice}; {advice}"
        facts = (name, self._step_id, expected, node.kind, text, advice)
        return WrongTypeError(*facts, at=node, fix=fix)

    def _invalid(
        self,
        at: Span,
        name: str,
        problem: str,
        text: str | None,
        advice: str,
        fix: Fix | None = None,
    ) -> Diagnostic:
        quoted = None if text is None else Excerpt(text, at)
        return InvalidValueError(name, self._step_id, problem, quoted, advice, at=at, fix=fix)


def _cut_list_items(node: Mapping, shape: Record | MapOf) -> set[str]:
    """Returns the keys that are items of a list without brackets, as `b` in `{list: a, b}`."""
    items, end = set(), 0
    for field, (key, value) in node.entries.items():
        if key.start < end and not key.via:
            items.add(field)
        elif isinstance(shape_at(shape, [field]), ListOf) and text_of(value) and not value.via:
            end = uncut_end(value)
    return items


def _is_tag(fields: Fields, name: str) -> bool:
    scalar = fields.scalar(name)
    return scalar is not None and scalar.tag is not None


def _belongs_in(parent: str | None) -> str | None:
    if parent is None:
        return None
    return f"under {quote(parent)}" if parent else "at the top level"


def _drop_next_item(node: Mapping, shape: Record, fields: Fields) -> None:
    """Marks as unknown the fields of a next list item that has lost its "-"."""
    repeated = [key for key, _ in node.repeated if key.text in shape.required]
    if len({key.text for key in repeated}) > 1:
        for field, (key, value) in node.entries.items():
            if key.start > repeated[0].start and field in fields.values:
                del fields.values[field]
                fields.unknown[field] = value


def _outermost(parent: str) -> str:
    return parent.split(".")[0].removesuffix("[]")


def _empty(shape: Shape, null: Node) -> Node:
    """Returns the empty node that a null stands for in a MapOf."""
    location = (null.source, null.start, null.end, null.path)
    empty: Node = Scalar(*location, "", "'")
    if isinstance(shape, ListOf | Record):
        empty = (Sequence if isinstance(shape, ListOf) else Mapping)(*location, True)
    empty.via = null.via
    return empty


def _heading(node: Mapping, owner: Span) -> Span:
    """Returns what to underline for a whole mapping: its key, or else its first key."""
    if owner is not node or not node.entries:
        return owner
    first = next(iter(node.entries.values()))[0]
    return Span(node.source, first.start, first.end, node.path, first.via)


def _example_advice(shape: Shape) -> str:
    if shape.example:
        return f"write it like this: {shape.example}"
    if isinstance(shape, Record):
        return f"write a mapping of {join(shape.fields)}"
    return "write a single value, in quotes if it has brackets or a colon"


def _is_quoted(node: Scalar, expected: str) -> bool:
    unquoted = read_plain(node.text) if node.text not in NULL_WORDS else ""
    return bool(node.style) and type(unquoted) is {"boolean": bool, "integer": int}.get(expected)
