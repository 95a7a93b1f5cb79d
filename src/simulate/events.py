"""What a simulated run is made of."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

NO_DETAILS: Mapping[str, Any] = MappingProxyType({})


class Event(NamedTuple):
    """The start or end of a run, wave, step or attempt. `id` names that, and `parent` its owner."""

    seq: int
    time_ns: int
    type: str
    id: str
    parent: str | None
    step: str | None = None
    attempt: int | None = None
    status: str | None = None
    reason: str | None = None
    details: Mapping[str, Any] = NO_DETAILS  # further fields of the JSON form

    @property
    def time_ms(self) -> int | float:
        whole, rest = divmod(self.time_ns, 10**6)
        return self.time_ns / 10**6 if rest else whole

    def to_dict(self) -> dict[str, Any]:
        data = {"seq": self.seq, "timeMs": self.time_ms, "type": self.type, "id": self.id}
        given = zip(self._fields[5:9], self[5:9], strict=True)
        optional = {name: value for name, value in given if value is not None}
        return {**data, "parent": self.parent, **optional, **self.details}


class Unmet(NamedTuple):
    """An expectation that failed. `step` is None for the run's own status."""

    step: str | None
    expected: str
    actual: str
    reason: str | None


class Run(NamedTuple):
    events: tuple[Event, ...]
    status: str  # succeeded or failed
    steps: Mapping[str, str]  # each step's final status, in the plan's order
    unmet: tuple[Unmet, ...]
