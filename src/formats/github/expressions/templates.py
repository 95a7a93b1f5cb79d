"""Parses strings that contain `${{ }}`, and `if` conditions."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from .parser import MAX_LENGTH, ExpressionError, parse
from .tree import STATUS_FUNCTIONS, Constant, FunctionCall, Node, Operation, calls

_PLACEHOLDER = re.compile(r"\$\{\{(?:[^'}]++|'[^']*+'|\}(?!\}))*+(\}\})?")


def placeholders(text: str) -> Iterator[tuple[int, int]]:
    """Yields the start and end of each `${{ }}`. Raises ExpressionError at an unclosed one."""
    for match in _PLACEHOLDER.finditer(text):
        if match[1] is None:
            cause = "a quote in this expression" if match.end() < len(text) else "this '${{'"
            start = match.start()
            raise ExpressionError(f"{cause} is never closed", start, start + 3)
        yield match.span()


def check_length(text: str) -> None:
    """Raises ExpressionError if a text with `${{ }}` in it is too long.

    GitHub turns the whole text into one `format` call, to which its limit on expressions applies.
    """
    if len(text) <= MAX_LENGTH or (spans := list(placeholders(text))) in ([], [(0, len(text))]):
        return
    bodies = (text[start + 3 : end - 2] for start, end in spans)
    padding = sum(len(body) - len(body.strip()) for body in bodies)  # GitHub drops it.
    if len(text) - padding > MAX_LENGTH:
        message = f"a text that contains an expression may have at most {MAX_LENGTH:,} characters"
        raise ExpressionError(message, *spans[0])


@lru_cache(maxsize=1024)
def parse_template(text: str) -> Node:
    """Returns the tree that gives a text's value, or raises its first ExpressionError.

    Plain text is a Constant, a lone `${{ }}` is its expression, and a mixture is a `format` call.
    """
    spans = list(placeholders(text))
    if not spans:
        return Constant(text, 0, len(text))
    trees = [parse(text, start + 3, end - 2) for start, end in spans]
    if spans == [(0, len(text))]:
        return trees[0]
    pattern, offset = [], 0
    for index, (start, end) in enumerate(spans):
        pattern.append(f"{_escape(text[offset:start])}{{{index}}}")
        offset = end
    pattern.append(_escape(text[offset:]))
    return FunctionCall("format", (Constant("".join(pattern), 0, len(text)), *trees), 0, len(text))


def _escape(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


ConditionForm: TypeAlias = Literal["expression", "mixed", "unconfirmed"]


class IfCondition(NamedTuple):
    """A parsed `if`."""

    tree: Node
    """What GitHub evaluates: `written`, after the implied `success() &&` if there is one."""
    written: Node
    has_status_function: bool
    form: ConditionForm
    """`mixed` has text beside `${{ }}`, so it is always true. `unconfirmed` is a lone `${{ }}` that
    is followed by a newline or holds only a string literal. GitHub may evaluate that differently
    from `tree`, so no finding may rely on it."""
    is_parsed_again: bool = False
    """Whether it is a lone `${{ }}` with a string literal, which GitHub may parse a second time."""


@lru_cache(maxsize=1024)
def parse_condition(text: str) -> IfCondition:
    """Parses an `if`, or raises ExpressionError. Pass empty text for an absent `if`."""
    success = FunctionCall("success", (), 0, 0)
    if not text.strip():
        return IfCondition(success, success, False, "expression")
    spans = list(placeholders(text))
    form: ConditionForm = "expression"
    is_literal = False
    if not spans:
        written = parse(text)
    elif spans == [(0, len(trimmed := text.rstrip("\n")))]:
        written = parse_template(trimmed)
        is_literal = isinstance(written, Constant) and isinstance(written.value, str)
        if trimmed != text or is_literal:
            form = "unconfirmed"
    else:
        written = parse_template(text)
        if sum(end - start for start, end in spans) < len(text):
            form = "mixed"
    if "(" in text and any(call.name in STATUS_FUNCTIONS for call in calls(written)):
        return IfCondition(written, written, True, form)
    implied = Operation("&&", (success, written), 0, len(text))
    return IfCondition(implied, written, False, form, is_literal)
