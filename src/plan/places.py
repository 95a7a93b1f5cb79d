"""The places in a workspace that steps touch, and when two of them may be the same."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import NamedTuple

_PATTERN = re.compile(r"[*?\[{(!]")


class Place(NamedTuple):
    form: str  # path, tree or glob
    text: str  # tidied
    root: str  # the literal folders or file that it lies in, folded for comparing, with a final /


ANYWHERE = Place("glob", "**", "")


def place(form: str, written: str) -> Place | None:
    """None if it may lie outside the workspace. A field's text is a glob if it looks like one."""
    text = unicodedata.normalize("NFC", written).replace("\\", "/")
    parts = [part for part in text.split("/") if part not in ("", ".")]
    if re.match(r"/|[A-Za-z]:(/|$)", text) or ".." in parts:
        return None
    tidy = "/".join(parts)
    if form == "field":
        form = "glob" if re.search(r"[*?]|\[.*\]|\{.*,.*\}", tidy[:4096]) else "path"
    wildcard = _PATTERN.search(tidy) if form == "glob" else None
    root = tidy[: tidy.rfind("/", 0, wildcard.start()) + 1] if wildcard else tidy and f"{tidy}/"
    return Place(form, tidy or ".", unicodedata.normalize("NFC", root.casefold()))


class Footprint(NamedTuple):
    reads: list[Place]
    writes: list[Place]  # removals too
    on_overlap: str


def shared_place(ours: list[Place], theirs: list[Place]) -> str:
    """The narrower of two places that overlap. There must be such a pair."""
    both = sorted((each.root, side, each.text) for side in (0, 1) for each in (ours, theirs)[side])
    outermost: dict[int, str] = {}
    for root, side, text in both:
        if 1 - side in outermost and root.startswith(outermost[1 - side]):
            return text
        if side not in outermost or not root.startswith(outermost[side]):
            outermost[side] = root
    raise ValueError("the places do not overlap")


def overlaps(footprints: Mapping[int, Footprint]) -> Iterator[tuple[int, bool, int, int]]:
    """For each declaration: its step, whether it writes, and the steps that write and that read
    at or above it, as bit sets. Sorted by root, the places above one are those on a stack.
    """
    by_root: dict[str, set[tuple[int, bool]]] = {}
    for step, footprint in footprints.items():
        for writes, places in enumerate((footprint.reads, footprint.writes)):
            for each in places:
                by_root.setdefault(each.root, set()).add((step, bool(writes)))
    above = [("", 0, 0)]
    for root in sorted(by_root):
        while not root.startswith(above[-1][0]):
            above.pop()
        _, writers, readers = above[-1]
        for step, writes in by_root[root]:
            writers |= writes << step
            readers |= (not writes) << step
        above.append((root, writers, readers))
        for step, writes in by_root[root]:
            yield step, writes, writers, readers
