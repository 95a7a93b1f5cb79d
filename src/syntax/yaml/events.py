"""Parses with libyaml, working around the text that go-yaml accepts and libyaml refuses.

Each offending character is replaced by an unused one before parsing, and restored afterwards.
The text keeps its length, so positions stay exact.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from yaml import ScalarEvent, ScalarToken, YAMLError
from yaml.cyaml import CParser  # type: ignore[attr-defined]

from ...diagnostics.limits import DEPTH_LIMIT

SURROGATE_PAIR = r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_APOSTROPHE = r"\\'"
_JSON_ESCAPES = f"{_APOSTROPHE}|{SURROGATE_PAIR}"
# go-yaml reads `[a:]` as a list with the text `a:`.
_LAST_COLON = r":(?=[,\]}])"


class WrittenScalar(NamedTuple):
    start: int
    end: int
    style: str
    is_flow_key: bool  # whether it begins an entry inside { }


def plain_events(text: str) -> Iterator[Any]:
    """Returns the events as libyaml reads them, with no stand-in."""
    return iter(CParser(_untab_comments(text)).get_event, None)


def events_of(text: str, json_escapes: bool = False, yaml_1_2: bool = False) -> Iterator[Any]:
    """Returns the text's events. With `json_escapes`, an escaped surrogate pair is read."""
    escapes = _JSON_ESCAPES if json_escapes else _APOSTROPHE
    if ("\\" in text and re.search(escapes, text)) or re.search(r":[,\]}]", text):
        return _events_with_stand_ins(_untab_comments(text), escapes, yaml_1_2)
    return plain_events(text)


def error_offset(text: str) -> int | None:
    """Returns where libyaml refuses the text, or None. This makes no events, and so is quick."""
    try:
        CParser(text).raw_parse()
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        return mark.index if mark else 0
    return None


def scalars_of(text: str) -> Iterator[WrittenScalar]:
    """Yields the scalars up to the first scanner error. The text need not parse."""
    # Neither replacement moves the end of a scalar, and libyaml takes both.
    text = _hide_escapes(_untab_comments(text), _JSON_ESCAPES, "_")
    text = re.sub(r"(?<!:):++(?=[,\]}])", lambda run: "?" * len(run[0]), text)
    brackets: list[str] = []
    begins_entry = False
    with suppress(YAMLError):
        for token in iter(CParser(text).get_token, None):
            sign = getattr(token, "id", "")
            if type(token) is ScalarToken:
                yield WrittenScalar(*marks_of(token), token.style or "", begins_entry)
            elif sign in ("[", "{"):
                brackets.append(sign)
            elif sign in ("]", "}"):
                del brackets[-1:]
            begins_entry = sign in ("{", ",") and brackets[-1:] == ["{"]
            # The scanner's time for each token grows with the depth.
            if len(brackets) > DEPTH_LIMIT.maximum:
                return


def marks_of(event: Any) -> tuple[int, int]:
    """Returns the start and end of an event or a token."""
    return event.start_mark.index, event.end_mark.index


def _untab_comments(text: str) -> str:
    """Returns the text with spaces for tabs between comment lines, which libyaml refuses."""
    if "\t" not in text:
        return text
    comments = r"(?m)^ *+#.*+(?:\n\s*+#.*+)+"
    return re.sub(comments, lambda run: re.sub(r"(?m)^\t\s*", _spaces, run.group()), text)


def _spaces(match: re.Match[str]) -> str:
    return match.group().replace("\t", " ")


def _events_with_stand_ins(text: str, escapes: str, yaml_1_2: bool) -> Iterator[Any]:
    backslash, colon = _unused_characters(text)
    text = _hide_colons(_hide_escapes(text, escapes, backslash), colon, yaml_1_2)
    hidden_escape = re.compile(f"{backslash}(?:'|u(.{{4}}){backslash}u(.{{4}}))")
    for event in iter(CParser(text).get_event, None):
        if type(event) is ScalarEvent:
            value = event.value.replace(colon, ":")
            if event.style == '"':
                event.value = hidden_escape.sub(_unescape, value)
            else:
                event.value = value.replace(backslash, "\\")
        yield event


def _unused_characters(text: str) -> tuple[str, str]:
    escaped = {int(digits, 16) for digits in re.findall(r"\\U([0-9a-fA-F]{8})", text)}
    taken = set(map(ord, set(text))) | escaped
    unused = (chr(point) for point in range(0x10FFFD, 0, -1) if point not in taken)
    return next(unused), next(unused)


def _hide_escapes(text: str, escapes: str, stand_in: str) -> str:
    # An escaped backslash is matched too, so that its second half begins no escape.
    return re.sub(rf"(\\\\)|{escapes}", lambda m: m[1] or m[0].replace("\\", stand_in), text)


def _unescape(match: re.Match[str]) -> str:
    return bytes.fromhex(match[1] + match[2]).decode("utf-16-be") if match[1] else "'"


def _hide_colons(text: str, stand_in: str, yaml_1_2: bool) -> str:
    """Replaces each colon that ends a plain scalar, but not the one in `{"a":}`.

    In YAML 1.2, `{a:}` has the key `a`, as `{a }` does. The colon of `[a:]` is left for libyaml to
    refuse, as GitHub's runner does; other parsers disagree on what it means.
    """
    if not re.search(_LAST_COLON, text):
        return text
    characters, colons = list(text), re.compile(_LAST_COLON)
    for start, end, style, is_flow_key in scalars_of(text):
        if not style and (is_flow_key or not yaml_1_2):
            for match in colons.finditer(text, start, end + 1):
                characters[match.start()] = " " if yaml_1_2 else stand_in
    return "".join(characters)
