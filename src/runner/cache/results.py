"""Stores the results of steps in the workspace's cache and the team's, and restores them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from . import states
from .area import Area
from .entry import CacheEntry, decode
from .pruning import cache_folder
from .restore import restore
from .shared import SharedStore, shareable
from .states import Files
from .store import DamagedError, Store, blob_name, chunks_of, entry_name


class Found(NamedTuple):
    id: str
    entry: CacheEntry
    is_shared: bool = False


class Results:
    def __init__(self, workspace: str, shared: SharedStore | None, dry_run: bool) -> None:
        self._workspace = workspace
        self._folder = cache_folder(workspace)
        self._local = Store(self._folder)
        self._shared = shared
        self._dry_run = dry_run
        self.has_grown = False

    def candidates(self, key: str, writes: Area, likeliest: str | None) -> Iterator[Found]:
        """Yields a key's local entries, and then the team's.

        The entry with the `likeliest` id comes first, and then the newest.
        """
        ids: list[str] = []
        with suppress(DamagedError, OSError):
            ids = self._local.entry_ids(key)
        for entry_id in sorted(ids, key=lambda each: each != likeliest):
            if entry := self.entry(entry_id):
                yield Found(entry_id, entry)
        for entry_id, entry in self._shared.entries(key, writes) if self._shared else ():
            yield Found(entry_id, entry, is_shared=True)

    def entry(self, entry_id: str | None) -> CacheEntry | None:
        """Returns a local entry, unless it is gone or damaged."""
        with suppress(DamagedError, OSError):
            if entry_id:
                return decode(entry_id, None, self._local.entry(entry_id) or b"")
        return None

    def listing(self, digest: str | None) -> Files | None:
        """Returns a listing that was saved with an entry, to explain a miss."""
        with suppress(DamagedError, OSError, UnicodeDecodeError):
            files = states.unpack(self._local.blob(digest)) if digest else {}
            if digest in (None, states.listing_digest(files)):  # An older one has another form.
                return files
        return None

    def bring_back(self, found: Found, old: Files, new: Files) -> BinaryIO | None:
        """Replaces the `old` files with the `new`. Raises DamagedError or OSError.

        Returns the entry's log, if it has one, as an open file, which `prune` cannot take away.
        """
        entry = found.entry
        if self._dry_run:
            for digest in entry._replace(usage=entry.usage._replace(outputs=new)).blobs():
                self._verify(digest)
            return None
        if entry.log:
            if self._shared:
                self._local.add_blob(entry.log, self._blob(entry.log))
            self._verify(entry.log)
        if old or new:
            restore(self._workspace, new, old, self._blob, self._folder)
        return open(f"{self._folder.path}/{blob_name(entry.log)}", "rb", 0) if entry.log else None

    def mark_used(self, found: Found) -> None:
        """Makes `prune` keep a local entry longer than the others."""
        if not self._dry_run:
            with suppress(OSError):
                os.utime(f"{self._folder.path}/{entry_name(found.id)}")

    def keep(self, entry: CacheEntry, log: str | None, listings: list[Files]) -> str:
        """Stores an entry locally, with its files and any `log` file, and returns its id.

        Raises OSError, or DamagedError if a file is no longer what the entry says.
        """
        self.has_grown = True
        for path in states.regular_files(entry.usage.outputs):
            digest = states.content_of(entry.usage.outputs[path])
            self._local.add_blob(digest, chunks_of(f"{self._workspace}/{path}"))
        if entry.log and log:
            self._local.add_blob(entry.log, chunks_of(log))
        for files in listings:
            self._local.add_blob(states.listing_digest(files), states.pack(files))
        return self._local.add_entry(entry.key, entry.encode())

    def publish(self, entry: CacheEntry, writes: Area) -> None:
        if self._shared and (portable := shareable(entry, writes)):
            self._shared.publish(portable, self._local)

    def withdraw(self, key: str, found: Found) -> None:
        with suppress(DamagedError, OSError):
            self._local.remove_entry(key, found.id)
        if found.is_shared and self._shared:
            self._shared.withdraw(key, found.id)

    def _verify(self, digest: str) -> None:
        for _ in self._blob(digest):
            pass

    def _blob(self, digest: str) -> Iterator[bytes]:
        if self._shared and not self._folder.has(blob_name(digest)):
            yield from self._shared.blob(digest)
            return
        try:
            yield from self._local.blob(digest)
        except DamagedError as error:
            if not self._dry_run:
                self._folder.remove(error.name)  # so that the step's next run can store it again
            raise
