"""Lists and hashes files. A file is hashed again only if it may have changed."""

import errno
import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ..git import empty_directories, unignored_paths
from ..home import HOME_NAME
from . import states
from .area import EVERYTHING, Area, Cursor
from .states import Files
from .store import chunks_of, digest_of_chunks
from .tool_caches import is_tool_cache

# A file that changed this lately may change again with no change in its times.
_FINE_TICK_NS = 50_000_000
_COARSE_TICK_NS = 2_100_000_000  # where times are whole seconds
_REUSE_SECONDS = 1
_EXPIRED: tuple[Files, float] = {}, float("-inf")
_LARGE_BYTES = 16 * 2**20
_LONGEST_NAME = 255  # bytes


class Listing(NamedTuple):
    files: dict[str, str]
    stamps: dict[str, tuple[int, int]]  # from `written`: an inode and a ctime, which a write moves
    links: dict[str, str]  # those that were followed, each with its own state


class Scanner:
    """Lists and hashes files.

    `digests` has the state of each hashed file by its signature, and is kept from run to run.
    """

    def __init__(
        self,
        workspace: str,
        digests: dict[str, str],
        is_tool_cache: Callable[[str], bool] = is_tool_cache,
    ) -> None:
        self.workspace, self._root = workspace, os.path.join(workspace, "")
        self.is_tool_cache = is_tool_cache
        self.has_learned = False  # whether `digests` has gained an entry
        self._digests = digests
        self._listings: dict[Area, tuple[Listing, float]] = {}
        self._unignored = _EXPIRED  # with the time that it expires, as each of `_listings` has
        self._inputs: dict[str, str] = {}  # many steps use the same tools
        self._inputs_expire = 0.0
        self._pretended: dict[str, str] = {}

    def forget(self) -> None:
        """Drops what it has listed, because files may have changed."""
        self._listings.clear()
        self._unignored = _EXPIRED
        self._inputs.clear()

    def pretend(self, changes: Files) -> None:
        """Reports these states from now on. A dry run uses that in place of restoring files."""
        self._pretended |= changes
        self.forget()

    def output_state(self, path: str, may_skip_content: bool = False) -> str:
        """Returns the present state of a path, with its mode. A link at its end is not followed."""
        if path in self._pretended:
            return self._pretended[path]
        try:
            status = os.lstat(full := self._full(path))
            if stat.S_ISREG(status.st_mode) and not may_skip_content:
                return self._file_state(path, status)
            if stat.S_ISDIR(status.st_mode):
                return states.folder_state(status.st_mode)
            if may_skip_content and status.st_size > _LARGE_BYTES:
                return f"{states.LARGE} {status.st_size} {status.st_mtime_ns}"
            is_link = stat.S_ISLNK(status.st_mode)
            return self._state(
                path, status, states.link_state(os.readlink(full)) if is_link else None
            )
        except OSError as error:
            return states.MISSING if _is_absent(path, error) else states.UNREADABLE
        except ValueError:  # No file can have this name.
            return states.MISSING

    def input_state(self, path: str, may_skip_content: bool = False) -> str:
        """Returns the state of an input. `may_skip_content` is for one that was never opened."""
        if may_skip_content:
            return states.as_input(self.output_state(path, True))
        known = self._recent_inputs()
        if (state := known.get(path)) is None:
            state = known[path] = states.as_input(self.output_state(path))
        return state

    def changed_inputs(self, recorded: Files, fresh: Files) -> Iterator[tuple[str, str, str]]:
        """Yields each input that is not as it was recorded, with its old and its new state.

        `fresh` has the states of files that were just listed, which need no second look.
        """
        known = self._recent_inputs()
        if recorded.items() <= known.items():  # as for most steps' tools
            return
        for path, old in recorded.items():
            if fresh.get(path) == old or known.get(path) == old:
                continue
            if old.startswith(states.LARGE):
                new = self.input_state(path, may_skip_content=True)
            else:
                new = known[path] = states.as_input(self.output_state(path))
            if new != old:
                yield path, old, new

    def unchanged_outputs(self, recorded: Files) -> dict[str, str]:
        """Returns the outputs that are as they were recorded. Later steps often read them."""
        known, unchanged = self._recent_inputs(), {}
        for path, state in recorded.items():
            if self.output_state(path) == state:
                unchanged[path], known[path] = state, states.as_input(state)
        return unchanged

    def names_in(self, directory: str) -> list[str]:
        """Returns the names in a directory as `visible_names` does, or none if it is missing."""
        names = []
        with suppress(OSError, ValueError), os.scandir(self._full(directory)) as entries:
            names = [f"{e.name}/" if e.is_dir(follow_symlinks=False) else e.name for e in entries]
        if pretended := self._pretended_in(directory):
            names = [name for name in names if name.rstrip("/") not in pretended]
            present = (name for name, state in pretended.items() if state != states.MISSING)
            names += (f"{name}/" if states.is_folder(pretended[name]) else name for name in present)
        return self.visible_names(directory, names)

    def visible_names(self, directory: str, names: Iterable[str]) -> list[str]:
        """Sorts a directory's names, and leaves out caches. A subdirectory's name ends with "/"."""

        def is_cache(name: str) -> bool:
            return name == f"{HOME_NAME}/" or self.is_tool_cache(states.child(directory, name))

        return sorted([name for name in names if name[-1] != "/" or not is_cache(name)])

    def changed_since(self, path: str, time_ns: int) -> bool:
        """Whether a file was written after that time. A new hard link to it does not count."""
        with suppress(OSError):
            status = os.lstat(self._full(path))
            return (status.st_ctime_ns if status.st_nlink == 1 else status.st_mtime_ns) > time_ns
        return True

    def read(self, area: Area) -> Listing:
        """Returns what a reader sees, with the states of inputs.

        Links are followed, and only an empty folder is listed.
        """
        known = self._listings.get(area)
        if known and time.monotonic() < known[1]:
            return known[0]
        listing = self._walk(area, True)
        self._add_pretended(listing.files, area.covers, states.as_input)
        self._listings[area] = listing, time.monotonic() + _REUSE_SECONDS
        return listing

    def written(self, area: Area) -> Listing:
        """Returns what stands in the area itself: no link is followed.

        It is never a listing from before, which would lack a file that was saved since.
        """
        listing = self._walk(area, False)
        self._add_pretended(listing.files, area.covers, str)
        return listing

    def read_paths(self, paths: Iterable[str]) -> Listing:
        """Returns what `read` would for a list of plain paths. The workspace is the empty path."""
        roots = [(path, EVERYTHING) for path in paths if not self.is_tool_cache(path)]
        listing = self._walk(Area(()), True, roots, skips=".git")
        if self._pretended:
            self._add_pretended(listing.files, dict(roots).__contains__, states.as_input)
        return listing

    def is_file(self, path: str) -> bool:
        """Whether a path leads to a regular file."""
        return states.is_file(self._pretended.get(path, "")) or os.path.isfile(self._full(path))

    def read_unignored(self) -> Files:
        """Returns what `read` would for all that git does not ignore."""
        if time.monotonic() > self._unignored[1]:
            paths = unignored_paths(self.workspace)
            roots = [*paths, *empty_directories(self.workspace)] if paths else [""]
            self._unignored = self.read_paths(roots).files, time.monotonic() + _REUSE_SECONDS
        return self._unignored[0]

    def states_of(self, paths: Iterable[str]) -> dict[str, str]:
        """Returns the state of each of these paths that exists. No link is followed."""
        return {p: state for p in paths if (state := self.output_state(p)) != states.MISSING}

    def current_digests(self, mask: Callable[[str], str]) -> dict[str, str]:
        """Returns the `digests` of the files that are still the same, and have no secret name."""
        current = {}
        for signature, state in self._digests.items():
            path = signature.rpartition(" ")[0]
            with suppress(OSError):
                if _signature(path, os.stat(self._full(path))) == signature and mask(path) == path:
                    current[signature] = state
        return current

    def _add_pretended(
        self, files: dict[str, str], covers: Callable[[str], bool], as_listed: Callable[[str], str]
    ) -> None:
        for path, state in self._pretended.items():
            if covers(path) and not states.is_folder(state):
                files.pop(os.path.dirname(path), None)  # which may have been empty
                files.pop(path, None)
                if state != states.MISSING:
                    files[path] = as_listed(state)

    def _pretended_in(self, directory: str) -> dict[str, str]:
        """Returns the pretended states of a directory's entries, by name."""
        return {
            name: state
            for path, state in self._pretended.items()
            if states.child(directory, name := os.path.basename(path)) == path
        }

    def _recent_inputs(self) -> dict[str, str]:
        if (now := time.monotonic()) > self._inputs_expire:
            self._inputs, self._inputs_expire = {}, now + _REUSE_SECONDS
        return self._inputs

    def _full(self, path: str) -> str:
        return path if path.startswith("/") else self._root + path

    def _walk(
        self, area: Area, follow: bool, roots: Iterable[tuple[str, Cursor]] = (), skips: str = ""
    ) -> Listing:
        listing = Listing({}, {}, {})
        visited: dict[tuple[int, int, Cursor], str] = {}
        # The caches of tools are left out, unless the area names one.
        takes_caches = any(self.is_tool_cache(place.text) for place in area.places)
        # Each path comes with its directory's cursor, and a root with its own.
        pending = [(path, "", cursor) for path, cursor in (*area.roots(), *roots)]
        for path, _ in area.roots():
            if link := linked_folder(self._root, path):
                if not follow:
                    return Listing({link: states.DETOUR}, {}, {})
                listing.links[link] = states.link_state(os.readlink(self._root + link))
        while pending:
            path, name, outer = pending.pop()
            try:
                status = os.lstat(self._root + path)
                link, to_folder = None, False
                if stat.S_ISLNK(status.st_mode):
                    link = states.link_state(os.readlink(self._root + path))
                    to_folder = os.path.isdir(self._root + path)
                    if follow and os.path.exists(self._root + path):
                        status = os.stat(self._root + path)
                is_folder = stat.S_ISDIR(status.st_mode)
                if (
                    name
                    and is_folder
                    and (name == skips or (self.is_tool_cache(path) and not takes_caches))
                ):
                    continue
                cursor = area.enter(outer, name, is_folder) if name else outer
                selected = bool(path) and area.selects(cursor)
                if selected and not follow:
                    listing.stamps[path] = status.st_ino, status.st_ctime_ns
                if link and follow and (selected or (is_folder and cursor)):
                    listing.links[path] = link
                if is_folder and cursor:
                    first = visited.setdefault((status.st_dev, status.st_ino, cursor), path)
                    if first != path:  # a loop, or a second way to one folder
                        listing.files[path] = link or f"{states.FOLDER} as {first}"
                        continue
                    names, rest = self._names_to_visit(path, area, cursor)
                    prefix = f"{path}/" if path else ""
                    if follow and cursor is EVERYTHING:
                        rest = self._read_files(prefix, names, listing.files)
                    pending += ((prefix + each, each, cursor) for each in reversed(rest))
                    if selected and not follow:
                        listing.files[path] = states.folder_state(status.st_mode)
                    elif selected and (link or not names):
                        listing.files[path] = link or states.FOLDER
                elif selected:
                    state = self._state(path, status, link)
                    listing.files[path] = states.as_input(state) if follow else state
                elif to_folder and not follow and area.leads_through(outer, name):
                    listing.files[path] = states.DETOUR
            except OSError as error:
                if not _is_absent(path, error):
                    listing.files[path or "."] = states.UNREADABLE
        return listing

    def _names_to_visit(self, path: str, area: Area, cursor: Cursor) -> tuple[list[str], list[str]]:
        """Returns a directory's names, and in order those that the area may select or enter."""
        if names := area.only_names(cursor):
            return names, names
        if cursor is EVERYTHING:
            names = sorted(os.listdir(self._root + path))
            return names, names
        with os.scandir(self._root + path) as listing:
            entries = list(listing)
        names = [each.name for each in entries]
        others = [each.name for each in entries if not each.is_file(follow_symlinks=False)]
        return names, sorted({*others, *area.likely_files(cursor, names)})

    def _read_files(self, prefix: str, names: list[str], files: dict[str, str]) -> list[str]:
        """Adds the regular files of a directory to `files`, and returns the other names."""
        others = []
        directory = os.open(self._root + prefix, os.O_RDONLY)  # It saves resolving each path.
        try:
            for name in names:
                try:
                    status = os.lstat(name, dir_fd=directory)
                    if stat.S_ISREG(status.st_mode) and name != HOME_NAME:
                        path = prefix + name
                        files[path] = states.as_input(self._file_state(path, status))
                    else:
                        others.append(name)
                except OSError:
                    others.append(name)
        finally:
            os.close(directory)
        return others

    def _state(self, path: str, status: os.stat_result, link: str | None) -> str:
        if not stat.S_ISREG(status.st_mode):
            return link or states.SPECIAL
        state = self._file_state(path, status)
        return f"{link} {state}" if link else state

    def _file_state(self, path: str, status: os.stat_result) -> str:
        signature = _signature(path, status)
        if known := self._digests.get(signature):
            return known
        age = time.time_ns() - status.st_ctime_ns
        state = states.file_state(status.st_mode, digest_of_file(self._full(path)))
        if age > (_FINE_TICK_NS if status.st_ctime_ns % 10**9 else _COARSE_TICK_NS):
            self._digests[signature] = state
            self.has_learned = True
        return state


def _signature(path: str, status: os.stat_result) -> str:
    """No program can set the ctime, so an edit shows even if its mtime is put back."""
    facts = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_mode
    return f"{path} {hash(facts)}"  # Python hashes integers alike in every process.


def _is_absent(path: str, error: OSError) -> bool:
    if error.errno == errno.ENAMETOOLONG:  # A path that is too long only as a whole may exist.
        return max(map(len, os.fsencode(path).split(b"/"))) > _LONGEST_NAME
    return error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)


def digest_of_file(path: str) -> str:
    return digest_of_chunks(chunks_of(path))


def linked_folder(workspace: str, path: str) -> str | None:
    """Returns a link among the folders above the path, or None."""
    while path := path.rpartition("/")[0]:
        if os.path.islink(f"{workspace}/{path}"):
            return path
    return None
