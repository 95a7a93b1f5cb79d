"""Takes the text of some regions out of a source, and out of the diagnostics about it."""

from .diagnostics import Diagnostic, Edit, Fix, Related
from .source import Regions, Source, Span
from .wording import MASK


def masked_text(text: str, hidden: Regions) -> str:
    """Of the same length and lines, so that every range still holds."""
    pieces, done = [], 0
    for start, end in hidden.spans:
        pieces += [text[done:start], *(c if c in "\r\n" else "*" for c in text[start:end])]
        done = end
    return "".join([*pieces, text[done:]])


def mask(diagnostics: list[Diagnostic], hidden: Regions) -> list[Diagnostic]:
    """The results refer to a masked copy of the source, so no report can reach the original."""
    if not diagnostics or not hidden.spans:
        return diagnostics
    original = diagnostics[0].at.source
    shown = Source(masked_text(original.text, hidden), original.name)
    return [_masked(each, shown, hidden) for each in diagnostics]


def _masked(diagnostic: Diagnostic, shown: Source, hidden: Regions) -> Diagnostic:
    def moved(span: Span) -> Span:
        return Span(shown, span.start, span.end, span.path, None)

    at, fix = moved(diagnostic.at), diagnostic.fix
    changes: dict[str, object] = {}
    places = [diagnostic.at, *(each.at for each in diagnostic.related if each.at.via)]
    if any(hidden.overlap(place.start, place.end) for place in places):
        changes = dict.fromkeys(["suggestion"] if hasattr(diagnostic, "suggestion") else [])
        if getattr(diagnostic, "found", None) is not None:
            changes["found"] = MASK
        written = places[-1] if not hidden.overlap(at.start, at.end) else diagnostic.at
        if written.path and getattr(written, "text", None) == written.path[1]:
            # The key itself is hidden, as in `{creds:hunter2}`.
            changes["field"] = shown.text[written.start : written.end]
            at.path = at.path and at.path[0]
    if fix and any(hidden.overlap(e.at.start, e.at.end) for e in fix.edits if e.at.written):
        fix = None
    elif fix:
        fix = Fix(fix.title, fix.safe, tuple(Edit(moved(e.at), e.text) for e in fix.edits))
    related = tuple(Related(each.message, moved(each.at)) for each in diagnostic.related)
    known = {name: value for name, value in changes.items() if hasattr(diagnostic, name)}
    return diagnostic.replace(at=at, related=related, fix=fix, **known)
