"""GitLab's Code Quality report."""

from collections import Counter
from collections.abc import Iterable, Iterator

from ...manifest.diagnostics import Diagnostic
from ...plan.json_text import dump_json, json_lines
from ...plan.keys import fingerprint


def render(diagnostics: Iterable[Diagnostic]) -> Iterator[str]:
    yield from json_lines(_issues(diagnostics))
    yield "\n"


def _issues(diagnostics: Iterable[Diagnostic]) -> Iterator[str]:
    seen: Counter[tuple[str, str, str]] = Counter()
    for each in diagnostics:
        # No position goes into a fingerprint, so it survives a moved line.
        message, (start, end) = each.message, each.range
        identity = (each.file, each.code, message)
        seen[identity] += 1
        issue = {
            "description": f"{message} ({each.help})",
            "check_name": each.code,
            "fingerprint": fingerprint([*identity, seen[identity]]).removeprefix("sha256:"),
            "severity": "major" if each.severity == "error" else "minor",
            "location": {"path": each.file, "lines": {"begin": start.line, "end": end.line}},
        }
        yield dump_json(issue)
