"""Suggests corrections for typos. Stays fast with many names and many typos."""

from collections.abc import Collection, Iterable
from functools import cached_property
from unicodedata import normalize

from .errors import InputError
from .wording import did_you_mean, quote, quote_all

_LONGEST = 64
_FULL_COMPARISONS = 2_000
_MAX_WORDS = 20_000


class Speller:
    """Suggests names for misspelt words.

    After a fixed number of full comparisons, it only finds names that are one typo away. After
    `max_words`, by default far more than a report lists, it suggests nothing.
    """

    def __init__(self, names: Iterable[str], max_words: int | None = _MAX_WORDS) -> None:
        self._given, self._max_words = names, max_words
        self._budget = _FULL_COMPARISONS
        self._answers: dict[str, list[str]] = {}

    def closest(self, word: str, other_than: str | None = None) -> str | None:
        """Returns the most similar name, or None if none is close."""
        if word not in self._answers:
            if len(self._answers) == self._max_words:
                return None
            plain = normalize("NFKC", word).lower() if len(word) <= _LONGEST else ""
            self._answers[word] = self._two_best(plain) if plain else []
        return next((name for name in self._answers[word] if name != other_than), None)

    def one_slip_from(self, word: str) -> str | None:
        """Returns a name that differs in case, or by a character dropped, added or moved.

        A replaced character does not count, because `path` is not a typo of `auth`.
        """
        lower = word.lower()
        if lower in self._names or not 4 <= len(word) <= _LONGEST:
            return self._names.get(lower)
        if len(set(lower) - self._characters) > 1:  # One typo adds at most one character.
            return None
        for name in self._one_typo_away(lower):
            if len(name) != len(lower) or sorted(name) == sorted(lower):
                return self._names[name]
        return None

    def _two_best(self, word: str) -> list[str]:
        if word in self._names:
            return [self._names[word]]
        candidates: Iterable[str] = self._names
        if self._budget >= len(self._names):
            self._budget -= len(self._names)
        else:
            candidates = self._one_typo_away(word)
        scores = {name: score for name in candidates if (score := _score(word, name))}
        return [self._names[name] for name in sorted(scores, key=scores.__getitem__)[:2]]

    def _one_typo_away(self, word: str) -> Iterable[str]:
        return dict.fromkeys(filter(None, map(self._by_variant.get, _variants(word))))

    @cached_property
    def _names(self) -> dict[str, str]:
        return {name.lower(): name for name in self._given if 0 < len(name) <= _LONGEST}

    @cached_property
    def _characters(self) -> set[str]:
        return set().union(*self._names)

    @cached_property
    def _by_variant(self) -> dict[str, str]:
        """Index for finding names that are one typo away."""
        index = {variant: name for name in reversed(self._names) for variant in _variants(name)}
        return index | {name: name for name in self._names}


def _variants(word: str) -> list[str]:
    return [word, *[word[:index] + word[index + 1 :] for index in range(len(word))]]


def _score(word: str, name: str) -> float | None:
    """Returns a score that is lower for a closer name, or None if it is too far to suggest."""
    longer, gap = max(len(word), len(name)), abs(len(word) - len(name))
    allowed = min(max(longer // 3, 1), longer - 1)
    if gap <= allowed and (distance := _distance(word, name)) <= allowed:
        return distance
    if longer - gap >= 4 and (word in name or name in word):
        return _LONGEST / 2 + gap / 4
    return None


def _distance(one: str, other: str) -> float:
    """Returns the edit distance. Swapping two adjacent characters costs a little under one edit."""
    start, end, shorter = 0, 0, min(len(one), len(other))
    while start < shorter and one[start] == other[start]:
        start += 1
    while end < shorter - start and one[-1 - end] == other[-1 - end]:
        end += 1
    one, other = one[start : len(one) - end], other[start : len(other) - end]
    older: list[float] = []
    previous: list[float] = list(range(len(other) + 1))
    for row, char in enumerate(one):
        current: list[float] = [row + 1]
        for column, facing in enumerate(other):
            cost = min(
                previous[column + 1] + 1, current[column] + 1, previous[column] + (char != facing)
            )
            if row and column and char == other[column - 1] and facing == one[row - 1]:
                cost = min(cost, older[column - 1] + 0.9)
            current.append(cost)
        older, previous = previous, current
    return previous[-1]


def require(noun: str, name: str, known: Collection[str], otherwise: str = "") -> None:
    """Raises InputError unless the name is known."""
    if name not in known:
        raise InputError(unknown_name(noun, name, known, otherwise))


def unknown_name(noun: str, name: str, known: Collection[str], otherwise: str = "") -> str:
    """Returns the error message. With no close name, it gives `otherwise` or lists the names."""
    listed = otherwise or f"the {noun}s are {quote_all(known) or 'none'}"
    return f"there is no {noun} {quote(name)}; {did_you_mean(Speller(known).closest(name), listed)}"
