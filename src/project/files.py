"""Reading with a bound, writing atomically, and the names that reports give to files."""

import os
import stat
from contextlib import suppress
from functools import lru_cache

from ..manifest.limits import MAX_BYTES


def read_file(path: str, limit: int = MAX_BYTES) -> bytes:
    """At most one byte more than the limit, which is enough to tell that the file is past it."""
    with open(path, "rb") as file:
        # A read of the whole limit would first allocate that much.
        size = min(os.fstat(file.fileno()).st_size, limit)
        content = file.read(size + 1)
        return content if len(content) <= size else content + file.read(limit - size)


def write_file(path: str, content: bytes) -> None:
    """Leaves the old file or the new one, never a part. Its mode stays, and links to it."""
    try:
        old = os.stat(path)
    except FileNotFoundError:
        old = None
    if old and not stat.S_ISREG(old.st_mode):  # A device or a pipe cannot be replaced.
        with open(path, "wb") as file:
            file.write(content)
        return
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".waveplan-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            if old:
                with suppress(OSError, AttributeError):
                    os.chown(draft, old.st_uid, old.st_gid)
                os.chmod(draft, stat.S_IMODE(old.st_mode))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    finally:
        with suppress(OSError):
            os.remove(draft)


def relative_to(path: str, folder: str) -> str | None:
    """With `/` separators; None if the path is not in the folder. Both are absolute."""
    prefix = os.path.join(folder, "")
    return path[len(prefix) :].replace(os.sep, "/") if path.startswith(prefix) else None


@lru_cache(maxsize=256)
def repository_root(folder: str) -> str | None:
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def report_name(path: str) -> str:
    """Relative to the root of the repository that we are in, or else that the file is in.

    Outside any repository, the path stays as it was given.
    """
    given = os.path.abspath(path)
    for folder in (os.getcwd(), os.path.dirname(given)):
        root = repository_root(folder)
        if root and (
            name := relative_to(given, root) or relative_to(os.path.realpath(given), root)
        ):
            return name
    return os.path.normpath(path).replace(os.sep, "/")
