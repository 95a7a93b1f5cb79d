"""Finds the steps whose path patterns overlap, using an index to avoid comparing all pairs."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial, reduce
from operator import or_
from typing import TYPE_CHECKING

from ...manifest.capabilities import Access
from .globs import PathShape, known_start
from .path_patterns import ANYWHERE, PathPattern, Region, regions

if TYPE_CHECKING:
    from ..json_types import OnOverlap

MAX_COMPARISONS = 500_000
_FEW = 8  # up to this many regions are compared without an index


def _name_key(depth: int, direction: int, shape: PathShape) -> str:
    """Returns the known start of a name that is before any `**`, or with -1, its known end."""
    is_known = depth < len(shape.names) and "**" not in shape.names[: depth + 1]
    return known_start(shape.names[depth][::direction]) if is_known else ""


def _file_key(direction: int, shape: PathShape) -> str:
    is_known = shape.file and "." not in "".join(shape.names[:-1])
    return known_start(shape.file[::direction]) if is_known else ""


# If two shapes may overlap, then one's key is a prefix of the other's.
_KEYS: list[Callable[[PathShape], str]] = [
    lambda shape: shape.root,
    *(partial(_file_key, direction) for direction in (-1, 1)),
    *(partial(_name_key, depth, direction) for depth in range(6) for direction in (1, -1)),
]


class _Column:
    """Regions, grouped by one key."""

    def __init__(self, entries: Iterable[Region], key: Callable[[PathShape], str]) -> None:
        self._with_key: dict[str, _Index] = defaultdict(lambda: _Index([]))
        for region in entries:
            self._with_key[key(region.shape)].regions.append(region)
        self._keys = sorted(self._with_key)
        self._lengths = sorted(set(map(len, self._keys)))
        self._with_longer_key: dict[range, _Index] = {}  # by their positions in `_keys`

    def groups(self, text: str) -> list[_Index]:
        """Returns the regions whose key is a prefix of the text, or starts with it."""
        size, keys, first = len(text), self._keys, bisect_right(self._keys, text)
        lengths = self._lengths[: bisect_right(self._lengths, size)]
        groups = [group for n in lengths if (group := self._with_key.get(text[:n]))]
        if first < len(keys) and keys[first].startswith(text):
            rows = range(first, bisect_right(keys, text, first, key=lambda key: key[:size]))
            if rows not in self._with_longer_key:
                entries = [each for row in rows for each in self._with_key[keys[row]].regions]
                self._with_longer_key[rows] = _Index(entries)
            groups.append(self._with_longer_key[rows])
        return groups


class _Index:
    """An index of regions. It builds the column for each key on first use."""

    def __init__(self, entries: list[Region]) -> None:
        self.regions = entries
        self._columns: dict[int, _Column] = {}

    def search(self, shape: PathShape, first_key: int = 0) -> list[_Index]:
        """Returns the groups of regions that no key rules out. Each key narrows those before it."""
        for number in range(first_key, len(_KEYS)) if len(self.regions) > _FEW else ():
            if text := _KEYS[number](shape):
                if number not in self._columns:
                    self._columns[number] = _Column(self.regions, _KEYS[number])
                groups = self._columns[number].groups(text)
                if _size(groups) < len(self.regions):
                    return [part for each in groups for part in each.search(shape, number + 1)]
        return [self]


def _size(groups: list[_Index]) -> int:
    return sum([len(group.regions) for group in groups])


class Footprint:
    """The files that a step reads and writes. A removal counts as a write."""

    def __init__(
        self, patterns: Mapping[Access, Sequence[PathPattern]], on_overlap: OnOverlap
    ) -> None:
        self.reads = regions(patterns["reads"])
        self.writes = regions(patterns["writes"]) + regions(patterns["removes"])
        self.on_overlap = on_overlap

    @cached_property
    def _written(self) -> _Index:
        return _Index(self.writes)

    def shared_path(self, touched: Iterable[Region]) -> str:
        """Finds a region that overlaps this step's writes, and returns the narrower pattern.

        The result is for display, so a URL is cut off after its scheme to hide any password.
        """
        for theirs in touched:
            for ours in (r for group in self._written.search(theirs.shape) for r in group.regions):
                if ours.overlaps(theirs):
                    narrower = max(ours, theirs, key=lambda region: len(region.shape.root))
                    scheme, is_url, _ = narrower.text.partition(":/")
                    return f"{scheme}://..." if is_url else narrower.text
        return ANYWHERE.text


class Writers:
    """An index from regions to the steps that write them. Sets of steps are bit sets."""

    def __init__(self, footprints: Mapping[int, Footprint]) -> None:
        self._steps: dict[Region, int] = {}
        for step, footprint in footprints.items():
            for region in footprint.writes:
                self._steps[region] = self._steps.get(region, 0) | 1 << step
        self._index = _Index(list(self._steps))
        self._cache: dict[Region, int] = {}
        self._group_writers: dict[_Index, int] = {}
        self._comparisons = 0

    def of(self, touched: Iterable[Region]) -> int:
        """Returns the steps that write any of these regions."""
        steps = 0
        for region in touched:
            steps |= self._cache[region] if region in self._cache else self._search(region)
        return steps

    def _search(self, region: Region) -> int:
        groups = self._index.search(region.shape)
        many = _size(groups) > _FEW
        steps = 0
        for group in groups:
            if many and self._comparisons > MAX_COMPARISONS:
                steps |= self._all_of(group)  # Past the budget, all are taken to overlap.
                continue
            for other in group.regions:
                steps |= self._steps[other] if region.overlaps(other) else 0
                self._comparisons += many * (1 + len(region.exclusions) + len(other.exclusions))
        if many:
            self._cache[region] = steps
        return steps

    def _all_of(self, group: _Index) -> int:
        if group not in self._group_writers:
            self._group_writers[group] = reduce(or_, map(self._steps.__getitem__, group.regions), 0)
        return self._group_writers[group]
