"""JSON data with the passwords in its URLs masked."""

from collections.abc import Iterator

from ..text.json_text import dump_json
from ..text.urls import password_spans, without_passwords


def masked_json(value: object) -> str:
    """Returns JSON in which each text is masked alone, so that no mask runs past its end."""
    text = dump_json(value)
    return dump_json(_masked(value)) if "://" in text or "?" in text or "@" in text else text


def passwords_in(value: object) -> Iterator[str]:
    """Yields what the masks hide."""
    if isinstance(value, str):
        yield from (value[start:end] for start, end in password_spans(value))
    elif isinstance(value, dict | list | tuple):
        for each in value.items() if isinstance(value, dict) else value:
            yield from passwords_in(each)


def _masked(value: object) -> object:
    if isinstance(value, dict):
        result: dict[str, object] = {}
        for key, each in value.items():
            name = without_passwords(key)
            while name in result:  # Keys that differ in their passwords alone stay apart.
                name += "*"
            result[name] = _masked(each)
        return result
    if isinstance(value, list | tuple):
        return list(map(_masked, value))
    return without_passwords(value) if isinstance(value, str) else value
