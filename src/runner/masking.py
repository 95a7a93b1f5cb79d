"""Keeps the values of secrets out of what a step prints."""

import json
import os
import re
from collections.abc import Mapping
from typing import Self

from ..plan.model import Plan

MASK = b"***"

_BREAKS = b"\r\n"
_WIDEST_BREAK = 4  # bytes between two parts of a value
_SHORTEST_LINE = 8  # A shorter line of a value, such as "}", gives nothing away by itself.


class Secrets:
    """The values to look for. Line breaks in a value, or in the text that holds it, are ignored."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self.values = values  # by name
        self.needles = {form: name for name, value in values.items() for form in _forms(value)}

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
        if self.name_in(text) is None:
            return text
        return os.fsdecode(Masker(self).feed(_encoded(text), is_last=True))


class Masker:
    """Masks one stream. It holds back the end of a chunk while that may be the start of a value."""

    def __init__(self, secrets: Secrets) -> None:
        self._needles = secrets.needles
        self._held = b""
        self._covered = 0  # how much of what is held has been given out as a mask

    def feed(self, chunk: bytes, is_last: bool = False) -> bytes:
        """Returns what may now be shown."""
        if not self._needles:
            return chunk
        data = self._held + chunk
        flat = _flat(data)
        cut = len(data) if is_last else min(_partial_start(data, each) for each in self._needles)
        patterns = (_pattern(each) for each in self._needles if each in flat)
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
    """Returns the value, its long lines, and how JSON and Python write it."""
    lines = [line.strip() for line in value.splitlines() if len(line.strip()) >= _SHORTEST_LINE]
    texts = [value.strip(), *lines, json.dumps(value)[1:-1], repr(value)[1:-1]]
    return {_flat(_encoded(text)) for text in texts} - {b""}


def _encoded(text: str) -> bytes:
    """Returns the text as a step would print it. An output is UTF-8, whatever the locale."""
    try:
        return os.fsencode(text)
    except UnicodeEncodeError:
        return text.encode(errors="backslashreplace")


def _flat(data: bytes) -> bytes:
    return data.translate(None, _BREAKS)


def _pattern(needle: bytes) -> re.Pattern[bytes]:
    gap = b"[\r\n]{0,%d}" % _WIDEST_BREAK
    return re.compile(gap.join(re.escape(bytes([byte])) for byte in needle))


def _partial_start(data: bytes, needle: bytes) -> int:
    """Returns where the longest end of the data starts that more data could make the needle."""
    index = max(len(data) - len(needle) * (_WIDEST_BREAK + 1), 0) - 1
    while (index := data.find(needle[0], index + 1)) >= 0:
        end = _flat(data[index:])
        if len(end) < len(needle) and needle.startswith(end):
            return index
    return len(data)
