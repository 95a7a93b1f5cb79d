"""The settings and providers that apply to each file, read once."""

import os
from collections.abc import Collection, Iterable
from functools import lru_cache

from ..pipeline.compilation import Compilation
from ..pipeline.run import run
from ..providers.catalogue import Catalogue, builtin_catalogue
from .failures import FAILURES
from .files import read_file, report_name
from .settings import Settings, read_settings


def load_catalogue(paths: Collection[str]) -> Catalogue:
    """The built-in providers and those of the files. Raises CatalogueError or OSError."""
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
        self._settings: dict[str, Settings] = {}
        self._catalogues: dict[tuple[str, ...], Catalogue | Exception] = {}

    def settings_in(self, folder: str) -> Settings:
        """The nearest at or above an absolute path. Raises SettingsError."""
        passed = []
        while (found := self._settings.get(folder) or read_settings(folder)) is None:
            passed.append(folder)
            if folder == (folder := os.path.dirname(folder)):
                found = Settings()
                break
        self._settings.update(dict.fromkeys([*passed, folder], found))
        return found

    def settings_for(self, path: str) -> Settings:
        return self.settings_in(os.path.dirname(os.path.abspath(path)))

    def _catalogue(self, settings: Settings) -> Catalogue:
        paths = (*settings.providers, *self._providers)
        if paths not in self._catalogues:
            try:
                self._catalogues[paths] = load_catalogue(paths)
            except FAILURES as error:
                self._catalogues[paths] = error
        found = self._catalogues[paths]
        if isinstance(found, Exception):
            raise found
        return found

    def catalogue_for(self, path: str) -> Catalogue:
        return self._catalogue(self.settings_for(path))

    def catalogue_here(self) -> Catalogue:
        return self._catalogue(self.settings_in(os.getcwd()))

    def compile(
        self, path: str, content: bytes, steps: Collection[str] = (), branch: str | None = None
    ) -> Compilation:
        return run(content, report_name(path), self.catalogue_for(path), steps, branch)
