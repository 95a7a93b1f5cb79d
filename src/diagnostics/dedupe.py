"""Removes redundant diagnostics, so that each mistake is reported once."""

from collections.abc import Collection, Iterable

from .base import Diagnostic, Fix, Related
from .source import Path, Regions, Span, Via

_IN_PLACE = -1


def dedupe(diagnostics: list[Diagnostic], anchored: Collection[Span]) -> list[Diagnostic]:
    """Drops repeats caused by aliases, and sorts. `anchored` are the nodes that aliases use."""
    if anchored:
        shared = Regions((span.start, span.end) for span in anchored)
        diagnostics = [
            _unsafe_in_anchor(diagnostic, shared) for diagnostic in _locate_once(diagnostics)
        ]
    return sorted(diagnostics, key=lambda diagnostic: diagnostic.at.start)


def _locate_once(diagnostics: list[Diagnostic]) -> Iterable[Diagnostic]:
    """Reports a mistake at its anchor if it is wrong there too, and otherwise at the alias."""
    unread = {
        diagnostic.at.path for diagnostic in diagnostics if diagnostic.code == "unknown-field"
    }
    uses = {
        (_mistake_key(diagnostic), _alias_start(diagnostic.at.via)) for diagnostic in diagnostics
    }
    reported = set()
    for diagnostic in diagnostics:
        via, mistake = diagnostic.at.via, _mistake_key(diagnostic)
        if via is None:
            yield diagnostic
        elif any((mistake, start) in uses for start in _inner_uses(via)):
            continue
        elif _is_under(diagnostic.at.path, unread):
            if mistake not in reported:
                reported.add(mistake)
                yield diagnostic
        else:
            origin = Related("it is written here", diagnostic.at)
            yield diagnostic.replace(at=via[0], related=(origin, *diagnostic.related), fix=None)


def _mistake_key(diagnostic: Diagnostic) -> tuple[object, ...]:
    """Returns a key that is equal for two diagnostics of the same mistake."""
    is_about_field = diagnostic.code.endswith(("missing", "-field"))
    field = getattr(diagnostic, "field", None) if is_about_field else None
    return diagnostic.code, diagnostic.at.start, diagnostic.at.end, field


def _alias_start(via: Via) -> int:
    return via[0].start if via else _IN_PLACE


def _inner_uses(via: Via) -> Iterable[int]:
    """Yields the start of each alias but the outermost, and _IN_PLACE for the text itself."""
    yield _IN_PLACE
    while via:
        via = via[1]
        yield _alias_start(via)


def _is_under(path: Path, parents: set[Path]) -> bool:
    """Whether the path is below one of the parents."""
    while path and parents:
        path = path[0]
        if path in parents:
            return True
    return False


def _unsafe_in_anchor(diagnostic: Diagnostic, shared: Regions) -> Diagnostic:
    """Marks a fix as unsafe if it edits an anchored node, because every alias would change too."""
    fix = diagnostic.fix
    if fix and fix.safe and any(_touches(edit.at, shared) for edit in fix.edits):
        return diagnostic.replace(fix=Fix(fix.title, False, fix.edits))
    return diagnostic


def _touches(span: Span, regions: Regions) -> bool:
    # An item appended to a block list goes after any trailing comment, yet belongs to the list.
    start = span.source.line_around(span.start)[0] if span.start == span.end else span.start
    at_line_end = span.source.text[span.start : span.start + 1] in "\r\n"
    return regions.overlap(start if at_line_end else span.start, span.end)


def drop_cascades(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Drops each diagnostic whose assumption is invalidated by another mistake."""
    invalid = {diagnostic.invalidates for diagnostic in diagnostics} - {None}
    return [diagnostic for diagnostic in diagnostics if diagnostic.assumes not in invalid]
