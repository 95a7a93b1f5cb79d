"""Helpers for writing messages. Always pass a user's text through `quote`."""

from collections.abc import Iterable
from functools import cache

from .secrecy import MASK
from .secrecy.urls import without_passwords

_KINDS = {
    "array": "a list",
    "boolean": "true or false",
    "container": "a container",
    "date": "a date",
    "directory": "a directory",
    "duration": "a duration",
    "file": "a file",
    "integer": "a whole number",
    "null": "null",
    "number": "a number",
    "object": "a mapping",
    "secret": "a secret",
    "string": "text",
}
_NOUNS = {"integer": "number", "string": "text"}


class Reason(str):
    """Text joined from parts. `paths` name the unknown values that it or a part asks for."""

    paths: tuple[str, ...]

    def __new__(cls, *parts: str, paths: Iterable[str] = ()) -> "Reason":
        reason = super().__new__(cls, "".join(parts))
        inherited = (path for part in parts if isinstance(part, Reason) for path in part.paths)
        reason.paths = (*paths, *inherited)
        return reason


def printable(text: str) -> str:
    """Returns the text with an escape for each character that could move a cursor or hide text."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def safe(text: str) -> str:
    """Returns the whole text as printable, with the passwords in its URLs masked."""
    return printable(without_passwords(text))


def shorten(text: str, most: int = 80) -> str:
    """Truncates text to `most` characters. Passwords in URLs are masked first."""
    text = without_passwords(text)
    return text if len(text) <= most else text[: most - 3] + "..."


def quote(text: str) -> str:
    return '"' + printable(shorten(text).replace('"', '\\"')) + '"'


def join(words: Iterable[str], last: str = "and", most: int = 12) -> str:
    """Returns `a, b and c`, cut short if there are many."""
    items = list(words)
    if len(items) > most:
        items[most - 1 :] = [f"{len(items) - most + 1:,} more"]
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def quote_all(names: Iterable[str], last: str = "and") -> str:
    return join(map(quote, names), last)


def arrows(names: Iterable[str]) -> str:
    """Returns `a -> b -> c`, without its middle if it is long."""
    links = list(names)
    if len(links) > 12:
        links[8:-2] = [f"({len(links) - 10:,} more)"]
    return " -> ".join(links)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def step_name(step_id: str | None) -> str:
    return "a step" if step_id is None else f"step {quote(step_id)}"


def field_name(field: str, step_id: str | None) -> str:
    """Returns a field's name, with its step if it has one. An empty name means the whole file."""
    if not field:
        return "the file"
    return quote(field) + ("" if step_id is None else f" of {step_name(step_id)}")


def did_you_mean(suggestion: str | None, otherwise: str) -> str:
    return otherwise if suggestion is None else f"did you mean {quote(suggestion)}?"


def kind_name(kind: str) -> str:
    return _KINDS.get(kind, kind)


def describe(kind: str, text: str | None) -> str:
    """Returns words such as `the number 1.20`, or the kind alone if the text is withheld."""
    if kind == "boolean" and text in (None, MASK):
        return "a boolean"
    if text is None or text == MASK or kind == "null":
        return kind_name(kind)
    shown = quote(text) if kind == "string" else printable(shorten(text))
    return f"the {_NOUNS.get(kind, kind)} {shown}"


@cache
def camel_case(name: str) -> str:
    """Converts a Python name to its JSON form: `step_id` becomes `stepId`."""
    first, *others = name.split("_")
    return first + "".join(map(str.capitalize, others))
