"""Colour and width on a terminal."""

from collections.abc import Callable
from unicodedata import category, east_asian_width

# Takes a style's name and some text.
Paint = Callable[[str, str], str]

_STYLES = {"bold": "1", "dim": "2", "red": "1;31", "green": "32", "yellow": "1;33", "blue": "1;34"}


def plain(_style: str, text: str) -> str:
    return text


def coloured(style: str, text: str) -> str:
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if text else text


def width(text: str) -> int:
    """The columns that printable text takes."""
    if text.isascii():
        return len(text)
    return sum(
        0 if category(c) in ("Mn", "Me") else 1 + (east_asian_width(c) in "WF") for c in text
    )


def pad(text: str, columns: int) -> str:
    return text + " " * (columns - width(text))
