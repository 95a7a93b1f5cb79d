"""The YAML parser's events."""

import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import StreamMark
from ruamel.yaml.events import ScalarEvent
from ruamel.yaml.main import CParser  # type: ignore[attr-defined]


def events_of(text: str) -> Iterator[Any]:
    """From the C parser if it is installed. `YAML.parse` would look for plug-ins for each file."""
    if CParser is None:
        return _pure_events(text)
    return iter(CParser(text).get_event, None)


def _pure_events(text: str) -> Iterator[Any]:
    """This parser puts a missing value at the next token. It belongs after its colon."""
    last_end = 0
    for event in YAML(typ="safe", pure=True).parse(text):
        missing = type(event) is ScalarEvent and event.start_mark.index == event.end_mark.index
        if missing and (colon := re.compile(" *:").match(text, last_end)):
            event.start_mark = event.end_mark = StreamMark(None, colon.end(), 0, 0)
        last_end = event.end_mark.index
        yield event
