"""Reads and type-checks the fields of a YAML mapping. Keys that GitHub may add are allowed."""

import re
from collections.abc import Mapping as Table
from functools import cache, lru_cache
from typing import TypeVar

from ....diagnostics import Diagnostic
from ....diagnostics.spelling import Speller
from ....diagnostics.wording import quote_all
from ....syntax.yaml.edits import guess
from ....syntax.yaml.nodes import (
    Mapping,
    Node,
    Scalar,
    Sequence,
    excerpt,
    is_null,
    text_of,
    value_or_key,
)
from ..codes import (
    ForbiddenFieldError,
    InvalidWorkflowValueError,
    MissingWorkflowFieldError,
    UnknownWorkflowFieldError,
    WrongWorkflowTypeError,
)
from . import keys

_Node = TypeVar("_Node", Scalar, Sequence, Mapping)
_KINDS: Table[type, tuple[str, str]] = {
    Scalar: ("string", "write a single value"),
    Sequence: ("array", 'write each item on a line of its own, after "- "'),
    Mapping: ("object", 'write "name: value" on each line below it'),
}
_NO_MERGE = "write the entries out, or make the whole value an alias"
# Typos that the speller misses, because they are too short or too different.
_TYPOS = {"branch": "branches", "tag": "tags", "use": "uses", "job": "jobs", "iff": "if"}


@lru_cache(maxsize=1024)
def typo_for(key: str, names: tuple[str, ...]) -> str | None:
    """Returns the name of which `key` is a typo, or None."""
    if _TYPOS.get(key) in names:
        return _TYPOS[key]
    plain = key.partition(":")[0].replace("_", "-")
    meant = _speller(names).one_slip_from(plain)
    return meant and next(name for name in names if name.replace("_", "-") == meant)


@cache
def _speller(names: tuple[str, ...]) -> Speller:
    return Speller([name.replace("_", "-") for name in names])


def _short_typo_for(key: str, names: tuple[str, ...]) -> str | None:
    """Returns a name that is too short for the speller, if `key` drops or reorders its letters."""
    for name in (each for each in names if len(each) < 5):
        shorter = (name[:index] + name[index + 1 :] for index in range(len(name)))
        if key in shorter or sorted(key) == sorted(name):
            return name
    return None


def is_expression(node: Node | None) -> bool:
    return isinstance(node, Scalar) and "${{" in node.text


def _home(key: Scalar, value: Node) -> str | None:
    """Returns where a stray key belongs, or None if GitHub has no such key."""
    is_job = isinstance(value, Mapping) and not value.entries.keys().isdisjoint(("steps", "uses"))
    return keys.HOMES.get(key.text) or ('under "jobs"' if is_job else None)


class FieldReader:
    """Reads one mapping. An invalid or misspelt field is reported and added to `unknown`.

    `names` are its keys. If it is `closed`, every other key is an error.
    """

    def __init__(
        self,
        node: Mapping,
        names: tuple[str, ...],
        diagnostics: list[Diagnostic],
        prefix: str = "",
        job_id: str | None = None,
        closed: bool = False,
    ) -> None:
        self.node = node
        self.unknown = {key.text for key, _ in node.repeated} if node.repeated else set()
        self._diagnostics, self._prefix, self._job_id = diagnostics, prefix, job_id
        self._parent, self._is_job = prefix[:-1], job_id is not None and not prefix
        self._has_wrong_key = False
        for name in node.entries:
            if name not in names:
                self._check_key(*node.entries[name], names, closed)

    @property
    def first_key(self) -> Node:
        """Where a missing field is reported."""
        return next((key for key, _ in self.node.entries.values()), self.node)

    def _check_key(self, key: Scalar, value: Node, names: tuple[str, ...], closed: bool) -> None:
        """Reports a key that is not one of `names`, unless it may be one that GitHub has added."""
        if key.text == "<<":
            self.unknown.update(names)
            self.invalid("<<", key, "is a merge key, which GitHub does not read", _NO_MERGE)
            return
        home, meant = None, typo_for(key.text, names) if names else None
        # GitHub refuses every other key in these, so a weak resemblance is enough.
        if names in (keys.WORKFLOW, keys.ON, keys.JOB, keys.STEP):
            home = _home(key, value)
            meant = None if key.text in keys.HOMES else meant or _short_typo_for(key.text, names)
            closed = not re.fullmatch(r"[a-z][a-z0-9_-]*", key.text)
        if meant or home or (closed and not is_expression(key)):
            # A misplaced line may have taken any field with it.
            self.unknown.update([meant] if meant else names if home else ())
            self._has_wrong_key |= not meant
            where = key.text, self._parent, self._job_id
            error = UnknownWorkflowFieldError(*where, meant, None if meant else home, names, at=key)
            self._diagnostics.append(error.replace(_in_step=self._is_job, fix=guess(key, meant)))

    def get(self, name: str, kind: type[_Node], *, computed: bool = False) -> _Node | None:
        """Returns a field's node if it is of that kind. A `computed` one may be an expression."""
        if name not in self.node.entries:
            return None
        if is_null(node := self.node.entries[name][1]) or (computed and is_expression(node)):
            return None
        return node if isinstance(node, kind) else self.expect(name, node, kind)

    def is_open(self, name: str) -> bool:
        """Whether a field's value is not known, because it is broken or an expression."""
        return name in self.unknown or is_expression(self.node.get(name))

    def expect(self, name: str, node: Node, kind: type[_Node]) -> _Node | None:
        """Returns the node if it has the expected kind. Otherwise reports it and returns None."""
        if isinstance(node, kind) and not is_null(node):
            return node
        self.wrong_type(name, node, *_KINDS[kind])
        return None

    def texts(self, name: str) -> list[Scalar]:
        """Returns the items of a field that is either one string or a list of strings."""
        node = self.node.get(name)
        if node is None or is_null(node):
            return []
        if isinstance(node, Scalar):
            return [node]
        items = self.expect(name, node, Sequence)
        checked = [self.expect(name, item, Scalar) for item in items.items] if items else []
        return [item for item in checked if item]

    def values(self, name: str) -> None:
        """Checks that a field, if it is there, maps names to single values."""
        if name not in self.node.entries:
            return
        node = self.node.entries[name][1]
        is_computed = isinstance(node, Scalar) and node.text.lstrip().startswith("${{")
        if table := self.get(name, Mapping, computed=is_computed):
            for key, entry in table.entries.items():
                if not isinstance(entry[1], Scalar) and not is_expression(entry[0]):
                    self.expect(f"{name}.{key}", value_or_key(entry), Scalar)

    def flag(self, name: str) -> bool:
        """Returns whether a field is `true`. It must be that, `false` or an expression."""
        node = self.get(name, Scalar, computed=True)
        if node and node.text.lower() not in ("true", "false"):
            self.wrong_type(name, node, "boolean", "write true, false or an expression")
        return node is not None and node.text.lower() == "true"

    def choice(self, name: str, choices: tuple[str, ...]) -> None:
        """Checks that a field, if it is there, has one of these values."""
        if (node := self.get(name, Scalar)) and node.text not in choices:
            self.invalid(name, node, "has an unknown value", f"write {quote_all(choices, 'or')}")

    def require(self, name: str, example: str = "") -> None:
        """Reports a field that is absent, unless a key that was reported may stand for it."""
        if name not in self.node.entries and name not in self.unknown and not self._has_wrong_key:
            where = name, self._parent, self._job_id
            error = MissingWorkflowFieldError(*where, example, self._is_job, at=self.first_key)
            self._diagnostics.append(error)

    def forbid_empty(self, name: str, advice: str) -> None:
        """Reports a field that is there, but is null or empty text."""
        key, node = self.node.entries.get(name, (None, None))
        if key and isinstance(node, Scalar) and not text_of(node) and name not in self.unknown:
            self.invalid(name, key, "is empty", advice)

    def forbid(self, names: tuple[str, ...], here: str, home: str) -> None:
        """Reports the first of these fields that is there. `here` and `home` word the error."""
        for name in self.node.entries:
            if name in names:
                self.unknown.add(name)
                key, where = self.node.entries[name][0], (name, self._parent, self._job_id)
                error = ForbiddenFieldError(*where, None, f"in {home}", (), _here=here, at=key)
                self._diagnostics.append(error)
                return

    def below(
        self, name: str, names: tuple[str, ...] = (), closed: bool = False
    ) -> "FieldReader | None":
        """Returns a reader for a field, or None if it is no mapping."""
        node = self.node.get(name)
        return self.nested(name, node, names, closed) if isinstance(node, Mapping) else None

    def nested(
        self, name: str, node: Mapping, names: tuple[str, ...], closed: bool = False
    ) -> "FieldReader":
        """Returns a reader for a mapping that is in the field `name`."""
        prefix = f"{self._prefix}{name}."
        return FieldReader(node, names, self._diagnostics, prefix, self._job_id, closed)

    def wrong_type(self, name: str, node: Node, expected: str, advice: str) -> None:
        self.unknown.add(name)
        found = excerpt(node) if isinstance(node, Scalar) else None
        field = self._prefix + name
        self._diagnostics.append(
            WrongWorkflowTypeError(field, self._job_id, expected, node.kind, found, advice, at=node)
        )

    def invalid(self, name: str, node: Node, problem: str, advice: str) -> None:
        self.unknown.add(name)
        field = self._prefix + name
        self._diagnostics.append(
            InvalidWorkflowValueError(field, self._job_id, problem, None, advice, at=node)
        )
