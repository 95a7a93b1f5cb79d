"""Stage 1: bytes become nodes with spans, their aliases and merges resolved."""

from ..manifest.diagnostics import Diagnostic
from ..manifest.diagnostics.parse import LimitExceededError
from ..manifest.limits import MAX_STEPS
from ..manifest.nodes import Document, Sequence, descend, is_null
from ..manifest.reader import read


def parse(content: bytes | str, name: str = "<text>") -> tuple[Document, list[Diagnostic]]:
    """The document has no root if the file is empty, unreadable or past a limit."""
    document, found = read(content, name)
    steps = descend(document.root, ["spec", "steps"]) if document.root else None
    if isinstance(steps, Sequence) and steps.path and steps.path[1] == "steps":
        excess = [item for item in steps.items if not is_null(item)][MAX_STEPS:]
        if excess:
            return Document(document.source), [LimitExceededError("steps", MAX_STEPS, at=excess[0])]
    return document, found
