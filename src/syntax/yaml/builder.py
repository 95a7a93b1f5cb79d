"""Builds nodes from parser events. Can also refuse what go-yaml, Shipwright's parser, refuses."""

import binascii
import re
from collections.abc import Iterator
from typing import Any, NoReturn, Self

from yaml import (
    AliasEvent,
    DocumentStartEvent,
    MappingEndEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
    YAMLError,
)

from ...diagnostics import Diagnostic, ManifestError, Related
from ...diagnostics.limits import DEPTH_LIMIT, Limit
from ...diagnostics.source import Path, Source, Span
from .aliases import Alias, written_children
from .codes import (
    QUESTION_MARK,
    QUOTE_IT,
    DuplicateKeyError,
    MultipleDocumentsError,
    YamlSyntaxError,
)
from .dialect import Dialect
from .events import marks_of
from .nodes import CoreScalar, Entry, Mapping, Node, Scalar, Sequence
from .scalars import NULL_WORDS

# An anchor and a tag, with the white space and comments after each.
_PROPERTIES = r"(?:(?:&[\w-]+|![^\s]*)(?:\s+#.*)*\s*)+"
_MERGE_TAGS = (None, "tag:yaml.org,2002:merge")
_allocate = object.__new__
_REPEAT_LIMIT = Limit("findings", 10_000, "repeated keys", "give each key of a mapping once")


class Builder:
    """Reads the source's first document. Raises YAMLError or ManifestError if it cannot."""

    def __init__(self, source: Source, dialect: Dialect, events: Iterator[Any]) -> None:
        self.root: Node | None = None
        self.diagnostics: list[Diagnostic] = []
        self.shared: set[Span] = set()  # the anchored nodes that an alias uses
        self.spaced_keys: list[Scalar] = []  # keys with a space, which may have lost a colon
        self.needs_expanding = False
        self.end = len(source.text)
        self._source = source
        self._dialect = dialect
        self._scalar_type: type[Scalar] = CoreScalar if dialect.yaml_1_2 else Scalar
        self._refuses = dialect.go_refusals and not dialect.yaml_1_2
        self._has_question_mark = self._refuses and "?" in source.text
        self._events = events
        self._anchors: dict[str, Node | None] = {}  # None while the node is being read

    def build(self) -> Self:
        for event in self._events:
            if type(event) is not DocumentStartEvent:
                continue
            marks = self._source.span(*marks_of(event))
            if self.root is None:
                if event.version not in (None, (1, 1)) and self._refuses:
                    _refuse(marks, "the engine reads YAML 1.1 alone", "remove the %YAML line")
                self.root = self._node(next(self._events), None, 1)
            elif self._document_has_content():
                self.diagnostics.append(MultipleDocumentsError(at=marks))
                self.end = marks.start
                break
        return self

    def _document_has_content(self) -> bool:
        try:
            event = next(self._events)
        except YAMLError:
            return True
        return not (type(event) is ScalarEvent and not event.style and event.value in NULL_WORDS)

    def _node(self, event: Any, path: Path, depth: int) -> Node:
        kind = type(event)
        if kind is ScalarEvent:
            # Most nodes are scalars, so this does the constructor's work without the slow call.
            scalar = _allocate(self._scalar_type)
            scalar.start, scalar.end = event.start_mark.index, event.end_mark.index
            scalar.source, scalar.path, scalar.via = self._source, path, None
            scalar.text, scalar.style, scalar.tag = event.value, event.style or "", None
            if event.style or event.anchor or event.tag:
                self._finish_scalar(scalar, event)
            return scalar
        start, end, anchor = event.start_mark.index, event.end_mark.index, event.anchor
        if kind is AliasEvent:
            return self._alias(anchor, Span(self._source, start, end, path, None))
        if depth > DEPTH_LIMIT.maximum:
            at = Span(self._source, start, start + 1, None, None)
            raise ManifestError([DEPTH_LIMIT.exceeded(at)])
        if anchor or event.tag:
            start = self._after_properties(start, self.end)
            self._anchors[anchor] = None
        node: Node
        if kind is SequenceStartEvent:
            node = Sequence(self._source, start, end, path, event.flow_style)
            self._fill_sequence(node, depth + 1)
        else:
            node = Mapping(self._source, start, end, path, event.flow_style)
            self._fill_mapping(node, depth + 1)
        if self._has_question_mark and node.flow:
            _refuse_question_marks(node)
        if anchor and not self._anchors[anchor]:  # A nested node may have redefined it.
            self._anchors[anchor] = node
        return node

    def _fill_sequence(self, node: Sequence, depth: int) -> None:
        items = node.items
        for event in self._events:
            if type(event) is SequenceEndEvent:
                break
            items.append(self._node(event, (node.path, len(items)), depth))
        node.end = event.end_mark.index if node.flow else items[-1].end

    def _fill_mapping(self, node: Mapping, depth: int) -> None:
        entries, events = node.entries, self._events
        for event in events:
            if type(event) is MappingEndEvent:
                break
            key = self._node(event, node.path, depth)
            if type(key) is not self._scalar_type or key.tag or key.text in NULL_WORDS:
                key = _as_key(key, node)
            name = key.text
            key.path = path = (node.path, name)
            if " " in name:
                self.spaced_keys.append(key)
            entry = key, self._node(next(events), path, depth)
            if name in entries:
                self._add_duplicate(node, entry)
            else:
                entries[name] = entry
        if node.flow and event.end_mark.index > event.start_mark.index:
            node.end = event.end_mark.index
        else:
            node.end = entry[1].end
        if "<<" in entries and _is_merge(entries["<<"][0]) and not self._dialect.yaml_1_2:
            node.merge = entries.pop("<<")
            self.needs_expanding = True

    def _add_duplicate(self, node: Mapping, entry: Entry) -> None:
        key = entry[0]
        if len(self.diagnostics) == _REPEAT_LIMIT.maximum:
            raise ManifestError([_REPEAT_LIMIT.exceeded(key)])
        first = Related("first given here", node.entries[key.text][0])
        advice = self._dialect.duplicate_advice.get(key.text)
        self.diagnostics.append(DuplicateKeyError(key.text, advice, at=key, related=(first,)))
        node.repeated = node.repeated or []
        node.repeated.append(entry)

    def _alias(self, name: str, at: Span) -> Alias:
        if name not in self._anchors:
            advice = f'define it further up with "&"; {QUOTE_IT}'
            _refuse(at, 'this alias names no anchor: "*" begins an alias in YAML', advice)
        target = self._anchors[name]
        if target is None:
            _refuse(at, "this alias stands inside the value it names", "write the value out")
        self.shared.add(target)
        self.needs_expanding = True
        return Alias(at, target)

    def _after_properties(self, start: int, end: int) -> int:
        match = re.compile(_PROPERTIES).match(self._source.text, start, end)
        return match.end() if match else start

    def _finish_scalar(self, node: Scalar, event: Any) -> None:
        if event.tag and self._refuses and not (node.text or node.style):
            _refuse_comma_after_tag(node)
        if event.anchor or event.tag:
            node.start = self._after_properties(node.start, node.end)
        if node.style == '"' and "/" in node.text and not self._dialect.json_escapes:
            _refuse_escaped_slash(node)
        elif node.style in ("|", ">"):
            node.end = node.start + len(node.written.rstrip())
        if event.tag and event.tag != "!":
            _apply_tag(node, event.tag)
        if event.anchor:
            self._anchors[event.anchor] = node


def _is_merge(key: Scalar) -> bool:
    return not key.style and key.tag in _MERGE_TAGS


def _as_key(key: Node, mapping: Mapping) -> Scalar:
    """Returns a key that is an alias as its text. Refuses a collection or a null."""
    if isinstance(key, Alias) and isinstance(key.target, Scalar):
        key = Scalar(key.source, key.start, key.end, None, key.target.text, key.target.style)
        key.style = "'" if key.style else ""
    if isinstance(key, Mapping) and mapping.flow and key.start == mapping.start + 1:
        advice = f'a placeholder begins with "${{{{"; {QUOTE_IT}'
        end = key.end + key.source.text.startswith("}", key.end)
        _refuse(key.part(mapping.start, end), 'YAML reads "{{" as a mapping', advice)
    if not isinstance(key, Scalar) or isinstance(key, Alias):
        _refuse(key, "a key cannot be a list or a mapping", QUOTE_IT)
    if key.value is None:
        advice = "write a name, in quotes if it is null or ~"
        _refuse(key, "YAML reads this key as null, and the engine would drop it", advice)
    return key


def _refuse_question_marks(node: Sequence | Mapping) -> None:
    for child in written_children(node):
        if type(child) is Scalar and not child.style and "?" in child.written:
            offset = child.start + child.written.index("?")
            _refuse(node.source.span(offset, offset + 1), *QUESTION_MARK)


def _refuse_comma_after_tag(node: Scalar) -> None:
    if node.source.text.startswith(",", node.end) and node.written.split()[-1].startswith("!"):
        at = node.source.span(node.end, node.end + 1)
        _refuse(at, "the engine reads this comma as a part of the tag", "put a space before it")


def _refuse_escaped_slash(node: Scalar) -> None:
    for escape in re.compile(r"\\.").finditer(node.source.text, node.start, node.end):
        if escape.group() == "\\/":
            problem = 'the engine does not know the escape "\\/"'
            _refuse(node.part(*escape.span()), problem, 'write "/" alone')


def _apply_tag(node: Scalar, tag: str) -> None:
    node.tag = tag
    try:
        if tag == "tag:yaml.org,2002:binary":
            data = binascii.a2b_base64(node.text.replace("\n", ""), strict_mode=True)
            node.text = data.decode(errors="replace")
        _ = node.value
    except ValueError:
        _refuse(node, "this value is not of the type that its tag names", "remove the tag")


def _refuse(at: Span, problem: str, advice: str) -> NoReturn:
    raise ManifestError([YamlSyntaxError(problem, advice, at=at)])
