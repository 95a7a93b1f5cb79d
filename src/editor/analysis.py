"""Checks an open document, using the editor's unsaved text for the files that it depends on."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Literal, NamedTuple, TypeAlias

from ..diagnostics import CatalogueError, Diagnostic
from ..diagnostics.limits import SIZE_LIMIT
from ..diagnostics.source import decode
from ..execution.simulation.reader import check_scenario
from ..execution.simulation.shape import SCENARIO
from ..formats import compile_manifest
from ..pipeline.compilation import Compilation
from ..pipeline.lint.check import check_file
from ..pipeline.names import Names
from ..project.failures import FAILURES, failure_text
from ..project.kinds import file_kind
from ..project.paths import identity, report_name
from ..project.tree import Tree
from ..project.workspace import Workspace, merge_catalogues
from ..providers.catalogue import Catalogue, builtin_catalogue
from ..providers.reader import read_catalogue
from ..providers.shape import CATALOGUE
from ..syntax.shapes.declarations import Record

Kind: TypeAlias = Literal["manifest", "catalogue", "scenario"]

# A manifest has the shape of its format.
SHAPES: Mapping[Kind, Record] = {"catalogue": CATALOGUE, "scenario": SCENARIO}


class CatalogueFile(NamedTuple):
    """One version of a catalogue, saved or not. If it has diagnostics, it has no providers."""

    path: str
    text: str
    providers: Catalogue
    diagnostics: tuple[Diagnostic, ...]


@lru_cache(maxsize=32)
def _catalogue_file(path: str, content: bytes) -> CatalogueFile:
    """Reads and checks a catalogue. The same content returns the same object."""
    text = decode(content)
    try:
        return CatalogueFile(path, text, Catalogue(read_catalogue(content, report_name(path))), ())
    except CatalogueError as error:
        return CatalogueFile(path, text, Catalogue(()), error.diagnostics)


class DocumentContext(NamedTuple):
    """A document's kind and, for a manifest, the settings that apply to it."""

    kind: Kind
    catalogue: Catalogue = builtin_catalogue()  # includes the valid `files`
    files: tuple[CatalogueFile, ...] = ()
    ignore: tuple[str, ...] = ()
    problem: str | None = None  # why the settings or a catalogue's file could not be read

    @property
    def broken_files(self) -> list[CatalogueFile]:
        return [each for each in self.files if each.diagnostics]


class Analysis(NamedTuple):
    compilation: Compilation | None  # of a manifest
    diagnostics: Sequence[Diagnostic]
    context: DocumentContext

    def names(self) -> Names:
        """Returns the names in a manifest. Any other or unreadable document has none."""
        result = self.compilation.result if self.compilation else None
        return result.names() if result and result.is_whole else Names([], [], lambda _step: [])


class OpenTree(Tree):
    """A tree in which open documents override the files on disk."""

    def __init__(self, open_texts: Mapping[str, str]) -> None:
        self.open_texts = open_texts  # by identity

    def read(self, path: str, limit: int = SIZE_LIMIT.maximum) -> bytes:
        text = self.open_texts.get(identity(path))
        return super().read(path, limit) if text is None else _encoded(text)

    def is_file(self, path: str) -> bool:
        return identity(path) in self.open_texts or super().is_file(path)


def context_of(
    path: str, text: str, providers: Collection[str], tree: Tree, previous_kind: Kind | None
) -> DocumentContext | None:
    """Returns a document's context, or None if it is excluded or another tool's.

    Catalogues are read from `tree`. `previous_kind` keeps a catalogue or scenario recognised while
    an edit is half typed.
    """
    workspace = Workspace(providers)
    kind = file_kind(path, _encoded(text), named=previous_kind in SHAPES)
    if kind == "manifest":
        return _manifest_context(path, workspace, tree)
    with suppress(*FAILURES):  # Broken settings are reported in the manifests.
        if identity(path) in map(identity, workspace.catalogues(path)):
            return DocumentContext("catalogue")
    if kind == "plan" or workspace.excludes(path):
        return None
    if kind:
        return DocumentContext(kind)
    return DocumentContext(previous_kind) if previous_kind and previous_kind in SHAPES else None


def _manifest_context(path: str, workspace: Workspace, tree: Tree) -> DocumentContext | None:
    ignore: tuple[str, ...] = ()
    try:
        settings = workspace.settings_for(path)
        if settings.excludes(path):
            return None
        ignore = settings.ignore
        paths = workspace.catalogues(path)
        files = tuple(_catalogue_file(os.path.abspath(each), tree.read(each)) for each in paths)
    except FAILURES as error:
        return DocumentContext("manifest", ignore=ignore, problem=failure_text(error))
    catalogue = merge_catalogues(each.providers for each in files)
    return DocumentContext("manifest", catalogue, files, ignore)


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def _catalogue_for(workspace: Workspace, path: str) -> Catalogue:
    try:
        return workspace.catalogue_for(path)
    except FAILURES:  # Broken settings are reported in the files that they apply to.
        return builtin_catalogue()


def analyse(path: str, text: str, context: DocumentContext, tree: Tree) -> Analysis:
    """Checks a document according to its kind. Included files are read from the tree."""
    if context.kind == "catalogue":
        return Analysis(None, _catalogue_file(path, _encoded(text)).diagnostics, context)
    if context.kind == "scenario":
        return Analysis(None, check_scenario(text, "<editor>"), context)
    workspace = Workspace(tree=tree)
    loader = workspace.loader(path)._replace(catalogue_for=partial(_catalogue_for, workspace))
    compilation = compile_manifest(text, tree.name(path), context.catalogue, loader=loader)
    diagnostics = check_file(compilation, context.ignore)
    if context.problem or context.broken_files:  # An unreadable catalogue may declare them.
        diagnostics = [each for each in diagnostics if each.stage != "providers"]
    return Analysis(compilation, diagnostics, context)
