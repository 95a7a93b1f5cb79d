"""Escapes users' text for Markdown, and fits tables into a comment."""

import re
from collections.abc import Iterator, Sequence

from ..diagnostics.wording import count, printable

MAX_COMMENT = 60_000  # characters; GitHub refuses a comment of more than 65,536


def code(text: str) -> str:
    """Returns printable text as a code span, in which nothing is markup, a link or a mention."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    space = " " if len(fence) > 1 or text != text.strip() or not text else ""
    return f"{fence}{space}{text}{space}{fence}"


def cell_code(text: str) -> str:
    """Returns printable text as a code span for a table's cell."""
    # Renderers disagree about a backslash before an escaped `|`, so we put U+200B between.
    return code(text.replace("\\|", "\\\u200b|").replace("|", "\\|"))


def prose(text: str) -> str:
    """Returns the text on one line, with its markup escaped."""
    return re.sub(r"[\\`*_\[\]<>&~|$]|^[#+=-]", r"\\\g<0>", printable(" ".join(text.split())))


def plain_text(markdown: str) -> str:
    """Removes code fences and escapes from Markdown. This reverses `code` and `prose`."""
    markup = (
        r"\\(?P<escaped>[^\w\s]|_)|(?P<fence>`++)(?P<pad> ?)(?P<code>.*?)(?P=pad)(?P=fence)(?!`)"
    )
    return re.sub(markup, lambda match: match["escaped"] or match["code"], markdown)


def fitting(rows: Sequence[tuple[int, str]], room: int, advice: str = "") -> Iterator[str]:
    """Yields the rows that fit into `room` characters. Those with a lower rank are kept first."""
    kept = set()
    for index in sorted(range(len(rows)), key=lambda index: rows[index][0]):
        if len(rows[index][1]) <= room:
            room -= len(rows[index][1])
            kept.add(index)
    yield from (rows[index][1] for index in sorted(kept))
    if missing := len(rows) - len(kept):
        yield f"\n**There is no room for {count(missing, 'more row')}.**{advice}\n"
