"""Writes and reads the logs of attempts. The file is created on the first byte of output."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import BinaryIO

from ..diagnostics.secrecy.masker import Masker
from .masking import Secrets

_CHUNK = 65_536
_TAIL_BYTES = 4096
_TAIL_LINES = 20


class LogWriter:
    """Masks a step's output, writes it to the log file, and passes it to `echo`."""

    def __init__(self, path: str, secrets: Secrets, echo: Callable[[bytes], None]) -> None:
        self.path = path
        self.error: OSError | None = None  # the first, after which nothing more is stored
        self._masker, self._echo = Masker(secrets.to_mask), echo
        self._file: BinaryIO | None = None

    def write(self, chunk: bytes, is_last: bool = False) -> None:
        if not (chunk := self._masker.feed(chunk, is_last)):
            return
        self._echo(chunk)
        try:
            if self.error is None:
                self._file = self._file or _create(self.path)
                while chunk:
                    chunk = chunk[self._file.write(chunk) :]
        except OSError as error:
            self.error = error

    def close(self) -> None:
        self.write(b"", is_last=True)
        if self._file:
            self._file.close()


def _create(path: str) -> BinaryIO:
    if not os.path.isdir(folder := os.path.dirname(path)):  # A step may have removed it.
        os.makedirs(folder, mode=0o700, exist_ok=True)
    return open(path, "wb", buffering=0)


def read_log(path: str) -> Iterator[bytes]:
    """Yields a log in chunks. A step that printed nothing has no file."""
    if os.path.exists(path):
        with open(path, "rb") as file:
            yield from iter(lambda: file.read(_CHUNK), b"")


def replay(cached: BinaryIO, path: str, secrets: Secrets, echo: Callable[[bytes], None]) -> None:
    """Copies a cached log to `path` and to `echo`. It is masked again, as secrets may be new."""
    with closing(LogWriter(path, secrets, echo)) as writer:
        while chunk := cached.read(_CHUNK):
            writer.write(chunk)
    if writer.error:
        raise writer.error


def tail(path: str) -> str:
    """Returns the last lines of a log."""
    if not os.path.exists(path):
        return ""
    with open(path, "rb") as file:
        file.seek(max(os.fstat(file.fileno()).st_size - _TAIL_BYTES, 0))
        text = file.read(_TAIL_BYTES).decode(errors="replace")
    return "\n".join(text.rstrip().split("\n")[-_TAIL_LINES:])
