"""All files of a workspace, declared or not: which waveplan wrote, and which git tracks."""

import json
import os
import re
import stat
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from ..cache import states
from ..cache.index import Index
from ..cache.pruning import cache_folder
from ..cache.scanner import Scanner
from ..cache.states import Files
from ..cache.tool_caches import is_tool_cache
from ..git import tracked_paths
from ..home import HOME_NAME

# A file's inode, mode, size and mtime. The ctime is left out, because a hard link changes it.
Stamp: TypeAlias = tuple[int, int, int, int]

_OWNED = "carried-1"  # the file that lists what waveplan wrote here
_FILE = re.compile(r"file (?P<mode>[0-7]{3}) (?P<digest>[0-9a-f]{64})\Z")  # perhaps behind a link


class TrackedState(NamedTuple):
    """The starting machine's tracked files. Without git, it is all but earlier runs' outputs."""

    files: Files
    has_git: bool
    id: str  # differs for each run


class WorkspaceFiles:
    """The files of a workspace.

    It leaves out git's and waveplan's own directories, the store, tools' caches, and the files to
    which this process prints.
    """

    def __init__(self, workspace: str, store: str) -> None:
        self.workspace = workspace
        self._store = os.path.relpath(os.path.realpath(store), workspace)
        self.cache = cache_folder(workspace)
        index = Index(self.cache)
        self.scanner = Scanner(workspace, index.digests)
        self._cached = {p: s for each in index.last_runs() for p, s in each.own.items()}
        self._owned: dict[str, str] = {}
        with suppress(FileNotFoundError):
            for line in b"".join(self.cache.read(_OWNED)).splitlines():
                with suppress(ValueError, TypeError):
                    self._owned.update(json.loads(line))
        self._is_compact = False  # whether this process has rewritten that file
        self._own_output: set[tuple[int, int]] = set()
        for descriptor in (1, 2):
            with suppress(OSError):
                status = os.fstat(descriptor)
                self._own_output.add((status.st_dev, status.st_ino))

    def stamps(self) -> dict[str, Stamp]:
        """Returns a stamp for each file and link. It reads no content, and follows no link."""
        stamps, directories = {}, [""]
        while directories:
            directory = directories.pop()
            for entry in self._entries(directory):
                path = directory + entry.name
                if entry.name in (".git", HOME_NAME):
                    continue
                if not entry.is_dir(follow_symlinks=False):
                    if stamp := self.stamp(path):
                        stamps[path] = stamp
                elif path != self._store and not is_tool_cache(path):
                    directories.append(f"{path}/")
        return stamps

    def stamp(self, path: str) -> Stamp | None:
        status = self._status(path)
        return status and (status.st_ino, status.st_mode, status.st_size, status.st_mtime_ns)

    def changed_between(self, start_ns: int, end_ns: int) -> list[str]:
        """Returns the files whose last change was in that period."""

        def is_within(status: os.stat_result) -> bool:
            # The ctime shows an unpacked file as new, but also one that only got a hard link.
            changed_ns = status.st_ctime_ns if status.st_nlink == 1 else status.st_mtime_ns
            return start_ns <= changed_ns <= end_ns

        return [p for p in self.stamps() if (status := self._status(p)) and is_within(status)]

    def state(self, path: str) -> str | None:
        """Returns the state of a file or a link, or None if there is neither."""
        state = self.scanner.output_state(path) if self._status(path) else states.MISSING
        return None if state in (states.MISSING, states.SPECIAL) else state

    def owns(self, path: str, state: str) -> bool:
        """Whether a step wrote this content at this path, in this run or an earlier one."""
        records = (self._owned.get(path, ""), self._cached.get(path, ""))
        return states.content_of(state) in map(states.content_of, records)

    def mark_owned(self, files: Files) -> None:
        """Appends one line to the record, so that a crash loses no earlier line."""
        if not files:
            return
        self._owned.update(files)
        if self._is_compact and self.cache.has(_OWNED):  # A step may have removed it.
            with open(f"{self.cache.path}/{_OWNED}", "a", encoding="ascii") as file:
                file.write(json.dumps(files) + "\n")
        else:
            self.cache.create(_OWNED, [json.dumps(self._owned).encode(), b"\n"], replace=True)
            self._is_compact = True

    def tracked(self) -> list[str]:
        """Returns the whole repository's tracked files, relative to the workspace.

        It returns none if git is missing, or tracks nothing in the workspace.
        """
        paths = [path for path in tracked_paths(self.workspace) if not is_tool_cache(path)]
        return [] if all(path.startswith("../") for path in paths) else paths

    def snapshot(self) -> TrackedState:
        tracked = self.tracked()
        files = {path: state for path in tracked or self.stamps() if (state := self.state(path))}
        if not tracked:
            files = {path: state for path, state in files.items() if not self.owns(path, state)}
        return TrackedState(files, bool(tracked), os.urandom(8).hex())

    def _entries(self, directory: str) -> list[os.DirEntry[str]]:
        try:
            return list(os.scandir(f"{self.workspace}/{directory}"))
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return []

    def _status(self, path: str) -> os.stat_result | None:
        try:
            status = os.lstat(f"{self.workspace}/{path}")
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return None
        is_own_output = (status.st_dev, status.st_ino) in self._own_output
        return None if is_own_output or stat.S_ISDIR(status.st_mode) else status


def portable(state: str | None) -> object:
    """Returns the part of a file's state that does not depend on the umask or the path."""
    if file := _FILE.search(state or ""):
        return file["digest"], int(file["mode"], 8) & 0o100
    return state and states.content_of(state)
