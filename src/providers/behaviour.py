"""The `behaviour` of a catalogue's entry: what the warnings know of a provider."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple, Self

from ..diagnostics import Diagnostic
from ..shapes.codes import InvalidValueError
from ..shapes.declarations import Boolean, ListOf, Record, Text
from ..shapes.validated import Fields
from ..text.spelling import Speller
from ..text.wording import did_you_mean, quote
from .field import Field

_FIELD = Text("A field of `with`.", "command", filled=True)

BEHAVIOUR = Record(
    {
        "input": Text(
            "What it needs in its input: source code, or a builder's binary.",
            "source",
            choices=("source", "binary"),
        ),
        "output": Text(
            "`binary` if its output is one binary and nothing else.", "binary", choices=("binary",)
        ),
        "binaryFields": ListOf(
            _FIELD,
            "The `with` fields that name the binary that it makes or takes. The first given wins.",
            "[binaryName]",
        ),
        "defaultBinary": Text("The binary's name when none of those is given.", "app"),
        "shellFields": ListOf(
            _FIELD, "The `with` fields in which `$NAME` is expanded; `[]` if none.", "[command]"
        ),
        "implemented": Boolean("False if each of its steps fails. Default: true.", "false"),
    },
    "What the warnings may assume of the provider. They assume nothing that is left out.",
    "{input: source, shellFields: [command]}",
    synonyms={"shell": "shellFields"},
)


class Behaviour(NamedTuple):
    """None is what the catalogue does not say."""

    input: Literal["source", "binary"] | None
    output: Literal["binary"] | None
    binary_fields: tuple[str, ...]
    default_binary: str | None
    shell_fields: frozenset[str] | None
    implemented: bool

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        return cls(
            data.get("input"),
            data.get("output"),
            tuple(data.get("binaryFields", ())),
            data.get("defaultBinary") or None,
            frozenset(data["shellFields"]) if "shellFields" in data else None,
            data.get("implemented", True),
        )


def read_behaviour(behaviour: Fields) -> dict[str, str | bool | list[str]]:
    """Returns the checked record as plain data."""
    data: dict[str, str | bool | list[str]] = {}
    for name, value in behaviour.values.items():
        if isinstance(value, tuple):
            data[name] = [node.text for node in value]
        else:
            data[name] = value if isinstance(value, bool) else value.text
    return data


def check_behaviour(behaviour: Fields, arguments: Field) -> Iterator[Diagnostic]:
    """Yields an error for each field that it names and `with` does not declare."""
    for name in ("binaryFields", "shellFields"):
        for node in behaviour.get(name) or ():
            if arguments.child(node.text) is None:
                problem = f'names {quote(node.text)}, which "with" does not declare'
                meant = Speller(arguments.names).closest(node.text)
                advice = did_you_mean(meant, "declare it there")
                yield InvalidValueError(name, None, problem, None, advice, at=node)
