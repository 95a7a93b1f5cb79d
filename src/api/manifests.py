"""Checking, fixing and compiling a manifest."""

from typing import AnyStr, Generic, NamedTuple

from ..diagnostics import (
    CatalogueError,
    Diagnostic,
    Edit,
    FileError,
    Fix,
    InputError,
    ManifestError,
    Related,
    Severity,
    Stage,
    WaveplanError,
)
from ..diagnostics.base import Datum
from ..diagnostics.errors import NoSuchStepError
from ..formats import compile_manifest
from ..lint.check import check
from ..lint.fixes import Fixed, fix
from ..pipeline.compilation import Compilation
from ..plan.model import Plan
from ..project.calls import (
    Ids,
    PathName,
    Providers,
    catalogue_sources,
    id_list,
    path_text,
    plan_of,
    public_call,
)
from ..project.files import read_file, write_file
from ..project.settings import SettingsError
from ..project.workspace import Workspace, merge_catalogues
from ..providers.catalogue import Catalogue
from ..text.source import Position, Range, Source, Span

__all__ = [
    "Catalogue",
    "CatalogueError",
    "Datum",
    "Diagnostic",
    "Edit",
    "FileError",
    "Fix",
    "FixResult",
    "InputError",
    "ManifestError",
    "NoSuchStepError",
    "Position",
    "Range",
    "Related",
    "SettingsError",
    "Severity",
    "Source",
    "Span",
    "Stage",
    "WaveplanError",
    "check_file",
    "check_text",
    "compile_file",
    "compile_text",
    "fix_file",
    "fix_text",
    "load_catalogue",
    "parse_catalogue",
]


class FixResult(NamedTuple, Generic[AnyStr]):
    """A manifest after its safe fixes."""

    content: AnyStr
    applied: int  # the number of fixes
    diagnostics: tuple[Diagnostic, ...]  # those that remain


@public_call()
def check_text(
    text: str | bytes, *, name: str = "<text>", providers: Providers = ()
) -> tuple[Diagnostic, ...]:
    """Returns every error and warning, in the order of the text."""
    return tuple(check(text_compilation(text, name, providers)))


@public_call()
def check_file(path: PathName, *, providers: Providers = ()) -> tuple[Diagnostic, ...]:
    """Returns what `waveplan check` finds, with the settings at or above the file."""
    _, compilation, ignore = file_compilation(path, providers)
    return tuple(check(compilation, ignore))


@public_call()
def compile_text(
    text: str | bytes,
    *,
    name: str = "<text>",
    providers: Providers = (),
    steps: Ids = (),
    branch: str | None = None,
) -> Plan:
    """Returns a manifest's plan, or raises ManifestError. `steps` and `branch` are as the flags."""
    return plan_of(text_compilation(text, name, providers, steps, branch))


@public_call()
def compile_file(
    path: PathName, *, providers: Providers = (), steps: Ids = (), branch: str | None = None
) -> Plan:
    """Returns a plan as `compile_text` does, with the settings at or above the file."""
    _, compilation, _ = file_compilation(path, providers, steps, branch)
    return plan_of(compilation)


@public_call()
def fix_text(text: AnyStr, *, name: str = "<text>", providers: Providers = ()) -> FixResult[AnyStr]:
    """Returns the text with its safe fixes applied. Bytes keep their encoding."""
    compilation = text_compilation(text, name, providers)
    if isinstance(text, bytes):
        return _fix(text, compilation)
    content, applied, diagnostics = _fix(text.encode(errors="surrogatepass"), compilation)
    return FixResult(content.decode(errors="surrogatepass"), applied, diagnostics)


@public_call()
def fix_file(path: PathName, *, providers: Providers = ()) -> FixResult[bytes]:
    """Applies the safe fixes as `waveplan check --fix` does, and replaces the file atomically.

    Raises FileError, and leaves the file, if it is read-only or has changed since it was read.
    """
    content, compilation, ignore = file_compilation(path, providers)
    result = _fix(content, compilation, ignore)
    if result.applied:
        write_file(path_text(path), result.content, replaces=content)
    return result


@public_call()
def load_catalogue(path: PathName) -> Catalogue:
    """Returns the built-in providers and those of a file. Raises CatalogueError."""
    return merge_catalogues([path_text(path)])


@public_call()
def parse_catalogue(text: str | bytes, *, name: str = "<text>") -> Catalogue:
    """Returns a catalogue as `load_catalogue` does, from its text."""
    from ..providers.reader import catalogue_from_text  # slow to import: jsonschema

    return catalogue_from_text(text, name=name)


def text_compilation(
    text: str | bytes, name: str, providers: Providers, steps: Ids = (), branch: str | None = None
) -> Compilation:
    return compile_manifest(
        text, name, merge_catalogues(catalogue_sources(providers)), id_list(steps), branch
    )


def file_compilation(
    path: PathName, providers: Providers, steps: Ids = (), branch: str | None = None
) -> tuple[bytes, Compilation, tuple[str, ...]]:
    """Returns the file's content, its compilation, and the codes that its settings ignore."""
    workspace, path = Workspace(catalogue_sources(providers)), path_text(path)
    content = read_file(path)
    compilation = workspace.compile(path, content, id_list(steps), branch)
    return content, compilation, workspace.settings_for(path).ignore


def _fix(
    content: bytes, compilation: Compilation, ignore: tuple[str, ...] = ()
) -> FixResult[bytes]:
    fixed = fix(Fixed(content, compilation, check(compilation, ignore), 0), ignore)
    return FixResult(fixed.content, fixed.applied, tuple(fixed.diagnostics))
