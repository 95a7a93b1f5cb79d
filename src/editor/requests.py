"""Handlers for the LSP requests about a document."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from ..diagnostics import InputError
from ..diagnostics.wording import printable
from ..formats import formats_for
from ..pipeline.names import Mention
from ..project.collector import collector_paused
from ..report.markdown import plain_text
from ..syntax.yaml.reader import read
from .analysis import SHAPES, Analysis, DocumentContext
from .completion import complete, complete_catalogue, complete_scenario
from .hover import describe_field, hover
from .names import mention_at, occurrences, provider_targets, rename
from .offers import Offer, shortlist
from .protocol import ClientFeatures, Positions, outline, protocol_diagnostic, workspace_edit

APPLY_FIX = "waveplan.applyFix"

_KINDS = {
    "field": types.CompletionItemKind.Property,
    "value": types.CompletionItemKind.Value,
    "reference": types.CompletionItemKind.Reference,
}


class OpenDocument(NamedTuple):
    uri: str
    positions: Positions
    context: DocumentContext
    client: ClientFeatures
    analysis: Callable[[], Analysis]  # lazy, because completion does not need it
    manifests: Sequence[str]  # texts of the open manifests, for completion in a scenario


def _completion(opened: OpenDocument, params: types.CompletionParams) -> types.CompletionList:
    positions, source = opened.positions, opened.positions.source
    offset = positions.offset(params.position)
    kinds = {name: kind for name, kind in _KINDS.items() if kind in opened.client.completion_kinds}
    with collector_paused():
        offers = _offers(opened, offset)
    shown = shortlist(offers, source.text, offset)
    items = [
        types.CompletionItem(
            label=printable(offer.label),
            kind=kinds.get(offer.kind),
            documentation=offer.description or None,
            sort_text=f"{index:05}",
            filter_text=offer.filter_text,
            text_edit=types.TextEdit(
                positions.range(source.span(offset - offer.back, offset + offer.ahead)), offer.text
            ),
        )
        for index, offer in enumerate(shown)
    ]
    return types.CompletionList(is_incomplete=len(shown) < len(offers), items=items)


def _offers(opened: OpenDocument, offset: int) -> list[Offer]:
    text, context = opened.positions.source.text, opened.context
    if context.kind == "manifest":
        has_known_fields = formats_for(text, opened.uri)[0].shape is not None
        return complete(text, offset, context.catalogue) if has_known_fields else []
    if context.kind == "scenario":
        return complete_scenario(text, offset, opened.manifests)
    return complete_catalogue(text, offset)


def _hover(opened: OpenDocument, params: types.HoverParams) -> types.Hover | None:
    offset, compilation = opened.positions.offset(params.position), opened.analysis().compilation
    answer = hover(compilation, offset) if compilation else None
    if not compilation and (root := read(opened.positions.source.text, "<editor>")[0].root):
        answer = describe_field(root, SHAPES[opened.context.kind], offset)
    if answer is None:
        return None
    (markdown, span), kind = answer, opened.client.hover_format
    text = markdown if kind == types.MarkupKind.Markdown else plain_text(markdown)
    return types.Hover(types.MarkupContent(kind, text), opened.positions.range(span))


def _code_actions(
    opened: OpenDocument, params: types.CodeActionParams
) -> list[types.CodeAction | types.Command]:
    """Returns each fix in the range. An older client gets a command that applies it."""
    only, client, positions = params.context.only, opened.client, opened.positions
    if only and not {types.CodeActionKind.QuickFix, types.CodeActionKind.Empty} & set(only):
        return []
    actions: list[types.CodeAction | types.Command] = []
    start, end = positions.offset(params.range.start), positions.offset(params.range.end)
    for each in opened.analysis().diagnostics:
        if each.fix is None or each.at.start > end or each.at.end < start:
            continue
        title = each.fix.title[0].upper() + each.fix.title[1:]
        edit = workspace_edit(each.fix.edits, opened.uri, positions)
        if client.action_literals:
            action = types.CodeAction(
                title=title,
                kind=types.CodeActionKind.QuickFix,
                diagnostics=[protocol_diagnostic(each, opened.uri, positions, client)],
                is_preferred=each.fix.safe if client.preferred_actions else None,
                edit=edit,
            )
            actions.append(action)
        elif client.applies_edits:
            actions.append(types.Command(title=title, command=APPLY_FIX, arguments=[edit]))
    return actions


def _outline(
    opened: OpenDocument, _: types.DocumentSymbolParams
) -> list[types.DocumentSymbol] | list[types.SymbolInformation] | None:
    compilation = opened.analysis().compilation
    if compilation is None or not compilation.result.is_whole:
        return None
    names = compilation.result.names()
    symbols = outline(names, compilation.masks(), opened.positions, opened.client)
    if opened.client.hierarchical_symbols:
        return symbols
    return [
        types.SymbolInformation(types.Location(opened.uri, each.range), each.name, each.kind)
        for each in symbols
    ]


def _locations(
    opened: OpenDocument, position: types.Position, wanted: Callable[[Mention], bool]
) -> list[types.Location] | None:
    """Returns the wanted occurrences of the name at the position."""
    names = opened.analysis().names()
    mention = mention_at(names, opened.positions.offset(position))
    matches = filter(wanted, occurrences(names, mention.namespace, mention.name)) if mention else ()
    return [types.Location(opened.uri, opened.positions.range(each.at)) for each in matches] or None


def _definition(
    opened: OpenDocument, params: types.DefinitionParams
) -> list[types.Location] | None:
    if declarations := _locations(opened, params.position, lambda each: each.declares):
        return declarations
    names, offset = opened.analysis().names(), opened.positions.offset(params.position)
    targets = [(path, target) for at, path, target in names.links if at.start <= offset <= at.end]
    units = opened.positions.units
    return [
        types.Location(Path(path).as_uri(), Positions(at.source.text, units).range(at))
        for path, at in targets or provider_targets(names, opened.context, offset)
    ] or None


def _references(opened: OpenDocument, params: types.ReferenceParams) -> list[types.Location] | None:
    with_declaration = params.context.include_declaration
    return _locations(opened, params.position, lambda each: with_declaration or not each.declares)


def _prepare_rename(
    opened: OpenDocument, params: types.PrepareRenameParams
) -> types.PrepareRenamePlaceholder | None:
    mention = mention_at(opened.analysis().names(), opened.positions.offset(params.position))
    if mention is None:
        return None
    return types.PrepareRenamePlaceholder(opened.positions.range(mention.at), mention.name)


def _rename(opened: OpenDocument, params: types.RenameParams) -> types.WorkspaceEdit | None:
    names = opened.analysis().names()
    if (mention := mention_at(names, opened.positions.offset(params.position))) is None:
        return None
    try:
        edits = rename(names, mention, params.new_name)
    except InputError as error:
        raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed.value) from None
    return workspace_edit(edits, opened.uri, opened.positions)


def features(client: ClientFeatures) -> dict[str, tuple[Callable[[OpenDocument, Any], Any], Any]]:
    """Returns each LSP method's handler, and the options to announce to the client."""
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
