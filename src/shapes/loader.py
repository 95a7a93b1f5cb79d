"""Reads a file of a shape."""

from collections.abc import Iterable
from typing import NamedTuple

from ..diagnostics import Diagnostic
from ..diagnostics.dedupe import dedupe
from ..diagnostics.limits import within_limit
from ..diagnostics.masks import Masks, mask
from ..text.source import Span
from ..yaml.nodes import Document
from ..yaml.reader import read
from .declarations import Record
from .validated import Fields
from .validator import ShapeValidator


class Loaded(NamedTuple):
    document: Document
    fields: Fields  # with nothing known, if the file cannot be read
    diagnostics: list[Diagnostic]

    def mistakes(
        self, more: Iterable[Diagnostic] = (), hidden: Iterable[Span] = ()
    ) -> list[Diagnostic]:
        """Returns its diagnostics and further ones as they may be shown: `hidden` is masked."""
        diagnostics = within_limit(dedupe([*self.diagnostics, *more], self.document.shared))
        spans = [(each.start, each.end) for each in hidden]
        return mask(diagnostics, Masks(self.document.source, spans))


def load(content: bytes | str, name: str, noun: str, shape: Record) -> Loaded:
    """`noun` is the kind of file, as messages call it."""
    document, diagnostics = read(content, name, noun)
    if document.root is None:
        return Loaded(document, Fields(None, {}, {}, whole=False), diagnostics)
    validator = ShapeValidator(shape)
    fields = validator.read(document.root)
    return Loaded(document, fields, diagnostics + validator.found)
