"""Finds the files that the pre-commit hooks must check for the current commit."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

from ..diagnostics.source import decode
from ..formats import FORMATS, compile_manifest
from .failures import FAILURES
from .git import staged_files, tracked_files
from .paths import ancestors, identity, is_yaml, relative_to, repository_root
from .recording import RecordingTree
from .settings import FILE_NAMES, read_settings
from .workspace import Workspace


def affected_files(named: Iterable[str], workspace: Workspace) -> Iterator[str]:
    """Yields the tracked YAML files whose settings, catalogues or includes have changed.

    pre-commit does not pass deleted files, so git's staged files are added to the `named` ones.
    """
    root = repository_root(os.getcwd())
    if root is None:
        return
    paths = [*map(os.path.abspath, named), *staged_files(root)]
    changed = set(map(identity, paths))
    tracked = tracked_files(root)
    # Settings may be a link to the file that has changed.
    paths += (p for p in tracked if os.path.basename(p) in FILE_NAMES and identity(p) in changed)
    directories = {os.path.dirname(path) for path in set(paths) if _holds_settings(path, root)}

    @cache
    def has_changed(file: str) -> bool:
        return not changed.isdisjoint(ancestors(identity(file)))  # A submodule counts too.

    def is_affected(path: str) -> bool:
        with suppress(*FAILURES):  # This commit did not break these settings.
            return not directories.isdisjoint(ancestors(path)) or any(
                map(has_changed, workspace.catalogues(path))
            )
        return False

    for path in filter(os.path.isfile, filter(is_yaml, tracked)):
        if is_affected(path) or any(
            has_changed(other) or is_affected(other) for other in _included_paths(path, workspace)
        ):
            yield os.path.relpath(path)


def _included_paths(path: str, workspace: Workspace) -> list[str]:
    """Returns the paths that a workflow includes or calls, directly or indirectly."""
    tree = RecordingTree()
    with suppress(*FAILURES):
        content = tree.read(path)
        text = decode(content)
        if any(format.may_name_files(path, text) for format in FORMATS):
            loader = workspace.loader(path)._replace(tree=tree)
            compile_manifest(content, path, workspace.catalogue_for(path), loader=loader)
    # Each path is looked up before it is read, so this also finds the files that are missing.
    return [looked_up for method, looked_up, _ in tree.answers if method == "is_file"]


def _holds_settings(path: str, root: str) -> bool:
    """Returns whether the file holds our settings, or held them before this commit."""
    directory, name = os.path.split(path)
    if name != "pyproject.toml":
        return name in FILE_NAMES
    try:
        return read_settings(directory) is not None or path in staged_files(
            root, containing="waveplan"
        )
    except FAILURES:
        return True


def is_untracked(path: str) -> bool:
    """Returns whether the path is a file in the current repository that git does not track."""
    root, real = repository_root(os.getcwd()), os.path.realpath(path)
    if root is None or not os.path.isfile(real) or not relative_to(real, root):
        return False
    return os.path.normcase(real) not in map(os.path.normcase, tracked_files(root))
