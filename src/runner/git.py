"""The state of the git repository that holds a workspace."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from ..project.git import git_output
from ..project.paths import repository_root

_PLAIN_HEAD = rb"ref: refs/heads/([^.].*)\n"  # A reftable repository has ".invalid" there.


def current_branch(workspace: str) -> str | None:
    """Returns the branch, which is empty for a detached HEAD. It is None without a repository."""
    if (root := repository_root(workspace)) is None:
        return None
    # Every run asks, and starting git would take a tenth of a run of cache hits.
    with suppress(OSError), open(f"{root}/.git/HEAD", "rb") as file:
        if head := re.fullmatch(_PLAIN_HEAD, file.read()):
            return os.fsdecode(head[1])
    return _answer(workspace, "branch", "--show-current")


def current_commit(workspace: str) -> str | None:
    """Returns the id of the commit that is checked out, if there is one."""
    return _answer(workspace, "rev-parse", "--verify", "HEAD")


def tracked_paths(workspace: str) -> list[str]:
    """Returns the tracked files of the whole repository, relative to the workspace."""
    root = _answer(workspace, "rev-parse", "--show-cdup") or os.curdir
    names = _answer(workspace, "ls-files", "-z", "--recurse-submodules", "--", root)
    return (names or "").split("\0")[:-1]


def unignored_paths(workspace: str) -> set[str] | None:
    """Returns the workspace's files that git does not ignore, or None if git knows of none.

    A submodule, or another repository inside this one, is listed as one path.
    """
    names = _answer(workspace, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return {name.rstrip("/") for name in names.split("\0")[:-1]} if names else None


def empty_directories(workspace: str) -> Iterator[str]:
    """Yields the empty directories that git does not ignore. Git itself lists only files."""
    options = "-z", "--others", "--ignored", "--exclude-standard", "--directory"
    ignored = set((_answer(workspace, "ls-files", *options) or "").split("\0"))
    for directory, subdirectories, files in os.walk(workspace):
        prefix = f"{directory}/"[len(workspace) + 1 :]
        if prefix and not (subdirectories or files):
            yield prefix.rstrip("/")
        subdirectories[:] = [
            name for name in subdirectories if name != ".git" and f"{prefix}{name}/" not in ignored
        ]


def _answer(workspace: str, *arguments: str) -> str | None:
    try:
        return os.fsdecode(git_output(workspace, *arguments)).removesuffix("\n")
    except OSError:
        return None
