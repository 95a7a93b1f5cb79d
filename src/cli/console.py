"""Writes to standard output and standard error."""

import errno
import os
import sys
from collections.abc import Iterable
from typing import TextIO

from ..diagnostics import Diagnostic, ManifestError
from ..diagnostics.ci_logs import defuse_stream
from ..project.failures import failure_text
from ..report import Renderer, Subject
from ..report.diagnostics import REPORT_FORMATS
from ..report.terminal import Paint, coloured, plain

# Exit codes.
FINDINGS = 1
UNABLE = 2
INTERRUPTED = 130


def paint_for(stream: TextIO | None) -> Paint:
    """Returns colour for a terminal, unless NO_COLOR or FORCE_COLOR says otherwise."""
    if os.environ.get("NO_COLOR"):
        return plain
    terminal = stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"
    return coloured if terminal or os.environ.get("FORCE_COLOR", "0") not in ("", "0") else plain


def write(pieces: Iterable[str], stream: TextIO | None) -> None:
    """Writes text, escaping anything that a CI runner would treat as a log command."""
    write_verbatim(defuse_stream(pieces), stream)


def write_verbatim(chunks: Iterable[str], stream: TextIO | None) -> None:
    """Writes text in a terminal's own encoding, and to a file or a pipe in UTF-8."""
    if stream is not None:
        encoding = stream.encoding if stream.isatty() else "utf-8"
        write_bytes((chunk.encode(encoding, "backslashreplace") for chunk in chunks), stream)


def write_bytes(chunks: Iterable[bytes], stream: TextIO | None) -> None:
    """Writes and flushes. A closed pipe, as with `| head`, is not an error."""
    if stream is None:
        return
    try:
        for chunk in filter(None, chunks):
            stream.buffer.write(chunk)
        stream.buffer.flush()
    except OSError as error:
        # What is still buffered would fail again when the interpreter exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        closed_on_windows = sys.platform == "win32" and error.errno == errno.EINVAL
        if not (isinstance(error, BrokenPipeError) or closed_on_windows):
            raise as_output_error(error) from None


def as_output_error(error: OSError) -> OSError:
    """Returns a failure to write as an error whose message names standard output."""
    return OSError(error.errno, error.strerror, "standard output")


def show(renderer: Renderer[Subject], subject: Subject, stream: TextIO | None) -> None:
    """Writes a report, in colour if the stream takes it."""
    write_verbatim(renderer(subject, paint_for(stream)), stream)


def say(message: str) -> None:
    """Writes a line to standard error."""
    write([f"{message}\n"], sys.stderr)


def warn(message: str) -> None:
    say(f"{paint_for(sys.stderr)('yellow', 'warning')}: {message}")


def print_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    show(REPORT_FORMATS["text"], list(diagnostics), sys.stderr)


def report_failure(error: Exception) -> None:
    if isinstance(error, ManifestError):
        print_diagnostics(error.diagnostics)
        return
    label = paint_for(sys.stderr)("red", "error")
    write((f"{label}: {line}\n" for line in failure_text(error).split("\n")), sys.stderr)
