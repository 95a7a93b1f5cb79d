"""The command line: one module for each command, imported only when that command runs."""

import gc


def main() -> None:
    # A run makes no garbage in cycles, and looking for it costs a large file 40% of its time.
    gc.disable()
    from .group import waveplan

    try:
        waveplan(prog_name="waveplan")
    finally:
        gc.freeze()  # Or the interpreter looks once more as it exits.
