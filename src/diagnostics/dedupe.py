"""Makes one diagnostic of one mistake, however many aliases lead to it, and puts them in order."""

from collections.abc import Collection, Iterable

from ..text.source import Path, Regions, Span, Via
from . import Diagnostic, Fix, Related

_IN_PLACE = -1


def dedupe(found: list[Diagnostic], anchored: Collection[Span]) -> list[Diagnostic]:
    """`anchored` are the nodes that an alias uses."""
    if anchored:
        shared = Regions((span.start, span.end) for span in anchored)
        found = [_sparing(each, shared) for each in _place_once(found)]
    return sorted(found, key=lambda each: each.at.start)


def _place_once(found: list[Diagnostic]) -> Iterable[Diagnostic]:
    """A mistake stays where it is written if it is one there too; else it moves to the alias."""
    unread = {each.at.path for each in found if each.code == "unknown-field"}
    uses = {(_mistake(each), _alias_start(each.at.via)) for each in found}
    reported = set()
    for each in found:
        via, mistake = each.at.via, _mistake(each)
        if via is None:
            yield each
        elif any((mistake, start) in uses for start in _inner_uses(via)):
            continue
        elif _under(each.at.path, unread):
            if mistake not in reported:
                reported.add(mistake)
                yield each
        else:
            origin = Related("it is written here", each.at)
            yield each.replace(at=via[0], related=(origin, *each.related), fix=None)


def _mistake(each: Diagnostic) -> tuple[object, ...]:
    field = getattr(each, "field", None) if each.code.endswith(("missing", "-field")) else None
    return each.code, each.at.start, each.at.end, field


def _alias_start(via: Via) -> int:
    return via[0].start if via else _IN_PLACE


def _inner_uses(via: Via) -> Iterable[int]:
    yield _IN_PLACE
    while via:
        via = via[1]
        yield _alias_start(via)


def _under(path: Path, parents: set[Path]) -> bool:
    """Whether it is written under an unknown field, where only aliases make the engine read it."""
    while path and parents:
        path = path[0]
        if path in parents:
            return True
    return False


def _sparing(each: Diagnostic, shared: Regions) -> Diagnostic:
    """Editing an anchor would change its other uses too, so that fix is never safe."""
    fix = each.fix
    if fix and fix.safe and any(_touches(edit.at, shared) for edit in fix.edits):
        return each.replace(fix=Fix(fix.title, False, fix.edits))
    return each


def _touches(span: Span, regions: Regions) -> bool:
    # Text added to a block list goes after its last line's comment, but is the list's still.
    start = span.source.line_around(span.start)[0] if span.start == span.end else span.start
    at_line_end = span.source.text[span.start : span.start + 1] in "\r\n"
    return regions.overlap(start if at_line_end else span.start, span.end)
