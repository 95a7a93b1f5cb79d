"""Colour and width on a terminal."""

from collections.abc import Callable
from typing import Literal, TypeAlias
from unicodedata import category, east_asian_width

Style: TypeAlias = Literal["bold", "dim", "red", "green", "yellow", "blue"]
Paint: TypeAlias = Callable[[Style, str], str]

_STYLES: dict[Style, str] = {
    "bold": "1",
    "dim": "2",
    "red": "1;31",
    "green": "32",
    "yellow": "1;33",
    "blue": "1;34",
}


def plain(_style: Style, text: str) -> str:
    return text


def coloured(style: Style, text: str) -> str:
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if text else text


def width(text: str) -> int:
    """Returns the columns that printable text takes."""
    if text.isascii():
        return len(text)
    return sum(
        0 if category(c) in ("Mn", "Me") else 1 + (east_asian_width(c) in "WF") for c in text
    )


def pad(text: str, columns: int) -> str:
    return text + " " * (columns - width(text))
