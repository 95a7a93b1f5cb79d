"""The rules' manual pages, for a terminal and as Markdown."""

import re
from inspect import cleandoc
from textwrap import dedent, indent
from typing import NamedTuple

from ..diagnostics import Diagnostic
from ..formats import MANIFEST_FORMATS
from ..formats.codes import CODES
from ..manifest.fields import KIND
from ..syntax.shapes.declarations import shape_at

_INTRODUCTION = """\
# Rules

<!-- Written by `make generated` from the docstrings of the diagnostics' classes. -->

An **error** is what the engine refuses, or what makes a step fail. It cannot be silenced, and no
plan is built. A **warning** runs, but not as its author meant, and can be
[silenced](checking.md#silencing-a-warning). `waveplan explain CODE` prints one of these pages.

| code | severity | stage | when |
|---|---|---|---|
"""


class RulePage(NamedTuple):
    summary: str
    explanation: str
    examples: dict[str, str]  # whole files, by their heading


def page(rule: type[Diagnostic]) -> RulePage:
    """Parses a diagnostic's docstring. An example may be a whole file or the body of `spec`."""
    prose, *parts = re.split(r"\n\n([A-Z].*):\n(?=    )", cleandoc(rule.__doc__ or ""))
    summary, _, explanation = prose.partition("\n\n")
    examples = {}
    for heading, body in zip(parts[::2], parts[1::2], strict=True):
        examples[heading] = _whole_file(dedent(body) + "\n")
    return RulePage(summary, explanation, examples)


def _whole_file(example: str) -> str:
    """Puts an example that begins with a field of `spec` into a manifest of the default format."""
    format = MANIFEST_FORMATS[0]
    if shape_at(format.shape, ["spec", example.partition(":")[0]]) is None:
        return example
    header = f"apiVersion: {format.api_version}\nkind: {KIND}\nmetadata: {{name: example}}\n"
    return f"{header}spec:\n{indent(example, '  ')}"


def as_text(rule: type[Diagnostic]) -> str:
    summary, explanation, examples = page(rule)
    blocks = (f"\n{heading}:\n\n{indent(text, '    ')}" for heading, text in examples.items())
    title = f"{rule.code} ({rule.severity}, stage {rule.stage})"
    return f"{title}\n\n{summary}\n\n{explanation}\n{''.join(blocks)}"


def as_markdown(rule: type[Diagnostic]) -> str:
    summary, explanation, examples = page(rule)
    blocks = (f"\n{heading}:\n\n```yaml\n{text}```\n" for heading, text in examples.items())
    return f"## {rule.code}\n\n{summary}\n\n{explanation}\n{''.join(blocks)}"


def index() -> str:
    return "".join(f"{code:26} {r.severity:8} {page(r).summary}\n" for code, r in CODES.items())


def whole_manual() -> str:
    rows = (
        f"| [{code}](#{code}) | {rule.severity} | {rule.stage} | {page(rule).summary} |\n"
        for code, rule in CODES.items()
    )
    return "\n".join([_INTRODUCTION + "".join(rows), *map(as_markdown, CODES.values())])
