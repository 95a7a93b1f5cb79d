"""What the warnings know of a provider."""

from typing import Literal, NamedTuple


class Behaviour(NamedTuple):
    """An entry's `behaviour`. None stands for what the catalogue does not say."""

    input: Literal["source", "binary"] | None
    output: Literal["binary"] | None
    binary_fields: tuple[str, ...]
    default_binary: str | None
    shell_fields: frozenset[str] | None
    implemented: bool
