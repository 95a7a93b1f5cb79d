"""The table of formats for diagnostics. The first is the default."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, TypeAlias

from ...diagnostics import Diagnostic
from ..renderer import Renderer, with_colour, without_colour
from ..terminal import Paint
from . import concise, text

ReportFormat: TypeAlias = Literal["text", "concise", "json", "sarif", "github", "gitlab"]


# These are imported on use: json, hashlib and the manual would slow the start of every check.
def _json(diagnostics: Sequence[Diagnostic]) -> Iterator[str]:
    from . import json

    return json.render(diagnostics)


def _sarif(diagnostics: Sequence[Diagnostic]) -> Iterator[str]:
    from . import sarif

    return sarif.render(diagnostics)


def _github(diagnostics: Sequence[Diagnostic], _paint: Paint) -> Iterator[str]:
    """Yields commands that are meant to act, so the module itself defuses the text in them."""
    from . import github

    return github.render(diagnostics)


def _gitlab(diagnostics: Sequence[Diagnostic]) -> Iterator[str]:
    from . import gitlab

    return gitlab.render(diagnostics)


REPORT_FORMATS: Mapping[ReportFormat, Renderer[Sequence[Diagnostic]]] = {
    "text": with_colour(text.render),
    "concise": without_colour(concise.render),
    "json": without_colour(_json),
    "sarif": without_colour(_sarif),
    "github": _github,
    "gitlab": without_colour(_gitlab),
}
