"""YAML nodes. Each node is also its span in the source, and is not changed after reading.

The constructors set the span's fields themselves, because a second call for each node is slow.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, TypeAlias

from ...diagnostics import Excerpt
from ...diagnostics.frozen import Json
from ...diagnostics.source import Path, Source, Span
from .scalars import NULL_WORDS, Meaning, kind_of, read_core, read_plain, read_tagged

Style: TypeAlias = Literal["", "'", '"', "|", ">"]


class Scalar(Span):
    """A scalar. `style` is empty for a plain one, else its first character."""

    __slots__ = ("style", "tag", "text")
    _read = staticmethod(read_plain)

    def __init__(
        self, source: Source, start: int, end: int, path: Path, text: str, style: Style
    ) -> None:
        self.source, self.start, self.end = source, start, end
        self.path, self.via = path, None
        self.text = text
        self.style = style
        self.tag: str | None = None

    @property
    def value(self) -> Meaning:
        if self.tag:
            return read_tagged(self.text, self.tag, self._read)
        return self.text if self.style else self._read(self.text)

    @property
    def kind(self) -> str:
        return kind_of(self.value)


class CoreScalar(Scalar):
    """A scalar of a YAML 1.2 file."""

    __slots__ = ()
    _read = staticmethod(read_core)


class Sequence(Span):
    __slots__ = ("flow", "items")
    kind = "array"

    def __init__(self, source: Source, start: int, end: int, path: Path, flow: bool) -> None:
        self.source, self.start, self.end = source, start, end
        self.path, self.via = path, None
        self.flow = flow
        self.items: list[Node] = []


class Mapping(Span):
    """A mapping. `entries` holds the effective entries, including merged ones.

    `repeated` holds the entries with duplicate keys, `overridden` the merged entries that were
    overridden, and `merge` the `<<` entry itself.
    """

    __slots__ = ("entries", "flow", "merge", "overridden", "repeated")
    kind = "object"

    def __init__(self, source: Source, start: int, end: int, path: Path, flow: bool) -> None:
        self.source, self.start, self.end = source, start, end
        self.path, self.via = path, None
        self.flow = flow
        self.entries: dict[str, Entry] = {}
        self.repeated: list[Entry] | tuple[()] = ()
        self.overridden: list[Entry] | tuple[()] = ()
        self.merge: Entry | None = None

    def get(self, name: str) -> Node | None:
        entry = self.entries.get(name)
        return entry[1] if entry else None

    def all_entries(self) -> list[Entry]:
        return [*self.entries.values(), *self.repeated, *self.overridden]


Node: TypeAlias = Scalar | Sequence | Mapping
Entry: TypeAlias = tuple[Scalar, Node]


class Document(NamedTuple):
    """A file's first document, with aliases and merges resolved."""

    source: Source
    root: Node | None = None  # None if the file is empty or cannot be read
    shared: tuple[Span, ...] = ()  # the anchored nodes that an alias uses
    end: int = 0  # the offset at which reading stopped


def is_null(node: Node) -> bool:
    return isinstance(node, Scalar) and node.text in NULL_WORDS and node.value is None


def text_of(node: Node | None) -> str | None:
    """Returns the text of a scalar that is not null, or else None."""
    return node.text if isinstance(node, Scalar) and not is_null(node) else None


def value_or_key(entry: Entry) -> Node:
    """Returns the node to underline for an entry: its value, or its key if the value is empty."""
    key, value = entry
    return value if value.end > value.start else key


def walk(root: Node) -> Iterator[Node]:
    """Returns the node and every value below it, in the order of the text."""
    nodes: list[Node] = []
    _gather(root, nodes)
    return iter(nodes)


def _gather(node: Node, nodes: list[Node]) -> None:
    nodes.append(node)
    if isinstance(node, Sequence):
        for item in node.items:
            _gather(item, nodes)
    elif isinstance(node, Mapping):
        for _, value in node.all_entries():
            _gather(value, nodes)


def scalars_in(root: Node) -> list[Scalar]:
    if isinstance(root, Scalar):
        return [root]
    return [node for node in walk(root) if isinstance(node, Scalar)]


def to_data(node: Node) -> Json:
    """Returns the node as JSON data. What JSON cannot hold, such as a date, stays text."""
    if isinstance(node, Sequence):
        return [to_data(item) for item in node.items]
    if isinstance(node, Mapping):
        return {name: to_data(value) for name, (_, value) in node.entries.items()}
    value = node.value
    if isinstance(value, float):
        return value if math.isfinite(value) else node.text
    return value if value is None or isinstance(value, int) else node.text


def descend(root: Node, path: Iterable[str | int]) -> Node:
    """Returns the deepest node that exists along a path of keys and indexes."""
    node = root
    for part in path:
        if isinstance(node, Mapping) and part in node.entries:
            node = value_or_key(node.entries[str(part)])
        elif isinstance(node, Sequence) and isinstance(part, int) and part < len(node.items):
            node = node.items[part]
        else:
            break
    return node


def excerpt(node: Scalar) -> Excerpt:
    """Returns the scalar's text, for a diagnostic to quote."""
    return Excerpt(node.text, node)
