"""The settings and providers that apply to each file, read once."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import lru_cache

from ..formats import compile_manifest
from ..pipeline.compilation import Compilation
from ..providers.catalogue import Catalogue, builtin_catalogue
from .exclusions import Exclusion, is_excluded
from .failures import FAILURES
from .files import read_file
from .paths import ancestors, located, report_name, repository_root
from .settings import Settings, read_settings


def load_catalogue(paths: Collection[str]) -> Catalogue:
    """Returns the built-in providers and those of the files. Raises CatalogueError or OSError."""
    if not paths:
        return builtin_catalogue()
    return _catalogue_of(tuple((read_file(path), report_name(path)) for path in paths))


@lru_cache(maxsize=8)
def _catalogue_of(files: tuple[tuple[bytes, str], ...]) -> Catalogue:
    """By content, so that a long-lived process sees a change, and pays only for that."""
    from ..providers.reader import read_catalogue

    own = [provider for content, name in files for provider in read_catalogue(content, name)]
    return Catalogue([*builtin_catalogue(), *own])


class Workspace:
    """`providers` are catalogue files that come after those of the settings, and so win."""

    def __init__(self, providers: Iterable[str] = ()) -> None:
        self._providers = tuple(providers)
        self._settings: dict[str, Settings | None] = {}
        self._chains: dict[str, tuple[str, ...]] = {}
        self._catalogues: dict[tuple[str, ...], Catalogue | Exception] = {}

    def settings_in(self, folder: str) -> Settings:
        """Returns the nearest settings at or above a real path. Raises SettingsError."""
        nearest = next(filter(None, map(self._own_settings, self._chain(folder))), Settings())
        return nearest._replace(exclude=self._exclusions(folder))

    def settings_for(self, path: str) -> Settings:
        """Returns the settings of the real file or, if it has none, of the link to it."""
        settings = self.settings_in(os.path.dirname(os.path.realpath(path)))
        if not settings.folder and os.path.islink(path):
            return self.settings_in(os.path.dirname(located(path)))
        return settings

    def excludes(self, path: str) -> bool:
        """Returns whether any settings above the path exclude it. Broken ones exclude nothing."""
        path = located(path)
        return is_excluded(path, self._exclusions(os.path.dirname(path)))

    def _chain(self, folder: str) -> tuple[str, ...]:
        """Returns the folder and those above it, up to the root of its repository."""
        if folder not in self._chains:
            above = tuple(ancestors(folder))
            root = repository_root(folder) or above[-1]
            self._chains[folder] = above[: above.index(root) + 1]
        return self._chains[folder]

    def _own_settings(self, folder: str) -> Settings | None:
        if folder not in self._settings:
            self._settings[folder] = read_settings(folder)
        return self._settings[folder]

    def _exclusions(self, folder: str) -> tuple[Exclusion, ...]:
        """Returns all exclusions above, outermost first, so that nearer ones overrule them."""
        exclusions: tuple[Exclusion, ...] = ()
        for each in self._chain(folder):
            with suppress(*FAILURES):
                if settings := self._own_settings(each):
                    exclusions = settings.exclude + exclusions
        return exclusions

    def catalogues(self, path: str) -> tuple[str, ...]:
        """Returns the catalogue files that apply to a manifest."""
        return (*self.settings_for(path).providers, *self._providers)

    def _catalogue(self, paths: tuple[str, ...]) -> Catalogue:
        if paths not in self._catalogues:
            try:
                self._catalogues[paths] = load_catalogue(paths)
            except FAILURES as error:
                self._catalogues[paths] = error
        catalogue = self._catalogues[paths]
        if isinstance(catalogue, Exception):
            raise catalogue
        return catalogue

    def catalogue_for(self, path: str) -> Catalogue:
        return self._catalogue(self.catalogues(path))

    def catalogue_here(self) -> Catalogue:
        return self._catalogue((*self.settings_in(os.getcwd()).providers, *self._providers))

    def compile(
        self, path: str, content: bytes, steps: Collection[str] = (), branch: str | None = None
    ) -> Compilation:
        return compile_manifest(content, report_name(path), self.catalogue_for(path), steps, branch)
