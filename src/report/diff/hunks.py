"""Finds where two texts differ, word by word, in near-linear time.

The words that each text has once anchor the comparison, as in patience diff. Between them, it goes
on from each difference to the nearest words that agree. difflib takes quadratic time or worse.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

_WORD = re.compile(r'[^\s\\,"]+|\\u\w{4}|\\.|.', re.DOTALL)  # in text with JSON's escapes
_AGREEING = 3  # words and separators in a row, which end a difference


class Hunk(NamedTuple):
    """A half-open range of the old text, and the range of the new one that replaces it."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def hunks(old: str, new: str) -> list[Hunk]:
    """Returns the differences in order. All that lies between them is equal."""
    were, are = _WORD.findall(old), _WORD.findall(new)
    old_at, new_at = ([0, *accumulate(map(len, words))] for words in (were, are))
    result, i, j = [], 0, 0
    for end_i, end_j in [*_anchors(were, are), (len(were), len(are))]:
        for a, b, c, d in _scan(were[i:end_i], are[j:end_j]):
            result.append(Hunk(old_at[i + a], old_at[i + b], new_at[j + c], new_at[j + d]))
        i, j = end_i + 1, end_j + 1
    return result


def merged(parts: Iterable[Hunk], gap: int) -> list[Hunk]:
    """Returns the hunks, with those joined that are at most `gap` characters apart."""
    result: list[Hunk] = []
    for hunk in parts:
        if result and hunk.old_start - result[-1].old_end <= gap:
            result[-1] = result[-1]._replace(old_end=hunk.old_end, new_end=hunk.new_end)
        else:
            result.append(hunk)
    return result


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """Returns the indexes of the most words that each side has once, and in the same order."""
    old_counts, new_counts = Counter(old), Counter(new)
    indexes = {w: j for j, w in enumerate(new) if new_counts[w] == 1 == old_counts[w] and w != " "}
    ends: list[int] = []  # for each length, the least index at which such a sequence ends
    links: dict[int, tuple[int, int | None]] = {}  # its old index, and the anchor before it
    for i, word in enumerate(old):
        if (j := indexes.get(word)) is not None:
            length = bisect_left(ends, j)
            links[j] = i, ends[length - 1] if length else None
            ends[length : length + 1] = [j]
    anchors, last = [], ends[-1] if ends else None
    while last is not None:
        anchors.append((links[last][0], last))
        last = links[last][1]
    return anchors[::-1]


def _scan(old: list[str], new: list[str]) -> Iterator[Hunk]:
    """Yields the differences as ranges of indexes. It shortens both lists."""
    while old and new and old[-1] == new[-1]:
        del old[-1], new[-1]
    i = j = 0
    while i < len(old) or j < len(new):
        if old[i : i + 1] == new[j : j + 1]:
            i, j = i + 1, j + 1
        else:
            end_i, end_j = _next_agreement(old, new, i, j)
            yield Hunk(i, end_i, j, end_j)
            i, j = end_i, end_j


def _next_agreement(old: list[str], new: list[str], i: int, j: int) -> tuple[int, int]:
    """Returns the nearest indexes from which both agree, in time that grows with their distance."""
    old_seen: dict[tuple[str, ...], int] = {}
    new_seen: dict[tuple[str, ...], int] = {}
    for distance in range(max(len(old) - i, len(new) - j)):
        a, b = i + distance, j + distance
        were, are = tuple(old[a : a + _AGREEING]), tuple(new[b : b + _AGREEING])
        if were == are:
            return a, b
        if were and were in new_seen:
            return a, new_seen[were]
        if are and are in old_seen:
            return old_seen[are], b
        old_seen.setdefault(were, a)
        new_seen.setdefault(are, b)
    return len(old), len(new)
