"""What is left of a mapping once it has been held against its shape."""

from __future__ import annotations

from typing import Any, NamedTuple

from .nodes import Mapping, Node, Scalar


class Fields(NamedTuple):
    """A mapping that has been checked.

    `values` has what is given and sound: a Scalar for text, a tuple for a list, Fields for a
    mapping, nanoseconds for a duration. A name in `unknown` is broken, misspelt or incomplete, so
    nothing follows from its absence; its node is the best guess at what was meant.
    """

    node: Mapping | None
    values: dict[str, Any]
    unknown: dict[str, Node | None]
    whole: bool = True  # False if nothing is known of any name

    def get(self, name: str) -> Any:
        return self.values.get(name)

    def text(self, name: str, default: str = "") -> str:
        return self.values[name].text if name in self.values else default

    def within(self, name: str) -> Fields:
        """The mapping under a name; an empty one if there is none."""
        found: Fields = self.values.get(name) or Fields(None, {}, {})
        return found._replace(whole=False) if self.doubts(name) else found

    def doubts(self, name: str) -> bool:
        return name in self.unknown or not self.whole

    def key(self, name: str) -> Scalar:
        assert self.node is not None
        return self.node.entries[name][0]

    def written(self, name: str) -> Node:
        assert self.node is not None
        return self.node.entries[name][1]
