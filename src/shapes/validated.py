"""The valid part of a mapping, with typed access to its fields."""

from typing import NamedTuple, TypeAlias, TypeVar

from ..yaml.nodes import Mapping, Node, Scalar

_Kind = TypeVar("_Kind")


class Fields(NamedTuple):
    """A mapping that has been validated.

    `values` has what is given and valid: a Scalar for text, a tuple for a list, Fields for a
    mapping, nanoseconds for a duration. A name in `unknown` is broken, misspelt or incomplete, so
    nothing follows from its absence; its node is the best guess at what was meant.
    """

    node: Mapping | None
    values: dict[str, "FieldValue"]
    unknown: dict[str, Node | None]
    whole: bool = True  # False if nothing is known of any name

    def scalar(self, name: str) -> Scalar | None:
        return self._of_type(name, Scalar)

    def integer(self, name: str) -> int | None:
        """Returns a whole number, or a duration's nanoseconds."""
        return self._of_type(name, int)

    def flag(self, name: str) -> bool | None:
        return self._of_type(name, bool)

    def scalars(self, name: str) -> tuple[Scalar, ...]:
        """Returns the items of a list of text."""
        return self._of_type(name, tuple) or ()

    def records(self, name: str) -> tuple["Fields", ...]:
        """Returns the items of a list of mappings."""
        return self._of_type(name, tuple) or ()

    def _of_type(self, name: str, kind: type[_Kind]) -> _Kind | None:
        value = self.values.get(name)
        assert value is None or isinstance(value, kind), "the shape declares another type"
        return value

    def text(self, name: str, default: str = "") -> str:
        scalar = self.scalar(name)
        return scalar.text if scalar else default

    def within(self, name: str) -> "Fields":
        """Returns the mapping under a name, or an empty one if there is none."""
        inner = self._of_type(name, Fields) or Fields(None, {}, {})
        return inner._replace(whole=False) if self.is_unknown(name) else inner

    def is_unknown(self, name: str) -> bool:
        return name in self.unknown or not self.whole

    def key(self, name: str) -> Scalar:
        assert self.node is not None
        return self.node.entries[name][0]

    def written(self, name: str) -> Node:
        """Returns the node under a name, valid or not."""
        assert self.node is not None
        return self.node.entries[name][1]


FieldValue: TypeAlias = Node | Fields | bool | int | tuple["FieldValue", ...]
