"""The table of formats for diagnostics. The first is the default."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, TypeAlias

from ...diagnostics import Diagnostic
from ..renderer import Renderer, with_colour, without_colour
from . import concise, github, json, text

ReportFormat: TypeAlias = Literal["text", "concise", "json", "sarif", "github", "gitlab"]


def _sarif(diagnostics: Sequence[Diagnostic]) -> Iterator[str]:
    from . import sarif  # slow to import: hashlib, pathlib, inspect and all the codes

    return sarif.render(diagnostics)


def _gitlab(diagnostics: Sequence[Diagnostic]) -> Iterator[str]:
    from . import gitlab  # slow to import: hashlib

    return gitlab.render(diagnostics)


REPORT_FORMATS: Mapping[ReportFormat, Renderer[Sequence[Diagnostic]]] = {
    "text": with_colour(text.render),
    "concise": without_colour(concise.render),
    "json": without_colour(json.render),
    "sarif": without_colour(_sarif),
    "github": lambda diagnostics, _paint: github.render(diagnostics),  # Its commands must act.
    "gitlab": without_colour(_gitlab),
}
