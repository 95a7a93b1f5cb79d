"""The files of a git revision, read without touching the working tree."""

import errno
import os
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ..diagnostics import InputError
from ..diagnostics.limits import SIZE_LIMIT
from ..diagnostics.wording import printable, quote
from .files import MAX_LINKS
from .git import git_output, untracked_files
from .paths import located, relative_to, repository_root
from .tree import Tree

_DIRECTORY, _SUBMODULE, _LINK = "040000", "160000", "120000"  # git's modes


class _Entry(NamedTuple):
    mode: str
    object: str
    repository: str  # the checkout that holds the object


class Revision(Tree):
    """A repository at one commit. Paths outside the repository are read from the disk."""

    def __init__(self, ref: str, path: str | None = None) -> None:
        """Opens the repository of a file, or else the current one. Raises InputError or OSError."""
        root = repository_root(os.path.dirname(located(path)) if path else os.getcwd())
        if root is None:
            subject = printable(path or "the current folder")
            raise InputError(f"{subject} is in no git repository, so it has no revisions")
        # No revision begins with a dash, and git would take it for an option.
        is_name = ref.isprintable() and not ref.startswith(("-", "^"))
        commit = _commit_id(root, ref) if is_name else None
        if commit is None:
            raise InputError(
                f"git has no revision {quote(ref)} here; name a branch, a tag or a commit, and "
                "in a shallow clone fetch it first"
            )
        self._ref, self._root, self._top = ref, root, _Entry(_DIRECTORY, commit, root)
        self._children = cache(_children)

    def read(self, path: str, limit: int = SIZE_LIMIT.maximum) -> bytes:
        real, entry = self._find(path)
        if not self._contains(real):
            return super().read(real, limit)
        if entry is None or entry.mode in (_DIRECTORY, _SUBMODULE):
            code = errno.EISDIR if entry else errno.ENOENT
            raise OSError(code, os.strerror(code), self.name(path))
        return _content(entry)[: limit + 1]

    def real(self, path: str) -> str:
        return self._find(path)[0]

    def is_file(self, path: str) -> bool:
        real, entry = self._find(path)
        if not self._contains(real):
            return super().is_file(real)
        return entry is not None and entry.mode not in (_DIRECTORY, _SUBMODULE)

    def exists(self, path: str) -> bool:
        real, entry = self._find(path, follow=False)
        return entry is not None if self._contains(real) else super().exists(real)

    def is_link(self, path: str) -> bool:
        entry = self._find(path, follow=False)[1]
        return entry is not None and entry.mode == _LINK

    def list_directory(self, path: str) -> list[str] | None:
        real, entry = self._find(path)
        if not self._contains(real):
            return super().list_directory(real)
        return sorted(self._children(entry, real)) if entry and entry.mode == _DIRECTORY else None

    def name(self, path: str) -> str:
        inside = relative_to(self.real(path), self._root)
        return f"{self._ref}:{inside}" if inside else super().name(path)

    def changes(self) -> Iterator[tuple[str, str]]:
        """Yields the old and the new path of each file that differs from the working tree."""
        flags = ("-z", "--name-status", "--find-renames", "--no-ext-diff")
        output = git_output(self._root, "diff", *flags, self._top.object, "--")
        words = iter(os.fsdecode(output).split("\0")[:-1])
        for status in words:
            old = os.path.join(self._root, next(words))
            yield old, os.path.join(self._root, next(words)) if status.startswith("R") else old
        yield from ((path, path) for path in untracked_files(self._root))

    def _contains(self, path: str) -> bool:
        return relative_to(path, self._root) is not None

    def _find(self, original: str, follow: bool = True) -> tuple[str, _Entry | None]:
        """Returns the resolved path and its entry. `follow` also resolves a final link."""
        path = os.path.abspath(original)
        for _ in range(MAX_LINKS):
            path = path if self._contains(path) else located(path)
            names = (relative_to(path, self._root) or "").split("/")
            reached, entry = self._root, self._top
            while names and entry.mode != _LINK:
                child = self._children(entry, reached).get(names[0])
                if child is None:
                    return path, None
                reached, entry = os.path.join(reached, names.pop(0)), child
            if entry.mode != _LINK or not (names or follow):
                return path, entry
            target = os.fsdecode(_content(entry))
            path = os.path.normpath(os.path.join(os.path.dirname(reached), target, *names))
        raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), f"{self._ref}:{original}")


def _commit_id(root: str, ref: str) -> str | None:
    """Returns the id of the commit that a name stands for, or None."""
    git_output(root, "rev-parse", "--git-dir")  # If git refuses the repository, it says why.
    try:
        # In two steps, because a `:/text` search would treat the suffix as part of its text.
        target = git_output(root, "rev-parse", "--verify", ref).decode().strip()
        return git_output(root, "rev-parse", "--verify", f"{target}^{{commit}}").decode().strip()
    except OSError:
        return None


def _children(entry: _Entry, path: str) -> dict[str, _Entry]:
    if entry.mode not in (_DIRECTORY, _SUBMODULE):
        return {}
    repository = path if entry.mode == _SUBMODULE else entry.repository
    if entry.mode == _SUBMODULE and not (os.path.isdir(path) and _commit_id(path, entry.object)):
        problem = "the submodule lacks the commit of that revision; update or fetch it"
        raise OSError(None, problem, os.path.relpath(path))
    listing = os.fsdecode(git_output(repository, "ls-tree", "-z", entry.object))
    rows = (line.split("\t", 1) for line in listing.split("\0")[:-1])
    return {name: _Entry(head[:6], head.split()[2], repository) for head, name in rows}


def _content(entry: _Entry) -> bytes:
    return git_output(entry.repository, "cat-file", "blob", entry.object)
