"""Matches the glob patterns of branch, tag and path filters, without backtracking."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

_PART = re.compile(
    r"""
      (?P<folders>(?<![^/])\*\*/) | (?P<stars>\*\*?)
    | (?: \[(?P<set>(?:[a-z]-[a-z]|[A-Z]-[A-Z]|[0-9]-[0-9]|[^\[\]\\!^-])++)\]
        | \\(?P<escaped>.) | (?P<plain>[^\[\\?+*]+(?![?+])|[^\[\\?+]) ) (?P<count>[?+]?)
    """,
    re.VERBOSE | re.DOTALL,
)
_RANGE = re.compile(r"(.)(?:-(.))?", re.DOTALL)


class _State(NamedTuple):
    """A state of a pattern's automaton. Its moves are distances to later states."""

    characters: str  # the characters that the state accepts
    negated: bool = False  # if true, it accepts every other character instead
    move: int = 1  # where an accepted character leads; 0 repeats the state
    skips: tuple[int, ...] = ()  # where it leads without a character


class FilterPattern(NamedTuple):
    """A pattern, without its leading `!`."""

    states: tuple[_State, ...]
    prefix: str  # the text with which every match starts
    exact: bool  # whether the prefix is the only match

    def matches(self, text: str) -> bool:
        """Returns whether the whole text matches. It reads each character once."""
        return len(self.states) in self.after(text)

    def after(self, text: str, start: frozenset[int] | None = None) -> frozenset[int]:
        """Returns the states that are active after a text. `len(states)` among them is a match."""
        active = self._reach([0]) if start is None else start
        for character in text:
            if not active:
                break
            active = self._reach(
                index + state.move
                for index in active
                if index < len(self.states)
                and (character in (state := self.states[index]).characters) != state.negated
            )
        return frozenset(active)

    def _reach(self, indexes: Iterable[int]) -> set[int]:
        """Returns these states and all states reachable from them without reading a character."""
        reached: set[int] = set()
        stack = list(indexes)
        while stack:
            if (index := stack.pop()) not in reached:
                reached.add(index)
                if index < len(self.states):
                    stack.extend(index + skip for skip in self.states[index].skips)
        return reached


def _repeat(characters: str, negated: bool = False) -> _State:
    """Returns the state that accepts any number of these characters, or of all others."""
    return _State(characters, negated, move=0, skips=(1,))


@lru_cache(maxsize=256)
def parse_pattern(text: str) -> FilterPattern | None:
    """Returns the parsed pattern, or None for undocumented syntax such as `[a` or `*+`."""
    states: list[_State] = []
    prefix: list[str] = []
    exact, offset = True, 0
    while offset < len(text):
        if (match := _PART.match(text, offset)) is None:
            return None
        offset = match.end()
        literal, count = match["plain"] or match["escaped"] or "", match["count"]
        if exact and literal and count != "?":
            prefix.append(literal)
        exact = exact and bool(literal) and not count
        if match["folders"]:
            states += [_State("", skips=(1, 3)), _repeat("", negated=True), _State("/")]
        elif match["stars"]:
            states.append(_repeat("/" if match["stars"] == "*" else "", negated=True))
        else:
            states += map(_State, literal[:-1])  # A count applies to the last character.
            characters = literal[-1:] or "".join(
                chr(code)
                for first, last in _RANGE.findall(match["set"])
                for code in range(ord(first), ord(last or first) + 1)
            )
            states.append(_State(characters, skips=(1,) if count == "?" else ()))
            if count == "+":
                states.append(_repeat(characters))
    return FilterPattern(tuple(states), "".join(prefix), exact)


def selects(patterns: Sequence[str], texts: Iterable[str]) -> set[bool | None]:
    """Returns the set of answers to "does the filter select this text?". The last match decides.

    An answer is None if it depends on an invalid pattern.
    """
    parsed = [(parse_pattern(p.removeprefix("!")), not p.startswith("!")) for p in patterns[::-1]]

    def answer(text: str) -> bool | None:
        for pattern, positive in parsed:
            if pattern is None or pattern.matches(text):
                return None if pattern is None else positive
        return False

    return set(map(answer, texts))


def sample(pattern: str) -> str:
    """Returns a text that a pattern is likely to match."""
    wildcard = r"\*+|\[(.)[^\]]*\]|\\(.)|([+?])"
    return re.sub(wildcard, lambda match: "" if match[3] else match[1] or match[2] or "1", pattern)
