"""The form that `schemas/diagnostics.schema.json` describes."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from ...diagnostics import Diagnostic
from ...text.json_text import dump_json, json_lines
from ...text.source import Span
from ...text.wording import shorten

_LONGEST_DATUM = 1_000  # or one huge name would be repeated in each of many diagnostics


def render(diagnostics: Iterable[Diagnostic]) -> Iterator[str]:
    yield '{"formatVersion": 1, "diagnostics": '
    yield from json_lines(dump_json(_diagnostic(each)) for each in diagnostics)
    yield "}\n"


def _diagnostic(each: Diagnostic) -> dict[str, Any]:
    fix = each.fix and {
        "title": each.fix.title,
        "safe": each.fix.safe,
        "edits": [{"range": _range(at), "text": text} for at, text in each.fix.edits],
    }
    return {
        "code": each.code,
        "severity": each.severity,
        "stage": each.stage,
        "message": each.message,
        "help": each.help,
        "file": each.file,
        "pointer": each.pointer,
        "range": _range(each.at),
        "related": [{"message": message, "range": _range(at)} for message, at in each.related],
        "data": {
            _camel_case(name): shorten(value, _LONGEST_DATUM) if isinstance(value, str) else value
            for name, value in each.data.items()
        },
        "fix": fix,
    }


def _range(at: Span) -> dict[str, Any]:
    line, column = at.source.position(at.start)
    end_line, end_column = at.source.position(at.end)
    return {
        "start": {"line": line, "column": column},
        "end": {"line": end_line, "column": end_column},
    }


@cache
def _camel_case(name: str) -> str:
    return re.sub("_(.)", lambda found: found[1].upper(), name)
