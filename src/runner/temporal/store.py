"""The store that carries a Temporal run's files. Unlike for the cache, its errors are fatal."""

import json
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from hashlib import sha256
from typing import Any

from ...diagnostics import InputError
from ...diagnostics.wording import quote
from ..cache.scanner import digest_of_file
from ..cache.shared import cause, open_store
from ..cache.store import DamagedError, Folder, chunks_of
from ..options import Options


class LostError(InputError):
    """An object is missing from the store, or is damaged."""


class RunStore:
    """Blobs and named objects in the team's store.

    Each method raises InputError if the store is down or damaged.
    """

    def __init__(self, location: str, read_only: bool = False) -> None:
        self.location, self._read_only = location, read_only
        self._store = open_store(location)
        folder = self._store.objects
        if isinstance(folder, Folder) and not os.path.isdir(os.path.dirname(folder.path)):
            raise InputError(f"the folder above the store {quote(location)} does not exist")

    def put(self, content: bytes) -> str:
        """Stores a blob, and returns its digest."""
        digest = sha256(content).hexdigest()
        with self._writing():
            self._store.add_blob(digest, [content])
        return digest

    def put_json(self, value: object) -> str:
        return self.put(json.dumps(value).encode())

    def put_file(self, path: str, digest: str | None = None) -> str:
        """Stores a file's content, and returns its digest, which the caller may know already."""
        digest = digest or digest_of_file(path)
        with self._writing():
            try:
                self._store.add_blob(digest, chunks_of(path))
            except DamagedError:
                problem = "changed while it was being stored, or is past the store's limit"
                raise InputError(f"{quote(os.path.basename(path))} {problem}") from None
        return digest

    def chunks(self, digest: str) -> Iterator[bytes]:
        with self._explained():
            yield from self._store.blob(digest)

    def get(self, digest: str) -> bytes:
        return b"".join(self.chunks(digest))

    def get_json(self, digest: str) -> Any:
        return json.loads(self.get(digest))

    def has(self, name: str) -> bool:
        with self._explained():
            return self._store.objects.has(name)

    def names(self, prefix: str) -> list[str]:
        with self._explained():
            return self._store.objects.names(prefix)

    def create(self, name: str, content: bytes) -> bool:
        """Creates a named object unless it exists. Returns whether it now has this content."""
        with self._writing():
            self._store.objects.create(name, [content])
        return self.read(name) == content

    def read(self, name: str) -> bytes | None:
        with self._explained(), suppress(FileNotFoundError):
            return b"".join(self._store.objects.read(name))
        return None

    def damage(self, name: str) -> LostError:
        return LostError(f"the store {quote(self.location)} has lost or damaged {name}")

    def _writing(self) -> AbstractContextManager[None]:
        if self._read_only:
            raise InputError('a run on Temporal writes to its store, and "store-read-only" is set')
        return self._explained()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DamagedError as error:
            raise self.damage(error.name) from None
        except OSError as error:
            problem = f"cannot be used: {cause(error)}"
            raise InputError(f"the store {quote(self.location)} {problem}") from None


def store_for(options: Options) -> RunStore:
    if not options.cache.store:
        raise InputError(
            "a run on Temporal needs a store that all its machines reach: "
            'give --store FOLDER or --store s3://BUCKET/PREFIX, or the setting "store"'
        )
    return RunStore(options.cache.store, options.cache.store_read_only)
