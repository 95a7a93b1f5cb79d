"""The YAML parser's events."""

from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.main import CParser  # type: ignore[attr-defined]


def events_of(text: str) -> Iterator[Any]:
    """From the C parser if it is installed. `YAML.parse` would look for plug-ins for each file."""
    if CParser is None:
        return (event for event in YAML(typ="safe", pure=True).parse(text))
    return iter(CParser(text).get_event, None)
