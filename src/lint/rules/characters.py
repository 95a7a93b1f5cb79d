"""Characters that a slip or a paste has made a part of some text."""

from collections.abc import Iterable, Iterator

from ...diagnostics import Diagnostic, Wording
from ...pipeline.workflow import Workflow
from ...yaml.nodes import Mapping, Scalar, walk

_PROSE_KEYS = ("description", "message", "title", "text", "summary")


class SuspiciousTextWarning(Diagnostic):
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
    problem: Wording
    advice: Wording

    @property
    def message(self) -> str:
        return self.problem

    @property
    def help(self) -> str:
        return self.advice


def suspicious_text(workflow: Workflow, _: list[Diagnostic]) -> Iterator[Diagnostic]:
    for text, is_key in _candidates(workflow):
        # Put off, as most manifests have no candidate.
        from ...yaml.strays import stray_in

        is_prose = not is_key and text.path is not None and text.path[1] in _PROSE_KEYS
        if stray := stray_in(text, is_key, is_prose):
            yield SuspiciousTextWarning(stray.problem, stray.advice, at=stray.at, fix=stray.fix)


def _candidates(workflow: Workflow) -> Iterable[tuple[Scalar, bool]]:
    """Returns each key and value that is worth a closer look, and whether it is a key."""
    manifest = workflow.manifest
    roots = filter(None, (manifest.metadata.node, manifest.spec.node))
    texts: dict[int, tuple[Scalar, bool]] = {}  # by their start, which aliases share
    for node in (node for root in roots for node in walk(root)):
        if isinstance(node, Mapping):
            for name, (key, _) in node.entries.items():
                if not name.isascii() or not name.replace("-", "_").isidentifier():
                    texts[key.start] = key, True
        elif isinstance(node, Scalar) and _is_unusual(node):
            texts[node.start] = node, False
    return texts.values()


def _is_unusual(value: Scalar) -> bool:
    text = value.text
    if not text.isascii():
        return True
    return not value.style and (
        text.endswith("'") or '"' in text or "#" in text or "\n" in value.written
    )
