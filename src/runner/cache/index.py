"""What a workspace remembers from run to run. Losing it costs misses, and nothing else."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from hashlib import file_digest, sha256
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

from ...diagnostics.frozen import FrozenMap
from .entry import seal, unseal
from .states import Files, listing_digest, pack, unpack
from .store import Folder

_DIGESTS = "digests"
_CHECKSUM_BYTES = 32
_CHUNK_BYTES = 2**16

# By path, the second of the file's last edit, and the state that the step read, if that is known.
Unsettled: TypeAlias = Mapping[str, Sequence[int | str | None]]


class LastRun(NamedTuple):
    """What is known of a step after its last run or hit."""

    fields: Mapping[str, str] = FrozenMap()  # the digest of each part of its key, but the files
    entry: str | None = None  # the id of the entry that it last stored or hit
    not_stored: str | None = None  # why its last run made no entry
    fingerprint: str = ""  # of its key and its inputs in the workspace
    own: Files = FrozenMap()  # the files that it made, as it left them
    cleared: Sequence[str] = ()  # the directories that it has been seen to empty
    rejected: Sequence[str] = ()  # the entries that a later run of it has overruled
    unsettled: Unsettled = FrozenMap()  # the inputs whose next edit it may miss


class Index:
    """Each step's `LastRun`, and the digests of the files that have been hashed.

    A step's record is a file of its own, so that other runs see it as soon as the step has ended.
    Of two runs that save digests, the later one wins, which only costs some hashing.
    """

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.digests = self._load_digests()
        self._steps: dict[str, LastRun] = {}

    def last_run(self, name: str, reload: bool = False) -> LastRun:
        if reload or name not in self._steps:
            self._steps[name] = LastRun(*self._load(_record_name(name)) or ())
        return self._steps[name]

    def last_runs(self) -> list[LastRun]:
        """Returns the saved records of all steps."""
        records = (self._load(f"steps/{name}") for name in self._folder.names("steps"))
        return [LastRun(*each) for each in records if each]

    def update(self, name: str, last: LastRun, save: bool) -> None:
        """Replaces a step's record. Raises OSError if it cannot be saved."""
        if self._steps.get(name) != last:
            self._steps[name] = last
            if save:
                self._folder.create(_record_name(name), [seal(last)], replace=True)

    def save_digests(self, digests: Mapping[str, str]) -> None:
        checksum = bytes.fromhex(listing_digest(digests))
        self._folder.create(_DIGESTS, chain([checksum], pack(digests)), replace=True)

    def _load_digests(self) -> dict[str, str]:
        with suppress(OSError, ValueError), open(f"{self._folder.path}/{_DIGESTS}", "rb") as file:
            if file.read(_CHECKSUM_BYTES) == file_digest(file, sha256).digest():
                file.seek(_CHECKSUM_BYTES)
                return unpack(iter(lambda: file.read(_CHUNK_BYTES), b""))
        return {}

    def _load(self, name: str) -> Any:
        with suppress(OSError):
            return unseal(b"".join(self._folder.read(name)))
        return None


def _record_name(step: str) -> str:
    return f"steps/{sha256(step.encode(errors='surrogatepass')).hexdigest()}"
