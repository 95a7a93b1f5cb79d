"""The declarations and uses of names in a file of any format, for the language server."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ..diagnostics.source import Span
from ..manifest.model import ManifestStep
from ..providers.catalogue import Provider
from ..syntax.shapes.validated import Fields


class Mention(NamedTuple):
    """A declaration or a use of a name."""

    namespace: str  # as in a placeholder
    name: str
    at: Span  # a whole Scalar, or the name inside a placeholder, a key of `when` or `id[item]`
    declares: bool = False
    in_placeholder: bool = False


class Symbol(NamedTuple):
    """An entry of the outline."""

    namespace: str
    name: str
    detail: str
    label: Span
    body: Span


class Fact(NamedTuple):
    """One line of a step's hover text: a description, then optional text from the file."""

    words: str
    quoted: str = ""


class Names(NamedTuple):
    mentions: list[Mention]  # in text order; aliases of one node count once
    symbols: list[Symbol]
    facts: Callable[[str], list[Fact]]  # by step id; empty for an unknown id
    declared: Mapping[str, Fields] = {}  # the variables, parameters and secrets
    providers: Sequence[tuple[ManifestStep, Provider | None]] = ()  # each step with its provider
    # Raises InputError if the name cannot be changed to another without changing what runs.
    require_renamable: Callable[[str, str], None] = lambda _old, _new: None
    # Each text that is defined in another file, with that file's path and the definition.
    links: Sequence[tuple[Span, str, Span]] = ()


def in_order(mentions: list[Mention]) -> list[Mention]:
    """Returns the mentions in the order of the text, with one for each place."""
    by_start = {(each.namespace, each.at.start): each for each in reversed(mentions)}
    return sorted(by_start.values(), key=lambda each: each.at.start)


def wave_fact(waves: Sequence[list[int]], index: int) -> Fact:
    numbers = (f"wave {number}" for number, wave in enumerate(waves) if index in wave)
    return Fact(next(numbers, "in no wave, because of a cycle"))
