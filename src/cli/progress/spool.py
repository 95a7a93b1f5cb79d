"""Buffers standard output and error, so that a slow reader never blocks a run."""

import io
import os
import select
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import TYPE_CHECKING, BinaryIO, TextIO

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_MEMORY_BYTES = 2**20
_CHUNK = 65_536
_HURRIED_SECONDS = 1.0


class Spool(io.RawIOBase):
    """A thread does the writing. What the reader has not taken waits in memory, then on disk."""

    def __init__(self, descriptor: int, on_error: Callable[[OSError], None]) -> None:
        self._descriptor = descriptor
        self._backlog: BinaryIO | None = None
        self._is_ending = False
        self._is_writing = False
        self._is_discarding = False
        self.unwritten = 0  # bytes
        self._on_error = on_error
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._deliver, daemon=True)
        self._thread.start()

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def isatty(self) -> bool:
        return os.isatty(self._descriptor)

    def write(self, data: "ReadableBuffer") -> int:
        # A full disk may lose displayed output, but must not stop the run.
        with self._changed, self._reporting_errors():
            self._backlog = self._backlog or io.BytesIO()
            if isinstance(self._backlog, io.BytesIO) and self._backlog.tell() > _MEMORY_BYTES:
                from tempfile import TemporaryFile  # It is slow to import, and rarely needed.

                file = TemporaryFile()  # noqa: SIM115
                file.write(self._backlog.getvalue())
                self._backlog = file
            self._changed.notify_all()
            self.unwritten += self._backlog.write(data)
        return memoryview(data).nbytes

    def wait(self) -> None:
        """Waits until the reader has taken all that was written so far."""
        with self._changed:
            self._changed.wait_for(lambda: not (self._backlog or self._is_writing))

    def discard(self) -> None:
        """Drops what the reader has not taken yet."""
        with self._changed:
            if self._backlog:
                self._backlog.close()
            self._backlog, self._is_discarding = None, self._is_writing

    def drain(self, seconds: float | None) -> None:
        """Waits, at most that long, until the reader has taken all."""
        with self._changed:
            self._is_ending = True
            self._changed.notify_all()
        self._thread.join(seconds)

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._on_error(error)

    def _deliver(self) -> None:
        while True:
            with self._changed:
                self._is_writing = self._is_discarding = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._backlog or self._is_ending)
                backlog, self._backlog = self._backlog, None
                self._is_writing = backlog is not None
            if backlog is None:
                return
            # The reader may have gone away, as `head` does.
            with self._reporting_errors(), suppress(BrokenPipeError), backlog:
                backlog.seek(0)
                while not self._is_discarding and (chunk := backlog.read(_CHUNK)):
                    with self._changed:
                        self.unwritten -= len(chunk)
                    while chunk:
                        select.select([], [self._descriptor], [])  # It may be non-blocking.
                        with suppress(BlockingIOError):
                            chunk = chunk[os.write(self._descriptor, chunk) :]


def spool_of(stream: TextIO | None) -> Spool | None:
    raw = getattr(getattr(stream, "buffer", None), "raw", None)
    return raw if isinstance(raw, Spool) else None


def wait_until_written(*streams: TextIO | None) -> None:
    for spool in filter(None, map(spool_of, streams)):
        spool.wait()


@contextmanager
def spooling(is_hurried: Callable[[], bool], on_error: Callable[[OSError], None]) -> Iterator[None]:
    """Spools both streams. The end waits for their readers, but only briefly if it is hurried.

    `on_error` is called, in any thread, when output is lost.
    """
    spools: dict[tuple[int, int], Spool] = {}  # by file, so that `2>&1` keeps its order

    def spooled(stream: TextIO) -> TextIO:
        try:
            status = os.fstat(stream.fileno())
        except (AttributeError, OSError, ValueError):
            return stream
        if stat.S_ISREG(status.st_mode):
            return stream
        stream.flush()
        if (file := (status.st_dev, status.st_ino)) not in spools:
            spools[file] = Spool(stream.fileno(), on_error)
        buffer = io.BufferedWriter(spools[file])
        return io.TextIOWrapper(buffer, stream.encoding, stream.errors, line_buffering=True)

    streams = spooled(sys.stdout), spooled(sys.stderr)
    with redirect_stdout(streams[0]), redirect_stderr(streams[1]):
        try:
            yield
        finally:
            for stream in streams:
                if spools and stream:
                    with suppress(OSError):
                        stream.flush()
            for spool in spools.values():
                spool.drain(_HURRIED_SECONDS if is_hurried() else None)
