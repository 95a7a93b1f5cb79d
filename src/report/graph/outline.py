"""The steps of a wave, each under the steps whose `each` or `workflow` made it."""

from collections.abc import Iterable
from typing import NamedTuple

from ...pipeline.drawing import Box


class Parent(NamedTuple):
    name: str
    members: list["Box | Parent"]


def outline(boxes: Iterable[Box]) -> list[Box | Parent]:
    """Returns the boxes in their order, but that a parent's follow its first."""
    members: dict[tuple[str, ...], list[Box | Parent]] = {(): []}
    for box in boxes:
        for depth, name in enumerate(box.parents):
            if (path := box.parents[: depth + 1]) not in members:
                members[path] = []
                members[path[:-1]].append(Parent(name, members[path]))
        members[box.parents].append(box)
    return members[()]
