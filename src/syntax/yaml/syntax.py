"""Turns parser errors into clear diagnostics. Messages never quote the file's text.

The parser often stops far from the cause: a quote left open swallows text up to the next quote, and
a key without its colon is folded into the line below.
"""

import re
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from yaml import MarkedYAMLError, YAMLError, events

from ...diagnostics import Diagnostic, Fix, Related
from ...diagnostics.limits import DEPTH_LIMIT
from ...diagnostics.source import Source, Span
from .codes import QUESTION_MARK, QUOTE_IT, YamlSyntaxError
from .dialect import Dialect
from .edits import put_in_quotes, uncut_end
from .events import SURROGATE_PAIR, WrittenScalar, error_offset, events_of, marks_of, scalars_of
from .slips import FIELD, LOST_COLON, NAME, special_indentation

_FORBIDDEN = "[^\t\n\r -~\x85\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]"
# A name that begins an entry, without a colon and a space. A list item of one word is no key.
_ENTRY_START = rf"(?<![^\r\n]) *+(?:(?:- ++)++(?!{NAME} *+(?:#|$)))?+(?!-)|(?<!\{{)[{{,] *+"
_BROKEN_KEY = rf"""(?:{_ENTRY_START})({NAME}|"{NAME}")(?:(:)(?!//|[ \t]|$)|(?=[ \t]|$))"""
_LOOKAHEAD = 2_000  # how many characters past an error a trial parses
_ALIGN = "line it up with the entries around it, using spaces"
_FENCE = ("a Markdown code fence is no part of YAML", "remove this line, and the closing one")
_NO_SPACE = ("this colon has no space after it", f"add the space; {QUOTE_IT}")
_OPEN_QUOTE = ("this quote is never closed", "add the closing quote")
_TAB = ("a tab cannot be used for indentation", "write spaces in its place")

# Pairs of a pattern for libyaml's message and our wording. The first match wins.
_CAUSES = [
    (
        "escape|hexdecimal",
        "this backslash begins no escape that YAML knows",
        "double the backslash, or use single quotes; write other characters as they are",
    ),
    ("unexpected ':'", *_NO_SPACE),
    ("quoted scalar", *_OPEN_QUOTE),
    (
        "directive",
        'the engine cannot read this "%" directive',
        "remove the line; if it is text, put it in quotes",
    ),
    ("anchor|alias", 'this is no valid name for an anchor ("&") or alias ("*")', QUOTE_IT),
    (" tag", 'this is no valid tag: "!" begins a tag in YAML', QUOTE_IT),
    (
        "block scalar",
        'this "|" or ">" block is not laid out as YAML requires',
        f"begin its text on the next line, indented with spaces; {QUOTE_IT}",
    ),
    (
        "mapping values",
        "a colon cannot begin a value here",
        "if it is part of the text, put the value in quotes; if this line is a new field, line it "
        "up with the others, and check that the line above has its colon",
    ),
    (
        "simple key",
        "this line is neither a field nor a list item",
        'write "name: value", with a space after the colon, or "- item"',
    ),
    ("sequence entries", "a list cannot begin here", 'put each "- item" on a line of its own'),
    ("cannot start any token", "a value cannot begin with this character", QUOTE_IT),
    (
        "flow mapping",
        'a comma or "}" is missing here',
        'separate entries with commas and close the "{"; put text with , [ ] { } or ? in quotes',
    ),
    (
        "flow sequence",
        'a comma or "]" is missing here',
        'separate items with commas and close the "["; put text with , [ ] { } or ? in quotes',
    ),
    ("node", "a value is missing here", f'close each "[" and "{{" before it; {QUOTE_IT}'),
    ("block (mapping|collection)|document start", "this line's indentation fits no level", _ALIGN),
    ("", "this is not valid YAML", "check the indentation, quotes and brackets around it"),
]


class _Stop(NamedTuple):
    """Where the parser stopped, and why."""

    source: Source
    offset: int
    opened: int  # where the construct that it was reading begins
    complaint: str


def explain(error: YAMLError, source: Source, dialect: Dialect) -> Diagnostic:
    """Returns the diagnostic for a parser's error, at its likeliest cause."""
    if not isinstance(error, MarkedYAMLError) or error.problem_mark is None:
        match = re.search(_FORBIDDEN, source.text)
        at = source.span(*match.span()) if match else source.span(0, 0)
        return YamlSyntaxError("YAML allows no control character here", "remove it", at=at)
    offset = error.problem_mark.index
    opened = error.context_mark.index if error.context_mark else offset
    complaint = f"{error.context} {error.problem}"
    if "nesting depth" in complaint:  # The scanner looks ahead, so its own limit can come first.
        return DEPTH_LIMIT.exceeded(source.span(offset, offset + 1))
    stop = _Stop(source, offset, opened, complaint)
    scalars = list(takewhile(lambda scalar: scalar.start < offset, scalars_of(source.text)))
    return (
        _open_quote(stop, scalars)
        or special_indentation(source, offset, (opened, offset))
        or _bad_code_point(stop)
        or _by_character(stop)
        or _lost_colon(stop, scalars)
        or _unquoted_placeholders(source, offset, dialect.placeholder_example)
        or _by_complaint(stop)
    )


def is_vague(error: YamlSyntaxError) -> bool:
    """Whether the error is a generic one, because no specific typo was found."""
    return any(error.advice == advice for _, _, advice in _CAUSES if advice != _OPEN_QUOTE[1])


def _open_quote(stop: _Stop, scalars: list[WrittenScalar]) -> YamlSyntaxError | None:
    """Reports an unclosed quote that the next value's opening quote closes by accident."""
    text = stop.source.text
    starts = [s.start for s in scalars if s.style in ("'", '"') and _is_unclosed(text, s)]
    if not starts and "quoted scalar" in stop.complaint:
        # If fields lie between the quote and a bad escape, the unclosed quote is the real cause.
        swallowed = re.compile(rf"[\r\n][ -]*+{FIELD}").search(text, stop.opened, stop.offset)
        starts = [stop.opened] if swallowed else []
    if not starts:
        return None
    return YamlSyntaxError(*_OPEN_QUOTE, at=stop.source.span(starts[0], starts[0] + 1))


def _is_unclosed(text: str, scalar: WrittenScalar) -> bool:
    """Whether a quoted scalar seems to end at the opening quote of another."""
    inside = text[scalar.start + 1 : scalar.end - 1]
    ends_well = re.compile(r"[ \t]*+(?:[\r\n,\]}]|:\s|$)|[ \t]++#").match(text, scalar.end)
    opens_a_value = inside.rstrip(" ").endswith((":", ",", "[", "{", " -"))
    if "\n" in inside or "\r" in inside:
        return not ends_well or (opens_a_value and inside.endswith((" ", "[", "{")))
    return opens_a_value and not ends_well and text[scalar.end] != ":"


def _lost_colon(stop: _Stop, scalars: list[WrittenScalar]) -> YamlSyntaxError | None:
    """Reports a name near the error, if ": " after it takes the parser past the failing line."""
    source, text = stop.source, stop.source.text
    starts = [scalar.start for scalar in scalars[-1:]]
    if "scanning" in stop.complaint:  # The scanner had not finished the scalar that begins here.
        starts.append(stop.opened)
    goal = min(source.line_around(stop.offset)[1], stop.offset + _LOOKAHEAD) + len(": ")
    for start in reversed(starts):
        matches = re.compile(_BROKEN_KEY).finditer(text, *source.line_around(start))
        if keys := [match for match in matches if match.start(1) <= start]:
            key = keys[-1]
            offset = error_offset(f"{text[: key.end(1)]}: {text[key.end() : goal + _LOOKAHEAD]}")
            if offset is None or offset > goal:
                cause, part = (_NO_SPACE, 2) if key[2] else (LOST_COLON, 1)
                return YamlSyntaxError(*cause, at=source.span(*key.span(part)))
    return None


def _bad_code_point(stop: _Stop) -> YamlSyntaxError | None:
    """Explains an escape whose number is a surrogate, or past the end of Unicode."""
    source, offset, _, complaint = stop
    if "invalid Unicode" not in complaint:
        return None
    start = offset - len("\\u")
    advice = 'write the character itself, or "\\U" and the eight digits of its code point'
    if pair := re.compile(SURROGATE_PAIR).match(source.text, start):
        problem = "the engine cannot read a character that is escaped as a surrogate pair"
        return YamlSyntaxError(problem, advice, at=source.span(*pair.span()))
    end = start + (6 if source.text.startswith("\\u", start) else 10)
    problem = "this escape names no character: it is half a surrogate pair, or past Unicode's end"
    return YamlSyntaxError(problem, advice, at=source.span(start, end))


def _by_character(stop: _Stop) -> YamlSyntaxError | None:
    """Looks in the failing line for a cause that the parser's message does not name."""
    source, offset, _, complaint = stop
    text, (start, end) = source.text, source.line_around(offset)
    lead = re.compile(r"[ \t-]*").match(text, start, end)
    if "quoted scalar" in complaint or lead is None:
        return None
    if conflict := re.search(r"(?m)^<<<<<<< ", text[:end]):
        problem, advice = "a merge conflict begins here", "resolve it, and remove its markers"
        return YamlSyntaxError(problem, advice, at=source.span(*conflict.span()))
    if "\t" in lead.group() and ("flow" not in complaint or "tab" in complaint):
        tab = text.index("\t", start)
        return YamlSyntaxError(*_TAB, at=source.span(tab, tab + 1))
    above = source.line_around(len(text[:start].rstrip()))[0]
    if pasted := re.compile(r"(?m)^```|(?:(?<=\w:)|(?<= -))\xa0").search(text, above, end):
        causes = {"```": _FENCE, "\xa0": ("a no-break space stands here", "write a plain space")}
        return YamlSyntaxError(*causes[pasted.group()], at=source.span(*pasted.span()))
    if text[offset : offset + 1] == "\t":
        return YamlSyntaxError("a tab cannot be read here", _TAB[1], at=_word(source, offset))
    mark = re.compile(r":?(\?)").match(text, offset)
    if mark and re.search("flow|unexpected ':'", complaint):
        return YamlSyntaxError(*QUESTION_MARK, at=source.span(*mark.span(1)))
    return None


def _by_complaint(stop: _Stop) -> YamlSyntaxError:
    source, offset, opened, complaint = stop
    pattern, problem, advice = next(cause for cause in _CAUSES if re.search(cause[0], complaint))
    at, related = _word(source, offset), []
    before = source.text[source.line_around(offset)[0] : offset]
    if pattern in ("quoted scalar", "simple key", "anchor|alias", " tag", "directive"):
        at = _word(source, opened)
    elif pattern.startswith("flow"):
        related = [Related("opened here", source.span(opened, opened + 1))]
    elif advice == _ALIGN and before.strip():
        problem = "there is more text here after a complete value"
        advice = "put the whole value in one pair of quotes, and check the quotes before it"
    return YamlSyntaxError(problem, advice, at=at, related=tuple(related))


def _word(source: Source, offset: int) -> Span:
    """Returns the word at an offset, or the file's last character if the parser ran out of text."""
    offset = max(0, min(offset, len(source.text.rstrip()) - 1))
    match = re.compile(r"[\w.-]+").match(source.text, offset)
    return source.span(offset, match.end() if match else offset + 1)


def _unquoted_placeholders(source: Source, offset: int, example: str) -> YamlSyntaxError | None:
    """Returns the error for placeholders that need quotes, found by parsing with them blanked."""
    text, blanked = re.subn(r"\$\{\{[^{}\r\n]*\}\}", lambda m: "$" * len(m[0]), source.text)
    values: list[Span] = []
    brackets: list[str] = []
    certain, readable = True, False
    with suppress(YAMLError):
        for event in events_of(text if blanked else ""):
            if isinstance(event, events.CollectionStartEvent):
                brackets.append(type(event).__name__ if event.flow_style else "")
                if len(brackets) > DEPTH_LIMIT.maximum:
                    break
            elif isinstance(event, events.CollectionEndEvent):
                brackets.pop()
            elif isinstance(event, events.ScalarEvent) and not event.style and any(brackets):
                span = source.span(*marks_of(event))
                if "${{" in span.written:
                    values.append(span)
                    certain &= _is_whole_value(span, in_list="Sequence" in brackets[-1])
            readable = isinstance(event, events.StreamEndEvent)
    if not values or values[0].start > offset:
        return None
    title = "put the value in quotes" if len(values) == 1 else "put these values in quotes"
    return YamlSyntaxError(
        "a placeholder inside { } or [ ] needs quotes",
        f'put the whole value in quotes, as in "{example}"',
        at=values[0],
        related=tuple(Related("so does this one", span) for span in values[1:]),
        fix=Fix(title, certain and readable, tuple(map(put_in_quotes, values))),
    )


def _is_whole_value(span: Span, in_list: bool) -> bool:
    """Whether no comma cuts the value, as in `{run: a, ${{ b }}}` or `{run: ${{ a }}, b}`."""
    before = span.source.text[max(0, span.start - 200) : span.start].rstrip()
    is_whole = in_list or (before.endswith(":") and uncut_end(span) == span.end)
    return is_whole and span.written[0] not in "&!"
