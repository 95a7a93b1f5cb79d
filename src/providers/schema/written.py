"""Finds the place in the file at which a part of a schema is written."""

from typing import Any

from ...syntax.yaml.nodes import Mapping, Node, Sequence
from .graph import SchemaObject


class SchemaNodes:
    """The node of each subschema that is not empty. `root` is the data of `node`."""

    def __init__(self, node: Node, root: SchemaObject) -> None:
        self._node, self._root = node, root
        self._mappings: dict[int, Mapping] = {}  # by id(); most schemas never need them

    def __getitem__(self, schema: SchemaObject) -> Mapping:
        if not self._mappings:
            self._add(self._node, self._root)
        return self._mappings[id(schema)]

    def _add(self, node: Node, data: Any) -> None:
        if isinstance(node, Mapping) and data:
            self._mappings[id(data)] = node
            for name, (_, value) in node.entries.items():
                self._add(value, data[name])
        elif isinstance(node, Sequence):
            for item, part in zip(node.items, data, strict=True):
                self._add(item, part)
