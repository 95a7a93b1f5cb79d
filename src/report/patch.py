"""A unified diff of what `--fix` would change, with passwords masked."""

import os
import re
from collections.abc import Iterable, Iterator

from ..diagnostics.secrecy.sources import masked_text
from ..pipeline.compilation import Compilation
from .hunks import Hunk, differences

_CONTEXT = 3  # unchanged lines shown around a change


def render(before: Compilation, after: Compilation, has_bom: bool = False) -> Iterator[str]:
    """Yields the patch. `has_bom` says that line 1 starts with a byte-order mark."""
    (old, old_shown), (new, new_shown) = _lines(before, has_bom), _lines(after, has_bom)
    name = before.document.source.name.lstrip("/")
    yield f"--- {_label(f'a/{name}')}\n+++ {_label(f'b/{name}')}\n"
    for group in _groups(differences(old, new, match_length=1)):
        first, last = group[0], group[-1]
        above, below = min(_CONTEXT, first.old_start), min(_CONTEXT, len(old) - last.old_end)
        old_start, done = first.old_start - above, first.new_start - above
        yield f"@@ -{old_start + 1},{last.old_end + below - old_start} "
        yield f"+{done + 1},{last.new_end + below - done} @@\n"
        # The context comes from the new lines: if the old file did not parse, more of it is masked.
        for hunk in group:
            yield from _rows(" ", new_shown[done : hunk.new_start])
            yield from _rows("-", old_shown[hunk.old_start : hunk.old_end])
            yield from _rows("+", new_shown[hunk.new_start : hunk.new_end])
            done = hunk.new_end
        yield from _rows(" ", new_shown[done : done + below])


def _groups(changes: Iterable[Hunk]) -> list[list[Hunk]]:
    """Groups the changes whose context lines meet."""
    groups: list[list[Hunk]] = []
    for hunk in changes:
        if not groups or hunk.old_start - groups[-1][-1].old_end > 2 * _CONTEXT:
            groups.append([])
        groups[-1].append(hunk)
    return groups


def _label(name: str) -> str:
    """Formats a file name like git: a tab after one with spaces, C quoting for odd characters."""
    escaped = "".join(
        char
        if char.isprintable() and char not in '"\\'
        else "".join(f"\\{byte:03o}" for byte in os.fsencode(char))
        for char in name
    )
    if escaped != name or name.endswith(" "):
        return f'"{escaped}"'
    return name + "\t" * (" " in name)


def _lines(compilation: Compilation, has_bom: bool) -> tuple[list[str], list[str]]:
    text = compilation.document.source.text
    raw, shown = (
        re.findall(r".*\n|.+", "\ufeff" * has_bom + each)
        for each in (text, masked_text(text, compilation.masks()))
    )
    return raw, shown


def _rows(sign: str, lines: list[str]) -> Iterator[str]:
    for line in lines:
        yield sign + line + ("" if line.endswith("\n") else "\n\\ No newline at end of file\n")
