"""The keys and values near the top of YAML or JSON text, whether or not it parses.

This is for telling one kind of file from another, which matters most for a broken one.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

ITEM = "-"

_DEEPEST = 4
_TOKEN = re.compile(
    r"""(?P<comment>\#.*) | (?P<open>[\[{]) | (?P<close>[\]}]) | (?P<comma>,) | (?P<item>-(?!\S))
    | (?P<property>[&!][^\s,\[\]{}]*+)
    | (?: "(?P<double>(?:[^"\\]|\\.)*+)"? | '(?P<single>[^']*+)'?
        | (?=\S)(?P<plain>(?:[^\s,:\[\]{}] | :(?=[^\s,\[\]{}]) | [ \t]++(?=[^\s,:\#\[\]{}]))++)
      ) (?P<colon>[ \t]*+:)?
    """,
    re.VERBOSE,
)


class Scalar(NamedTuple):
    path: tuple[str, ...]  # the keys above it, with ITEM for a list's item
    text: str
    is_key: bool


class _Parent(NamedTuple):
    column: int
    name: str  # a key, ITEM, or empty for the brace of a mapping


def outline(text: str) -> Iterator[Scalar]:
    """Yields the scalars that stand at most four levels deep, in the order of the text."""
    parents: list[_Parent] = []
    brackets: list[int] = []  # how many parents each open bracket left
    for line in re.split(r"\r\n?|\n", text):
        if line[:1].isalpha():  # A bracket that was never closed ends here.
            brackets.clear()
        for token in _TOKEN.finditer(line):
            kind, column = token.lastgroup, token.start()
            if not brackets and kind != "comment":
                # A list may stand at the column of its key.
                while parents and parents[-1].column >= column + (
                    kind == "item" and parents[-1].name != ITEM
                ):
                    parents.pop()
            if kind == "open":
                parents.append(_Parent(column, ITEM if token[0] == "[" else ""))
                brackets.append(len(parents))
            elif kind == "close" and brackets:
                del parents[brackets.pop() - 1 :]
            elif kind == "comma" and brackets:
                del parents[brackets[-1] :]
            elif kind == "item":
                parents.append(_Parent(column, ITEM))
            elif kind in ("double", "single", "plain", "colon"):
                scalar = (token["double"] or token["single"] or token["plain"] or "").strip()
                if len(parents) <= 2 * _DEEPEST:
                    path = tuple(parent.name for parent in parents if parent.name)
                    if len(path) <= _DEEPEST:
                        yield Scalar(path, scalar, kind == "colon")
                if kind == "colon":
                    parents.append(_Parent(column, scalar))
                elif parents and parents[-1].name not in ("", ITEM) and scalar[:1] not in "|>":
                    parents.pop()  # A key that has its value is no parent of the next line.
