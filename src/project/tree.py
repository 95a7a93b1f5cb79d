"""Where manifests, settings and catalogues are read from: the working tree, or a revision."""

import os
from functools import lru_cache

from ..diagnostics.limits import SIZE_LIMIT
from .files import read_file
from .paths import located, report_name, repository_root


class Tree:
    """The files on disk. Paths are absolute, or relative to the current directory."""

    def read(self, path: str, limit: int = SIZE_LIMIT.maximum) -> bytes:
        """Returns the content, up to one byte past the limit. Raises OSError."""
        return read_file(path, limit)

    def real(self, path: str) -> str:
        """Returns the absolute path with its links resolved."""
        return os.path.realpath(path)

    def is_file(self, path: str) -> bool:
        return os.path.isfile(path)

    def exists(self, path: str) -> bool:
        """Returns whether the path exists. A broken link counts."""
        return os.path.lexists(path)

    def is_link(self, path: str) -> bool:
        return os.path.islink(path)

    def list_directory(self, path: str) -> list[str] | None:
        """Returns the sorted names in a directory, or None if it is none. Raises OSError."""
        return sorted(os.listdir(path)) if os.path.isdir(path) else None

    def name(self, path: str) -> str:
        """Returns the file's name as shown in reports."""
        return report_name(path)


class CachedTree(Tree):
    """The files on disk, for one command that adds no file or link. It looks at each path once."""

    def __init__(self) -> None:
        self._resolve = lru_cache(maxsize=1024)(os.path.realpath)
        self._root_of = lru_cache(maxsize=1024)(repository_root)
        for name in ("real", "is_link", "list_directory"):  # Each instance has its own caches.
            setattr(self, name, lru_cache(maxsize=1024)(getattr(self, name)))

    def real(self, path: str) -> str:
        # Files share their directory. On Windows, even a name that is no link may change its case.
        if os.name == "posix" and not self.is_link(path):
            return located(path, self._resolve)
        return os.path.realpath(path)

    def name(self, path: str) -> str:
        return report_name(path, self.real, self._root_of)


WORKING_TREE = Tree()
