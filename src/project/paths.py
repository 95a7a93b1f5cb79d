"""Where a file is: its repository, and the name that reports give it."""

import os
from collections.abc import Callable, Iterator


def identity(path: str) -> str:
    """Returns what is equal for all spellings of a path, through links and, on Windows, case."""
    return os.path.normcase(os.path.realpath(path))


def located(path: str, real_path: Callable[[str], str] = os.path.realpath) -> str:
    """Returns the absolute path with links to folders resolved, but not a link at its end."""
    folder, name = os.path.split(path)
    return os.path.normpath(os.path.join(real_path(folder), name))


def relative_to(path: str, folder: str) -> str | None:
    """Returns the path within the folder, with `/` separators, or None. Both are absolute."""
    prefix = os.path.join(folder, "")
    inside = os.path.normcase(path[: len(prefix)]) == os.path.normcase(prefix)
    return path[len(prefix) :].replace(os.sep, "/") if inside else None


def ancestors(path: str) -> Iterator[str]:
    """Yields an absolute path, and then each folder above it."""
    yield path
    while path != (path := os.path.dirname(path)):
        yield path


def is_yaml(path: str) -> bool:
    return path.lower().endswith((".yaml", ".yml"))


def is_broken_link(path: str) -> bool:
    """Returns whether it is a symbolic link that leads to nothing, or round in a loop."""
    return os.path.islink(path) and not os.path.exists(path)


def is_checkout(folder: str) -> bool:
    """Returns whether it is the root of a repository, a worktree or a submodule."""
    return os.path.exists(os.path.join(folder, ".git"))


def repository_root(folder: str) -> str | None:
    return next(filter(is_checkout, ancestors(folder)), None)


def report_name(
    path: str,
    real_path: Callable[[str], str] = os.path.realpath,
    root_of: Callable[[str], str | None] = repository_root,
) -> str:
    """Returns the real path from the root of the current repository, or else of the file's own.

    Outside any repository, the path stays as it was given, unless it is a link to a file.
    """
    real = real_path(path)
    for folder in (os.getcwd(), os.path.dirname(real)):
        root = root_of(folder)
        if root and (name := relative_to(real, root)):
            return name
    if os.path.islink(path) and os.path.isfile(real):
        path = relative_to(real, os.getcwd()) or real
    return os.path.normpath(path).replace(os.sep, "/")
