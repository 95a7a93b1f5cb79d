"""Reads broken or half-typed YAML and JSON as well as it can, by indentation and brackets.

It never fails, and reports nothing. It serves completion, and telling one kind of file from
another, which matters most for a broken one.
"""

import re
from typing import NamedTuple

from ...diagnostics.limits import DEPTH_LIMIT

CURSOR = "\0"  # marks the offset in the text, as no YAML can hold it

_QUOTED = r""""(?:[^"\\]|\\.)*+"?|'(?:[^']|'')*+'?"""
# Patterns are compiled on first use, as most runs need none of them.
_PROPERTIES = r"[ \t]*(?:(?:&([\w-]+)|![^\s,]*)[ \t]+|&([\w-]+)$)*"
_KEY = rf"""({_QUOTED}|[^\s"'\[{{#](?:[^:#]|:(?=\S)|(?<=\S)#)*+)[ \t]*:(?:[ \t]|$|(?<=["']:))"""
_BLOCK_SCALAR = rf"{_QUOTED}|(?:[^#]|(?<=\S)#)*+"
_FLOW_SCALAR = r"(?:\$\{\{[^{}\],]*\}?\}?|[^,\[\]{}:#]|:(?![\s,\]}]|$)|(?<=\S)#)++"
_FLOW_TOKEN = rf"(?:(#.*)|([\[\]{{}},:])|({_QUOTED}|{_FLOW_SCALAR}))"


class RoughNode:
    """A node. It may have both text and children, as a half-typed one can."""

    def __init__(self, parent: "RoughNode | None" = None, name: str | int = "") -> None:
        self._parent, self._name = parent, name
        self.lines: list[str] = []  # its scalars, which may be keys that lack their colon
        self.children: dict[str | int, RoughNode] = {}

    @property
    def path(self) -> tuple[str | int, ...]:
        return (*self._parent.path, self._name) if self._parent else ()

    @property
    def text(self) -> str:
        return self.lines[-1] if self.lines else ""

    def child(self, key: str | None = None) -> "RoughNode":
        """Returns the node under a key, or a list's next item, and adds it if it is new."""
        name = len(self.children) if key is None else key
        return self.children.setdefault(name, RoughNode(self, name))

    def get(self, *path: str | int) -> "RoughNode":
        """Returns the node at a path, through `<<` merges, or an empty node."""
        node = self
        for name in path:
            merge = node.children.get("<<")
            mappings = [node, merge, *merge.children.values()] if merge else [node]
            values = (mapping.children[name] for mapping in mappings if name in mapping.children)
            node = next(values, None) or RoughNode()
        return node


class Cursor(NamedTuple):
    """The scalar or key that is being typed."""

    node: RoughNode  # the value, or the mapping that the key is in
    before: str  # as it is written, with its quote
    after: str
    is_key: bool  # or might be one: it begins its line or its entry
    has_colon: bool
    in_flow: bool


def read_roughly(text: str) -> RoughNode:
    """Returns the root of the text."""
    return _Reader(text).root


def read_at_cursor(text: str, offset: int) -> tuple[RoughNode, Cursor | None]:
    """Returns the root, and what is being typed at the offset: None in a comment."""
    reader = _Reader(
        text[:offset].replace(CURSOR, " ") + CURSOR + text[offset:].replace(CURSOR, " ")
    )
    return reader.root, reader.cursor


class _Reader:
    def __init__(self, text: str) -> None:
        self.root = RoughNode()
        self.cursor: Cursor | None = None
        self._anchors: dict[str, RoughNode] = {}
        # Each open node, after its column and whether it is a list item.
        self._levels: list[tuple[int, bool, RoughNode]] = [(-1, False, self.root)]
        self._brackets: list[tuple[str, RoughNode]] = []
        self._value: RoughNode | None = None  # in brackets: the node that the next token fills
        self._filled: RoughNode | None = None  # the last key, if its line had a value too
        self._in_block_text = False
        for line in re.split(r"\r\n?|\n", text):
            self._line(line)

    @property
    def _is_too_deep(self) -> bool:
        return len(self._levels) + len(self._brackets) > DEPTH_LIMIT.maximum

    def _line(self, line: str) -> None:
        column = len(line) - len(line.lstrip(" \t"))
        deeper, rest = column > self._levels[-1][0], line[column:]
        if self._in_block_text and (deeper or not rest):
            return self._scalar(self._levels[-1][2], rest)
        if not rest or rest[0] == "#" or line.startswith("---"):
            return None
        if self._brackets and (deeper or rest[0] in "]}") and not line[0].isalpha():
            return self._flow(line, column)
        # A bracket that is never closed ends with its entry, or at a top-level key.
        self._brackets, self._value, self._in_block_text = [], None, False
        return self._block(line, column)

    def _block(self, line: str, column: int) -> None:
        while dash := re.compile(r"-(?:[ \t]+|$)").match(line, column):
            self._open(column, None)
            column = self._skip_properties(line, dash.end(), self._levels[-1][2])
        key = re.compile(_KEY).match(line, column)
        if key:
            if self._levels[-1][2] is self._filled:  # A key that has its value holds no other.
                self._levels.pop()
            mapping = self._parent_at(column, is_item=False)
            self._find_cursor(mapping, key[1], is_key=True, has_colon=True)
            self._open(column, _unquoted(key[1]))
        node = self._levels[-1][2] if key else self._parent_at(column, is_item=False)
        column = self._skip_properties(line, key.end() if key else column, node)
        if line.startswith(("[", "{"), column):
            self._value = node
            self._flow(line, column)
        elif line.startswith(("|", ">"), column):
            self._in_block_text = True
        elif scalar := re.compile(_BLOCK_SCALAR).match(line, column):
            self._scalar(node, scalar.group().rstrip(), is_key=not key)
            self._filled = node if key and scalar.group().strip() else None

    def _parent_at(self, column: int, is_item: bool) -> RoughNode:
        """Closes the levels that end at the column. A list's dashes may stand below its key."""
        levels = self._levels
        while levels[-1][0] > column or (levels[-1][0] == column and levels[-1][1] >= is_item):
            levels.pop()
        return levels[-1][2]

    def _open(self, column: int, name: str | None) -> None:
        node = self._parent_at(column, is_item=name is None).child(name)
        if not self._is_too_deep:
            self._levels.append((column, name is None, node))

    def _skip_properties(self, line: str, column: int, node: RoughNode) -> int:
        match = re.compile(_PROPERTIES).match(line, column)
        assert match is not None
        self._anchors[match[1] or match[2]] = node
        return match.end()

    def _flow(self, line: str, column: int) -> None:
        while (self._brackets or self._value) and not self._is_too_deep:
            if self._value is None and self._brackets[-1][0] == "[":
                self._value = self._brackets[-1][1].child()
            column = self._skip_properties(line, column, self._value or RoughNode())
            token = re.compile(_FLOW_TOKEN).match(line, column)
            if token is None or token[1]:
                return
            column = token.end()
            self._flow_token(
                token[2], (token[3] or "").rstrip(), line[column : column + 20].lstrip()
            )

    def _flow_token(self, sign: str | None, scalar: str, rest: str) -> None:
        if sign in ("[", "{"):
            self._brackets.append((sign, self._value or self._brackets[-1][1]))
        elif sign in ("]", "}"):
            self._brackets.pop()
        elif scalar and self._value:
            self._scalar(self._value, scalar)
        elif scalar and not rest.startswith(":"):
            self._scalar(self._brackets[-1][1], scalar, is_key=True)
        elif scalar:
            self._find_cursor(self._brackets[-1][1], scalar, is_key=True, has_colon=True)
            self._value = self._brackets[-1][1].child(_unquoted(scalar))
        if sign and sign != ":":
            self._value = None

    def _scalar(self, node: RoughNode, written: str, is_key: bool = False) -> None:
        self._find_cursor(node, written, is_key, has_colon=False)
        if target := self._anchors.get(written[1:]) if written.startswith("*") else None:
            node.lines, node.children = target.lines[-1:], target.children
        elif written:
            node.lines.append(_unquoted(written))

    def _find_cursor(self, node: RoughNode, written: str, is_key: bool, has_colon: bool) -> None:
        before, marker, after = written.partition(CURSOR)
        if marker:
            self.cursor = Cursor(node, before, after, is_key, has_colon, bool(self._brackets))


def _unquoted(written: str) -> str:
    return written[1:].removesuffix(written[0]) if written[0] in "\"'" else written.rstrip()
