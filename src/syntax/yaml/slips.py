"""Finds the typos that can leave a file valid YAML, though with another meaning.

A key without its colon takes in its value, and a no-break space is a part of a name. No message
repeats the file's text.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable

from ...diagnostics.source import Source
from .codes import YamlSyntaxError
from .events import WrittenScalar, scalars_of
from .nodes import Scalar

LOST_COLON = (
    "a colon is missing after this name",
    'write "name: value"; if this is a part of the text before it, put all that text in quotes',
)
NAME = r"(?:[\w./-]++|<<)"
FIELD = r"[^\s:]++:(?:\s|$)"
# Unicode spaces, which come from web pages and input methods.
_SPECIAL_SPACES = "\xa0\u2002\u2003\u2007\u2009\u202f\u3000"


def special_indentation(
    source: Source, end: int, stops: Iterable[int] = ()
) -> YamlSyntaxError | None:
    """Returns the error for the first line up to `end` that a special space indents, or None.

    Such a space may also begin a line of text. So the line must look like an entry or a comment, or
    hold one of the `stops`, which are the offsets of a parser's error.
    """
    text = source.text
    if text.isascii() or not any(space in text for space in _SPECIAL_SPACES):
        return None
    lead = rf"(?<![^\r\n])[ -]*+([{_SPECIAL_SPACES}])[ {_SPECIAL_SPACES}]*+(-\s|#|{FIELD})?"
    lines = [source.line_around(at)[0] for at in stops]
    suspects = [
        match
        for match in re.finditer(lead, text)
        if match.start() <= end and (match[2] or match.start() in lines)
    ]
    scalars = list(scalars_of(text)) if suspects else []
    for match in suspects:
        if not _is_text(scalars, match.start(1)):
            kind = "a no-break space" if match[1] in "\xa0\u2007\u202f" else "a typographic space"
            cause = f"{kind} cannot be used for indentation", "write plain spaces in its place"
            return YamlSyntaxError(*cause, at=source.span(*match.span(1)))
    return None


def _is_text(scalars: list[WrittenScalar], offset: int) -> bool:
    """Whether the offset is inside quotes, or inside a `|` or `>` block."""
    index = bisect_left(scalars, offset, key=lambda scalar: scalar.start) - 1
    return index >= 0 and bool(scalars[index].style) and offset < scalars[index].end


def colonless_key(keys: Iterable[Scalar]) -> YamlSyntaxError | None:
    """Reports the first key that includes its value because the colon is missing.

    `{provider go}` is a key without a value, and `limits {size: 80}` has the value `80}`.
    """
    for key in keys:
        if key.style:
            continue
        has_colon = re.compile(r"\s*:").match(key.source.text, key.end)
        value = r""" ++(?:[&!]\S++ ++)*+[{\["']""" if has_colon else " "
        if name := re.match(f"{NAME}(?={value})", key.written):
            at = key.source.span(key.start, key.start + name.end())
            return YamlSyntaxError(*LOST_COLON, at=at)
    return None
