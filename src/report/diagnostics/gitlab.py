"""GitLab's Code Quality report."""

from collections.abc import Iterator, Sequence

from ...diagnostics import Diagnostic
from ...text.json_text import dump_json, json_lines
from .fingerprints import fingerprints


def render(diagnostics: Sequence[Diagnostic]) -> Iterator[str]:
    yield from json_lines(map(_issue, diagnostics, fingerprints(diagnostics)))
    yield "\n"


def _issue(each: Diagnostic, fingerprint: str) -> str:
    start, end = each.range
    issue = {
        "description": f"{each.message} ({each.help})",
        "check_name": each.code,
        "fingerprint": fingerprint,
        "severity": "major" if each.severity == "error" else "minor",
        "location": {"path": each.file, "lines": {"begin": start.line, "end": end.line}},
    }
    return dump_json(issue)
