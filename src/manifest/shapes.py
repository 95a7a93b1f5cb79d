"""The terms in which a file format is declared. A checker and a JSON Schema follow from them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeAlias


class Text(NamedTuple):
    """Any scalar, as it is written."""

    description: str = ""
    example: str = ""
    filled: bool = False  # may not be empty
    choices: tuple[str, ...] = ()


class Boolean(NamedTuple):
    description: str = ""
    example: str = "true"


class Integer(NamedTuple):
    description: str = ""
    example: str = "1"
    minimum: int | None = None


class Duration(NamedTuple):
    description: str = ""
    example: str = "30m"
    signed: bool = True


class Anything(NamedTuple):
    """A node that other code checks."""

    description: str = ""
    example: str = ""


class ListOf(NamedTuple):
    item: Shape
    description: str = ""
    example: str = "[a, b]"
    filled: bool = False


class MapOf(NamedTuple):
    """Names of the user's choice."""

    value: Shape
    description: str = ""
    example: str = "{name: value}"


class Record(NamedTuple):
    fields: Mapping[str, Shape]
    description: str = ""
    example: str = ""
    required: tuple[str, ...] = ()
    one_of: tuple[str, ...] = ()  # exactly one of these is given
    synonyms: Mapping[str, str] = {}  # other formats' names for these fields, in lower case
    nullable: bool = True  # whether a null field is as if absent, or a mistake
    is_step: bool = False  # messages about it and all below it name its id


Shape: TypeAlias = Text | Boolean | Integer | Duration | Anything | ListOf | MapOf | Record


def shape_at(shape: Shape, path: Iterable[str | int]) -> Shape | None:
    """What the shape declares under these keys and indexes."""
    for part in path:
        if isinstance(shape, ListOf) and isinstance(part, int):
            shape = shape.item
        elif isinstance(shape, MapOf) and isinstance(part, str):
            shape = shape.value
        elif isinstance(shape, Record) and isinstance(part, str) and part in shape.fields:
            shape = shape.fields[part]
        else:
            return None
    return shape


def home_of(name: str, shape: Shape, path: str = "") -> str | None:
    """The dotted path of the first record in the shape that has this field."""
    if isinstance(shape, ListOf):
        return home_of(name, shape.item, f"{path}[]")
    if isinstance(shape, MapOf):
        return home_of(name, shape.value, f"{path}.NAME")
    if not isinstance(shape, Record):
        return None
    if name in shape.fields:
        return path
    homes = (home_of(name, each, f"{path}.{key}".lstrip(".")) for key, each in shape.fields.items())
    return next((home for home in homes if home is not None), None)
