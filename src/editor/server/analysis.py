"""What is known of one version of an open document."""

from collections.abc import Collection
from typing import NamedTuple

from ...diagnostics import Diagnostic
from ...formats import compile_manifest
from ...lint.check import check
from ...pipeline.compilation import Compilation
from ...project.failures import FAILURES, failure_text
from ...project.kinds import is_workflow
from ...project.workspace import Workspace
from ...providers.catalogue import Catalogue, builtin_catalogue


class Context(NamedTuple):
    """The settings that apply to a document."""

    catalogue: Catalogue
    ignore: tuple[str, ...]
    problem: str | None  # why the settings or the catalogue could not be read


class Analysis(NamedTuple):
    compilation: Compilation
    diagnostics: list[Diagnostic]
    context: Context


def context_of(path: str, text: str, providers: Collection[str]) -> Context | None:
    """Returns the file's current settings, or None if `check --only-workflows` would skip it."""
    if not is_workflow(path, text.encode(errors="replace")):
        return None
    workspace, ignore = Workspace(providers), tuple[str, ...]()
    try:
        settings = workspace.settings_for(path)
        if settings.excludes(path):
            return None
        ignore = settings.ignore
        return Context(workspace.catalogue_for(path), ignore, None)
    except FAILURES as error:
        return Context(builtin_catalogue(), ignore, failure_text(error))


def analyse(text: str, context: Context) -> Analysis:
    compilation = compile_manifest(text, "<editor>", context.catalogue)
    diagnostics = check(compilation, context.ignore)
    if context.problem:  # The catalogue that could not be read may well have these providers.
        diagnostics = [each for each in diagnostics if each.stage != "providers"]
    return Analysis(compilation, diagnostics, context)
