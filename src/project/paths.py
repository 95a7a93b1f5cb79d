"""Path helpers: resolving links, finding a file's repository, and naming it in reports."""

import os
from collections.abc import Callable, Iterator


def identity(path: str) -> str:
    """Returns the canonical path, with links resolved and, on Windows, case folded."""
    return os.path.normcase(os.path.realpath(path))


def located(path: str, resolve: Callable[[str], str] = os.path.realpath) -> str:
    """Returns the absolute path, with links resolved in every component but the last."""
    directory, name = os.path.split(path)
    return os.path.normpath(os.path.join(resolve(directory), name))


def relative_to(path: str, directory: str) -> str | None:
    """Returns the path within the directory, with `/` separators, or None. Both are absolute."""
    prefix = os.path.join(directory, "")
    inside = os.path.normcase(path[: len(prefix)]) == os.path.normcase(prefix)
    return path[len(prefix) :].replace(os.sep, "/") if inside else None


def ancestors(path: str) -> Iterator[str]:
    """Yields an absolute path, and then each directory above it."""
    yield path
    while path != (path := os.path.dirname(path)):
        yield path


def is_yaml(path: str) -> bool:
    return path.lower().endswith((".yaml", ".yml"))


def is_broken_link(path: str) -> bool:
    """Returns whether the path is a symbolic link that dangles or loops."""
    return os.path.islink(path) and not os.path.exists(path)


def is_checkout(directory: str) -> bool:
    """Returns whether it is the root of a repository, a worktree or a submodule."""
    return os.path.exists(os.path.join(directory, ".git"))


def up_to_root(directory: str) -> Iterator[str]:
    """Yields the directory and those above it, up to the root of its repository."""
    for each in ancestors(directory):
        yield each
        if is_checkout(each):
            return


def repository_root(directory: str) -> str | None:
    return next(filter(is_checkout, ancestors(directory)), None)


def report_name(
    path: str,
    resolve: Callable[[str], str] = os.path.realpath,
    root_of: Callable[[str], str | None] = repository_root,
) -> str:
    """Returns the real path, relative to the current repository or else to the file's own.

    Outside any repository, the path stays as it was given, unless it is a link to a file.
    """
    real = resolve(path)
    for directory in (os.getcwd(), os.path.dirname(real)):
        root = root_of(directory)
        if root and (name := relative_to(real, root)):
            return name
    if os.path.islink(path) and os.path.isfile(real):
        path = relative_to(real, os.getcwd()) or real
    return os.path.normpath(path).replace(os.sep, "/")
