"""Finds passwords in URLs that would end up in the plan."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain

from ...diagnostics import Diagnostic
from ...diagnostics.limits import TEXT_LIMIT
from ...diagnostics.secrecy.urls import FILLED_IN_LATER, password_spans
from ...diagnostics.source import Span
from ...manifest.model import Manifest
from ...manifest.passwords import Password, judge_passwords, written_in
from ...manifest.placeholders import Reference, Syntax, split
from ...providers.catalogue import Provider
from ...providers.schema.field import Field
from ...syntax.shapes.validated import Fields
from ...syntax.yaml.nodes import Document, Mapping, Node, Scalar
from ...syntax.yaml.nodes import Sequence as SequenceNode
from ...syntax.yaml.offsets import locate

# `with` is searched with its provider, and the others have errors of their own.
_SEARCHED_ELSEWHERE = ("with", "repo", "needs", "input")
_FREE_NAMES = ("variables", "parameters")


def find_passwords(
    document: Document, manifest: Manifest, providers: Sequence[Provider | None]
) -> tuple[list[Password], list[Diagnostic]]:
    substituter = _Substituter(manifest.variables, manifest.syntax)
    arguments = (
        node
        for step, provider in zip(manifest.steps, providers, strict=True)
        for name, (_, value) in step.arguments.items()
        if (field := provider.arguments.child(name) if provider else None) or not provider
        for node in _planned_scalars(value, field)
    )
    texts = (
        node
        for step in manifest.steps
        for field, node in step.texts
        if not field.startswith(_SEARCHED_ELSEWHERE)
    )
    name = manifest.top.within("metadata").scalar("name")
    written = chain(
        written_in(name) if name else (),
        _in_fields(manifest.spec),
        chain.from_iterable(map(substituter.passwords, chain(arguments, texts))),
    )
    return judge_passwords(document, written)


def _in_fields(value: object, name: str = "") -> Iterator[tuple[Span, ...]]:
    if isinstance(value, Scalar):
        yield from written_in(value, bare=name == "module")
    elif isinstance(value, Fields):
        for key, each in value.values.items():
            if password_spans(key):
                yield from written_in(value.key(key))
            if key not in _SEARCHED_ELSEWHERE or name in _FREE_NAMES:
                yield from _in_fields(each, "" if name in _FREE_NAMES else key)
    elif isinstance(value, tuple):
        for each in value:
            yield from _in_fields(each)


def _planned_scalars(node: Node, field: Field | None) -> Iterator[Scalar]:
    """Yields the keys and values that a plan would hold. A secret field takes no text at all."""
    if field and field.kinds == ("secret",):
        return
    if isinstance(node, SequenceNode):
        for index, item in enumerate(node.items):
            yield from _planned_scalars(item, field and field.child(index))
    elif isinstance(node, Mapping):
        for name, (key, value) in node.entries.items():
            yield key
            yield from _planned_scalars(value, field and field.child(name))
    else:
        yield node


class _Substituter:
    """Searches text with its variables substituted, as a URL may be joined from several."""

    def __init__(self, variables: Fields, syntax: Syntax) -> None:
        self._syntax = syntax
        self._variables = {name: variables.scalar(name) for name in variables.values}
        self._room = TEXT_LIMIT.maximum  # beyond this, stage 7 reports the size limit
        self._harmless: set[str] = set()
        self._seen: set[int] = set()

    def passwords(self, node: Scalar) -> Iterator[tuple[Span, ...]]:
        if node.text in self._harmless or node.start in self._seen:
            return
        self._seen.add(node.start)
        pieces = list(self._pieces(node))
        starts = [0, *accumulate(len(text) for text, _, _ in pieces)]
        self._room -= starts[-1]
        if self._room < 0:
            return
        spans = list(password_spans("".join(text for text, _, _ in pieces)))
        if not spans:
            self._harmless.add(node.text)
        for start, end in spans:
            parts = []
            for index in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1)):
                text, origin, offset = pieces[index]
                low, high = max(start - starts[index], 0), min(end - starts[index], len(text))
                if origin and low < high:
                    parts.append(locate(origin, offset + low, offset + high))
            if parts:
                yield tuple(parts)

    def _pieces(self, node: Scalar) -> Iterator[tuple[str, Scalar | None, int]]:
        """Yields each piece of the text, with the scalar that it is written in and its offset."""
        offset = 0
        for part in split(node.text, self._syntax):
            if not isinstance(part, Reference):
                yield part, node, offset
                continue
            offset = part.end
            variable = self._variables.get(part.name) if part.namespace == "variables" else None
            yield variable.text if variable else FILLED_IN_LATER, variable, 0
