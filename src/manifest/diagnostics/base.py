"""What every diagnostic has."""

from __future__ import annotations

from collections.abc import Iterable
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    NamedTuple,
    Self,
    TypeAlias,
    dataclass_transform,
)

from ..source import Range, Span
from ..wording import printable

if TYPE_CHECKING:
    from dataclasses import KW_ONLY


class Excerpt(str):
    """Text that a diagnostic quotes from a file. It is masked if the text at `at` may be secret."""

    at: Span

    def __new__(cls, text: str, at: Span) -> Self:
        excerpt = super().__new__(cls, text)
        excerpt.at = at
        return excerpt

    def __reduce__(self) -> tuple[type[Self], tuple[str, Span]]:
        return type(self), (str(self), self.at)


# The two kinds of text in a diagnostic that no mask hides.
Name: TypeAlias = Annotated[str, "the name of a step, field, provider or declaration"]
Wording: TypeAlias = Annotated[str, "our own words"]


class Related(NamedTuple):
    message: str
    at: Span


class Edit(NamedTuple):
    """Puts `text` in the place of a span."""

    at: Span
    text: str


class Fix(NamedTuple):
    """A `safe` fix is the one right answer. Any other is a guess, and is never applied."""

    title: str
    safe: bool
    edits: tuple[Edit, ...]


@dataclass_transform(frozen_default=True)
class _Value:
    """A frozen dataclass to type checkers. Fifty real ones would slow each start by a third."""

    _fields: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        if _Value not in cls.__bases__:  # Diagnostic's own fields are given by name.
            cls._fields += tuple(cls.__annotations__)

    def __init__(self, *values: object, **named: object) -> None:
        self.__dict__.update(zip(self._fields, values, strict=False), **named)

    def __setattr__(self, name: str, value: object = None) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable")

    __delattr__ = __setattr__

    def replace(self, **changes: object) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, **changes)
        return twin


class Diagnostic(_Value):
    """One mistake. Each subclass is a code, and its docstring is that code's manual page.

    A subclass's own fields are its `data`. Text in them is masked where it may be a password,
    unless the field is declared a `Name`, a `Wording` or a `Literal`. An `Excerpt` says where its
    text comes from; any other text is taken to come from `at`.
    """

    code: ClassVar[str]
    stage: ClassVar[str]
    severity: ClassVar[str] = "error"

    _: KW_ONLY
    at: Span
    related: tuple[Related, ...] = ()
    fix: Fix | None = None

    @property
    def message(self) -> str:
        raise NotImplementedError

    @property
    def help(self) -> str:
        """What to write instead."""
        raise NotImplementedError

    @property
    def data(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fields}

    @property
    def file(self) -> str:
        return self.at.source.name

    @property
    def range(self) -> Range:
        return self.at.range

    @property
    def pointer(self) -> str:
        return self.at.pointer

    def __str__(self) -> str:
        line, column = self.at.source.position(self.at.start)
        place = f"{printable(self.file)}:{line}:{column}"
        return f"{place}: {self.severity}[{self.code}]: {self.message}"

    def __repr__(self) -> str:
        fields = "".join(f"{name}={value!r}, " for name, value in self.data.items())
        return f"{type(self).__name__}({fields}at={self.at!r})"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and (self.at, self.data) == (other.at, other.data)

    def __hash__(self) -> int:
        return hash((self.code, self.at))


def has_errors(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(each.severity == "error" for each in diagnostics)


class ManifestError(Exception):
    """Carries all the diagnostics of a file that has errors."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class CatalogueError(ManifestError):
    """The broken file is a catalogue of providers."""


class ScenarioError(ManifestError):
    """The broken file is a scenario."""


class InputError(ValueError):
    """The job cannot be done as it was asked for. The message is for the user."""
