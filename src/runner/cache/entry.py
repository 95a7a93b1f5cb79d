"""A cache entry: what one success of a step used, and what it left. Its reader trusts nothing."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from hashlib import sha256
from itertools import chain
from typing import NamedTuple, TypeGuard

from ...diagnostics.frozen import FrozenMap
from ..home import HOME_NAME
from . import states
from .states import Files
from .store import DIGEST, DamagedError, entry_name

_OUTPUT_STATE = re.compile(
    rf"file [0-7]{{3}} {DIGEST.pattern}|folder [0-7]{{3}}|link [^\0]+|missing"
)
_BAD_NAMES = frozenset(["", ".", "..", HOME_NAME])

_parse = json.JSONDecoder().raw_decode  # It starts at an offset, and is quicker than `loads`.


class Usage(NamedTuple):
    """The files that an attempt used. A path inside the workspace is relative to it."""

    read: Files = FrozenMap()  # the inputs in the workspace that it opened
    probed: Files = FrozenMap()  # those that it only looked for or at
    listed: Mapping[str, Sequence[str]] = FrozenMap()  # by directory, the names that are no outputs
    outputs: Files = FrozenMap()  # in the workspace; one that it deleted is MISSING
    external: Files = FrozenMap()  # what it wrote outside the workspace, as it left that
    edited: Sequence[str] = ()  # the outputs that may hold someone else's work
    cleared: Sequence[str] = ()  # the directories that it emptied
    # The directories that it looked for and then created. It might have emptied existing ones.
    created: Sequence[str] = ()
    outside: Files = FrozenMap()  # all other inputs, such as its tools and their libraries


class CacheEntry(NamedTuple):
    key: str
    machine: str  # the digest of PATH and HOME
    workspace: str | None  # the only path at which it is valid, if its results hold that path
    usage: Usage
    declared: str | None  # the digest of the listing of the declared `reads`, which is in the key
    fallback: str | None  # if the step was not wholly observed, that of all that it may have used
    output: str
    log: str | None  # a digest

    def blobs(self) -> set[str]:
        """Returns the digests of the contents that a hit may need."""
        files = filter(states.is_file, self.usage.outputs.values())
        return {*map(states.content_of, files), *filter(None, [self.log])}

    def encode(self) -> bytes:
        """Returns the stored form, whose digest is the entry's id.

        The inputs outside the workspace have a line of their own. Steps that use the same tools
        have the same line, so a run decodes it only once.
        """
        *usage, outside = self.usage
        lines = outside, [usage if each is self.usage else each for each in self]
        return "\n".join(json.dumps(each, sort_keys=True) for each in lines).encode()


def decode(entry_id: str, key: str | None, content: bytes) -> CacheEntry:
    """Returns an entry. Raises DamagedError unless it is sound, and has this id and key."""
    try:
        digest, text = sha256(content).hexdigest(), content.decode()
        del content  # It may take many megabytes.
        end = text.index("\n")
        (own_key, machine, workspace, fields, *rest), length = _parse(text, end + 1)
        usage = Usage._make([*fields, _outside_inputs(text[:end])])
        entry = CacheEntry(own_key, machine, workspace, usage, *rest)
        is_whole = digest == entry_id and length == len(text)
        if is_whole and key in (None, own_key) and _is_sound(entry):
            return entry
    except (ValueError, TypeError, AttributeError, RecursionError):
        pass
    raise DamagedError(entry_name(entry_id))


@lru_cache(maxsize=16)
def _outside_inputs(line: str) -> Files:
    files: Files = FrozenMap(json.loads(line).items())
    if not {*map(type, files.values())} <= {str}:
        raise TypeError
    return files


def _is_sound(entry: CacheEntry) -> bool:
    usage = entry.usage
    tables = usage.read.values(), usage.probed.values(), usage.external.values()
    texts = chain(*tables, *usage.listed.values(), usage.edited, usage.cleared, usage.created)
    digests = [each for each in (entry.declared, entry.fallback, entry.log) if each is not None]
    return (
        {*map(type, texts)} <= {str}
        and all(map(DIGEST.fullmatch, digests))
        and are_restorable(usage.outputs)
        and _can_encode(entry.output, "strict")
    )


def are_restorable(files: object) -> TypeGuard[Files]:
    """Whether these are valid states of paths inside the workspace, and none is under a link."""
    if not isinstance(files, dict):
        return False
    for path, state in files.items():
        if "\0" in path or not _BAD_NAMES.isdisjoint(path.split("/")) or type(state) is not str:
            return False
        if not (_OUTPUT_STATE.fullmatch(state) and _can_encode(path + state, "surrogateescape")):
            return False
        while state != states.MISSING and (path := path.rpartition("/")[0]):
            if not str(files.get(path, states.FOLDER)).startswith(states.FOLDER):
                return False
    return True


def _can_encode(text: str, errors: str) -> bool:
    try:
        text.encode(errors=errors)
    except UnicodeEncodeError:
        return False
    return True


def seal(data: object) -> bytes:
    """Returns a line with a checksum, and then the data as JSON."""
    body = json.dumps(data).encode()
    return sha256(body).hexdigest().encode() + b"\n" + body


def unseal(content: bytes) -> object:
    """Returns the data that was sealed, or None if the content is damaged."""
    checksum, _, body = content.partition(b"\n")
    try:
        return _parse(body.decode())[0] if checksum == sha256(body).hexdigest().encode() else None
    except (ValueError, RecursionError):
        return None
