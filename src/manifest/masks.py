"""Takes the text of some regions out of a source, and out of the diagnostics about it."""

import re
from typing import Any

from .diagnostics import Diagnostic, Edit, Fix, Related
from .source import Regions, Source, Span
from .wording import MASK


def masked_text(text: str, hidden: Regions) -> str:
    """Of the same length and lines, so that every range still holds."""
    pieces, done = [], 0
    for start, end in hidden.spans:
        pieces += [text[done:start], re.sub(r"[^\r\n]", "*", text[start:end])]
        done = end
    return "".join([*pieces, text[done:]])


def mask(diagnostics: list[Diagnostic], hidden: Regions) -> list[Diagnostic]:
    """The results refer to a masked copy of the source, so no report can reach the original."""
    if not diagnostics or not hidden.spans:
        return diagnostics
    return list(map(_Masker(diagnostics[0].at.source, hidden).masked, diagnostics))


class _Masker:
    def __init__(self, original: Source, hidden: Regions) -> None:
        self._shown = Source(masked_text(original.text, hidden), original.name)
        self._hidden = hidden

    def masked(self, diagnostic: Diagnostic) -> Diagnostic:
        at, related, fix = diagnostic.at, diagnostic.related, diagnostic.fix
        changes: dict[str, Any] = {"at": self._moved(at)}
        if related:
            changes["related"] = tuple([Related(note, self._moved(span)) for note, span in related])
        if fix:
            changes["fix"] = self._fix(fix)
        # A mistake that is reported at an alias has the place where it is written as related.
        for written in (at, *[span for _, span in related if span.via]):
            if self._hidden.overlap(written.start, written.end):
                return diagnostic.replace(**changes | self._withheld(diagnostic, written))
        return diagnostic.replace(**changes)

    def _withheld(self, diagnostic: Diagnostic, written: Span) -> dict[str, Any]:
        """The fields that would give the hidden text away."""
        changes: dict[str, Any] = {}
        if getattr(diagnostic, "suggestion", None) is not None:
            changes["suggestion"] = None
        if getattr(diagnostic, "found", None) is not None:
            changes["found"] = MASK
        if written.path and getattr(written, "text", None) == written.path[1]:
            # The key itself is hidden, as in `{creds:hunter2}`.
            changes["at"] = at = self._moved(diagnostic.at)
            at.path = at.path and at.path[0]
            if hasattr(diagnostic, "field"):
                changes["field"] = self._shown.text[written.start : written.end]
        return changes

    def _fix(self, fix: Fix) -> Fix | None:
        if any(self._hidden.overlap(at.start, at.end) for at, _ in fix.edits if at.written):
            return None
        return Fix(
            fix.title, fix.safe, tuple(Edit(self._moved(at), text) for at, text in fix.edits)
        )

    def _moved(self, span: Span) -> Span:
        return Span(self._shown, span.start, span.end, span.path, None)
