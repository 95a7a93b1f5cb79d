"""The table of formats. Each has a folder here, with everything that only that format has."""

from collections.abc import Collection, Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from ..pipeline.format import Format, ManifestFormat

if TYPE_CHECKING:
    from ..pipeline.compilation import Compilation
    from ..pipeline.loader import Loader, OptionalCatalogue
    from ..plan.model import Plan

# The first manifest format reports the mistakes of a file that no format claims.
_FOLDERS = (
    "shipwright",
    "waveplan",
    "github",
)

FORMATS: Sequence[Format] = [import_module(f".{name}.format", __name__).FORMAT for name in _FOLDERS]
MANIFEST_FORMATS = [each for each in FORMATS if isinstance(each, ManifestFormat)]
USUAL_NAMES = [f"{each.usual_path}{end}" for each in MANIFEST_FORMATS for end in (".yaml", ".yml")]


def format_of_engine(engine: str) -> Format:
    return FORMATS[_FOLDERS.index(engine)]


def formats_for(content: bytes | str, path: str) -> Sequence[Format]:
    """Returns the formats that a file may have, judged before it is parsed."""
    from ..diagnostics.source import decode

    text = content if isinstance(content, str) else decode(content)
    return [each for each in FORMATS if each.claims_file(path, text)] or MANIFEST_FORMATS


def compile_manifest(
    content: bytes | str,
    name: str,
    catalogue: "OptionalCatalogue",
    steps: Collection[str] = (),
    branch: str | None = None,
    loader: "Loader | None" = None,
) -> "Compilation":
    """Takes a file of any format through the pipeline."""
    from ..pipeline.run import run

    # A name from outside any repository may have lost the directories that tell its format.
    is_placed = any(each.repository_of(name) is not None for each in FORMATS)
    path = loader.identity if loader and not is_placed else name
    return run(content, name, formats_for(content, path), catalogue, steps, branch, loader)


def read_plan(content: bytes | str, name: str) -> "Plan":
    """Returns a stored plan that every format has verified.

    Raises InputError for what is no plan, and PlanMismatchError for a plan that was edited.
    """
    from ..plan.stored import parse_plan

    return parse_plan(content, name, [each.plan_mistakes for each in FORMATS])
