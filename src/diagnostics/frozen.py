"""JSON data, and its immutable form."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NoReturn, Self, TypeAlias, TypeVar

Json: TypeAlias = "bool | int | float | str | list[Json] | dict[str, Json] | None"
JsonObject: TypeAlias = "dict[str, Json]"
FrozenJson: TypeAlias = (
    "bool | int | float | str | tuple[FrozenJson, ...] | Mapping[str, FrozenJson] | None"
)

_Value = TypeVar("_Value")

if TYPE_CHECKING:
    from typing_extensions import ReadOnly as ReadOnly
else:

    class ReadOnly:
        """Marks a key of a TypedDict for type checkers. `typing` has it only from Python 3.13."""

        def __class_getitem__(cls, kind):
            return kind


class FrozenMap(dict[str, _Value]):
    """A mapping that cannot change, and so can be hashed. As a dict, it can be written as JSON."""

    __slots__ = ()

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[type[Self], tuple[dict[str, _Value]]]:
        return type(self), (dict(self),)

    def _refuse(self, *_arguments: object, **_named: object) -> NoReturn:
        raise TypeError("this mapping is immutable")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse


def freeze(data: object) -> FrozenJson:
    """Returns JSON data with tuples for its lists, and FrozenMaps for its objects."""
    if isinstance(data, dict):
        return FrozenMap({name: freeze(each) for name, each in data.items()})
    if isinstance(data, list | tuple):
        return tuple([freeze(each) for each in data])
    assert data is None or isinstance(data, str | int | float)
    return data


def thaw(data: object) -> Json:
    """Returns a copy of JSON data, frozen or not, in lists and dicts."""
    if isinstance(data, dict):
        return {name: thaw(each) for name, each in data.items()}
    if isinstance(data, list | tuple):
        return [thaw(each) for each in data]
    assert data is None or isinstance(data, str | int | float)
    return data
