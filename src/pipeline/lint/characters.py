"""The warning for stray characters left by a typo or a paste."""

from collections.abc import Iterator
from typing import TypeAlias

from ...diagnostics import Diagnostic, FreeTextDiagnostic
from ...syntax.yaml.nodes import Mapping, Scalar, Sequence
from ..planning.checked import CheckedManifest

_PROSE_KEYS = ("description", "message", "title", "text", "summary")
# (scalar, whether it is a key), by start offset so that aliases count once.
_Candidates: TypeAlias = dict[int, tuple[Scalar, bool]]


class SuspiciousTextWarning(FreeTextDiagnostic):
    """Text has a character that was hardly meant to be a part of it.

    YAML keeps curly quotes, a quote without its partner, and invisible characters such as a
    no-break or zero-width space. It also keeps a `#` or `:` that has lost its space, and joins a
    list item that is indented too far to the one above. Where that is meant, put the text in
    straight quotes, and write an invisible character as an escape, as in `"\\u00a0"`.

    Wrong:
        steps:
          - id: build
            capability: build
            uses: {provider: go, version: "1"}
            with: {goVersion: “1.26”}

    Right:
        steps:
          - id: build
            capability: build
            uses: {provider: go, version: "1"}
            with: {goVersion: "1.26"}
    """

    code = "suspicious-text"
    severity = "warning"
    stage = "lint"


def suspicious_text(workflow: CheckedManifest, _: list[Diagnostic]) -> Iterator[Diagnostic]:
    candidates: _Candidates = {}
    manifest = workflow.manifest
    for root in filter(None, (manifest.top.within("metadata").node, manifest.spec.node)):
        _gather(root, candidates)
    if not candidates:
        return
    from ...syntax.yaml.strays import stray_in  # Imported here because it is rarely needed.

    for text, is_key in candidates.values():
        is_prose = not is_key and text.path is not None and text.path[1] in _PROSE_KEYS
        if stray := stray_in(text, is_key, is_prose):
            yield SuspiciousTextWarning(stray.problem, stray.advice, at=stray.at, fix=stray.fix)


def _gather(parent: Mapping | Sequence, texts: _Candidates) -> None:
    """Collects the keys and values below a node that may have a stray character."""
    if isinstance(parent, Sequence):
        children = parent.items
    else:
        children = []
        for key, value in parent.all_entries():
            children.append(value)
            if not (key.text.isascii() and key.text.replace("-", "_").isidentifier()):
                texts[key.start] = key, True
    for child in children:
        if not isinstance(child, Scalar):
            _gather(child, texts)
        elif not (child.text.isascii() and child.text.isalnum()) and _is_unusual(child):
            texts[child.start] = child, False


def _is_unusual(value: Scalar) -> bool:
    text = value.text
    if not text.isascii():
        return True
    return not value.style and (
        text.endswith("'") or '"' in text or "#" in text or "\n" in value.written
    )
