"""A document's outline: its variables, secrets and steps."""

from lsprotocol import types

from ...manifest.source import Span
from ...manifest.wording import printable
from ...pipeline.compilation import Workflow
from .positions import Positions

_KINDS = {"variables": types.SymbolKind.Variable, "secrets": types.SymbolKind.Key}


def outline(workflow: Workflow, positions: Positions) -> list[types.DocumentSymbol]:
    def symbol(
        name: str, detail: str, kind: types.SymbolKind, label: Span, body: Span
    ) -> types.DocumentSymbol:
        # Clients refuse a blank name, and a label that lies outside its body.
        label, body = label.use, body.use
        whole = body.part(min(label.start, body.start), max(label.end, body.end))
        shown = printable(name) if name.strip() else '""'
        ranges = positions.range(whole), positions.range(label)
        return types.DocumentSymbol(shown, kind, *ranges, detail=printable(detail))

    manifest, found = workflow.manifest, []
    for namespace, fields in manifest.declared.items():
        for name, entry in fields.node.entries.items() if fields.node else ():
            found.append(symbol(name, namespace[:-1], _KINDS[namespace], *entry))
    for step in manifest.steps:
        if step.id:
            provider = step.uses.name.text if step.uses else "step"
            found.append(
                symbol(step.id.text, provider, types.SymbolKind.Function, step.id, step.node)
            )
    return sorted(found, key=lambda each: each.range.start)
