"""Finds a project's YAML files."""

import os
from collections.abc import Callable, Iterator

from .git import ignored_files
from .paths import ancestors, is_broken_link, is_checkout, is_yaml, repository_root

_HOME = ".shipwright"
_SKIPPED = frozenset([".git", "node_modules", ".venv", "venv"])
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


def yaml_files(
    folder: str, excluded: Callable[[str], bool], on_error: Callable[[OSError], None]
) -> Iterator[str]:
    """Yields the YAML files in and below a folder. Links to folders are not followed.

    A checkout inside another is skipped. Checkouts in a plain folder are each walked.
    """
    top = os.path.realpath(folder)
    root = repository_root(top)
    ignored = set(map(os.path.normcase, ignored_files(root, top))) if root else set()
    if not ignored.isdisjoint(map(os.path.normcase, ancestors(top))):
        ignored.clear()  # The folder was asked for by name.

    def skipped(path: str) -> bool:
        if not ignored:
            return excluded(path)
        real = os.path.normpath(os.path.join(top, path[len(folder) :].lstrip(os.sep)))
        return os.path.normcase(real) in ignored or excluded(path)

    for parent, folders, files in os.walk(folder, onerror=on_error):
        if parent != folder:
            if any(mark in files or mark in folders for mark in _ENVIRONMENT_MARKS):
                folders.clear()
                continue
            if is_checkout(parent):
                folders.clear()
                yield from () if root else yaml_files(parent, excluded, on_error)
                continue
        folders[:] = sorted(
            name
            for name in folders
            if name not in _SKIPPED and not skipped(os.path.join(parent, name))
        )
        for name in sorted(files):
            path = os.path.join(parent, name)
            is_file = is_yaml(name) and os.path.isfile(path)
            if (is_file or _is_lost_workflow(parent, name)) and not skipped(path):
                yield path


def _is_lost_workflow(folder: str, name: str) -> bool:
    """Returns whether it is a broken link where workflows are kept, which must fail a check."""
    is_ours = name == _HOME or (
        is_yaml(name) and os.path.basename(os.path.abspath(folder)) == _HOME
    )
    return is_ours and is_broken_link(os.path.join(folder, name))
