"""Expands a job's `strategy.matrix` into its legs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from math import prod
from typing import NamedTuple, TypeAlias

from .expressions.evaluator import lookup
from .expressions.values import Leaf, Unknown, Value, equals, find_key, members, to_text

MAX_LEGS = 256
_MAX_STEPS = 200_000

Row: TypeAlias = Mapping[str, Value]
MATRIX_ADVICE = {  # for each kind of error
    "wrong-type": "write each axis as a list, and each entry as a mapping",
    "empty-axis": "give it a value, or remove it",
    "empty-entry": "remove the entry",
    "not-an-axis": 'name an axis; "exclude" does not see what "include" adds',
    "too-many-legs": f"split the job, so that each has at most {MAX_LEGS} legs",
}


class Leg(NamedTuple):
    """One run of a job."""

    name: str
    """The values that GitHub shows after the job's name: `3.12, ubuntu`. It need not be unique."""
    values: Row
    """The `matrix` context."""


class MatrixError(NamedTuple):
    """A reason for which GitHub refuses a matrix."""

    kind: str  # a key of MATRIX_ADVICE
    path: tuple[str | int, ...]
    """The keys and indexes from the matrix to the part at fault."""
    message: str


class _Undecided(Exception):
    """The legs depend on an unknown value, or finding them takes more than _MAX_STEPS."""


class Matrix:
    """A matrix, given as plain data with an Unknown for each expression."""

    def __init__(self, data: Value) -> None:
        self._data = data
        self._fields = fields = data if isinstance(data, Mapping) else {}
        self._axes = {key: fields[key] for key in axis_names(fields)}

    @cached_property
    def mistakes(self) -> list[MatrixError]:
        if not isinstance(self._data, Mapping | Unknown):
            return [MatrixError("wrong-type", (), "a matrix must be a mapping")]
        if mistakes := list(_mistakes(self._fields, self._axes)):
            return mistakes
        # A check seldom needs the legs, so they are only counted if there could be too many.
        rows = prod(len(members(values)) for values in self._axes.values())
        most = rows + len(members(self._fields.get("include")))
        if most > MAX_LEGS and len(self._expanded or ()) > MAX_LEGS:
            return [MatrixError("too-many-legs", (), f"a matrix may have at most {MAX_LEGS} legs")]
        return []

    @property
    def legs(self) -> tuple[Leg, ...] | None:
        """The legs, or None if the matrix has mistakes or they cannot be known."""
        return None if self.mistakes else self._expanded

    @property
    def keys(self) -> list[str]:
        """The axes, and the keys that `include` adds."""
        entries = (e for e in members(self._fields.get("include")) if isinstance(e, Mapping))
        return [key for each in (self._axes, *entries) for key in each]

    @cached_property
    def _expanded(self) -> tuple[Leg, ...] | None:
        if any(isinstance(value, Unknown) for value in (self._data, *self._fields.values())):
            return None
        try:
            rows = _rows(self._axes, _entries(self._fields.get("exclude")))
            return tuple(_legs(self._axes, rows, _entries(self._fields.get("include"))))
        except _Undecided:
            return None


def axis_names(keys: Iterable[str]) -> list[str]:
    """Returns those keys of a matrix that are axes."""
    return [key for key in keys if key not in ("include", "exclude")]


def gives_no_legs(value: Value) -> bool:
    """Whether a computed matrix, axis or `include` is certainly empty, which fails its job."""
    if isinstance(value, Mapping):
        matrix = Matrix(value)
        return matrix.legs == () or any(each.kind == "empty-axis" for each in matrix.mistakes)
    return isinstance(value, list | tuple) and not value


def _mistakes(matrix: Row, axes: Row) -> Iterator[MatrixError]:
    for key, items in matrix.items():
        if isinstance(items, Unknown):
            continue
        if not isinstance(items, list | tuple):
            yield MatrixError("wrong-type", (key,), f"'{key}' must be a list")
        elif key not in axes:
            for index, entry in enumerate(items):
                yield from _entry_mistakes(key, index, entry, axes)
        elif not items:
            yield MatrixError("empty-axis", (key,), f"the axis '{key}' has no values")


def _entry_mistakes(key: str, index: int, entry: Value, axes: Row) -> Iterator[MatrixError]:
    if not isinstance(entry, Mapping | Unknown):
        yield MatrixError("wrong-type", (key, index), f"an entry of '{key}' must be a mapping")
    elif not entry:
        yield MatrixError("empty-entry", (key, index), f"an entry of '{key}' must not be empty")
    elif key == "exclude" and isinstance(entry, Mapping):
        for name in entry:
            if find_key(axes, name) is None:
                message = f"'{name}' is not an axis of this matrix"
                yield MatrixError("not-an-axis", (key, index, name), message)


def _entries(items: Value) -> list[Row]:
    entries = [entry for entry in members(items) if isinstance(entry, Mapping)]
    if len(entries) < len(members(items)):
        raise _Undecided
    return entries


def _matches(value: Value, pattern: Value) -> bool:
    """Returns whether each scalar in the pattern equals what the value has in that position."""
    if isinstance(pattern, Leaf):
        if (answer := equals(value, pattern)) is None:
            raise _Undecided
        return answer
    parts = pattern.items() if isinstance(pattern, Mapping) else enumerate(pattern)
    return all(_matches(next(iter(lookup(value, key)), None), part) for key, part in parts)


def _rows(axes: Row, excludes: Sequence[Row]) -> list[Row]:
    """Returns the rows that are not excluded. Stops as soon as there are more than MAX_LEGS."""
    # A set of `exclude` entries is a bit mask. Each column pairs an axis's values with the entries
    # that can still match them. `pending[depth]` holds the entries that test a later axis.
    columns: list[list[tuple[Value, int]]] = []
    pending = [0]
    for name, values in reversed(list(axes.items())):
        patterns = {1 << i: p for i, entry in enumerate(excludes) for p in lookup(entry, name)}
        pending.append(pending[-1] | sum(patterns))
        columns.append(
            [
                (value, ~sum(bit for bit, p in patterns.items() if not _matches(value, p)))
                for value in members(values)
            ]
        )
    columns.reverse()
    pending.reverse()
    rows: list[Row] = []
    stack: list[tuple[tuple[Value, ...], int]] = [((), pending[0])] if axes else []
    steps = 0
    while stack and len(rows) <= MAX_LEGS:
        chosen, matching = stack.pop()
        depth = len(chosen)
        if matching & ~pending[depth]:
            continue
        if depth == len(columns):
            rows.append(dict(zip(axes, chosen, strict=True)))
            continue
        if (steps := steps + len(columns[depth])) > _MAX_STEPS:
            raise _Undecided
        stack.extend(((*chosen, value), matching & kept) for value, kept in columns[depth][::-1])
    return rows


def _legs(axes: Row, rows: list[Row], includes: Sequence[Row]) -> list[Leg]:
    extras: list[dict[str, Value]] = [{} for _ in rows]
    added = []
    for entry in includes:
        pattern = {key: value for key, value in entry.items() if find_key(axes, key) is not None}
        matched = list(range(len(rows)))
        for key, wanted in pattern.items():
            axis = find_key(axes, key) or key
            matched = [index for index in matched if _matches(rows[index][axis], wanted)]
        for index in matched:
            for key in entry:
                if key not in pattern:
                    extras[index][find_key(extras[index], key) or key] = entry[key]
        if not matched:
            added.append({**pattern, **entry})
    extended = [
        Leg(_name(row), {**row, **extra} if extra else row)
        for row, extra in zip(rows, extras, strict=True)
    ]
    return extended + [Leg(_name(row), row) for row in added]


def _name(value: Value) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Leaf):
        return "?" if isinstance(value, Unknown) else to_text(value)
    return ", ".join(filter(None, map(_name, members(value))))
