"""A run's events, one JSON object on each line."""

from collections.abc import Iterable, Iterator

from ...execution.events import Event
from ...text.json_text import dump_json


def render(events: Iterable[Event]) -> Iterator[str]:
    for event in events:
        yield f"{dump_json(event.to_dict())}\n"
