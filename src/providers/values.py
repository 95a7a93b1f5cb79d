"""A bound value: JSON data in which some parts may not be known at compile time."""

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple, TypeAlias


class Secret(NamedTuple):
    name: str


class Output(NamedTuple):
    step: str


class Parameter(NamedTuple):
    name: str


class Waiting(NamedTuple):
    """Text that takes in other steps' outputs, or a run's parameters."""

    parts: tuple[str | Output | Parameter, ...]


class Broken(Enum):
    """A value whose mistake has been reported. No plan holds one."""

    VALUE = "broken"


Pending: TypeAlias = Secret | Waiting | Broken
Value: TypeAlias = "bool | int | float | str | Pending | list[Value] | dict[str, Value] | None"


def replace_pending(value: Value, replace: Callable[[Pending], Value]) -> Value:
    """Returns a copy of the value, with what `replace` gives in the place of item pending part."""
    if isinstance(value, list):
        return [replace_pending(item, replace) for item in value]
    if isinstance(value, dict):
        return {name: replace_pending(item, replace) for name, item in value.items()}
    return replace(value) if isinstance(value, Pending) else value


def pending_in(value: Value) -> list[Pending]:
    pending: list[Pending] = []
    replace_pending(value, pending.append)
    return pending
