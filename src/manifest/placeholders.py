"""Parses text with placeholders, such as `${{ variables.image }}`, into templates."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias, cast

from ..diagnostics import Fix
from ..diagnostics.source import Span
from ..syntax.yaml.edits import guess
from ..syntax.yaml.nodes import Scalar
from ..syntax.yaml.offsets import locate

NAME = "[A-Za-z_][A-Za-z0-9_-]*"
BODY = rf"(?:(variables|secrets)\.({NAME})|steps\.({NAME})\.output)"
# Go's white space, which lacks the separators U+001C to U+001F that Python counts.
_SPACE = r"[^\S\x1c-\x1f]*"
# Without braces only capitals count: registries have user names such as robot$ci and $oauthtoken.
SHELL_EXPANSION = (
    r"\$[A-Z_][A-Z0-9_]+\b"
    r"|\$\{[A-Za-z_]\w*(?:[:#%/-][^{}]*)?\}"
    rf"|\$\((?! *{BODY} *\))[^()]+\)"
)

Namespace: TypeAlias = Literal["variables", "secrets", "steps", "parameters", "each"]
Flaw: TypeAlias = Literal["unclosed", "nested", "body", "no-dollar", "stray"]


def placeholder_pattern(body: str) -> re.Pattern[str]:
    return re.compile(rf"\$\{{\{{{_SPACE}{body}{_SPACE}\}}\}}")


class Syntax(NamedTuple):
    """The placeholders of a format."""

    pattern: re.Pattern[str]  # has the groups of BODY; `each` leaves them all empty
    namespaces: tuple[Namespace, ...]  # all except `each`, which takes no name
    reserves_braces: bool  # whether `}}` is a mistake where it closes no placeholder
    advice: str  # says which fields are interpolated


PLACEHOLDER = placeholder_pattern(BODY)
# The placeholders that every manifest has.
BASIC_SYNTAX = Syntax(
    PLACEHOLDER,
    ("variables", "secrets", "steps"),
    reserves_braces=True,
    advice='placeholders are read in "input" and "with" alone',
)


class Reference(NamedTuple):
    """A valid placeholder, at `start:end` of its scalar's text."""

    namespace: Namespace
    name: str
    start: int
    end: int

    def span(self, node: Scalar) -> Span:
        return locate(node, self.start, self.end)


class Template(NamedTuple):
    """Text split at its placeholders. `sound` is false if one of them has an error."""

    parts: tuple[str | Reference, ...]
    references: list[Reference]  # the parts that are not text
    sound: bool

    @property
    def only(self) -> Reference | None:
        """The reference, if the text is exactly one placeholder."""
        part = self.parts[0] if len(self.parts) == 1 else ""
        return None if isinstance(part, str) else part


def reference_in(match: re.Match[str]) -> Reference:
    """Returns the reference in a match of a pattern whose groups are those of BODY."""
    namespace = cast(Namespace, match[1] or ("steps" if match[3] else "each"))
    return Reference(namespace, match[2] or match[3] or "", *match.span())


def placeholder_for(namespace: str, name: str) -> str:
    if namespace == "each":
        return "${{ each }}"
    return f"${{{{ {namespace}.{name}{'.output' if namespace == 'steps' else ''} }}}}"


def split(text: str, syntax: Syntax = BASIC_SYNTAX) -> tuple[str | Reference, ...]:
    """Returns the text's valid placeholders and the text between them."""
    parts: list[str | Reference] = []
    done = 0
    for match in syntax.pattern.finditer(text):
        if match.start() > done:
            parts.append(text[done : match.start()])
        parts.append(reference_in(match))
        done = match.end()
    if done < len(text):
        parts.append(text[done:])
    return tuple(parts)


def flaws(text: str, syntax: Syntax = BASIC_SYNTAX) -> Iterator[tuple[Flaw, int, int]]:
    """Yields the flaw, start and end of each malformed placeholder."""
    done = 0
    while (close := text.find("}}", done)) >= 0:
        opener, end = text.find("${{", done, close), close + 2
        if opener < 0:
            braces = text.rfind("{{", done, close)
            if syntax.reserves_braces:
                yield ("stray", close, end) if braces < 0 else ("no-dollar", braces, end)
        elif (inner := text.find("${{", opener + 3, close)) >= 0:
            last = text.find("}}", end)
            if last >= 0 and text.find("{{", end, last) < 0:
                end = last + 2
                yield "nested", opener, end
            else:
                yield "unclosed", opener, _unclosed_end(text, opener, inner)
                end = text.rfind("${{", inner, close)
        elif not syntax.pattern.fullmatch(text, opener, end):
            yield "body", opener, end
        done = end
    if (opener := text.find("${{", done)) >= 0:
        yield "unclosed", opener, _unclosed_end(text, opener, len(text))


def _unclosed_end(text: str, opener: int, limit: int) -> int:
    match = re.compile(r"(?: *[\w.-]+(?: *\})?)?").match(text, opener + 3, limit)
    return match.end() if match else opener + 3


def guess_reference(at: Span, namespace: str, name: str | None) -> Fix | None:
    """Returns an unsafe fix that refers to `name`, or None if no placeholder can hold it."""
    valid = name is not None and re.fullmatch(NAME, name)
    return guess(at.part(at.start, at.end), placeholder_for(namespace, valid[0])) if valid else None


def looks_interpolated(text: str) -> bool:
    """Whether `not-interpolated` reports this text in `source` or `when`."""
    return "$" in text and bool(PLACEHOLDER.search(text) or re.search(SHELL_EXPANSION, text))
