"""Checks the names of `with` fields in an entry's `effects` and `behaviour`."""

import re
from collections.abc import Iterator

from ..diagnostics import Diagnostic
from ..shapes.codes import InvalidValueError
from ..shapes.validated import Fields
from ..text.source import Span
from ..text.spelling import Speller
from ..text.wording import did_you_mean, quote
from ..yaml.nodes import Scalar
from ..yaml.offsets import locate
from .effects import ACCESSES, WITH_PLACEHOLDER
from .field import Field

# What can only be meant as a placeholder. `{{name}}` and `${name}` may be a folder's name.
_ATTEMPT = re.compile(r"\$\{\{[^{}/$]*\}{0,2}|\$?\{\{?\s*with\.[\w-]+\s*\}\}?")


def check_behaviour(behaviour: Fields, arguments: Field) -> Iterator[Diagnostic]:
    """Yields an error for each field that it names and `with` does not declare."""
    for name in ("binaryFields", "shellFields"):
        for node in behaviour.scalars(name):
            if arguments.child(node.text) is None:
                problem = f'names {quote(node.text)}, which "with" does not declare'
                meant = Speller(arguments.names).closest(node.text)
                advice = did_you_mean(meant, "declare it there")
                yield InvalidValueError(name, None, problem, None, advice, at=node)


def check_effects(effects: Fields, arguments: Field) -> Iterator[Diagnostic]:
    """Yields an error for each field or placeholder that gives no path."""
    for place in (place for access in ACCESSES for place in effects.records(access)):
        if (node := place.scalar("field")) and node.text:
            yield from _check_name("field", node.text, node, arguments)
        for form in ("path", "tree", "glob"):
            if node := place.scalar(form):
                yield from _check_placeholders(form, node, arguments)


def _check_placeholders(form: str, node: Scalar, arguments: Field) -> Iterator[Diagnostic]:
    for attempt in _ATTEMPT.finditer(node.text):
        at = locate(node, *attempt.span())
        if match := WITH_PLACEHOLDER.fullmatch(attempt[0]):
            yield from _check_name(form, match[1], at, arguments)
            continue
        words = re.findall(r"[\w-]+", attempt[0])
        names = (w if w in arguments.names else Speller(arguments.names).closest(w) for w in words)
        meant = next(filter(None, reversed(list(names))), None)
        advice = did_you_mean(meant and f"${{{{ with.{meant} }}}}", 'name a field of "with"')
        problem = "takes no placeholder but ${{ with.NAME }}"
        yield InvalidValueError(form, None, problem, None, advice, at=at)


def _check_name(form: str, name: str, at: Span, arguments: Field) -> Iterator[Diagnostic]:
    kinds = {"string", "array", *(() if form == "field" else ("number", "integer", "boolean"))}
    field = arguments.child(name)
    if field is None:
        problem = f'names {quote(name)}, which "with" does not declare'
        advice = did_you_mean(Speller(arguments.names).closest(name), "declare it there")
    elif kinds.isdisjoint(field.kinds):
        problem = f"names {quote(name)}, which cannot hold a path"
        advice = "name a field of text, or of a list of text"
    else:
        return
    yield InvalidValueError(form, None, problem, None, advice, at=at)
