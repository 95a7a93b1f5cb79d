"""The command line: one module for each command, imported only when that command runs."""

import atexit
import os
import sys
from contextlib import nullcontext, suppress
from typing import NoReturn

from ..project.collector import collector_paused
from .startup import import_yaml


def main() -> None:
    # The language server is long-lived, so it pauses garbage collection only during an analysis.
    with nullcontext() if sys.argv[1:2] == ["lsp"] else collector_paused():
        if sys.argv[1:2] != ["run"]:  # It reads no YAML if its plan is stored.
            import_yaml()
        from .group import waveplan

        try:
            waveplan(prog_name="waveplan")
        except SystemExit as stop:
            if isinstance(stop.code, int):
                _exit_without_cleanup(stop.code)
            raise


def _exit_without_cleanup(status: int) -> NoReturn:
    """Exits without freeing each object, which would take 15% of a small check."""
    atexit._run_exitfuncs()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        # A command reports its own failure to write, and the language server closes its output.
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(status)
