"""The base class of diagnostics, and the types of their fields."""

from collections.abc import Iterable
from typing import (
    TYPE_CHECKING,
    Annotated,
    ClassVar,
    Literal,
    NamedTuple,
    Self,
    TypeAlias,
    dataclass_transform,
)

from .ci_logs import defuse
from .source import Range, Regions, Span
from .wording import printable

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


Severity: TypeAlias = Literal["error", "warning"]
Stage: TypeAlias = Literal[
    "parse",
    "structure",
    "interpolation",
    "graph",
    "cycles",
    "providers",
    "with",
    "plan",
    "lint",
    "scenario",
]
Datum: TypeAlias = bool | int | str | tuple[str, ...] | None
# An assumption that a diagnostic depends on, such as ("output", "build").
Premise: TypeAlias = tuple[str | None, ...]

# Fields declared with these two types are never masked.
Name: TypeAlias = Annotated[str, "the name of a step, field, provider or declaration"]
Wording: TypeAlias = Annotated[str, "our own words"]


class Related(NamedTuple):
    """Another span that helps to explain a diagnostic."""

    message: str
    at: Span


class Edit(NamedTuple):
    """Replaces a span with `text`."""

    at: Span
    text: str


class Fix(NamedTuple):
    """Edits that correct a mistake. Only a `safe` fix is applied; the others are suggestions."""

    title: str
    safe: bool
    edits: tuple[Edit, ...]


@dataclass_transform(frozen_default=True)
class _Frozen:
    """Acts like a frozen dataclass. Sixty real dataclasses would slow start-up by a third."""

    _fields: ClassVar[tuple[str, ...]] = ()  # the positional fields
    _allowed: ClassVar[frozenset[str]] = frozenset(["at", "related", "fix"])
    _required: ClassVar[frozenset[str]] = frozenset(["at"])

    def __init_subclass__(cls) -> None:
        if _Frozen not in cls.__bases__:  # Diagnostic's own fields are keyword-only.
            own = tuple(name for name in cls.__annotations__ if name != "stage")
            cls._fields += own
            cls._allowed = cls._allowed.union(own)
            cls._required = cls._required.union(name for name in own if not hasattr(cls, name))

    def __init__(self, *values: object, **named: object) -> None:
        given = self.__dict__
        given.update(zip(self._fields, values, strict=False), **named)
        if (
            len(given) < len(values) + len(named)
            or not self._required <= given.keys() <= self._allowed
        ):
            raise TypeError(f"{type(self).__name__} takes {', '.join([*self._fields, 'at'])}")

    def __setattr__(self, name: str, value: object = None) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable")

    __delattr__ = __setattr__

    def replace(self, **changes: object) -> Self:
        """Returns a copy with other values for some fields."""
        return type(self)(**self.__dict__ | changes)


class Diagnostic(_Frozen):
    """One mistake. Each subclass is a code, and its docstring is that code's manual page.

    A subclass's fields make up its `data`, unless they begin with `_`. Text that may be a password
    is masked, except in fields of type `Name`, `Wording` or `Literal`. An `Excerpt` records where
    its text comes from. Any other text is assumed to come from `at`.
    """

    code: ClassVar[str]
    stage: ClassVar[Stage]
    severity: ClassVar[Severity] = "error"

    _: "KW_ONLY"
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
    def data(self) -> dict[str, Datum]:
        return {name: getattr(self, name) for name in self._fields if name[0] != "_"}

    @property
    def assumes(self) -> Premise | None:
        """The assumption behind this diagnostic, which is dropped if another invalidates it."""
        return None

    @property
    def invalidates(self) -> Premise | None:
        """The assumption that this mistake invalidates."""
        return None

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
        location = f"{printable(self.file)}:{line}:{column}"
        return defuse(f"{location}: {self.severity}[{self.code}]: {self.message}")

    def __repr__(self) -> str:
        fields = "".join(f"{name}={value!r}, " for name, value in self.data.items())
        return f"{type(self).__name__}({fields}at={self.at!r})"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._content == other._content

    @property
    def _content(self) -> tuple[object, ...]:
        return self.at, self.data, self.related, self.fix

    def __hash__(self) -> int:
        return hash((self.code, self.at))


class Advised:
    """Makes a diagnostic's field `_advice` its help."""

    _advice: Wording

    @property
    def help(self) -> str:
        return self._advice


class FreeTextDiagnostic(Diagnostic):
    """The base of the codes whose message and help are written by the code that reports them."""

    problem: Wording
    advice: Wording

    @property
    def message(self) -> str:
        return self.problem

    @property
    def help(self) -> str:
        return self.advice


def has_errors(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(diagnostic.severity == "error" for diagnostic in diagnostics)


def error_regions(diagnostics: Iterable[Diagnostic]) -> Regions:
    """Returns the text that the errors point at."""
    return Regions((each.at.start, each.at.end) for each in diagnostics if each.severity == "error")
