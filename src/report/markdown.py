"""Users' text in Markdown, where it must stay text."""

import re

from ..text.wording import printable


def code(text: str) -> str:
    """In a code span, nothing is markup, a link or a mention. The text must be printable."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    space = " " if len(fence) > 1 or text != text.strip() or not text else ""
    return f"{fence}{space}{text}{space}{fence}"


def prose(text: str) -> str:
    """On one line."""
    return re.sub(r"[\\`*_\[\]<>&~|$]|^[#+=-]", r"\\\g<0>", printable(" ".join(text.split())))


def plain_text(markdown: str) -> str:
    """Returns the Markdown without its code fences and escapes: the reverse of the two above."""
    markup = (
        r"\\(?P<escaped>[^\w\s]|_)|(?P<fence>`++)(?P<pad> ?)(?P<code>.*?)(?P=pad)(?P=fence)(?!`)"
    )
    return re.sub(markup, lambda match: match["escaped"] or match["code"], markdown)
