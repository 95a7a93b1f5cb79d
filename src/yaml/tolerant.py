"""A forgiving reading of half-typed YAML, by indentation and brackets, for completion."""

from __future__ import annotations

import re
from typing import NamedTuple

from .limits import DEPTH_LIMIT

CURSOR = "\0"  # no manifest can hold it

_QUOTED = r""""(?:[^"\\]|\\.)*+"?|'(?:[^']|'')*+'?"""
_PROPERTIES = re.compile(r"[ \t]*(?:(?:&([\w-]+)|![^\s,]*)[ \t]+|&([\w-]+)$)*")
_KEY = re.compile(rf"""({_QUOTED}|[^\s"'\[{{#](?:[^:#]|:(?=\S)|(?<=\S)#)*+)[ \t]*:(?:[ \t]|$)""")
_BLOCK_SCALAR = re.compile(rf"{_QUOTED}|(?:[^#]|(?<=\S)#)*")
_FLOW_SCALAR = r"(?:\$\{\{[^{}\],]*\}?\}?|[^,\[\]{}:#]|:(?![\s,\]}]|$)|(?<=\S)#)+"
_FLOW_TOKEN = re.compile(rf"(?:(#.*)|([\[\]{{}},:])|({_QUOTED}|{_FLOW_SCALAR}))")


class Part:
    """A node. It may have both text and children, as a half-typed one can."""

    def __init__(self, parent: Part | None = None, name: str | int = "") -> None:
        self.path: tuple[str | int, ...] = (
            (*parent.path, name)[: DEPTH_LIMIT.maximum] if parent else ()
        )
        self.text = ""
        self.children: dict[str | int, Part] = {}

    def add(self, name: str | int | None = None) -> Part:
        """Without a name, a list's next item."""
        name = len(self.children) if name is None else name
        self.children[name] = part = Part(self, name)
        return part

    def get(self, *path: str | int) -> Part:
        """An empty part if there is none."""
        part = self
        for name in path:
            merged = part.children.get("<<")
            others = [merged, *merged.children.values()] if merged else []
            found = (each.children[name] for each in (part, *others) if name in each.children)
            part = next(found, None) or Part()
        return part


class Cursor(NamedTuple):
    """The scalar or key that is being typed."""

    part: Part  # the value, or the mapping that the key is in
    before: str  # as it is written, with its quote
    after: str
    is_key: bool  # or might be one: it begins its line or its entry
    has_colon: bool
    in_flow: bool


class Sketch:
    def __init__(self, text: str, offset: int) -> None:
        self.root = Part()
        self.cursor: Cursor | None = None
        self._anchors: dict[str, Part] = {}
        self._levels: list[tuple[int, bool, Part]] = [(-1, False, self.root)]  # column, is item
        self._brackets: list[tuple[str, Part]] = []
        self._value: Part | None = None  # in brackets: the part that the next token fills
        self._in_block_text = False
        marked = text[:offset].replace(CURSOR, " ") + CURSOR + text[offset:].replace(CURSOR, " ")
        for line in re.split(r"\r\n?|\n", marked):
            self._line(line)

    def _line(self, line: str) -> None:
        column = len(line) - len(line.lstrip(" \t"))
        deeper, rest = column > self._levels[-1][0], line[column:]
        if self._in_block_text and (deeper or not rest):
            return self._scalar(self._levels[-1][2], rest)
        if not rest or rest[0] == "#" or line.startswith("---"):
            return None
        if self._brackets and (deeper or rest[0] in "]}"):
            return self._flow(line, column)
        # A bracket that is never closed ends with its entry.
        self._brackets, self._in_block_text = [], False
        return self._block(line, column)

    def _block(self, line: str, column: int) -> None:
        while dash := re.compile(r"-(?:[ \t]+|$)").match(line, column):
            self._open(column, None)
            column = self._properties(line, dash.end(), self._levels[-1][2])
        key = _KEY.match(line, column)
        if key:
            self._key(self._owner(column, is_item=False), key[1], has_colon=True)
            self._open(column, _unquoted(key[1]))
        part = self._levels[-1][2] if key else self._owner(column, is_item=False)
        column = self._properties(line, key.end() if key else column, part)
        if line.startswith(("[", "{"), column):
            self._value = part
            self._flow(line, column)
        elif line.startswith(("|", ">"), column):
            self._in_block_text = True
        elif scalar := _BLOCK_SCALAR.match(line, column):
            self._scalar(part, scalar.group().rstrip(), is_key=not key)

    def _owner(self, column: int, is_item: bool) -> Part:
        """A list's dashes may stand in the column of its key."""
        levels = self._levels
        while levels[-1][0] > column or (levels[-1][0] == column and levels[-1][1] >= is_item):
            levels.pop()
        return levels[-1][2]

    def _open(self, column: int, name: str | None) -> None:
        part = self._owner(column, is_item=name is None).add(name)
        self._levels.append((column, name is None, part))

    def _properties(self, line: str, column: int, part: Part) -> int:
        found = _PROPERTIES.match(line, column)
        assert found is not None
        self._anchors[found[1] or found[2]] = part
        return found.end()

    def _flow(self, line: str, column: int) -> None:
        while self._brackets or self._value:
            if self._value is None and self._brackets[-1][0] == "[":
                self._value = self._brackets[-1][1].add()
            column = self._properties(line, column, self._value or Part())
            token = _FLOW_TOKEN.match(line, column)
            if token is None or token[1]:
                return
            column = token.end()
            self._flow_token(token[2], (token[3] or "").rstrip(), line[column:][:20].lstrip())

    def _flow_token(self, sign: str | None, scalar: str, rest: str) -> None:
        if sign in ("[", "{"):
            self._brackets.append((sign, self._value or Part()))
        elif sign in ("]", "}"):
            self._brackets.pop()
        elif scalar and self._value:
            self._scalar(self._value, scalar)
        elif scalar:
            self._key(self._brackets[-1][1], scalar, has_colon=rest.startswith(":"))
            self._value = self._brackets[-1][1].add(_unquoted(scalar))
        if sign and sign != ":":
            self._value = None

    def _key(self, mapping: Part, written: str, has_colon: bool) -> None:
        self._note(mapping, written, True, has_colon)

    def _scalar(self, part: Part, written: str, is_key: bool = False) -> None:
        self._note(part, written, is_key, False)
        if target := self._anchors.get(written[1:]) if written.startswith("*") else None:
            part.text, part.children = target.text, dict(target.children)
        elif written:
            part.text = _unquoted(written)

    def _note(self, part: Part, written: str, is_key: bool, has_colon: bool) -> None:
        before, found, after = written.partition(CURSOR)
        if found:
            self.cursor = Cursor(part, before, after, is_key, has_colon, bool(self._brackets))


def _unquoted(written: str) -> str:
    return written[1:].removesuffix(written[0]) if written[0] in "\"'" else written.rstrip()
