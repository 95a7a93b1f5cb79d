"""Masks possible passwords in a source file and in the diagnostics about it."""

import re
from collections.abc import Container, Iterable, Mapping
from functools import cache, lru_cache
from typing import Literal, get_args, get_origin

from .. import Diagnostic, Edit, Excerpt, Fix, Name, Related, Wording
from ..source import FixedSpan, Path, Regions, Source, Span, splice
from . import MASK
from .urls import password_spans, without_passwords


class Masks(Regions):
    """The regions of a source that no output may show. A URL's password is always among them.

    `readers` are spans whose placeholders expand to secrets. `names` maps each key that may include
    its value (after a missing colon) to a safe form. `paths` are the keys inside hidden values.
    """

    def __init__(
        self,
        source: Source,
        spans: Iterable[tuple[int, int]] = (),
        readers: Iterable[tuple[int, int]] = (),
        names: Mapping[str, str] = {},
        paths: Container[Path] = (),
    ) -> None:
        super().__init__([*spans, *password_spans(source.text)])
        self._readers = Regions(readers)
        self._names = names
        self._paths = paths

    def hides(self, span: Span) -> bool:
        """Whether the text there, with its variables substituted, may be a password."""
        return self.overlap(span.start, span.end) or self._readers.overlap(span.start, span.end)

    def name(self, name: str) -> str:
        """Returns a key or another name as it may be shown."""
        return self._names.get(name) or without_passwords(name)

    def key(self, path: tuple[Path, str | int]) -> str:
        """Returns the last key of a path as it may be shown."""
        return MASK if path in self._paths else self.name(str(path[1]))


def masked_text(text: str, hidden: Regions) -> str:
    """Replaces hidden characters with stars. Offsets and line numbers stay valid."""

    def stars(part: str) -> str:
        return re.sub(r"[^\r\n]+", lambda line: "*" * len(line[0]), part)

    return splice(text, ((start, end, stars(text[start:end])) for start, end in hidden.spans))


def mask(diagnostics: list[Diagnostic], masks: Masks) -> list[Diagnostic]:
    """Returns copies of the diagnostics that refer only to a masked copy of the source.

    The copies contain no YAML nodes, and are deeply immutable.
    """
    if not diagnostics:
        return diagnostics
    return list(map(_Masker(diagnostics[0].at.source, masks).masked, diagnostics))


@cache
def _shown_fields(classes: tuple[type, ...]) -> frozenset[str]:
    """Returns the fields that are never masked: names, our own wording and literals."""
    declared = (each for base in classes for each in getattr(base, "__annotations__", {}).items())
    return frozenset(name for name, annotation in declared if _is_shown(annotation))


def _is_shown(annotation: object) -> bool:
    if annotation in (Name, Wording) or get_origin(annotation) is Literal:
        return True
    return any(map(_is_shown, get_args(annotation)))


class _Masker:
    def __init__(self, original: Source, masks: Masks) -> None:
        self._shown = Source(masked_text(original.text, masks), original.name)
        self._masks, self._name = masks, lru_cache(maxsize=256)(masks.name)
        self._paths: dict[int, tuple[Path, Path, dict[str, str]]] = {}

    def masked(self, diagnostic: Diagnostic) -> Diagnostic:
        at, related = diagnostic.at, diagnostic.related
        # For a mistake reported at an alias, the anchored text is among the related spans.
        written = (at, *[span for _, span in related if span.via])
        is_hidden = any(map(self._masks.hides, written))
        shown = _shown_fields(type(diagnostic).__mro__)
        keys = {k: v for span in written for k, v in self._shown_path(span.path)[1].items()}
        data = diagnostic.data
        changes = {
            name: self._value(value, keys, is_hidden and name not in shown)
            for name, value in data.items()
        }
        fix = diagnostic.fix
        if changes.get("suggestion") != data.get("suggestion"):
            changes["suggestion"] = fix = None  # "Did you mean ***?" helps nobody.
        return diagnostic.replace(
            **changes,
            at=self._moved(at),
            related=tuple([Related(note, self._moved(span)) for note, span in related]),
            fix=fix and self._fix(fix),
        )

    def _value(self, value: object, hidden_keys: dict[str, str], is_hidden: bool) -> object:
        if type(value) is tuple:
            return tuple([self._value(each, hidden_keys, is_hidden) for each in value])
        if not isinstance(value, str):
            return value
        if self._masks.hides(value.at) if isinstance(value, Excerpt) else is_hidden:
            return MASK
        text = self._name(str(value))
        for key, shown in hidden_keys.items():  # as in the field `with.KEY`
            text = text.replace(f".{key}", f".{shown}")
        return hidden_keys.get(text, text)

    def _fix(self, fix: Fix) -> Fix | None:
        if any(self._masks.overlap(at.start, at.end) for at, _ in fix.edits if at.written):
            return None
        if any(self._masks.name(text) != text for _, text in fix.edits):
            return None
        edits = tuple(Edit(self._moved(at), text) for at, text in fix.edits)
        return Fix(fix.title, fix.safe, edits)

    def _moved(self, span: Span) -> Span:
        return FixedSpan(self._shown, span.start, span.end, self._shown_path(span.path)[0])

    def _shown_path(self, path: Path) -> tuple[Path, dict[str, str]]:
        """Returns the path cut before its first hidden key, and each hidden key's safe form."""
        if path is None:
            return None, {}
        if id(path) not in self._paths:
            (above, keys), key = self._shown_path(path[0]), path[1]
            if isinstance(key, str) and (shown := self._masks.key(path)) != key:
                keys = keys | {key: shown}
            self._paths[id(path)] = path, above if keys else path, keys
        return self._paths[id(path)][1:]
