"""The places in a workspace that steps touch."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from . import globs

Form: TypeAlias = Literal["path", "tree", "glob"]

_MAX_EXCLUSIONS = 100


class Place(NamedTuple):
    """An entry of `reads`, `writes` or `removes`."""

    form: Form
    text: str  # tidied, as the plan has it
    folders: bool = False  # whether it is a glob that was written with a final `/`


ANYWHERE = Place("glob", "**")


class Region(NamedTuple):
    """The files that match a shape, but none of the exclusions."""

    shape: globs.Shape
    exclusions: tuple[globs.Exclusion, ...]
    text: str  # of the place that it comes from

    def overlaps(self, other: "Region") -> bool:
        return (
            globs.meet(self.shape, other.shape)
            and not any(globs.covers(each, other.shape) for each in self.exclusions)
            and not any(globs.covers(each, self.shape) for each in other.exclusions)
        )


def is_exclusion(text: str) -> bool:
    """`!(a|b)` is a pattern for names, and takes nothing out."""
    return text.startswith("!") and not text.startswith("!(")


def looks_like_glob(text: str) -> bool:
    return bool(re.search(r"[*?]|^[^\[]*\[.*\]|^[^{]*\{[^,]*,.*\}", text[:4096]))


@lru_cache(maxsize=256)
def place(form: Form, written: str) -> Place | None:
    """Returns the tidied place, or None if it may lie outside the workspace."""
    text = unicodedata.normalize("NFC", written).replace("\\", "/")
    tidy = _tidy(text)
    if tidy is None:
        return None
    if is_exclusion(tidy) and not is_exclusion(text):
        tidy = f"./{tidy}"
    return Place(form, tidy or ".", form == "glob" and text.endswith("/"))


def regions(places: Iterable[Place]) -> list[Region]:
    """Returns what one list of places covers.

    An exclusion holds for the entries before it. One that opens the list has none, and so holds
    for all the entries that it does not undo.
    """
    shapes: list[tuple[globs.Shape, str, int]] = []  # each with how many exclusions precede it
    exclusions: list[globs.Exclusion] = []
    for each in places:
        if is_exclusion(each.text):
            exclusions += _exclusions(each)
            del exclusions[_MAX_EXCLUSIONS:]
        else:
            shapes += ((shape, each.text, len(exclusions)) for shape in _shapes(each))
    opening = exclusions[: shapes[0][2]] if shapes else []
    return [
        Region(shape, (*_sparing(opening, shape), *exclusions[before:]), text)
        for shape, text, before in shapes
        if not any(globs.covers(each, shape) for each in exclusions[before:])
    ]


def _sparing(exclusions: list[globs.Exclusion], shape: globs.Shape) -> Iterator[globs.Exclusion]:
    return (each for each in exclusions if not globs.covers(each, shape))


@lru_cache(maxsize=256)
def _shapes(entry: Place) -> list[globs.Shape]:
    text = _folded("" if entry.text == "." else entry.text.removeprefix("./"))
    if entry.form == "glob":
        return globs.glob_shapes(text + "/**" * entry.folders)
    return [globs.path_shape(text)]


def _exclusions(entry: Place) -> list[globs.Exclusion]:
    text = _tidy(_folded(entry.text[1:]))
    if not text:
        return []
    if entry.form == "glob":
        return globs.glob_exclusions(text + "/**" * entry.folders)
    return [globs.path_exclusion(text)]


def _tidy(text: str) -> str | None:
    names = [name for name in text.split("/") if name not in ("", ".")]
    return None if re.match(r"/|[A-Za-z]:(/|$)", text) or ".." in names else "/".join(names)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.casefold())
