"""Reduces matrix values and call inputs to those that affect a run, and redacts secrets."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from ....diagnostics.frozen import FrozenJson, FrozenMap
from ....diagnostics.secrecy import MASK
from ....diagnostics.secrecy.names import is_secret
from ....diagnostics.secrecy.urls import may_hold_credentials
from ....syntax.yaml.nodes import Node, to_data
from ..expressions import tree
from ..expressions.tree import paths_read
from ..expressions.values import Scalar, Unknown, Value, members, to_text
from ..job_rules import UNKNOWN_VALUE
from ..matrix import Leg
from ..model import Triggers
from ..triggers.inputs import INPUT_EVENTS, INPUTS, inputs_read, select_values

# A property path below a context, in lower case. The whole value at that path is read.
Path: TypeAlias = tuple[str, ...]


def redacted_input(name: str, node: Node | None, type: str | None) -> Scalar:
    """Returns an input's value, or UNKNOWN_VALUE if it is no scalar or may be a secret."""
    if node is None:
        return False if type == "boolean" else 0 if type == "number" else ""
    value = to_data(node)
    if isinstance(value, list | dict) or _is_password((name,), value):
        return UNKNOWN_VALUE
    return to_text(value) if type == "string" or value is None else value


def redacted_triggers(on: Triggers, trees: Iterable[tree.Node]) -> Triggers:
    """Keeps an input's default and options only if `trees` read it, and they are no secrets."""
    read = inputs_read(trees)

    def keeps(name: str, text: str) -> bool:
        is_flag = text in ("true", "false")
        return not read.isdisjoint((name, "")) and (is_flag or not _is_password((name,), text))

    kept = {event: select_values(filters, keeps) for event, filters in on.items()}
    for event in INPUT_EVENTS:
        if read and event in kept:  # Without the list, `with_read_inputs` would guess one.
            kept[event] = {INPUTS: (), **kept[event]}
    return kept


def _is_password(names: tuple[str, ...], value: Value) -> bool:
    """Whether a literal value may be a secret, judging by its text and the keys above it."""
    if not isinstance(value, str | int) or isinstance(value, bool):
        return False
    typed = re.sub(r"(?s)\$\{\{.*?\}\}", "", str(value)).strip()
    return bool(typed) and (any(is_secret(n, typed) for n in names) or may_hold_credentials(typed))


def redacted_legs(
    legs: Sequence[Leg], trees: Iterable[tree.Node]
) -> tuple[tuple[str, FrozenJson], ...]:
    """Returns each leg's name and the values that `trees` read, with secrets removed from both."""
    paths = {path for each in trees for path in paths_read("matrix", each)} if legs else set()
    # The legs share the values of their matrix, so each is searched for passwords only once.
    searched: dict[tuple[str, int], tuple[FrozenJson, list[str]]] = {}
    kept = []
    for name, values in legs:
        safe: dict[str, FrozenJson] = {}
        passwords: list[str] = []
        for key, value in values.items():
            if (cell := (key, id(value))) not in searched:
                found: list[str] = []
                searched[cell] = _without_passwords((key,), value, found), found
            safe[key], found = searched[cell]
            passwords += found
        shown = name
        for password in sorted(passwords, key=len, reverse=True):
            shown = shown.replace(password, MASK)
        kept.append((shown, _pruned(safe, paths)))
    return tuple(kept)


def _pruned(value: FrozenJson, paths: set[Path]) -> FrozenJson:
    if () in paths:
        return value
    if not isinstance(value, Mapping):  # A scalar or a list has no properties to keep.
        return value if value == UNKNOWN_VALUE else None
    below: dict[str, set[Path]] = {}
    for path in paths:
        below.setdefault(path[0], set()).add(path[1:])
    return FrozenMap({k: _pruned(value[k], below[k.lower()]) for k in value if k.lower() in below})


def _without_passwords(names: tuple[str, ...], value: Value, passwords: list[str]) -> FrozenJson:
    """Returns a matrix value with its secrets replaced, and appends them to `passwords`."""
    if _is_password(names, value):
        passwords.append(to_text(value))
        return UNKNOWN_VALUE
    if isinstance(value, Scalar):
        return value
    if isinstance(value, Unknown):
        return UNKNOWN_VALUE
    if isinstance(value, Mapping):
        return FrozenMap(
            {key: _without_passwords((*names, key), each, passwords) for key, each in value.items()}
        )
    return tuple(_without_passwords(names, each, passwords) for each in members(value))
