"""Comments that silence warnings."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from ..manifest.diagnostics import Diagnostic, has_errors
from ..manifest.edits import guess
from ..manifest.masks import mask
from ..manifest.nodes import Document, Mapping, Node, Scalar, Sequence
from ..manifest.offsets import body_start
from ..manifest.source import Regions, Span
from ..manifest.spelling import Speller
from ..manifest.wording import did_you_mean, quote
from ..pipeline.compilation import Compilation

_COMMENT = re.compile(r"#[ \t]*waveplan:[ \t]*(?:ignore(-file)?[ \t]*\[([^\[\]\r\n#]*)\]|[\w-]*)")


class BadIgnoreWarning(Diagnostic):
    """An ignore comment has no effect.

    It is malformed, names an unknown code or an error, or covers nothing that gives that
    warning. Errors cannot be silenced. Whether a comment is idle is judged only in a file without
    errors, and before `--ignore` and the settings apply.

    Wrong:
        variables:
          spare: x  # waveplan: ignore[unused-variable, unused-secret]

    Right:
        variables:
          spare: x  # waveplan: ignore[unused-variable]
    """

    code = "bad-ignore"
    severity = "warning"
    stage = "lint"
    ignored: str
    reason: str  # malformed, unknown, error or idle
    suggestion: str | None = None

    @property
    def message(self) -> str:
        return _REASONS[self.reason][0].format(quote(self.ignored))

    @property
    def help(self) -> str:
        return did_you_mean(self.suggestion, _REASONS[self.reason][1])


_REASONS = {
    "malformed": (
        "this comment names no code to ignore",
        'write "# waveplan: ignore[CODE]" or "# waveplan: ignore-file[CODE]"',
    ),
    "unknown": ("there is no code {}", '"waveplan explain" lists the codes'),
    "error": ("{} is an error, which cannot be silenced", "remove it, and mend the error"),
    "idle": ("there is no {} here to silence", "remove it, or move it to the line that it is for"),
}


class _Ignore(NamedTuple):
    at: Span  # of the code
    start: int  # of what it covers
    end: int


def apply_ignore_comments(found: list[Diagnostic], compilation: Compilation) -> list[Diagnostic]:
    """`found` is in the order of the text, and so is the result."""
    from .rules import RULES

    ignores, bad, speller = [], [], Speller(RULES)
    for each in _ignores(compilation.document):
        code = each.at.written
        if code.startswith("#"):
            bad.append(BadIgnoreWarning("", "malformed", at=each.at))
        elif code not in RULES:
            meant = speller.closest(code)
            bad.append(
                BadIgnoreWarning(code, "unknown", meant, at=each.at, fix=guess(each.at, meant))
            )
        elif RULES[code].severity == "error":
            bad.append(BadIgnoreWarning(code, "error", at=each.at))
        else:
            ignores.append(each)
    judged = not has_errors(found)
    own = [each for each in ignores if each.at.written == BadIgnoreWarning.code]
    found, idle = _silence(found, [e for e in ignores if e.at.written != BadIgnoreWarning.code])
    remaining, own_idle = _silence(sorted([*bad, *idle * judged], key=_start), own)
    remaining += own_idle * judged
    shown = mask(remaining, compilation.hidden()) if remaining else []
    return sorted([*found, *shown], key=_start)


def _start(diagnostic: Diagnostic) -> int:
    return diagnostic.at.start


def _silence(
    found: list[Diagnostic], ignores: list[_Ignore]
) -> tuple[list[Diagnostic], list[Diagnostic]]:
    """What is left, and a warning for each ignore that silenced nothing."""
    starts: dict[str, list[int]] = {each.at.written: [] for each in ignores}
    covers: dict[str, list[tuple[int, int]]] = {code: [] for code in starts}
    for diagnostic in found:
        starts.get(diagnostic.code, []).append(diagnostic.at.start)
    idle: list[Diagnostic] = []
    for at, start, end in ignores:
        covers[at.written].append((start, end))
        if bisect_left(starts[at.written], start) == bisect_left(starts[at.written], end):
            idle.append(BadIgnoreWarning(at.written, "idle", at=at))
    regions = {code: Regions(spans) for code, spans in covers.items()}
    left = [
        d for d in found if not (d.code in regions and regions[d.code].overlap(*[d.at.start] * 2))
    ]
    return left, idle


def _ignores(document: Document) -> Iterator[_Ignore]:
    """A malformed comment gives one whose span is the comment."""
    assert document.root is not None
    source, text = document.source, document.source.text
    entries: dict[int, int] = {}
    scalars: list[tuple[int, int]] = []
    _survey(document.root, entries, scalars)
    starts, quoted = sorted(entries), Regions(scalars)
    covers: dict[int, tuple[int, int]] = {}
    for comment in _COMMENT.finditer(text, 0, document.end):
        if quoted.overlap(comment.start(), comment.start()):
            continue
        line = source.line_around(comment.start())[0]
        if line not in covers:
            first, after = bisect_left(starts, line), bisect_left(starts, comment.start())
            alone = text[line : comment.start()].lstrip(" \t-")[:1] in ("", "#")
            covered = starts[first : after + alone]
            covers[line] = (line, max(map(entries.__getitem__, covered), default=comment.start()))
        start, end = (0, len(text)) if comment[1] else covers[line]
        codes = list(re.compile(r"[^\s,]+").finditer(text, *comment.span(2))) if comment[2] else []
        for each in codes or [comment]:
            # A comment's own line is in its reach, so that `bad-ignore` can be silenced too.
            yield _Ignore(source.span(*each.span()), start, max(end, comment.end()))


def _survey(node: Node, entries: dict[int, int], scalars: list[tuple[int, int]]) -> None:
    """Notes where each entry and list item is written, and the text of each scalar."""
    if node.via:
        return
    if isinstance(node, Scalar):
        scalars.append((body_start(node), node.end))
        return
    pairs: list[tuple[Node, Node]] = []
    if isinstance(node, Sequence):
        pairs = [(item, item) for item in node.items]
    elif isinstance(node, Mapping):
        pairs = [(key, value) for key, value in node.all_entries() if not key.via]
        if node.merge:
            entries.setdefault(node.merge[0].start, node.merge[1].end)
    for first, value in pairs:
        entries[first.use.start] = max(value.use.end, entries.get(first.use.start, 0))
        if first is not value:
            _survey(first, entries, scalars)
        _survey(value, entries, scalars)
