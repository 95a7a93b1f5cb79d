"""Tells a step's own files from those of a person, who may work in the same folders."""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from . import states
from .states import Files

_MOST_CLEARED = 2000


class HeldFolders:
    """Keeps folders open while a step runs, as one that is made anew may get the old inode."""

    def __init__(self, workspace: str, paths: Iterable[str]) -> None:
        self._descriptors: dict[str, int] = {}
        flags = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
        for path in set(paths):
            with suppress(OSError):
                self._descriptors[path] = os.open(f"{workspace}/{path}", flags)

    def release(self) -> list[str]:
        """Returns those that have been deleted."""
        deleted = []
        for path, descriptor in self._descriptors.items():
            with suppress(OSError):
                deleted += [] if os.fstat(descriptor).st_nlink else [path]
            os.close(descriptor)
        return deleted


def foreign(
    before: Files, after: Files, own: Sequence[Files], emptied: Collection[str]
) -> set[str]:
    """Returns what was someone else's when an attempt began, and stays so.

    A file that the step wrote over looks the same as one that it edited in place. So it becomes
    the step's only by having a content that the step is known to make.
    """

    def is_own(path: str, state: str | None) -> bool:
        known = (states.content_of(files[path]) for files in own if path in files)
        return state is not None and states.content_of(state) in known

    return {
        path
        for path, state in before.items()
        if not (is_own(path, state) or is_own(path, after.get(path)) or is_within(path, emptied))
    }


def cleared_after(earlier: Sequence[str], removed: Iterable[str]) -> list[str]:
    """Returns the paths that a step has been seen to remove, the latest first."""
    paths = dict.fromkeys([*removed, *earlier])
    return [path for path in paths if not is_within(os.path.dirname(path), paths)][:_MOST_CLEARED]


def is_within(path: str, roots: Collection[str]) -> bool:
    while path and path not in roots:
        path = path.rpartition("/")[0]
    return bool(path)
