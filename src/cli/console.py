"""Standard output and standard error."""

import errno
import os
import sys
from collections.abc import Iterable
from importlib import import_module
from itertools import islice
from typing import Any, TextIO

from ..diagnostics import Diagnostic, ManifestError
from ..project.failures import failure_text
from ..report.terminal import Paint, coloured, defuse_stream, plain

FINDINGS = 1
UNABLE = 2


def paint_for(stream: TextIO | None) -> Paint:
    if os.environ.get("NO_COLOR"):
        return plain
    terminal = stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"
    return coloured if terminal or os.environ.get("FORCE_COLOR", "0") not in ("", "0") else plain


def write(pieces: Iterable[str], stream: TextIO | None, *, exact: bool = False) -> None:
    """A terminal gets its own encoding; files and pipes get UTF-8 whatever the locale.

    Unless the text must be `exact`, what a CI runner would obey is escaped.
    """
    if stream is not None:
        encoding, rest = stream.encoding if stream.isatty() else "utf-8", iter(pieces)
        batches = map("".join, iter(lambda: list(islice(rest, 500)), []))
        texts = batches if exact else defuse_stream(batches)
        write_bytes((text.encode(encoding, "backslashreplace") for text in texts), stream)


def write_bytes(chunks: Iterable[bytes], stream: TextIO | None) -> None:
    """A reader that has gone away, such as `head`, is no failure."""
    if stream is None:
        return
    try:
        for chunk in chunks:
            stream.buffer.write(chunk)
        stream.buffer.flush()
    except OSError as error:
        # What is still buffered would fail again when the interpreter exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        closed_on_windows = sys.platform == "win32" and error.errno == errno.EINVAL
        if not (isinstance(error, BrokenPipeError) or closed_on_windows):
            raise OSError(error.errno, error.strerror, "standard output") from None


def show(kind: str, form: str, subject: Any, stream: TextIO | None) -> None:
    """Writes the subject as the module `report.<kind>.<form>` renders it."""
    render = import_module(f"..report.{kind}.{form}", __package__).render
    for_people = form in ("text", "tree")
    pieces = render(subject, paint_for(stream)) if for_people else render(subject)
    write(pieces, stream, exact=form == "github")


def say(message: str) -> None:
    write([f"{message}\n"], sys.stderr)


def print_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    if diagnostics := list(diagnostics):
        show("diagnostics", "text", diagnostics, sys.stderr)


def report_failure(error: Exception) -> None:
    if isinstance(error, ManifestError):
        print_diagnostics(error.diagnostics)
        return
    label = paint_for(sys.stderr)("red", "error")
    write((f"{label}: {line}\n" for line in failure_text(error).split("\n")), sys.stderr)
