"""Keeps the values of secrets out of what a step prints."""

import json
import os
import re
from collections.abc import Mapping
from typing import Self

from ..plan.model import Plan

MASK = b"***"

_BREAKS = b"\r\n"
_WIDEST_BREAK = 4  # bytes between two parts of a value, unless a value has a wider one itself
_SHORTEST_PART = 8  # A shorter part of a value, such as the line "}", gives nothing away.
_CUT = '..."'  # how `quote` ends a text that it has shortened
_HTML_SAFE = {ord(char): f"\\u{ord(char):04x}" for char in "<>&"}


class Secrets:
    """The values to look for. Line breaks in a value, or in the text that holds it, are ignored."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self.values = values  # by name
        self.needles = {form: name for name, value in values.items() for form in _forms(value)}
        breaks = (each for value in values.values() for each in re.findall(r"[\r\n]+", value))
        self.widest_break = max([_WIDEST_BREAK, *map(len, breaks)])

    @classmethod
    def of(cls, plan: Plan) -> Self:
        """Returns those of a plan's secrets that this process has."""
        values = {name: os.environ.get(each["fromEnv"]) for name, each in plan.secrets.items()}
        # CI services give an empty variable for a secret that they do not have.
        return cls({name: value for name, value in values.items() if value})

    def name_in(self, text: str) -> str | None:
        """Returns the name of a secret that the text holds, or None."""
        flat = _flat(_encoded(text))
        return next((name for needle, name in self.needles.items() if needle in flat), None)

    def masked(self, text: str) -> str:
        """Returns the text without the values, and without the start of one that was cut short."""
        if self.name_in(text) is not None:
            text = os.fsdecode(Masker(self).feed(_encoded(text), is_last=True))
        *shortened, rest = text.split(_CUT)
        return _CUT.join([*map(self._masked_end, shortened), rest])

    def partial_start(self, data: bytes) -> int:
        """Returns where the longest end of the data starts that more data could make a value."""
        starts = (_partial_start(data, each, self.widest_break) for each in self.needles)
        return min(starts, default=len(data))

    def _masked_end(self, text: str) -> str:
        start = self.partial_start(data := _encoded(text))
        return text if len(data) - start < _SHORTEST_PART else os.fsdecode(data[:start] + MASK)


class Masker:
    """Masks one stream. It holds back the end of a chunk while that may be the start of a value."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._held = b""
        self._covered = 0  # how much of what is held has been given out as a mask

    def feed(self, chunk: bytes, is_last: bool = False) -> bytes:
        """Returns what may now be shown."""
        secrets = self._secrets
        if not secrets.needles:
            return chunk
        data = self._held + chunk
        flat = _flat(data)
        cut = len(data) if is_last else secrets.partial_start(data)
        patterns = (
            _pattern(each, secrets.widest_break) for each in secrets.needles if each in flat
        )
        pieces, position = [], self._covered
        for start, end in sorted(
            match.span() for each in patterns for match in each.finditer(data)
        ):
            if position <= start < cut:
                pieces += [data[position:start], MASK]
            if start < cut:
                position = max(position, end)
        self._held, self._covered = data[cut:], max(position - cut, 0)
        return b"".join([*pieces, data[position:cut]])


def _forms(value: str) -> set[bytes]:
    """Returns the value, its long lines, and how a shell's words, JSON and Python write it."""
    texts = [line.strip() for line in value.splitlines() if len(line.strip()) >= _SHORTEST_PART]
    texts += [value.strip(), " ".join(value.split())]
    for text in (value, value.strip()):
        texts += [repr(text)[1:-1], repr(_encoded(text))[2:-1]]
        for is_ascii in (True, False):
            escaped = json.dumps(text, ensure_ascii=is_ascii)[1:-1]
            # PHP's encoder also escapes "/", and Go's what is special in HTML.
            texts += [escaped, escaped.replace("/", "\\/"), escaped.translate(_HTML_SAFE)]
    return {_flat(_encoded(text)) for text in texts} - {b""}


def _encoded(text: str) -> bytes:
    """Returns the text as a step would print it. An output is UTF-8, whatever the locale."""
    try:
        return os.fsencode(text)
    except UnicodeEncodeError:
        return text.encode(errors="backslashreplace")


def _flat(data: bytes) -> bytes:
    return data.translate(None, _BREAKS)


def _pattern(needle: bytes, widest_break: int) -> re.Pattern[bytes]:
    gap = b"[\r\n]{0,%d}" % widest_break
    return re.compile(gap.join(re.escape(bytes([byte])) for byte in needle))


def _partial_start(data: bytes, needle: bytes, widest_break: int) -> int:
    index = max(len(data) - len(needle) * (widest_break + 1), 0) - 1
    while (index := data.find(needle[0], index + 1)) >= 0:
        end = _flat(data[index:])
        if len(end) < len(needle) and needle.startswith(end):
            return index
    return len(data)
