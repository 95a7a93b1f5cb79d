"""The store: blobs by digest and entries by key, in a directory or a bucket."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from typing import Protocol

MAX_BYTES = 5 * 2**30  # of a workspace's cache, and so of any one blob
MAX_ENTRY_BYTES = 64 * 2**20
MAX_ENTRIES_PER_KEY = 20
DIGEST = re.compile(r"[0-9a-f]{64}")
_CHUNK_BYTES = 2**18


class DamagedError(Exception):
    """An object of a store is missing, or is not what its name says."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name


class MissingBlobError(DamagedError):
    """A store lacks a blob. In a shared store, it may simply have expired."""


class Objects(Protocol):
    """Storage for named objects. Each method raises OSError if it cannot be reached."""

    def has(self, name: str) -> bool: ...

    def names(self, prefix: str) -> list[str]:
        """Returns the sorted names of the objects and prefixes directly under a prefix.

        With the objects `a/b` and `a/c/d`, the names under `a` or `a/` are `b` and `c`.
        """

    def read(self, name: str) -> Iterator[bytes]:
        """Yields the content. Raises FileNotFoundError if there is no such object."""

    def create(self, name: str, chunks: Iterable[bytes], replace: bool = False) -> None:
        """Creates the object atomically. An existing one is kept, unless `replace` is set."""


class Store:
    def __init__(self, objects: Objects) -> None:
        self.objects = objects

    def blob(self, digest: str) -> Iterator[bytes]:
        """Yields a blob's chunks. Raises DamagedError after the last if the digest is wrong."""
        try:
            yield from _checked(self.objects.read(blob_name(digest)), digest)
        except FileNotFoundError:
            raise MissingBlobError(blob_name(digest)) from None

    def add_blob(self, digest: str, chunks: Iterable[bytes]) -> None:
        """Stores a blob.

        Raises DamagedError, and stores nothing, if the content has another digest.
        """
        if not self.objects.has(blob_name(digest)):
            self.objects.create(blob_name(digest), _checked(chunks, digest))

    def entry(self, entry_id: str) -> bytes | None:
        return self._read(entry_name(entry_id))

    def entry_ids(self, key: str) -> list[str]:
        """Returns the ids of a key's entries, the newest first."""
        ids = (self._read(key_name(key)) or b"").decode(errors="replace").split()
        if not all(map(DIGEST.fullmatch, ids)):
            raise DamagedError(key_name(key))
        return ids[:MAX_ENTRIES_PER_KEY]

    def add_entry(self, key: str, content: bytes) -> str:
        """Stores an entry as the newest of its key, and returns its id."""
        entry_id = sha256(content).hexdigest()
        self.objects.create(entry_name(entry_id), [content], replace=True)
        self._list(key, [entry_id], without=entry_id)
        return entry_id

    def remove_entry(self, key: str, entry_id: str) -> None:
        self._list(key, [], without=entry_id)

    def _list(self, key: str, first: list[str], without: str) -> None:
        """Of two writers at once, one may drop the other's entry. That only costs a miss."""
        others: list[str] = []
        with suppress(DamagedError):
            others = [each for each in self.entry_ids(key) if each != without]
        text = "\n".join([*first, *others][:MAX_ENTRIES_PER_KEY])
        self.objects.create(key_name(key), [text.encode()], replace=True)

    def _read(self, name: str) -> bytes | None:
        try:
            return b"".join(_bounded(self.objects.read(name), name))
        except FileNotFoundError:
            return None


class Folder:
    """Objects as files. A draft is written in `drafts/`, and linked into place when it is whole."""

    def __init__(self, path: str) -> None:
        self.path = path

    def has(self, name: str) -> bool:
        return os.path.exists(f"{self.path}/{name}")

    def names(self, prefix: str) -> list[str]:
        try:
            return sorted(os.listdir(f"{self.path}/{prefix}"))
        except FileNotFoundError:
            return []

    def read(self, name: str) -> Iterator[bytes]:
        return chunks_of(f"{self.path}/{name}")

    def create(self, name: str, chunks: Iterable[bytes], replace: bool = False) -> None:
        target = f"{self.path}/{name}"
        os.makedirs(os.path.dirname(target), exist_ok=True)
        draft = self.draft(chunks)
        try:
            with suppress(FileExistsError):
                (os.replace if replace else os.link)(draft, target)
        finally:
            with suppress(FileNotFoundError):
                os.remove(draft)

    def draft(self, chunks: Iterable[bytes]) -> str:
        """Returns the path of a new file with this content."""
        os.makedirs(f"{self.path}/drafts", exist_ok=True)
        path = f"{self.path}/drafts/{os.urandom(12).hex()}"
        try:
            with open(path, "xb") as file:
                file.writelines(chunks)
        except BaseException:
            with suppress(OSError):
                os.remove(path)
            raise
        return path

    def remove(self, name: str) -> None:
        with suppress(OSError):
            os.remove(f"{self.path}/{name}")


def blob_name(digest: str) -> str:
    return f"blobs/{digest}"


def entry_name(entry_id: str) -> str:
    return f"entries/{entry_id}"


def key_name(key: str) -> str:
    return f"keys/{key}"


def chunks_of(path: str) -> Iterator[bytes]:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # Opening a FIFO must not block.
    try:
        while chunk := os.read(descriptor, _CHUNK_BYTES):
            yield chunk
    finally:
        os.close(descriptor)


def digest_of_chunks(chunks: Iterable[bytes]) -> str:
    digest = sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def _checked(chunks: Iterable[bytes], digest: str) -> Iterator[bytes]:
    actual = sha256()
    for chunk in _bounded(chunks, blob_name(digest), MAX_BYTES):
        actual.update(chunk)
        yield chunk
    if actual.hexdigest() != digest:
        raise DamagedError(blob_name(digest))


def _bounded(chunks: Iterable[bytes], name: str, most: int = MAX_ENTRY_BYTES) -> Iterator[bytes]:
    for chunk in chunks:
        most -= len(chunk)
        if most < 0:
            raise DamagedError(name)
        yield chunk
