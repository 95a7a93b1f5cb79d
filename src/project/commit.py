"""What the pre-commit hooks need to know of the commit that is being made."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

from .failures import FAILURES
from .git import staged_files, tracked_files
from .kinds import is_yaml
from .paths import ancestors, identity, relative_to, repository_root
from .settings import FILE_NAMES, read_settings
from .workspace import Workspace


def affected_files(named: Iterable[str], workspace: Workspace) -> Iterator[str]:
    """Yields the tracked YAML files whose settings or catalogues are named, or are staged.

    pre-commit names no file that is deleted, so git is asked too.
    """
    root = repository_root(os.getcwd())
    if root is None:
        return
    paths = [*map(os.path.abspath, named), *staged_files(root)]
    changed = set(map(identity, paths))
    tracked = tracked_files(root)
    # Settings may be a link to the file that has changed.
    paths += (p for p in tracked if os.path.basename(p) in FILE_NAMES and identity(p) in changed)
    folders = {os.path.dirname(path) for path in set(paths) if _holds_settings(path, root)}

    @cache
    def has_changed(catalogue: str) -> bool:
        return not changed.isdisjoint(ancestors(identity(catalogue)))  # or its submodule has

    for path in filter(is_yaml, tracked):
        affected = not folders.isdisjoint(ancestors(path))
        with suppress(*FAILURES):  # Broken settings that this commit leaves alone.
            affected = affected or any(map(has_changed, workspace.catalogues(path)))
        if affected and os.path.isfile(path):
            yield os.path.relpath(path)


def _holds_settings(path: str, root: str) -> bool:
    """Returns whether the file holds settings, or did. Most pyproject.toml files hold none."""
    folder, name = os.path.split(path)
    if name != "pyproject.toml":
        return name in FILE_NAMES
    try:
        return read_settings(folder) is not None or path in staged_files(root, holding="waveplan")
    except FAILURES:
        return True


def is_untracked(path: str) -> bool:
    """Returns whether it is a file of the current repository that git has not been told to add."""
    root, real = repository_root(os.getcwd()), os.path.realpath(path)
    if root is None or not os.path.isfile(real) or not relative_to(real, root):
        return False
    return os.path.normcase(real) not in map(os.path.normcase, tracked_files(root))
