"""Turns a bound value into the form that a plan holds, and back."""

from collections.abc import Callable
from typing import cast

from ..providers.values import Output, Secret, Value, Waiting, pending_in
from ..text.frozen import FrozenJson, FrozenMap, thaw
from .forms import Bound


def to_bound(
    value: Value, step: Callable[[str], object] = str, secret: Callable[[str], object] = str
) -> Bound:
    """`step` and `secret` give what stands for each step's id, and for each secret's name."""
    form: dict[str, object]
    if isinstance(value, Secret):
        form = {"secret": secret(value.name)}
    elif isinstance(value, Waiting):
        parts = (
            {"value": p} if isinstance(p, str) else {"step": step(p.step)} for p in value.parts
        )
        form = {"parts": tuple(map(FrozenMap, parts))}
    elif isinstance(value, list) and pending_in(value):
        form = {"items": tuple([to_bound(each, step, secret) for each in value])}
    elif isinstance(value, dict) and pending_in(value):
        form = {"entries": FrozenMap({k: to_bound(value[k], step, secret) for k in sorted(value)})}
    else:
        form = {"value": _normalised(value)}
    return cast(Bound, FrozenMap(form))


def from_bound(bound: Bound) -> Value:
    if "secret" in bound:
        return Secret(bound["secret"])
    if "parts" in bound:
        parts = (Output(p["step"]) if "step" in p else str(p["value"]) for p in bound["parts"])
        return Waiting(tuple(parts))
    if "items" in bound:
        return [from_bound(each) for each in bound["items"]]
    if "entries" in bound:
        return {name: from_bound(each) for name, each in bound["entries"].items()}
    return cast(Value, thaw(bound["value"]))


def renamed(bound: Bound, step: Callable[[str], object], secret: Callable[[str], object]) -> Bound:
    """Returns the value with something else for each step's id and each secret's name."""
    return bound if "value" in bound else to_bound(from_bound(bound), step, secret)


def _normalised(value: Value) -> FrozenJson:
    """Equal values give equal bytes: keys are in order, and a whole number has no `.0`."""
    if isinstance(value, dict):
        return FrozenMap({name: _normalised(value[name]) for name in sorted(value)})
    if isinstance(value, list):
        return tuple(map(_normalised, value))
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
        return int(value)
    assert value is None or isinstance(value, str | int | float)
    return value
