"""Masks the values of secrets in output, messages and paths."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Self

from ..diagnostics import InputError
from ..diagnostics.secrecy.encodings import SHORTEST_PART, to_bytes
from ..diagnostics.secrecy.environment import likely_secrets
from ..diagnostics.secrecy.masker import MASK as MASK
from ..diagnostics.secrecy.masker import Masker, Needles, needles_of
from ..diagnostics.wording import quote
from ..plan.model import Plan

_CUT = '..."'  # how `quote` ends a text that it has shortened


class Secrets:
    """The declared secrets of a run, and the values in `environ` that are likely to be secrets.

    Both are masked. Only the declared ones are in `values` and `needles`, and found by `name_in`,
    so an inherited value fails no step.
    """

    def __init__(self, values: Mapping[str, str], environ: Mapping[str, str] | None = None) -> None:
        self.values = values  # by name
        self.environ = environ or {}
        self.needles = {form: name for name, value in values.items() for form in needles_of(value)}

    @cached_property
    def to_mask(self) -> Needles:
        return Needles(self.values.values(), set(likely_secrets(self.environ)))

    @classmethod
    def of(cls, plan: Plan) -> Self:
        """Returns the plan's secrets that are set here, and likely secrets in the environment."""
        values = {name: os.environ.get(each["fromEnv"]) for name, each in plan.secrets.items()}
        # CI services give an empty variable for a secret that they do not have.
        declared = {name: value for name, value in values.items() if value}
        return cls(declared, dict(os.environ))

    def name_in(self, text: str) -> str | None:
        """Returns the name of a declared secret that the text holds, or None."""
        found = self.to_mask.found_in(to_bytes(text)) if self.needles else []
        return min((self.needles[each] for each in found if each in self.needles), default=None)

    def checked_output(self, output: str) -> str:
        """Returns a step's output. Raises InputError if it holds a declared secret."""
        if name := self.name_in(output):
            raise InputError(f"its output holds the secret {quote(name)}")
        return output

    def name_in_file(self, chunks: Iterable[bytes]) -> str | None:
        """Returns the name of a declared secret that a file's content holds, or None."""
        overlap = (self.to_mask.widest_break + 1) * max(map(len, self.needles), default=0)
        last = b""
        for chunk in chunks if overlap else ():
            if name := self.name_in(os.fsdecode(last := last[-overlap:] + chunk)):
                return name
        return None

    def masked(self, text: str) -> str:
        """Returns the text with secrets masked, including one that was truncated."""
        if self.to_mask.found_in(data := to_bytes(text)):
            text = os.fsdecode(Masker(self.to_mask).feed(data, is_last=True))
        *shortened, rest = text.split(_CUT)
        return _CUT.join([*map(self._masked_end, shortened), rest])

    def path_mask(self) -> Callable[[str], str]:
        """Returns a function that masks the declared secrets in a path. It is `str` if none is set.

        Inherited values stay, since they differ between the processes that continue a run.
        """
        return Secrets(self.values).masked if self.values else str

    def _masked_end(self, text: str) -> str:
        start, _ = self.to_mask.partial_starts(data := to_bytes(text))
        return text if len(data) - start < SHORTEST_PART else os.fsdecode(data[:start] + MASK)
