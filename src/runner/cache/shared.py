"""A team's shared store. If it fails, the run warns once and continues without it."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ...diagnostics.errors import InputError
from ...diagnostics.wording import printable, quote
from ...project.failures import require_extra
from . import states
from .area import Area
from .entry import CacheEntry, decode
from .store import DamagedError, Folder, MissingBlobError, Objects, Store, entry_name


def open_store(location: str) -> Store:
    """Returns the store in a directory or at an `s3://` URL. Raises InputError otherwise."""
    if "://" not in location:
        return Store(Folder(os.path.abspath(location)))
    if not re.fullmatch(r"s3://[\w.-]+(/[^?#]*)?", location):
        raise InputError(f"the store {quote(location)} is neither a folder nor s3://BUCKET/PREFIX")
    require_extra("s3", "obstore", "a store on S3")
    from .s3 import Bucket

    try:
        objects: Objects = Bucket(location)
    except OSError as error:
        raise InputError(f"the store {quote(location)} cannot be used: {cause(error)}") from None
    return Store(objects)


def shareable(entry: CacheEntry, writes: Area) -> CacheEntry | None:
    """Returns an entry as other checkouts may have it, or None if it is of no use to them.

    It may restore only what is in `writes`. Any other file that the step deleted must be missing.
    """
    usage = entry.usage
    outputs = {p: s for p, s in usage.outputs.items() if writes.covers(p, states.is_folder(s))}
    parents = {path[:end] for path in outputs for end, char in enumerate(path) if char == "/"}
    outputs |= {p: s for p, s in usage.outputs.items() if p in parents and states.is_folder(s)}
    others = {path: state for path, state in usage.outputs.items() if path not in outputs}
    if entry.workspace or any(state != states.MISSING for state in others.values()):
        return None
    return entry._replace(usage=usage._replace(outputs=outputs, probed={**usage.probed, **others}))


def cause(error: OSError) -> str:
    return printable(error.strerror or str(error))


class SharedStore:
    def __init__(self, location: str, read_only: bool, warn: Callable[[str], None]) -> None:
        self._store = open_store(location)
        self._name = f"the store {quote(location)}"
        self._warn = warn
        self._can_read, self._can_write, self._has_warned = True, not read_only, False
        if isinstance(folder := self._store.objects, Folder):
            # The parent directory is not created, since it may be an unmounted share.
            needed = folder.path if read_only else os.path.dirname(folder.path)
            if not os.path.isdir(needed):
                self._can_read = self._can_write = False
                self._warn_once("does not exist, so this run goes on without it")

    def entries(self, key: str, writes: Area) -> Iterator[tuple[str, CacheEntry]]:
        """Yields a key's entries with their ids. Each restores only what is in `writes`."""
        ids: list[str] = []
        with self._guard():
            ids = self._store.entry_ids(key) if self._can_read else []
        for entry_id in ids:
            entry = None
            with self._guard():
                if self._can_read and (content := self._store.entry(entry_id)) is not None:
                    if shareable(decoded := decode(entry_id, key, content), writes) != decoded:
                        raise DamagedError(entry_name(entry_id))
                    entry = decoded
            if entry:
                yield entry_id, entry

    def withdraw(self, key: str, entry_id: str) -> None:
        with self._writing():
            if self._can_write:
                self._store.remove_entry(key, entry_id)

    def blob(self, digest: str) -> Iterator[bytes]:
        """Yields a blob.

        Raises OSError if it has expired, and DamagedError if the store does not give it whole.
        """
        failure: Exception = DamagedError(digest)
        with self._guard():
            try:
                yield from self._store.blob(digest)
                return
            except MissingBlobError:
                failure = OSError("one of them has expired from the store")
        raise failure

    def publish(self, entry: CacheEntry, source: Store) -> None:
        """Copies an entry from another store, after its blobs."""
        if not self._can_write:
            return
        with self._writing():
            for digest in entry.blobs():
                self._store.add_blob(digest, source.blob(digest))
            self._store.add_entry(entry.key, entry.encode())

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except DamagedError:
            pass  # The next restore from the damaged store finds it.
        except OSError as error:
            self._can_write = False
            self._warn_once(f"cannot be written ({cause(error)}), so this run shares nothing more")

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except DamagedError as error:
            self._warn_once(f"is damaged, so a step runs that need not: delete {error.name} there")
        except OSError as error:
            self._can_read = self._can_write = False
            self._warn_once(f"cannot be read ({cause(error)}), so this run goes on without it")

    def _warn_once(self, problem: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            self._warn(f"{self._name} {problem}")
