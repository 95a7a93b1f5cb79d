"""Writes a manifest as tidy YAML, and records which builder call produced each part."""

import re
import sys
from collections.abc import Iterable
from itertools import takewhile
from types import CodeType
from typing import NamedTuple

import yaml

from ...diagnostics.frozen import Json
from ...syntax.yaml.scalars import BOOLEAN_WORDS, read_core, read_plain

_MAX_FLOW_LENGTH = 72  # characters of a list or mapping that is written on one line


class BuilderCall(NamedTuple):
    """A call to the builder. Its position is looked up only if a diagnostic needs it."""

    code: CodeType
    instruction: int  # an offset in the bytecode


def caller() -> BuilderCall:
    """Returns the place in the script from which the current builder method was called."""
    frame = sys._getframe(2)
    return BuilderCall(frame.f_code, frame.f_lasti)


class WrittenItem(NamedTuple):
    """An entry or item of the manifest, and the call that gave it."""

    section: tuple[str, ...]  # the keys above it
    content: dict[str, Json] | list[Json]
    origin: BuilderCall


def write(parts: Iterable[WrittenItem]) -> tuple[str, list[int]]:
    """Returns the manifest, and the offset of each part. A section's parts must be adjacent."""
    pieces: list[str] = []
    starts, size = [], 0
    previous: tuple[str, ...] = ()
    for section, content, _ in parts:
        pairs = zip(section, previous, strict=False)
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
        piece = "\n" if section == previous and isinstance(content, list) else ""
        for depth in range(shared, len(section)):
            piece += f"{'  ' * depth}{section[depth]}:\n"
        piece += re.sub(r"(?m)^(?=.)", "  " * len(section), _dump(content))
        pieces.append(piece)
        starts.append(size)
        size, previous = size + len(piece), section
    return "".join(pieces), starts


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)  # Lists are indented under their key.


def _dump(content: dict[str, Json] | list[Json]) -> str:
    node = _node(content, blocks=2 if isinstance(content, list) else 1)
    text: str = yaml.serialize(node, Dumper=_Dumper, allow_unicode=True, width=sys.maxsize)
    return text


def _node(value: Json, blocks: int = 0) -> yaml.Node:
    """Returns the value's YAML node. The top `blocks` levels always use block style."""
    if isinstance(value, str):
        return yaml.ScalarNode("tag:yaml.org,2002:str", value, style=_style(value))
    if not isinstance(value, list | dict):
        return yaml.representer.SafeRepresenter().represent_data(value)
    flow = blocks <= 0 and len(shown := repr(value)) <= _MAX_FLOW_LENGTH and "\\n" not in shown
    if isinstance(value, list):
        items = [_node(item, blocks - 1) for item in value]
        return yaml.SequenceNode("tag:yaml.org,2002:seq", items, flow_style=flow)
    entries = [(_node(key), _node(each, blocks - 1)) for key, each in value.items()]
    return yaml.MappingNode("tag:yaml.org,2002:map", entries, flow_style=flow)


def _style(text: str) -> str | None:
    """Returns a quoting style that every YAML parser reads back unchanged, or None for any."""
    if not text.replace("\n", "").isprintable():
        return '"'
    if "\n" in text:  # A `|+` block would absorb the blank lines that follow it.
        return '"' if text.endswith("\n\n") or text[0].isspace() else "|"
    is_text = text not in BOOLEAN_WORDS and read_plain(text) == text == read_core(text)
    return None if is_text and "${{" not in text else '"'
