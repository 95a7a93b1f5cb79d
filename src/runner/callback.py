"""The observer of a run that the library starts."""

import logging
from collections.abc import Callable, Sequence

from ..execution.events import Event
from .observer import Observer

_logger = logging.getLogger("waveplan")


class Callback(Observer):
    """Passes each event to the caller's function. Exceptions are logged, and the run continues."""

    def __init__(self, on_event: Callable[[Event], object] | None) -> None:
        self.needs_saved_events = on_event is not None
        self._on_event = on_event or (lambda _event: None)

    def events(self, events: Sequence[Event]) -> None:
        for event in events:
            try:
                self._on_event(event)
            except Exception:
                _logger.exception("on_event failed for event %d; the run goes on", event.seq)

    def warn(self, message: str) -> None:
        _logger.warning("%s", message)
