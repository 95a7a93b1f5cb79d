"""Reads a file's bytes into YAML nodes."""

import re
from contextlib import suppress

from yaml import YAMLError

from ...diagnostics import Diagnostic, ManifestError
from ...diagnostics.limits import SIZE_LIMIT
from ...diagnostics.source import Source, decode, encoding_of
from . import slips
from .aliases import expand
from .builder import Builder
from .codes import BadEncodingError, EmptyManifestError, YamlSyntaxError
from .dialect import PLAIN_YAML, Dialect
from .events import events_of, plain_events
from .nodes import Document, is_null


def read(
    content: bytes | str, name: str, dialect: Dialect = PLAIN_YAML
) -> tuple[Document, list[Diagnostic]]:
    """Returns the document and its diagnostics. An empty or unreadable file has no root."""
    data = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    source = Source(decode(data), name)
    try:
        _require_text(data, source)
        builder = _build(source, dialect)
        root = builder.root
        if root is None or is_null(root):
            empty = EmptyManifestError(dialect.noun, dialect.beginning, at=source.span(0, 0))
            return Document(source), builder.diagnostics or [empty]
        if builder.needs_expanding:
            expand(root)
    except ManifestError as error:
        return Document(source), list(error.diagnostics)
    return Document(source, root, tuple(builder.shared), builder.end), builder.diagnostics


def _require_text(data: bytes, source: Source) -> None:
    if len(data) > SIZE_LIMIT.maximum:
        raise ManifestError([SIZE_LIMIT.exceeded(source.span(0, 0))])
    encoding = encoding_of(data)
    try:
        offset = data.decode(encoding).removeprefix("\ufeff").find("\0")
    except UnicodeDecodeError as error:
        offset = len(decode(data[: error.start]))
    if offset >= 0:
        name = encoding.removesuffix("-le").removesuffix("-be")
        raise ManifestError([BadEncodingError(name, at=source.span(offset, offset + 1))])
    # libyaml skips a byte-order mark here, but go-yaml reads it as part of a name.
    if "\ufeff" in source.text and (mark := re.search("(?m)^\ufeff", source.text)):
        problem = "a byte-order mark stands inside the file, as happens when files are joined"
        at = source.span(*mark.span())
        raise ManifestError([YamlSyntaxError(problem, "remove this invisible character", at=at)])


def _build(source: Source, dialect: Dialect) -> Builder:
    try:
        builder = _run_builder(source, dialect)
    except YAMLError as error:
        from .syntax import explain  # Imported here because valid files do not need it.

        raise ManifestError([explain(error, source, dialect)]) from None
    keys = (
        key for key in builder.spaced_keys if key.path and not dialect.is_free_form(key.path[0])
    )
    if slip := slips.special_indentation(source, builder.end) or slips.colonless_key(keys):
        raise ManifestError([slip])
    return builder


def _run_builder(source: Source, dialect: Dialect) -> Builder:
    if dialect.yaml_1_2:  # What libyaml accepts, it reads as YAML 1.2 does.
        with suppress(YAMLError):
            return Builder(source, dialect, plain_events(source.text)).build()
    events = events_of(source.text, dialect.json_escapes, dialect.yaml_1_2)
    return Builder(source, dialect, events).build()
