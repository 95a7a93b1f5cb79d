"""Bound values are JSON data, in which these stand for what is not known at compile time."""

from ..manifest.placeholders import Reference


class Pending(str):
    """Any such value. By itself, one that is broken."""


class Secret(Pending):
    """Its text is the secret's name."""


class Waiting(Pending):
    """Text that takes in other steps' outputs."""

    parts: tuple[str | Reference, ...]


def holds_pending(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(holds_pending, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Pending)
