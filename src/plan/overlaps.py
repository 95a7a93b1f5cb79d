"""Finds the steps whose places overlap, without comparing those that are unrelated."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain

from .globs import Shape
from .places import ANYWHERE, Place, Region, regions

MAX_COMPARISONS = 1_000_000
_FEW = 8


def _lead(depth: int, side: int, shape: Shape) -> str:
    return shape.lead[depth][side] if depth < len(shape.lead) else ""


def _file(side: int, shape: Shape) -> str:
    return shape.file[side] if shape.file and not shape.dotted else ""


# Where two shapes meet, each of these gives two texts of which one starts with the other.
_KEYS: list[Callable[[Shape], str]] = [
    lambda shape: shape.root,
    *(partial(_file, side) for side in (1, 0)),
    *(partial(_lead, depth, side) for depth in range(6) for side in (0, 1)),
]


class _Column:
    """Regions, sorted by one key."""

    def __init__(self, entries: Iterable[Region], key: Callable[[Shape], str]) -> None:
        self.regions = sorted(entries, key=lambda region: key(region.shape))
        self._keys = [key(region.shape) for region in self.regions]
        self._lengths = sorted(set(map(len, self._keys)))
        self._rows: dict[str, range] = {}
        for row, text in enumerate(self._keys):
            self._rows[text] = range(self._rows.get(text, range(row, row)).start, row + 1)

    def rows(self, text: str) -> list[range]:
        """Returns the rows whose key starts with the text, or is a start of it."""
        size, first = len(text), bisect_right(self._keys, text)
        longer = range(first, bisect_right(self._keys, text, first, key=lambda key: key[:size]))
        starts = (text[:length] for length in self._lengths[: bisect_right(self._lengths, size)])
        return [*(self._rows[start] for start in starts if start in self._rows), longer]


class _Index:
    """Regions, sorted by each key that a search has called for."""

    def __init__(self, entries: Iterable[Region]) -> None:
        self._regions = list(entries)
        self._columns: dict[int, _Column] = {}

    def candidates(self, region: Region) -> tuple[int, Iterable[Region]]:
        """Returns the regions that the most telling key does not rule out, and their number."""
        fewest = len(self._regions)
        best: Iterable[Region] = self._regions
        for number, key in enumerate(_KEYS):
            if fewest <= _FEW:
                break
            if text := key(region.shape):
                if number not in self._columns:
                    self._columns[number] = _Column(self._regions, key)
                column = self._columns[number]
                rows = column.rows(text)
                if (size := sum(map(len, rows))) < fewest:
                    fewest, best = size, map(column.regions.__getitem__, chain(*rows))
        return fewest, best


class Footprint:
    """What a step touches. A removal counts as a write."""

    def __init__(self, places: Mapping[str, Sequence[Place]], on_overlap: str) -> None:
        self.reads = regions(places["reads"])
        self.writes = regions(places["writes"]) + regions(places["removes"])
        self.on_overlap = on_overlap

    @cached_property
    def _written(self) -> _Index:
        return _Index(self.writes)

    def shared_path(self, touched: Iterable[Region]) -> str:
        """Returns the narrower of two places that overlap: one of these, and one that it writes."""
        for theirs in touched:
            for ours in self._written.candidates(theirs)[1]:
                if ours.overlaps(theirs):
                    return max(ours, theirs, key=lambda region: len(region.shape.root)).text
        return ANYWHERE.text


class Writers:
    """Answers "which steps write here?". Steps are numbers, and sets of them are bit sets."""

    def __init__(self, footprints: Mapping[int, Footprint]) -> None:
        self._steps: dict[Region, int] = {}
        self._everyone = 0
        for step, footprint in footprints.items():
            bit = 1 << step
            self._everyone |= bit if footprint.writes else 0
            for region in footprint.writes:
                self._steps[region] = self._steps[region] | bit if region in self._steps else bit
        self._index = _Index(self._steps)
        self._known: dict[Region, int] = {}
        self._comparisons = 0

    def of(self, touched: Iterable[Region]) -> int:
        steps = 0
        for region in touched:
            steps |= self._known[region] if region in self._known else self._search(region)
        return steps

    def _search(self, region: Region) -> int:
        size, candidates = self._index.candidates(region)
        if size > _FEW and self._comparisons > MAX_COMPARISONS:
            return self._everyone  # What there is no time to rule out is in doubt.
        steps = 0
        for other in candidates:
            if region.overlaps(other):
                steps |= self._steps[other]
            self._comparisons += (size > _FEW) * (1 + len(region.exclusions + other.exclusions))
        if size > _FEW:
            self._known[region] = steps
        return steps
