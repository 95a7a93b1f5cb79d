"""Holds nodes against a shape. What is broken becomes unknown, and the rest is kept."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from ..diagnostics import Diagnostic, Fix
from ..diagnostics.base import Excerpt
from ..text.source import Span
from ..text.spelling import Speller
from ..text.wording import did_you_mean, join, quote, quote_all
from ..yaml.edits import guess, make_list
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
)
from .durations import nanoseconds
from .validated import Fields


class ShapeValidator:
    """Each reader gives its value, or the diagnostic that says why there is none."""

    def __init__(self, shape: Record) -> None:
        self.found: list[Diagnostic] = []
        self.placeholders: list[Scalar] = []  # the text fields that hold "${{"
        self._shape = shape
        self._step_id: str | None = None
        self._strays: dict[str, Node] = {}  # unknown keys near the record being read
        self._speller = cache(Speller)
        self._known_homes: dict[int, dict[str, str]] = {}

    def read(self, root: Node) -> Fields:
        fields = self._record(root, self._shape, "", root)
        if isinstance(fields, Fields):
            return fields
        self.found.append(fields)
        return Fields(None, {}, {}, whole=False)

    def _record(self, node: Node, shape: Record, name: str, owner: Span) -> Fields | Diagnostic:
        if not isinstance(node, Mapping):
            return self._wrong_type(node, shape, name, "object")
        if shape.is_step:
            self._step_id, self._strays = text_of(node.get("id")) or None, {}
        fields = Fields(node, {}, {})
        known, values = shape.fields, fields.values
        if not node.entries.keys() <= known.keys():
            self._unknown_fields(node, shape, name, fields)
        for field, (key, value) in node.entries.items():
            each = known.get(field)
            if type(each) is Text and type(value) is Scalar and _is_ordinary(value.text, each):
                values[field] = value
            elif each is None:
                continue
            elif type(value) is not Scalar or not is_null(value):
                self._entry(fields, key, value, each, field)
            elif not shape.nullable:
                fields.unknown[field] = value
                self.found.append(self._invalid(key, field, "has no value", None, _like(each)))
        for key, value in node.repeated:
            fields.unknown[key.text] = value
        if shape.is_step and node.repeated:
            _drop_next_step(node, shape, fields)
        if self._strays:
            self._allow_for_strays(shape, fields)
        for field in shape.required:
            if field not in values and field not in fields.unknown:
                self._missing(field, shape, name, node, owner)
        if shape.one_of:
            self._one_of(fields, shape, name, node, owner)
        if shape.is_step:
            self._step_id, self._strays = None, {}
        return fields

    def _entry(self, fields: Fields, key: Scalar, node: Node, shape: Shape, name: str) -> None:
        value = _READERS[type(shape)](self, node, shape, name, key)
        if isinstance(value, Diagnostic):
            self.found.append(value)
            fields.unknown[key.text] = node
        elif type(value) is _Partial:
            fields.values[key.text], fields.unknown[key.text] = tuple(value), node
        else:
            fields.values[key.text] = value

    def _unknown_fields(self, node: Mapping, shape: Record, name: str, fields: Fields) -> None:
        below, anywhere, known = self._homes(shape), self._homes(self._shape), tuple(shape.fields)
        speller = self._speller(known)
        for field, (key, value) in node.entries.items():
            if field in shape.fields:
                continue
            word, home, meant = field.partition(":")[0], below.get(field), None
            if home:
                fields.unknown[_outermost(home)] = None
            elif (meant := shape.synonyms.get(word.lower()) or speller.closest(word)) and (
                meant not in node.entries
            ):
                fields.unknown[meant] = value
            else:
                meant, home = None, anywhere.get(field)
            self._strays[field] = value
            misspelt = meant and field.lower() not in shape.synonyms and ":" not in field
            fix = guess(key, meant) if misspelt else None
            place = home if home is None else f"under {quote(home)}" if home else "at the top level"
            facts = (field, name, self._step_id, meant, place, known)
            self.found.append(UnknownFieldError(*facts, at=key, fix=fix))

    def _allow_for_strays(self, shape: Record, fields: Fields) -> None:
        """A key that is indented wrongly is not also missing where it belongs."""
        below = self._homes(shape)
        for stray in sorted(below.keys() & self._strays.keys()):
            home = _outermost(below[stray])
            if not home and stray not in fields.values:
                fields.unknown[stray] = self._strays[stray]
            elif home and home not in fields.values:
                fields.unknown.setdefault(home, None)

    def _homes(self, shape: Record) -> dict[str, str]:
        if id(shape) not in self._known_homes:
            self._known_homes[id(shape)] = field_paths(shape)
        return self._known_homes[id(shape)]

    def _missing(self, field: str, shape: Record, name: str, node: Mapping, owner: Span) -> None:
        at = node.entries[field][0] if field in node.entries else _heading(node, owner)
        example = shape.fields[field].example
        self.found.append(MissingFieldError(field, name, self._step_id, example, at=at))

    def _one_of(self, fields: Fields, shape: Record, name: str, node: Mapping, at: Span) -> None:
        given = [field for field in node.entries if field in shape.one_of and fields.text(field)]
        if len(given) > 1:
            problem = f"takes one of {quote_all(shape.one_of)}, but has {len(given)}"
            second = fields.key(given[1])
            self.found.append(self._invalid(second, name, problem, None, "keep one of them"))
            for field in given:
                fields.unknown[field] = fields.values.pop(field)
        elif tagged := [
            n for n in shape.one_of if not given and getattr(fields.get(n), "tag", None)
        ]:
            advice = 'put it in quotes: "!" begins a tag in YAML'
            self.found.append(
                self._invalid(fields.key(tagged[0]), tagged[0], "has no value", None, advice)
            )
        elif not given and not any(map(fields.is_unknown, shape.one_of)):
            self._missing(shape.one_of[0], shape, name, node, at)

    def _map(self, node: Node, shape: MapOf, name: str, _owner: Span) -> Fields | Diagnostic:
        if not isinstance(node, Mapping):
            return self._wrong_type(node, shape, name, "object")
        fields, each = Fields(node, {}, {}), shape.value
        for field, (key, value) in node.entries.items():
            if "${{" in field:
                self.placeholders.append(key)
            if type(each) is Anything:
                fields.values[field] = value
            else:
                filled = _empty(each, value) if is_null(value) else value
                self._entry(fields, key, filled, each, f"{name}.{field}")
        for key, value in node.repeated:
            fields.unknown[key.text] = value
        return fields

    def _list(
        self, node: Node, shape: ListOf, name: str, _owner: Span
    ) -> Iterable[Any] | Diagnostic:
        if not isinstance(node, Sequence):
            fix = make_list(node) if isinstance(shape.item, Text) else None
            return self._wrong_type(node, shape, name, "array", fix)
        each = shape.item
        if (
            type(each) is Text
            and all(type(item) is Scalar and _is_ordinary(item.text, each) for item in node.items)
            and node.items
        ):
            return tuple(node.items)
        read, name = _READERS[type(each)], f"{name}[]"
        items = [read(self, item, each, name, item) for item in node.items if not is_null(item)]
        if shape.filled and not items:
            return self._invalid(node, name[:-2], "may not be empty", None, "add an item")
        if mistakes := [item for item in items if isinstance(item, Diagnostic)]:
            self.found += mistakes
            return _Partial(item for item in items if not isinstance(item, Diagnostic))
        return tuple(items)

    def _text(self, node: Node, shape: Text, name: str, _owner: Span) -> Scalar | Diagnostic:
        if not isinstance(node, Scalar):
            return self._wrong_type(node, shape, name, "string")
        if shape.choices and node.text not in shape.choices:
            meant = self._speller(shape.choices).closest(node.text)
            advice = did_you_mean(meant, "write one of these")
            problem = f"must be {join(shape.choices, 'or')}"
            return self._invalid(node, name, problem, node.text, advice, guess(node, meant))
        if shape.filled and not node.text:
            return self._invalid(node, name, "may not be empty", None, _like(shape))
        if shape.pattern and not re.fullmatch(shape.pattern.regex, node.text):
            return self._invalid(node, name, shape.pattern.problem, None, shape.pattern.advice)
        if "${{" in node.text and name not in ("description", "input"):
            self.placeholders.append(node)
        return node

    def _boolean(self, node: Node, shape: Boolean, name: str, _owner: Span) -> bool | Diagnostic:
        value = node.value if isinstance(node, Scalar) else None
        if isinstance(value, str) and value in BOOLEAN_WORDS:
            return BOOLEAN_WORDS[value]
        return value if isinstance(value, bool) else self._wrong_type(node, shape, name, "boolean")

    def _integer(self, node: Node, shape: Integer, name: str, _owner: Span) -> int | Diagnostic:
        if not isinstance(node, Scalar) or not isinstance(value := node.value, int | float):
            return self._wrong_type(node, shape, name, "integer")
        if isinstance(value, bool) or not -(2**63) <= value < 2**63:
            return self._wrong_type(node, shape, name, "integer")
        if shape.minimum is not None and int(value) < shape.minimum:
            problem = f"must be {shape.minimum} or more"
            return self._invalid(node, name, problem, node.text, _like(shape))
        if value != int(value):
            self.found.append(NumberTruncatedWarning(name, self._step_id, excerpt(node), at=node))
        return int(value)

    def _duration(self, node: Node, shape: Duration, name: str, _owner: Span) -> int | Diagnostic:
        if not isinstance(node, Scalar):
            return self._wrong_type(node, shape, name, "duration")
        length = nanoseconds(node.text or "0")
        if length is None:
            advice = "write numbers with units (ms, s, m or h) and no space, as in 30m or 1h30m"
            return self._invalid(node, name, "must be a duration", node.text, advice)
        if length < 0 and not shape.signed:
            return self._invalid(node, name, "must be zero or more", node.text, _like(shape))
        return length

    def _wrong_type(
        self, node: Node, shape: Shape, name: str, expected: str, fix: Fix | None = None
    ) -> Diagnostic:
        text = excerpt(node) if isinstance(node, Scalar) else None
        advice = _like(shape)
        if fix:
            advice = 'put it in "[ ]"' if fix.safe else 'list the items in "[ ]", with commas'
        elif isinstance(node, Scalar) and _is_quoted(node, expected):
            advice = "remove the quotes"
        elif isinstance(node, Mapping) and expected == "array":
            advice = 'begin each item with "- "'
        elif "${{" in (text or ""):
            advice = f'placeholders are read in "input" and "with" alone; {advice}'
        facts = (name, self._step_id, expected, node.kind, text, advice)
        return WrongTypeError(*facts, at=node, fix=fix)

    def _invalid(
        self, at: Span, name: str, rule: str, text: str | None, advice: str, fix: Fix | None = None
    ) -> Diagnostic:
        quoted = None if text is None else Excerpt(text, at)
        return InvalidValueError(name, self._step_id, rule, quoted, advice, at=at, fix=fix)


class _Partial(list[Any]):
    """The sound items of a list that has broken ones too."""


_READERS: dict[type, Callable[[ShapeValidator, Node, Any, str, Span], Any]] = {
    Record: ShapeValidator._record,
    MapOf: ShapeValidator._map,
    ListOf: ShapeValidator._list,
    Text: ShapeValidator._text,
    Boolean: ShapeValidator._boolean,
    Integer: ShapeValidator._integer,
    Duration: ShapeValidator._duration,
    Anything: lambda _conformer, node, _shape, _name, _owner: node,
}


def _is_ordinary(text: str, shape: Text) -> bool:
    """Nearly every field is, which spares it the way through `_entry` and `_text`."""
    if shape.choices:
        return text in shape.choices
    return text not in NULL_WORDS and "${{" not in text and not shape.pattern


def _drop_next_step(node: Mapping, shape: Record, fields: Fields) -> None:
    """Without its "-", a step runs into the one above, and its fields are not that one's."""
    again = [key for key, _ in node.repeated if key.text in shape.required]
    if len({key.text for key in again}) > 1:
        for field, (key, value) in node.entries.items():
            if key.start > again[0].start and field in fields.values:
                del fields.values[field]
                fields.unknown[field] = value


def _outermost(home: str) -> str:
    return home.split(".")[0].removesuffix("[]")


def _empty(shape: Shape, null: Node) -> Node:
    """What a null stands for under a name of the user's choice."""
    place = (null.source, null.start, null.end, null.path)
    empty: Node = Scalar(*place, "", "'")
    if isinstance(shape, ListOf | Record):
        empty = (Sequence if isinstance(shape, ListOf) else Mapping)(*place, True)
    empty.via = null.via
    return empty


def _heading(node: Mapping, owner: Span) -> Span:
    """What to underline for a whole mapping: its key, or else its first key."""
    if owner is not node or not node.entries:
        return owner
    first = next(iter(node.entries.values()))[0]
    return Span(node.source, first.start, first.end, node.path, first.via)


def _like(shape: Shape) -> str:
    if shape.example:
        return f"write it like this: {shape.example}"
    if isinstance(shape, Record):
        return f"write a mapping of {join(shape.fields)}"
    return "write a single value, in quotes if it has brackets or a colon"


def _is_quoted(node: Scalar, expected: str) -> bool:
    unquoted = read_plain(node.text) if node.text not in NULL_WORDS else ""
    return bool(node.style) and type(unquoted) is {"boolean": bool, "integer": int}.get(expected)
