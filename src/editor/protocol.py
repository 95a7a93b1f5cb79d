"""Converts positions, diagnostics, edits and symbols to the LSP types that the client supports."""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable
from functools import partial, reduce
from itertools import accumulate
from typing import Any, NamedTuple

from lsprotocol import types

from ..diagnostics import Diagnostic, Edit
from ..diagnostics.secrecy.sources import Masks
from ..diagnostics.source import Source, Span
from ..diagnostics.wording import printable, quote
from ..pipeline.names import Names
from ..project.paths import report_name
from .analysis import DocumentContext

_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}
# A client that lists no kinds knows those of the protocol's first version.
_SYMBOL_KINDS = range(types.SymbolKind.File, types.SymbolKind.Array + 1)
_COMPLETION_KINDS = range(types.CompletionItemKind.Text, types.CompletionItemKind.Reference + 1)


class ClientFeatures(NamedTuple):
    action_literals: bool
    preferred_actions: bool
    applies_edits: bool
    watches_files: bool
    related_information: bool
    diagnostic_versions: bool
    diagnostic_tags: Collection[int]
    hierarchical_symbols: bool
    symbol_kinds: Collection[int]
    completion_kinds: Collection[int]
    hover_format: types.MarkupKind


def client_of(capabilities: types.ClientCapabilities) -> ClientFeatures:
    """Returns the client's features. A capability that it does not declare is unsupported."""
    workspace = partial(_capability, capabilities.workspace)
    document = partial(_capability, capabilities.text_document)
    return ClientFeatures(
        action_literals=bool(document("code_action.code_action_literal_support")),
        preferred_actions=bool(document("code_action.is_preferred_support")),
        applies_edits=bool(workspace("apply_edit")),
        watches_files=bool(workspace("did_change_watched_files.dynamic_registration")),
        related_information=bool(document("publish_diagnostics.related_information")),
        diagnostic_versions=bool(document("publish_diagnostics.version_support")),
        diagnostic_tags=document("publish_diagnostics.tag_support.value_set") or (),
        hierarchical_symbols=bool(document("document_symbol.hierarchical_document_symbol_support")),
        symbol_kinds=document("document_symbol.symbol_kind.value_set") or _SYMBOL_KINDS,
        completion_kinds=document("completion.completion_item_kind.value_set") or _COMPLETION_KINDS,
        hover_format=(document("hover.content_format") or [types.MarkupKind.PlainText])[0],
    )


def _capability(group: object, path: str) -> Any:
    """Returns the capability at a dotted path, or None if a part of the path is left out."""
    return reduce(lambda parent, name: parent and getattr(parent, name), path.split("."), group)


class Positions:
    """Converts between a document's offsets and LSP positions.

    `units` measures text as the client does, usually in UTF-16 code units.
    """

    def __init__(self, text: str, units: Callable[[str], int]) -> None:
        self.source = source = Source(text.removeprefix("\ufeff"), "")
        self.units = units
        self._bom_units = units(text[: len(text) - len(source.text)])
        non_ascii = list(re.finditer(r"[^\0-\x7f]", source.text))
        self._non_ascii = [match.start() for match in non_ascii]
        self._extra_units = [0, *accumulate(units(match.group()) - 1 for match in non_ascii)]

    def position(self, offset: int) -> types.Position:
        line = self.source.position(offset)[0] - 1
        return types.Position(line, self._column(line, offset))

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.start), self.position(span.end))

    def offset(self, position: types.Position) -> int:
        """Returns the offset. A position past the end of a line or of the text is clamped."""
        line, starts = position.line, self.source.line_starts
        if line >= len(starts):
            return len(self.source.text)
        start, end = self.source.line_around(starts[line])
        offsets = range(start, end)
        return start + bisect_left(offsets, position.character, key=lambda o: self._column(line, o))

    def _column(self, line: int, offset: int) -> int:
        column = self._units(offset) - self._units(self.source.line_starts[line])
        return column if line else column + self._bom_units

    def _units(self, offset: int) -> int:
        return offset + self._extra_units[bisect_left(self._non_ascii, offset)]


def context_diagnostics(context: DocumentContext, positions: Positions) -> list[types.Diagnostic]:
    """Returns errors for a manifest's first line, saying why its providers are not checked."""
    messages = [
        f"providers are not checked, as the catalogue {quote(report_name(each.path))} has errors"
        for each in context.broken_files
    ]
    if context.problem:
        messages.append(f"the settings or providers cannot be read:\n{context.problem}")
    first_line = positions.range(positions.source.span(*positions.source.line_around(0)))
    return [
        types.Diagnostic(first_line, message, _SEVERITIES["error"], source="waveplan")
        for message in messages
    ]


def workspace_edit(edits: Iterable[Edit], uri: str, positions: Positions) -> types.WorkspaceEdit:
    changes = [types.TextEdit(positions.range(at), text) for at, text in edits]
    return types.WorkspaceEdit(changes={uri: changes})


def protocol_diagnostic(
    diagnostic: Diagnostic, uri: str, positions: Positions, client: ClientFeatures
) -> types.Diagnostic:
    related = [
        types.DiagnosticRelatedInformation(types.Location(uri, positions.range(at)), message)
        for message, at in diagnostic.related
        if client.related_information
    ]
    tag, is_unused = types.DiagnosticTag.Unnecessary, diagnostic.code.startswith("unused-")
    return types.Diagnostic(
        range=positions.range(diagnostic.at),
        message=f"{diagnostic.message}\nhelp: {diagnostic.help}",
        severity=_SEVERITIES[diagnostic.severity],
        code=diagnostic.code,
        source="waveplan",
        tags=[tag] if is_unused and tag in client.diagnostic_tags else None,
        related_information=related or None,
    )


def outline(
    names: Names, masks: Masks, positions: Positions, client: ClientFeatures
) -> list[types.DocumentSymbol]:
    def symbol(
        name: str, detail: str, kind: types.SymbolKind, label: Span, body: Span
    ) -> types.DocumentSymbol:
        # Clients refuse a blank name, and a label that lies outside its body.
        label, body = label.use, body.use
        whole = body.part(min(label.start, body.start), max(label.end, body.end))
        shown = printable(masks.name(name)) if name.strip() else '""'
        ranges = positions.range(whole), positions.range(label)
        return types.DocumentSymbol(shown, kind, *ranges, detail=printable(masks.name(detail)))

    key = types.SymbolKind.Key  # the only one here that the protocol's first version lacks
    kinds = {
        "variables": types.SymbolKind.Variable,
        "parameters": types.SymbolKind.Property,
        "secrets": key if key in client.symbol_kinds else types.SymbolKind.Constant,
    }
    symbols = [
        symbol(name, detail, kinds.get(namespace, types.SymbolKind.Function), label, body)
        for namespace, name, detail, label, body in names.symbols
    ]
    return sorted(symbols, key=lambda each: each.range.start)
