"""Stage 1: parses the text into YAML nodes, in the dialect that GitHub accepts."""

from functools import lru_cache, partial

from ....diagnostics import Diagnostic
from ....syntax.yaml.dialect import Dialect
from ....syntax.yaml.nodes import Document
from ....syntax.yaml.reader import read

DIALECT = Dialect(
    noun="workflow",
    beginning='"on: push"',
    placeholder_example="${{ github.ref }}",
    yaml_1_2=True,
)
_MAX_CACHED_BYTES = 100_000
_cached_read = lru_cache(maxsize=64)(partial(read, dialect=DIALECT))


def parse(content: bytes | str, name: str = "<text>") -> tuple[Document, list[Diagnostic]]:
    """Returns the document, which has no root if the file is empty, unreadable or past a limit."""
    # A reusable workflow is read for its own check, and for that of each caller.
    is_reusable = isinstance(content, bytes) and b"workflow_call" in content
    if is_reusable and len(content) < _MAX_CACHED_BYTES:
        document, diagnostics = _cached_read(content, name)
        return document, list(diagnostics)
    return read(content, name, DIALECT)
