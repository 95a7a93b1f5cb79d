"""URLs' passwords in a schema's data, which nothing that shows the schema may print."""

from ..text.urls import without_passwords


def masked(data: object) -> object:
    """Returns JSON data with a mask for each password in a URL."""
    if isinstance(data, list):
        return list(map(masked, data))
    if isinstance(data, dict):
        return {masked(key): masked(value) for key, value in data.items()}
    return without_passwords(data) if isinstance(data, str) else data


def holds_password(data: object) -> bool:
    return masked(data) != data
