"""Refuses a name that the user asked for, if nothing has it."""

from collections.abc import Collection, Iterable

from .diagnostics import InputError
from .spelling import Speller
from .wording import did_you_mean, quote, quote_all


def require(noun: str, name: str, known: Collection[str], otherwise: str = "") -> None:
    """`otherwise` is the advice if no name is close. Without it, the names are listed."""
    if name not in known:
        listed = otherwise or f"the {noun}s are {quote_all(known) or 'none'}"
        advice = did_you_mean(Speller(known).closest(name), listed)
        raise InputError(f"there is no {noun} {quote(name)}; {advice}")


def require_steps(names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        require("step", name, known)
