"""Colour and width on a terminal, and text that cannot act in a CI log."""

import re
from collections.abc import Callable, Iterable, Iterator
from unicodedata import category, east_asian_width

# Takes a style's name and some text.
Paint = Callable[[str, str], str]

_STYLES = {"bold": "1", "dim": "2", "red": "1;31", "green": "32", "yellow": "1;33", "blue": "1;34"}
# GitHub's runner obeys "::" after any white space that begins a line, and "##[" anywhere in one.
# Azure Pipelines and TeamCity have "##vso[" and "##teamcity[".
_COMMAND = r"((?<![^\r\n])[^\S\r\n]*(?=::)|##[a-z]*(?=\[))(.)"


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


def defuse(text: str) -> str:
    """Returns the text with an escape wherever a CI runner would read a command.

    The escape is JSON's, so a JSON text keeps its value.
    """
    if "::" not in text and "##" not in text:
        return text
    return re.sub(_COMMAND, lambda match: f"{match[1]}\\u{ord(match[2]):04x}", text)


def defuse_stream(pieces: Iterable[str]) -> Iterator[str]:
    """As `defuse`, for a text whose pieces may end in the middle of a line."""
    rest = ""
    for piece in pieces:
        lines, newline, rest = (rest + piece).rpartition("\n")
        yield defuse(lines + newline)
    yield defuse(rest)


def fence(patch: str) -> str:
    """Returns the patch, between lines that turn GitHub's commands off and on if it holds one.

    An escape would keep it from applying, whereas `git apply` and `patch` skip these lines.
    """
    if defuse(patch) == patch:
        return patch
    from hashlib import sha256

    token = sha256(patch.encode(errors="surrogatepass")).hexdigest()  # so not in the patch
    return f"::stop-commands::{token}\n{patch}::{token}::\n"
