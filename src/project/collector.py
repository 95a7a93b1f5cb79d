"""Pauses Python's garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pauses the cyclic collector for a block or, as a decorator, for each call.

    Compiling makes many objects and no cycles, and looking for cycles costs a large file 40% of
    its time. Only the caller that stops the collector starts it again, so threads need no lock,
    and calls that always overlap cannot keep it off for good.
    """
    if not gc.isenabled():
        yield
        return
    try:
        gc.disable()
        yield
    finally:
        gc.enable()
