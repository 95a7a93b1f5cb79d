"""Proposes small edits, each of which would correct one typo near a given line."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from ...diagnostics import Edit, Fix
from ...diagnostics.source import Source, Span
from ...diagnostics.wording import count, quote
from .edits import apply_edits
from .strays import CURLY, INVISIBLE, invisible_at

_NAME = r"""(?:[A-Za-z_][\w./-]*+|"[\w./-]++")"""
_ENTRY = r"(?:^[ -]*+|[{,] *+)"
_JOINED_COLON = ("this colon has no space after it", "put a space after the colon")
_JOINED_DASH = ("this dash has no space after it", "put a space after the dash")
_JOINED_COMMENT = ("this comment has no space before it", 'put a space before the "#"')
_NO_COLON = ("a colon is missing after this name", "add the colon")
# Where a character is missing: a pattern, the replacement for its group, and the message.
_INSERTIONS = [
    (rf"{_ENTRY}{_NAME}(:)(?!//)\S", "{} ", _JOINED_COLON),
    (r"^ *(-)[^\s-]", "{} ", _JOINED_DASH),
    (rf"{_ENTRY}({_NAME})(?= |$)", "{}:", _NO_COLON),
    (r"""[\w"'\]}](#) """, " {}", _JOINED_COMMENT),
]
_FARTHEST_SHIFT = 4
_MOST_IN_A_LINE = 12


class Repair(NamedTuple):
    """A typo and the edits that correct it. `layout` means wrong indentation or a missing dash."""

    kind: Literal["character", "layout", "heading"]
    problem: str
    advice: str
    at: Span
    edits: tuple[Edit, ...]  # in the order of the text

    @property
    def fix(self) -> Fix:
        return Fix(self.advice, False, self.edits)

    def apply(self) -> str:
        """Returns the repaired text."""
        return apply_edits(self.at.source.text, self.edits)

    def moved(self, offset: int) -> int:
        """Returns where an offset of the text is in the repaired text."""
        before = (edit for edit in self.edits if edit.at.end <= offset)
        return offset + sum(len(new) - (at.end - at.start) for at, new in before)


class Line(NamedTuple):
    """A line that is neither blank nor a comment."""

    start: int
    indent: int
    text: str

    @property
    def is_item(self) -> bool:
        return self.text[self.indent : self.indent + 2] in ("- ", "-")

    @property
    def column(self) -> int:
        """Where its content begins, after any dash."""
        return len(self.text) - len(self.text.lstrip(" -")) if self.is_item else self.indent

    @property
    def is_heading(self) -> bool:
        return bool(re.search(r":(?: +&\S+)?(?: +#.*| *)$", self.text))


def lines_of(text: str) -> list[Line]:
    matches = re.finditer(r"(?<![^\r\n])( *+)[^#\r\n][^\r\n]*", text)
    return [Line(match.start(), len(match[1]), match[0]) for match in matches]


def unevenness(text: str) -> int:
    """Returns how many blocks are indented by another width than is usual in the text."""
    widths: dict[bool, Counter[int]] = {False: Counter(), True: Counter()}
    for above, line in pairwise(lines_of(text)):
        if line.indent > above.column or (line.is_item and above.is_heading):
            widths[line.is_item][line.indent - above.column] += 1
    return sum(each.total() - max(each.values(), default=0) for each in widths.values())


def suspects(lines: Sequence[Line], index: int) -> list[int]:
    """Returns the lines that may have caused an error at a line: its neighbours and parents."""
    indexes = [index, index - 1, index + 1, index - 2]
    for last in (index, index - 1):
        indent, siblings = lines[last].indent, 0
        for above in range(last - 1, -1, -1):
            if lines[above].indent < indent:
                indent, siblings = lines[above].indent, 0
                indexes += [above, above + 1]
            elif lines[above].indent == indent and siblings < 2:
                siblings += 1
                indexes.append(above)
    return [each for each in dict.fromkeys(indexes) if 0 <= each < len(lines)]


def character_repairs(source: Source, line: Line) -> Iterator[Repair]:
    """Yields repairs for a missing or wrong character in a line."""

    def spans(pattern: str) -> list[Span]:
        matches = re.finditer(pattern, line.text[:500])
        marks = [match.span(1) for match in matches][:_MOST_IN_A_LINE]
        return [source.span(line.start + start, line.start + end) for start, end in marks]

    for at in spans(f"({INVISIBLE})"):
        problem, advice, _, fix = invisible_at(at)
        yield Repair("character", problem, advice, at, fix.edits if fix else ())
    if curly := spans(rf"((?<!\w)[{CURLY}]|[{CURLY}](?!\w))"):
        problem, advice = "curly quotes are no quotes to YAML", 'write straight quotes (")'
        yield Repair("character", problem, advice, curly[0], tuple(Edit(at, '"') for at in curly))
    for pattern, new, cause in _INSERTIONS:
        for at in spans(pattern):
            yield Repair("character", *cause, at, (Edit(at, new.format(at.written)),))
    for mark in "\"'":
        if line.text.count(mark) % 2:
            for at in spans(rf"(?:: |- |, |\[)(?=([^\s{mark}\[{{])[^{mark}]*{mark})")[::-1]:
                problem, advice = "this text has no opening quote", "add the opening quote"
                yield Repair("character", problem, advice, at, (Edit(at, mark + at.written),))


def layout_repairs(source: Source, lines: Sequence[Line], index: int) -> Iterator[Repair]:
    """Yields repairs for a missing dash, and for a wrongly indented line or block."""
    line, at = lines[index], _first_word(source, lines[index])
    if not line.is_item:
        problem, advice = "this list item has lost its dash", 'begin it with "- "'
        for taken in range(min(line.indent, 2), -1, -1):
            edit = Edit(at.part(at.start - taken, at.end), f"- {at.written}")
            yield Repair("layout", problem, advice, at, (edit,))
    widths = [by for far in range(1, _FARTHEST_SHIFT + 1) for by in (-far, far)]
    if re.match(rf"[ -]*+{_NAME}:(?: |$)", line.text):
        widths = [by for by in widths if not _is_in_block_text(lines, index, line.indent + by)]
    for size in _block_sizes(lines, index):
        block = lines[index : index + size]
        subject = "this line is" if size == 1 else f"the {size} lines from here are"
        for by in widths:
            if min(each.indent for each in block) + by >= 0:
                problem = f"{subject} indented too {'far' if by < 0 else 'little'}"
                advice = f"move {'it' if size == 1 else f'these {size} lines'} "
                advice += f"{count(abs(by), 'space')} to the {'left' if by < 0 else 'right'}"
                edits = (Edit(source.span(e.start, e.start - min(by, 0)), " " * by) for e in block)
                yield Repair("layout", problem, advice, at, tuple(edits))


def heading_repairs(
    source: Source, lines: Sequence[Line], index: int, headings: Iterable[str]
) -> Iterator[Repair]:
    """Yields the repairs that put one of the headings, such as `steps:`, above a line."""
    line, at = lines[index], _first_word(source, lines[index])
    above = lines[index - 1] if index else Line(0, 0, "")
    near = lines[max(0, index - 40) : index + 40]
    indents = {column for each in near for column in (each.indent, each.column)} | {line.indent - 2}
    indents = {each for each in indents if 0 <= each < line.indent + line.is_item}
    for heading in headings:
        is_item = heading.startswith("- ")
        if not is_item and line.indent < above.indent:
            continue
        for indent in sorted(indents, reverse=True)[: 1 if is_item else 2]:
            edit = Edit(
                source.span(line.start, line.start), " " * indent + heading + source.newline
            )
            advice = f"add the line {quote(heading)} above it, indented by {count(indent, 'space')}"
            yield Repair("heading", "a line is missing above this one", advice, at, (edit,))


def _is_in_block_text(lines: Sequence[Line], index: int, indent: int) -> bool:
    """Whether a line would be text of a `|` or `>` block, if it had this indentation."""
    for above in reversed(lines[:index]):
        if above.column < indent and re.search(r"[:-] +[|>][-+\d]* *(?:#.*)?$", above.text):
            return True
        indent = min(indent, above.indent)
    return False


def _first_word(source: Source, line: Line) -> Span:
    word = re.compile(r"[\w.-]+|.").match(line.text, line.indent)
    assert word is not None
    return source.span(line.start + word.start(), line.start + word.end())


def _block_sizes(lines: Sequence[Line], index: int) -> list[int]:
    """Returns the possible sizes of a wrongly indented block that starts at this line."""
    first, sizes = lines[index], [1]
    for size, line in enumerate(lines[index + 1 :], 1):
        is_own_list = line.is_item and first.is_heading and not first.is_item
        # A block shifted left absorbs the following lines, which now line up with its entries.
        if line.indent <= first.indent + _FARTHEST_SHIFT and len(sizes) < 9:
            sizes.append(size)
        if line.indent < first.indent + (not is_own_list):
            return list(dict.fromkeys([1, size, *sizes]))
    return list(dict.fromkeys([1, len(lines) - index, *sizes]))
