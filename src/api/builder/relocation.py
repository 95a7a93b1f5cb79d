"""Moves diagnostics from a generated manifest to the Python that built it."""

import ast
import io
import linecache
import os
import re
import tokenize
import warnings
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress

from ...diagnostics import Diagnostic, Related
from ...diagnostics.secrecy.sources import masked_text
from ...diagnostics.secrecy.urls import password_spans
from ...diagnostics.source import FixedSpan, Path, Regions, Source, Span
from ...diagnostics.wording import printable
from ...pipeline.compilation import Compilation
from ...project.paths import report_name
from .data import field_name
from .writer import BuilderCall, WrittenItem

# Python 3.12 gives the text of an f-string a token of its own.
_LITERALS = ("STRING", "NUMBER", "COMMENT", "FSTRING_MIDDLE", "TSTRING_MIDDLE")


def relocate(
    diagnostics: Sequence[Diagnostic],
    compilation: Compilation,
    parts: Sequence[WrittenItem],
    starts: Sequence[int],
) -> tuple[Diagnostic, ...]:
    """Returns the diagnostics at their places in the Python source.

    Their fixes are dropped, because those edit YAML. Diagnostics of other files are unchanged.
    """
    if not diagnostics:
        return ()
    manifest = compilation.document.source
    by_file: dict[str, list[tuple[Span, BuilderCall]]] = defaultdict(list)
    for diagnostic in diagnostics:
        for span in (diagnostic.at, *(related.at for related in diagnostic.related)):
            if span.source.name == manifest.name:
                origin = parts[bisect_right(starts, span.start) - 1].origin
                by_file[origin.code.co_filename].append((span, origin))

    masks = compilation.masks()
    shown = masked_text(manifest.text, masks)
    passwords = {manifest.text[start:end].strip("\"'") for start, end in masks.spans} - {""}

    def hides(literal: str) -> bool:
        """A script may join a password from pieces, so show only text that the manifest shows."""
        return bool(passwords) and (literal not in shown or any(p in literal for p in passwords))

    moved: dict[int, Span] = {}
    for file, pairs in by_file.items():
        script = _Script(file, [origin for _, origin in pairs])
        ranges = [script.find(origin, _keys(span.path)) for span, origin in pairs]
        source = script.shown(ranges, hides)
        for (span, _), (start, end) in zip(pairs, ranges, strict=True):
            moved[id(span)] = FixedSpan(source, start, end, span.path)

    result = (_moved(each, moved) if id(each.at) in moved else each for each in diagnostics)
    return tuple(sorted(result, key=lambda each: (each.file, each.at.start)))


def _moved(diagnostic: Diagnostic, spans: Mapping[int, Span]) -> Diagnostic:
    at, related = spans[id(diagnostic.at)], []
    for note, span in diagnostic.related:
        span = spans.get(id(span), span)
        if span.source is at.source:
            related.append(Related(note, span))
        else:  # A diagnostic can show only one file.
            where = f"{printable(span.source.name)}:{span.range.start.line}"
            related.append(Related(f"{where}: {note}", at))
    return diagnostic.replace(at=at, related=tuple(related), fix=None)


def _keys(path: Path) -> list[str | int]:
    return [*_keys(path[0]), path[1]] if path else []


class _Script:
    """A Python file. An unreadable one, such as standard input, is treated as blank lines."""

    def __init__(self, file: str, origins: Sequence[BuilderCall]) -> None:
        # Keyed by id(), because hashing a code object takes as long as reading its positions.
        codes = {id(code): code for code, _ in origins}
        self._positions = {key: list(code.co_positions()) for key, code in codes.items()}
        text = "".join(linecache.getlines(file))
        self._calls: dict[tuple[int | None, int | None], ast.Call] = {}
        try:
            with warnings.catch_warnings(action="ignore"):  # Python already showed them.
                nodes = ast.walk(ast.parse(text))
            calls = (node for node in nodes if isinstance(node, ast.Call))
            self._calls = {(call.end_lineno, call.end_col_offset): call for call in calls}
        except (SyntaxError, ValueError):
            text = ""
        text += "\n" * (max(self._site(each)[0] for each in origins) - text.count("\n"))
        # Python makes a script's path absolute.
        name = file.removeprefix(os.path.join(os.getcwd(), ""))
        self._source = Source(text, report_name(name))

    def _site(self, origin: BuilderCall) -> tuple[int, tuple[int | None, int | None]]:
        """Returns a call's first line, and the line and byte column of its end, if known."""
        line, end_line, _, end = self._positions[id(origin.code)][origin.instruction // 2]
        return line or 1, (end_line, end)

    def find(self, origin: BuilderCall, path: Sequence[str | int]) -> tuple[int, int]:
        """Returns the start and end of the argument that best matches a path in the manifest."""
        line, call_end = self._site(origin)
        if call := self._calls.get(call_end):
            node = _argument(call, path)
            start = self._offset(node.lineno, node.col_offset)
            return start, self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
        start, end = self._source.line_around(self._source.line_starts[line - 1])
        return end - len(self._source.text[start:end].lstrip()), end

    def shown(self, spans: Iterable[tuple[int, int]], hides: Callable[[str], bool]) -> Source:
        """Returns the source with only the spans' lines. Masks the tokens that `hides` selects."""
        source = self._source
        hidden = list(password_spans(source.text))
        with suppress(tokenize.TokenError):
            for token in tokenize.generate_tokens(io.StringIO(source.text).readline):
                if tokenize.tok_name[token.type] in _LITERALS and hides(_content(token.string)):
                    start, end = (source.line_starts[n - 1] + at for n, at in token[2:4])
                    hidden.append((start, end))
        kept = Regions((source.line_around(a)[0], source.line_around(b)[1]) for a, b in spans)
        text = re.sub(
            r".+",
            lambda line: line[0] if kept.overlap(*line.span()) else " " * len(line[0]),
            masked_text(source.text, Regions(hidden)),
        )
        return Source(text, source.name)

    def _offset(self, line: int, byte_column: int) -> int:
        start, end = self._source.line_around(self._source.line_starts[line - 1])
        before = self._source.text[start:end].encode()[:byte_column]
        return start + len(before.decode(errors="ignore"))


def _content(literal: str) -> str:
    return re.sub(r"""^[A-Za-z]{0,2}["']+|["']+$""", "", literal)


def _argument(call: ast.Call, path: Sequence[str | int]) -> ast.expr:
    """Follows a manifest path into a call's arguments, as far as they are literals."""
    keywords = {field_name(each.arg): each.value for each in call.keywords if each.arg}
    for index, part in enumerate(path):
        if part in keywords:
            return _descend(keywords[str(part)], path[index + 1 :])
    return call.args[0] if call.args and path and path[-1] in ("id", "name") else call


def _descend(node: ast.expr, path: Sequence[str | int]) -> ast.expr:
    for part in path:
        children: dict[object, ast.expr] = {}
        if isinstance(node, ast.List | ast.Tuple):
            if not any(isinstance(item, ast.Starred) for item in node.elts):
                children = dict(enumerate(node.elts))
        elif isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            children = {key.value: value for key, value in pairs if isinstance(key, ast.Constant)}
        if part not in children:
            break
        node = children[part]
    return node
