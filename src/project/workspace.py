"""Finds the settings, providers and included files of each manifest, and caches them."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from ..diagnostics import Diagnostic
from ..formats import compile_manifest
from ..pipeline.compilation import Compilation
from ..pipeline.lint.check import check_file
from ..pipeline.loader import LoadedFile, NotLoaded
from .failures import FAILURES
from .paths import relative_to
from .settings import SettingsFinder
from .tree import WORKING_TREE, Tree

if TYPE_CHECKING:  # A check of GitHub workflows needs no providers, which are slow to import.
    from ..providers.catalogue import Catalogue

# A catalogue's file, or a catalogue that has been read.
CatalogueSource: TypeAlias = "str | Catalogue"


def merge_catalogues(sources: Iterable[CatalogueSource], tree: Tree = WORKING_TREE) -> Catalogue:
    """Returns the built-in providers and those of the sources. Raises CatalogueError or OSError."""
    return _merged(
        tuple(
            _parsed(tree.read(source), tree.name(source)) if isinstance(source, str) else source
            for source in sources
        )
    )


@lru_cache(maxsize=32)
def _parsed(content: bytes, name: str) -> Catalogue:
    """Parses a catalogue. The cache is keyed by content, so a long-lived process sees edits."""
    from ..providers.reader import catalogue_from_text  # Imported here because it is rare.

    return catalogue_from_text(content, name=name)


@lru_cache(maxsize=8)
def _merged(catalogues: tuple[Catalogue, ...]) -> Catalogue:
    from ..providers.catalogue import Catalogue, builtin_catalogue

    if not catalogues:
        return builtin_catalogue()
    own = (provider for catalogue in catalogues for provider in catalogue if not provider.builtin)
    return Catalogue([*builtin_catalogue(), *own])


class TreeLoader(NamedTuple):
    tree: Tree
    catalogue_for: Callable[[str], Catalogue | None]
    path: str  # the file whose includes this loads
    top_file: str  # the top-level file that is being compiled

    @property
    def identity(self) -> str:
        return os.path.normcase(self.tree.real(self.path))

    def load(self, path: str, within: str = ".") -> LoadedFile | NotLoaded:
        """Loads an included file. Raises SettingsError or CatalogueError if its setup is broken."""
        tree, target = self.tree, _sibling_path(self.path, path)
        try:
            if not self._is_within(real := tree.real(target), within):
                return NotLoaded("outside")
            if not tree.is_file(target):  # Reading a pipe would never end.
                if tree.exists(real):
                    return NotLoaded("unreadable", "it is not a regular file")
                return NotLoaded("missing")
            content = tree.read(target)
        except OSError as error:
            return NotLoaded("unreadable", (error.strerror or str(error)).lower())
        except ValueError:  # a NUL, or what the file system cannot encode
            return NotLoaded("missing")
        loader = self._replace(path=target)
        return LoadedFile(tree.name(target), content, self.catalogue_for(target), loader)

    def list_directory(self, path: str, within: str = ".") -> list[str] | None:
        tree, target = self.tree, _sibling_path(self.path, path)
        with suppress(OSError, ValueError):
            if self._is_within(tree.real(target), within) and not tree.is_link(target):
                return tree.list_directory(target)
        return None

    def _is_within(self, real: str, within: str) -> bool:
        boundary = self.tree.real(_sibling_path(self.top_file, within))
        return real == boundary or relative_to(real, boundary) is not None


def _sibling_path(file: str, path: str) -> str:
    return os.path.normpath(os.path.join(os.path.dirname(file), path))


class Workspace(SettingsFinder):
    """Compiles and checks files, each with the settings and catalogues that apply to it.

    `providers` are extra catalogues, which override those of the settings.
    """

    def __init__(
        self, providers: Iterable[CatalogueSource] = (), tree: Tree = WORKING_TREE
    ) -> None:
        super().__init__(tree)
        self._providers = tuple(providers)
        self._catalogues: dict[tuple[CatalogueSource, ...], Catalogue | Exception] = {}

    def catalogues(self, path: str) -> tuple[str, ...]:
        """Returns the catalogue files that apply to a manifest."""
        files = (source for source in self._providers if isinstance(source, str))
        return (*self.settings_for(path).providers, *files)

    def _catalogue(self, sources: tuple[CatalogueSource, ...]) -> Catalogue:
        """Returns the merged catalogue. A failure is cached too, and raised again."""
        if sources not in self._catalogues:
            try:
                self._catalogues[sources] = merge_catalogues(sources, self.tree)
            except FAILURES as error:
                self._catalogues[sources] = error
        catalogue = self._catalogues[sources]
        if isinstance(catalogue, Exception):
            raise catalogue
        return catalogue

    def catalogue_for(self, path: str) -> Catalogue:
        return self._own_catalogue(path) or self._catalogue(())

    def _own_catalogue(self, path: str) -> Catalogue | None:
        """Returns a file's catalogue, or None if that has only the built-in providers."""
        sources = (*self.settings_for(path).providers, *self._providers)
        return self._catalogue(sources) if sources else None

    def catalogue_here(self) -> Catalogue:
        return self._catalogue((*self.settings_in(os.getcwd()).providers, *self._providers))

    def loader(self, path: str) -> TreeLoader:
        """Returns the loader for the files that a manifest includes or calls."""
        return TreeLoader(self.tree, self._own_catalogue, path, path)

    def compile(
        self, path: str, content: bytes, steps: Collection[str] = (), branch: str | None = None
    ) -> Compilation:
        name, catalogue = self.tree.name(path), self._own_catalogue(path)
        return compile_manifest(content, name, catalogue, steps, branch, self.loader(path))

    def check(self, path: str, compilation: Compilation) -> list[Diagnostic]:
        """Checks a file and the files that it includes, each with its own settings."""
        diagnostics = check_file(compilation, self.settings_for(path).ignore)
        for file in compilation.files()[1:]:
            assert file.loader is not None
            diagnostics += check_file(file, self.settings_for(file.loader.identity).ignore)
        return diagnostics
