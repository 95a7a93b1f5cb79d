"""The answer to each request about a document."""

from collections.abc import Callable
from typing import Any, NamedTuple

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from ...diagnostics import InputError
from ...report.markdown import plain_text
from ...text.wording import printable
from . import diagnostics, names
from .analysis import Analysis, Context
from .client import Client
from .completion import complete
from .hover import hover
from .outline import flat, outline
from .positions import Positions

APPLY_FIX = "waveplan.applyFix"

_KINDS = {
    "field": types.CompletionItemKind.Property,
    "value": types.CompletionItemKind.Value,
    "reference": types.CompletionItemKind.Reference,
}


class OpenDocument(NamedTuple):
    uri: str
    positions: Positions
    context: Context
    client: Client
    analysis: Callable[[], Analysis]  # on demand, as completion does without


def _completion(opened: OpenDocument, params: types.CompletionParams) -> list[types.CompletionItem]:
    positions, source = opened.positions, opened.positions.source
    offset = positions.offset(params.position)
    kinds = {name: kind for name, kind in _KINDS.items() if kind in opened.client.completion_kinds}
    return [
        types.CompletionItem(
            label=printable(offer.label),
            kind=kinds.get(offer.kind),
            documentation=offer.description or None,
            sort_text=f"{index:05}",
            filter_text=offer.text.strip(" :}"),
            text_edit=types.TextEdit(
                positions.range(source.span(offset - offer.back, offset + offer.ahead)), offer.text
            ),
        )
        for index, offer in enumerate(complete(source.text, offset, opened.context.catalogue))
    ]


def _hover(opened: OpenDocument, params: types.HoverParams) -> types.Hover | None:
    answer = hover(opened.analysis().compilation, opened.positions.offset(params.position))
    if answer is None:
        return None
    (markdown, span), kind = answer, opened.client.hover_format
    text = markdown if kind == types.MarkupKind.Markdown else plain_text(markdown)
    return types.Hover(types.MarkupContent(kind, text), opened.positions.range(span))


def _code_actions(
    opened: OpenDocument, params: types.CodeActionParams
) -> list[types.CodeAction] | list[types.Command]:
    only, client = params.context.only, opened.client
    if only and not {types.CodeActionKind.QuickFix, types.CodeActionKind.Empty} & set(only):
        return []
    actions = diagnostics.code_actions(
        opened.analysis(), opened.uri, opened.positions, client, params.range
    )
    if client.action_literals:
        return list(actions)
    if not client.applies_edits:  # A command has no other way to change the text.
        return []
    return [
        types.Command(title=each.title, command=APPLY_FIX, arguments=[each.edit])
        for each in actions
    ]


def _outline(
    opened: OpenDocument, _: types.DocumentSymbolParams
) -> list[types.DocumentSymbol] | list[types.SymbolInformation] | None:
    workflow = opened.analysis().compilation.workflow
    if workflow is None:
        return None
    symbols = outline(
        workflow, opened.analysis().compilation.masks(), opened.positions, opened.client
    )
    if opened.client.hierarchical_symbols:
        return symbols
    return [flat(each, opened.uri) for each in symbols]


def _mentions(
    opened: OpenDocument, position: types.Position
) -> tuple[list[names.Mention], names.Mention | None]:
    """Returns the document's mentions, and the one at the position."""
    workflow = opened.analysis().compilation.workflow
    mentions = names.mentions(workflow) if workflow else []
    return mentions, names.mention_at(mentions, opened.positions.offset(position))


def _locations(
    opened: OpenDocument, position: types.Position, wanted: Callable[[names.Mention], bool]
) -> list[types.Location] | None:
    mentions, mention = _mentions(opened, position)
    matches = filter(wanted, names.occurrences(mentions, mention)) if mention else ()
    return [types.Location(opened.uri, opened.positions.range(each.at)) for each in matches] or None


def _definition(
    opened: OpenDocument, params: types.DefinitionParams
) -> list[types.Location] | None:
    return _locations(opened, params.position, lambda each: each.declares)


def _references(opened: OpenDocument, params: types.ReferenceParams) -> list[types.Location] | None:
    with_declaration = params.context.include_declaration
    return _locations(opened, params.position, lambda each: with_declaration or not each.declares)


def _prepare_rename(
    opened: OpenDocument, params: types.PrepareRenameParams
) -> types.PrepareRenamePlaceholder | None:
    mention = _mentions(opened, params.position)[1]
    if mention is None:
        return None
    return types.PrepareRenamePlaceholder(opened.positions.range(mention.at), mention.name)


def _rename(opened: OpenDocument, params: types.RenameParams) -> types.WorkspaceEdit | None:
    mentions, mention = _mentions(opened, params.position)
    if mention is None:
        return None
    try:
        edits = names.rename(mentions, mention, params.new_name)
    except InputError as error:
        raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed.value) from None
    return diagnostics.workspace_edit(edits, opened.uri, opened.positions)


def features(client: Client) -> dict[str, tuple[Callable[[OpenDocument, Any], Any], Any]]:
    """Returns, for each method, its answer and the options that the client is told of."""
    triggers = types.CompletionOptions(trigger_characters=[" ", ".", "[", "{"])
    kinds = types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix])
    return {
        types.TEXT_DOCUMENT_CODE_ACTION: (_code_actions, kinds if client.action_literals else None),
        types.TEXT_DOCUMENT_COMPLETION: (_completion, triggers),
        types.TEXT_DOCUMENT_HOVER: (_hover, None),
        types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: (_outline, None),
        types.TEXT_DOCUMENT_DEFINITION: (_definition, None),
        types.TEXT_DOCUMENT_REFERENCES: (_references, None),
        # pygls announces this one only to a client that supports it.
        types.TEXT_DOCUMENT_PREPARE_RENAME: (_prepare_rename, None),
        types.TEXT_DOCUMENT_RENAME: (_rename, None),
    }
