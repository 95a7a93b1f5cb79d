"""A recorded run, in the form that both backends return."""

import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, cast

from ..diagnostics import InputError
from ..diagnostics.frozen import FrozenMap, freeze
from ..diagnostics.wording import quote
from ..execution.events import Details, Event, RunStatus
from ..execution.state import RunInputs
from ..plan.model import Plan

# A run's number, or its name, such as "3-5f0c9a1e".
RunReference: TypeAlias = int | str
Access: TypeAlias = Literal[
    "reads", "writes", "removes", "tracked", "opened", "probed", "outside", "produced"
]

_REFERENCE = r"0*([1-9][0-9]{0,17})(-[0-9a-f]{8})?"


class RunOrigin(NamedTuple):
    """Where a run's plan came from."""

    manifest: str | None = None  # its name in the workspace; None for a stored plan
    providers: Sequence[str] = ()  # the catalogues that the command named
    git_branch: str | None = None  # empty for a detached HEAD, and None without a repository
    steps: Sequence[str] = ()  # the steps that were named
    arguments: Sequence[str] = ()  # for the one step that was named
    interactive: bool = False  # whether that step was given the terminal


class Snapshot(NamedTuple):
    """The files of a step at one moment: its inputs when it started, or its outputs when it ended.

    A cached step also has those of the files that it was seen to use: `opened` and `probed` in
    the workspace, the inputs `outside` it, and what it `produced`.

    A `tracked` snapshot has git's tracked files, with the branch and the commit, and no step. A run
    with questions takes one when it starts, when a question opens, and when it stops.
    """

    step: str
    access: Access
    files: Mapping[str, str]  # the state of each path
    branch: str | None = None
    commit: str | None = None
    question: str | None = None  # if it was taken because that question opened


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
    files: Mapping[str, str] = FrozenMap()  # what a journal of format 1 has in place of snapshots
    answers: Mapping[tuple[str, int], Details] = MappingProxyType({})  # by step and attempt
    started: float = 0.0  # in seconds since 1970
    origin: RunOrigin = RunOrigin()
    snapshots: Sequence[Snapshot] = ()  # the oldest first

    @property
    def name(self) -> str:
        """Its number, and a token that distinguishes it from an older run with that number."""
        return f"{self.id}-{zlib.crc32(self.started.hex().encode()):08x}"

    @property
    def status(self) -> RunStatus | None:
        return end_status(self.events)


class RunOutcome(NamedTuple):
    run: StoredRun  # with all its events
    signals: Sequence[int] = ()  # received while it ran


class RunRecords(Protocol):
    """The stored runs of a backend."""

    def read(self, run: int | None) -> StoredRun: ...

    def summaries(self) -> list[Summary]: ...

    def exclusive(self) -> AbstractContextManager[None]: ...

    def add_answer(self, run: int, step: str, attempt: int, record: Details) -> None: ...


def read_referenced(records: RunRecords, reference: RunReference | None) -> StoredRun:
    """Returns a run, by default the newest. Raises InputError if there is no such run."""
    if not isinstance(reference, str):
        return records.read(reference)
    if not (match := re.fullmatch(_REFERENCE, reference)):
        raise InputError(f"{quote(reference)} is not the number or the name of a run")
    run = records.read(int(match[1]))
    if match[2] and reference.lstrip("0") != run.name:
        raise InputError(
            f"run {reference} is no longer recorded here; the present run {run.id} is another one"
        )
    return run


def ends_own_work(event: Event) -> bool:
    """Whether a step's own work ends here. An `expand` step ends before the steps that it adds."""
    return event.type == "step-finished" or "digest" in event.details


def end_status(events: Sequence[Event]) -> RunStatus | None:
    """Returns how a run ended, or None unless the last event is its end."""
    ends = [event.status for event in events[-1:] if event.type == "run-finished"]
    return cast(RunStatus, ends[0]) if ends else None


def decode_events(rows: Iterable[Sequence[Any]]) -> list[Event]:
    """Returns the events that were stored as JSON arrays."""
    return [Event._make([*row[:-1], freeze(row[-1])]) for row in rows]


def no_such_run(number: int) -> InputError:
    return InputError(f'there is no run {number}; "waveplan status --list" shows the runs')
