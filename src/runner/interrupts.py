"""Turns the signals that ask a program to stop into a note that the run's loop reads."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def noting_signals() -> Iterator[list[int]]:
    """Gives the list of those received so far. An ignored one, as under `nohup`, stays ignored."""
    received: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if is_main else ()
    previous = {
        number: signal.signal(number, lambda number, _frame: received.append(number))
        for number in numbers
        if signal.getsignal(number) not in (signal.SIG_IGN, None)
    }
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
