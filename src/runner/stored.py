"""A recorded run, as the local journal and the one of runs on Temporal both return it."""

from collections.abc import Container, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, cast

from ..diagnostics import InputError
from ..execution.events import Details, Event, RunStatus
from ..execution.progress import Standing
from ..execution.state import RunInputs
from ..plan.model import Plan
from ..text.frozen import FrozenMap, freeze


class Summary(NamedTuple):
    id: int
    workflow: str
    digest: str
    started: float  # in seconds since 1970
    status: RunStatus | None  # None until its end is recorded


class StoredRun(NamedTuple):
    id: int
    plan: Plan
    inputs: RunInputs
    events: Sequence[Event] = ()
    files: Mapping[str, str] = FrozenMap()  # by path, the fingerprint that the run left
    answers: Mapping[tuple[str, int], Details] = MappingProxyType({})  # by step and attempt

    @property
    def status(self) -> RunStatus | None:
        return end_status(self.events)


class Outcome(NamedTuple):
    run: StoredRun  # with all its events
    signals: Sequence[int] = ()  # that came while it ran


def end_status(events: Sequence[Event]) -> RunStatus | None:
    """Returns how a run ended, or None unless the last event is its end."""
    ends = [event.status for event in events[-1:] if event.type == "run-finished"]
    return cast(RunStatus, ends[0]) if ends else None


def standing_of(run: StoredRun | Summary, live: Container[int | None]) -> Standing:
    """Returns how a run stands.

    `live` has the live run from before it was read and from after, as one may end meanwhile.
    """
    return run.status or ("running" if run.id in live else "interrupted")


def decode_events(rows: Iterable[Sequence[Any]]) -> list[Event]:
    """Returns the events that were stored as JSON arrays."""
    return [Event._make([*row[:-1], freeze(row[-1])]) for row in rows]


def no_such_run(number: int) -> InputError:
    return InputError(f'there is no run {number}; "waveplan status --list" shows the runs')
