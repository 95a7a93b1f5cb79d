"""Python's regular expressions, matched within a budget.

`re` cannot be stopped, and may take exponential time. So it parses a pattern and matches the
parts that leave no choice, and the choices are made here, where no state is tried twice.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any

from .budget import Budget, OverBudgetError

_Item = tuple[Any, Any]  # an operator of re's parser, and its argument
_Numbers = tuple[int, ...]
# What is left to match, the position, each open repeat's count, and each group's start and end.
_State = tuple["_Node | None", int, _Numbers, _Numbers]
_Node = Callable[["_Search", int, _Numbers, _Numbers], Iterable[_State]]

_CHARACTERS = {_parser.LITERAL, _parser.NOT_LITERAL, _parser.IN, _parser.ANY}
_FIXED = {*_CHARACTERS, _parser.AT, _parser.FAILURE}
_SCANNED = 100  # characters that `re` reads in the time of one operation
_REMEMBERED = 100_000  # states after which each costs an operation more, to bound the memory


class Matcher:
    """Remembers its verdicts."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self._verdicts: dict[tuple[str, str], bool] = {}

    def search(self, pattern: str, text: str) -> bool:
        """Returns whether `re.search` would find a match. Raises OverBudgetError."""
        self.budget.spend(1)
        if (pattern, text) not in self._verdicts:
            self.budget.spend(len(text) // _SCANNED)
            try:
                starts = _program(pattern).starts(text)
                end = _Search(text, self.budget).first(starts)
            except RecursionError:
                raise OverBudgetError from None
            self._verdicts[pattern, text] = end is not None
        return self._verdicts[pattern, text]


class _Search:
    def __init__(self, text: str, budget: Budget) -> None:
        self.text = text
        self.budget = budget
        self.shortest: dict[_State, int] = {}  # of a run that ends here, the least end offered

    def first(self, starts: Iterable[_State]) -> _State | None:
        """Returns the first state, in backtracking order, that has nothing left to match."""
        seen: set[_State] = set()
        stack, spend = [iter(starts)], self.budget.spend
        while stack:
            for state in stack[-1]:
                node, position, counts, marks = state
                spend(2 + len(marks) + len(counts) // 8 + len(seen) // _REMEMBERED)
                if node is None:
                    return state
                if state not in seen:
                    seen.add(state)
                    stack.append(iter(node(self, position, counts, marks)))
                    break
            else:
                stack.pop()
        return None

    def apart(self, node: _Node | None, position: int, marks: _Numbers) -> _State | None:
        """Returns the first match of a part that is not backtracked into."""
        return _Search(self.text, self.budget).first([(node, position, (), marks)])


class _Program:
    """A pattern as nodes, each of which gives the states that may follow it."""

    def __init__(self, pattern: str) -> None:
        items = _parser.parse(pattern)
        flags = items.state.flags
        self._referenced: set[int] = set()
        self._sequence(items, flags, None)  # finds the groups that are referred to
        self._entry = self._sequence(items, flags, None)
        self._unset = (-1, -1) * (max(self._referenced, default=-1) + 1)
        self._opening = _compile([item for item in items[:1] if item[0] in _FIXED], flags)

    def starts(self, text: str) -> Iterator[_State]:
        return ((self._entry, m.start(), (), self._unset) for m in self._opening.finditer(text))

    def _sequence(self, items: Iterable[_Item], flags: int, then: _Node | None) -> _Node | None:
        groups = [(fixed, list(run)) for fixed, run in groupby(items, lambda i: i[0] in _FIXED)]
        for fixed, run in reversed(groups):
            if fixed:
                then = _fixed(run, flags, then)
            else:
                for item in reversed(run):
                    then = self._node(item, flags, then)
        return then

    def _node(self, item: _Item, flags: int, then: _Node | None) -> _Node | None:
        match item[0].name, item[1]:
            case "BRANCH", (_, branches):
                nodes = [self._sequence(each, flags, then) for each in branches]
                return lambda _, at, counts, marks: ((each, at, counts, marks) for each in nodes)
            case "SUBPATTERN", (group, added, removed, body):
                flags = _compiler._combine_flags(flags, added, removed)
                if group not in self._referenced:  # its marks would only multiply the states
                    return self._sequence(body, flags, then)
                inside = self._sequence(body, flags, _mark(2 * group + 1, then))
                return _mark(2 * group, inside)
            case "MAX_REPEAT" | "MIN_REPEAT" as name, (least, most, body):
                if name == "MAX_REPEAT" and len(body) == 1 and body[0][0] in _CHARACTERS:
                    return _run(_compile([item], flags), least, then)
                return self._repeat(least, most, name == "MAX_REPEAT", body, flags, then)
            case "POSSESSIVE_REPEAT", repeat:
                return _atomic(self._node((_parser.MAX_REPEAT, repeat), flags, None), then)
            case "ATOMIC_GROUP", body:
                return _atomic(self._sequence(body, flags, None), then)
            case "ASSERT" | "ASSERT_NOT" as name, (direction, body):
                back = body.getwidth()[0] if direction < 0 else 0
                return _look(self._sequence(body, flags, None), back, name == "ASSERT", then)
            case "GROUPREF", group:
                self._referenced.add(group)
                return _backreference(group, str.lower if flags & re.IGNORECASE else str, then)
        group, *bodies = item[1]  # (?(group)yes|no)
        self._referenced.add(group)
        yes, no = (self._sequence(each or (), flags, then) for each in bodies)
        return lambda _, at, counts, marks: [
            (yes if marks[2 * group + 1] >= 0 else no, at, counts, marks)
        ]

    def _repeat(
        self, least: int, most: int, greedy: bool, body: list[_Item], flags: int, then: _Node | None
    ) -> _Node:
        highest = least if most == _parser.MAXREPEAT else most  # no later count differs from it

        def loop(_: _Search, at: int, counts: _Numbers, marks: _Numbers) -> Iterable[_State]:
            outer, count = counts[:-1], counts[-1]
            states: list[_State] = []
            if count < most:
                states.append((inside, at, (*outer, min(count + 1, highest)), marks))
            if count >= least:
                states.append((then, at, outer, marks))
            return states if greedy else states[::-1]

        inside = self._sequence(body, flags, loop)
        return lambda search, at, counts, marks: loop(search, at, (*counts, 0), marks)


_program = lru_cache(maxsize=None)(_Program)


def _compile(items: list[_Item], flags: int) -> re.Pattern[str]:
    compiled: re.Pattern[str] = _compiler.compile(_parser.SubPattern(_parser.State(), items), flags)
    return compiled


def _fixed(items: list[_Item], flags: int, then: _Node | None) -> _Node:
    pattern, cost = _compile(items, flags), len(items) // _SCANNED

    def fixed(search: _Search, at: int, counts: _Numbers, marks: _Numbers) -> Iterable[_State]:
        search.budget.spend(cost)
        match = pattern.match(search.text, at)
        return [(then, match.end(), counts, marks)] if match else ()

    return fixed


def _run(pattern: re.Pattern[str], least: int, then: _Node | None) -> _Node:
    """A greedy repeat of one character."""

    def run(search: _Search, at: int, counts: _Numbers, marks: _Numbers) -> Iterable[_State]:
        match = pattern.match(search.text, at)
        search.budget.spend(
            (match.end() - at if match else min(least, len(search.text))) // _SCANNED
        )
        if not match:
            return ()
        key = (run, match.end(), counts, marks)
        offered = search.shortest.get(key, match.end() + 1)
        search.shortest[key] = min(offered, at + least)
        return ((then, end, counts, marks) for end in reversed(range(at + least, offered)))

    return run


def _mark(index: int, then: _Node | None) -> _Node:
    return lambda _, at, counts, marks: [
        (then, at, counts, (*marks[:index], at, *marks[index + 1 :]))
    ]


def _atomic(body: _Node | None, then: _Node | None) -> _Node:
    def atomic(search: _Search, at: int, counts: _Numbers, marks: _Numbers) -> Iterable[_State]:
        end = search.apart(body, at, marks)
        return [(then, end[1], counts, end[3])] if end else ()

    return atomic


def _look(body: _Node | None, back: int, wanted: bool, then: _Node | None) -> _Node:
    def look(search: _Search, at: int, counts: _Numbers, marks: _Numbers) -> Iterable[_State]:
        end = search.apart(body, at - back, marks) if at >= back else None
        return [(then, at, counts, end[3] if end else marks)] if bool(end) == wanted else ()

    return look


def _backreference(group: int, fold: Callable[[str], str], then: _Node | None) -> _Node:
    def again(search: _Search, at: int, counts: _Numbers, marks: _Numbers) -> Iterable[_State]:
        start, end = marks[2 * group : 2 * group + 2]
        text, after = search.text, at + end - start
        search.budget.spend(abs(end - start) // _SCANNED)
        same = 0 <= start <= end and fold(text[start:end]) == fold(text[at:after])
        return [(then, after, counts, marks)] if same else ()

    return again
