"""Diagnostics and their fixes, in the protocol's terms."""

from collections.abc import Iterable, Iterator

from lsprotocol import types

from ...diagnostics import Diagnostic, Edit
from .analysis import Analysis
from .client import Client
from .positions import Positions

_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


def protocol_diagnostics(
    analysis: Analysis, uri: str, positions: Positions, client: Client
) -> list[types.Diagnostic]:
    diagnostics = [
        _to_protocol(diagnostic, uri, positions, client) for diagnostic in analysis.diagnostics
    ]
    if problem := analysis.context.problem:
        first_line = positions.range(positions.source.span(*positions.source.line_around(0)))
        message = f"the settings or providers cannot be read:\n{problem}"
        diagnostics.insert(
            0, types.Diagnostic(first_line, message, _SEVERITIES["error"], source="waveplan")
        )
    return diagnostics


def code_actions(
    analysis: Analysis, uri: str, positions: Positions, client: Client, selection: types.Range
) -> Iterator[types.CodeAction]:
    start, end = positions.offset(selection.start), positions.offset(selection.end)
    for diagnostic in analysis.diagnostics:
        if diagnostic.fix and diagnostic.at.start <= end and start <= diagnostic.at.end:
            yield types.CodeAction(
                title=diagnostic.fix.title[0].upper() + diagnostic.fix.title[1:],
                kind=types.CodeActionKind.QuickFix,
                diagnostics=[_to_protocol(diagnostic, uri, positions, client)],
                is_preferred=diagnostic.fix.safe if client.preferred_actions else None,
                edit=workspace_edit(diagnostic.fix.edits, uri, positions),
            )


def workspace_edit(edits: Iterable[Edit], uri: str, positions: Positions) -> types.WorkspaceEdit:
    changes = [types.TextEdit(positions.range(at), text) for at, text in edits]
    return types.WorkspaceEdit(changes={uri: changes})


def _to_protocol(
    diagnostic: Diagnostic, uri: str, positions: Positions, client: Client
) -> types.Diagnostic:
    related = [
        types.DiagnosticRelatedInformation(types.Location(uri, positions.range(at)), message)
        for message, at in diagnostic.related
        if client.related_information
    ]
    tag = types.DiagnosticTag.Unnecessary
    return types.Diagnostic(
        range=positions.range(diagnostic.at),
        message=f"{diagnostic.message}\nhelp: {diagnostic.help}",
        severity=_SEVERITIES[diagnostic.severity],
        code=diagnostic.code,
        source="waveplan",
        tags=[tag]
        if diagnostic.code.startswith("unused-") and tag in client.diagnostic_tags
        else None,
        related_information=related or None,
    )
