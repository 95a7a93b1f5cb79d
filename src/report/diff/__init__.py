"""The formats of a difference between plans. The first in the table is the default."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias

from ...plan.diff.compare import Diff, FileDiff
from .. import Renderer, with_colour, without_colour
from . import json, markdown, text

DiffFormat: TypeAlias = Literal["text", "json", "markdown"]

DIFF_FORMATS: Mapping[DiffFormat, Renderer[Diff]] = {
    "text": with_colour(text.render),
    "json": without_colour(json.render),
    "markdown": without_colour(markdown.render),
}
FILES_FORMATS: Mapping[DiffFormat, Renderer[Sequence[FileDiff]]] = {
    "text": with_colour(text.render_files),
    "json": without_colour(json.render_files),
    "markdown": without_colour(markdown.render_files),
}
