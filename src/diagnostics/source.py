"""A file's text, and spans of it."""

import codecs
import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, NoReturn, Self, TypeAlias

# The keys and indexes from the root to a node, linked backwards so that nodes share them.
Path: TypeAlias = "tuple[Path, str | int] | None"
# The aliases that a node was reached through, the outermost first.
Via: TypeAlias = "tuple[Span, Via] | None"

_LONGEST_POINTER = 2_000
_LINE_END = re.compile(r"\r\n?|\n")


class Position(NamedTuple):
    """A line and a column. Both start at 1, and columns count code points."""

    line: int
    column: int


class Range(NamedTuple):
    """A start and an exclusive end."""

    start: Position
    end: Position


def encoding_of(data: bytes) -> str:
    """Returns UTF-16 if a byte-order mark says so, else UTF-8."""
    marks = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
    return marks.get(data[:2], "utf-8")


def splice(text: str, replacements: Iterable[tuple[int, int, str]]) -> str:
    """Replaces each `start:end` with its new text. They must be in order, and not overlap."""
    pieces, done = [], 0
    for start, end, new in replacements:
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])


def _refuse(self: object, name: str, value: object = None) -> NoReturn:
    raise AttributeError(f"{type(self).__name__} is immutable")


class Source:
    """A file's text, without its byte-order mark, and the name that reports use for the file."""

    text: str
    name: str

    def __init__(self, text: str, name: str) -> None:
        self.__dict__.update(text=text, name=name)

    __setattr__ = __delattr__ = _refuse

    @cached_property
    def line_starts(self) -> tuple[int, ...]:
        # Editors break lines at these three alone; str.splitlines and YAML know more.
        lines = self.text.replace("\r\n", " \n").replace("\r", "\n").split("\n")
        return 0, *accumulate([len(line) + 1 for line in lines[:-1]])

    @cached_property
    def newline(self) -> str:
        match = _LINE_END.search(self.text)
        return match.group() if match else "\n"

    def position(self, offset: int) -> tuple[int, int]:
        """Returns the offset's line and column, from 1."""
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def line_around(self, offset: int) -> tuple[int, int]:
        """Returns the start and end of the offset's line, without its line break."""
        starts = self.line_starts
        line = bisect_right(starts, offset)
        if line == len(starts):
            return starts[-1], len(self.text)
        return starts[line - 1], starts[line] - 1 - self.text.endswith("\r\n", 0, starts[line])

    def span(self, start: int, end: int) -> "Span":
        size = len(self.text)
        return Span(self, min(start, size), min(end, size), None, None)


class Span:
    """A half-open range of offsets in a source, with the path of its node."""

    __slots__ = ("end", "path", "source", "start", "via")

    def __init__(self, source: Source, start: int, end: int, path: Path, via: Via) -> None:
        self.source = source
        self.start = start
        self.end = end
        self.path = path
        self.via = via

    def __repr__(self) -> str:
        line, column = self.range.start
        return f"<{self.source.name}:{line}:{column}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Span) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def _identity(self) -> tuple[str, int, int]:
        return self.source.name, self.start, self.end

    @property
    def range(self) -> Range:
        position = self.source.position
        return Range(Position(*position(self.start)), Position(*position(self.end)))

    @property
    def pointer(self) -> str:
        """The JSON Pointer of the node as it is written, or of an ancestor if that is too long."""
        parts, path = [], self.path
        while path:
            path, part = path
            parts.append(str(part))
        pointer = ""
        while parts and len(pointer) + len(parts[-1]) < _LONGEST_POINTER:
            pointer += "/" + parts.pop().replace("~", "~0").replace("/", "~1")
        return pointer

    @property
    def written(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def use(self) -> "Span":
        """The alias through which this node was reached, or else the span itself."""
        return self.via[0] if self.via else self

    def part(self, start: int, end: int) -> "Span":
        """Returns another span of the source that belongs to the same node."""
        return Span(self.source, start, end, self.path, self.via)


class FixedSpan(Span):
    """An immutable span, for diagnostics. A node's span is mutable, as it grows during parsing."""

    __slots__ = ()

    def __init__(self, source: Source, start: int, end: int, path: Path) -> None:
        for name, value in zip(Span.__slots__, (end, path, source, start, None), strict=True):
            object.__setattr__(self, name, value)

    __setattr__ = __delattr__ = _refuse

    def __reduce__(self) -> tuple[type[Self], tuple[Source, int, int, Path]]:
        return type(self), (self.source, self.start, self.end, self.path)


class Regions:
    """A set of offset ranges, merged and sorted for fast overlap tests."""

    def __init__(self, spans: Iterable[tuple[int, int]]) -> None:
        self.spans: list[tuple[int, int]] = []
        for span in sorted(span for span in spans if span[0] < span[1]):
            if not self.spans or span[0] > self.spans[-1][1]:
                self.spans.append(span)
            elif span[1] > self.spans[-1][1]:
                self.spans[-1] = (self.spans[-1][0], span[1])
        self._ends = [end for _, end in self.spans]

    def overlap(self, start: int, end: int) -> bool:
        index = bisect_right(self._ends, start)
        return index < len(self.spans) and self.spans[index][0] < max(end, start + 1)


def decode(data: bytes) -> str:
    """Returns the text, with U+FFFD for bytes that cannot be decoded."""
    return data.decode(encoding_of(data), "replace").removeprefix("\ufeff")
