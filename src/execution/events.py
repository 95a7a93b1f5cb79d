"""The events that a run is made of, and the log that numbers them."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, Self, TypeAlias, TypedDict, Unpack, cast

from ..diagnostics.frozen import FrozenJson, FrozenMap, JsonObject, ReadOnly, thaw

RunStatus: TypeAlias = Literal[
    "succeeded", "failed", "waiting", "interrupted", "skipped", "unknown"
]
Status: TypeAlias = Literal[
    "succeeded", "failed", "skipped", "cancelled", "not-run", "waiting", "unknown"
]
EventType: TypeAlias = Literal[
    "run-started",
    "run-finished",
    "wave-started",
    "wave-finished",
    "step-started",
    "step-ready",
    "step-finished",
    "attempt-started",
    "attempt-finished",
]


class Details(TypedDict, total=False):
    """The optional fields of an event's JSON."""

    # of `run-started`
    workflow: ReadOnly[str]
    scenario: ReadOnly[str | None]
    branch: ReadOnly[str | None]
    maxParallel: ReadOnly[int | None]
    failFast: ReadOnly[bool]
    timeoutSeconds: ReadOnly[float | None]
    parameters: ReadOnly[Mapping[str, str]]
    continued: ReadOnly[bool]  # the run continues, and no finished step runs again
    # of `run-started`, if an event triggers it
    event: ReadOnly[str]
    tag: ReadOnly[str]
    defaultBranch: ReadOnly[str]  # if it was given
    assumed: ReadOnly[Mapping[str, str]]  # `defaultBranch`, and the paths that `--set` takes
    # of `run-started`, if it is real
    run: ReadOnly[int]  # its number in the workspace
    steps: ReadOnly[int]  # how many the plan has
    startedAt: ReadOnly[str]  # in ISO 8601
    # of `run-started` or of an answer, after `--allow-changes`: each change, with its fingerprint
    allowedChanges: ReadOnly[Mapping[str, str]]
    # of a wave's events
    wave: ReadOnly[int]
    # of `step-started`
    provider: ReadOnly[str]
    needs: ReadOnly[tuple[str, ...]]
    secrets: ReadOnly[tuple[str, ...]]
    # of a question's `attempt-started`; all but `kind` only if it is real
    kind: ReadOnly[str]
    prompt: ReadOnly[str]
    options: ReadOnly[tuple[str, ...]]
    deadline: ReadOnly[str]  # in ISO 8601
    changedSinceStart: ReadOnly[tuple[str, ...]]  # tracked files that no step declares as outputs
    # of a question's `step-finished`, if a person answered; with `parameters`
    answer: ReadOnly[str]
    answeredBy: ReadOnly[str]
    answeredAt: ReadOnly[str]  # in ISO 8601
    baseDigest: ReadOnly[str]
    # of the `attempt-finished` that adds steps; with `steps`, and those of `step-finished`
    digest: ReadOnly[str]  # of the grown plan
    # of the `Ending` by which a runtime reports that a service is ready; in no event
    ready: ReadOnly[bool]
    # of an `Ending` with a failure, if the step was cancelled from outside; in no event
    cancelled: ReadOnly[bool]
    # of `step-finished`
    output: ReadOnly[str]
    cached: ReadOnly[bool]
    cacheMiss: ReadOnly[str]  # why it was not served from the cache
    notStored: ReadOnly[str]  # why its success is not in the cache
    logError: ReadOnly[str]  # why its log is incomplete
    # of `step-finished`, if it really ran and failed; secrets appear as placeholders
    command: ReadOnly[tuple[str, ...]]
    arguments: ReadOnly[Mapping[str, FrozenJson]]
    env: ReadOnly[Mapping[str, str]]
    logTail: ReadOnly[str]


def details(**fields: Unpack[Details]) -> Details:
    return cast(Details, FrozenMap(fields))


def merged(first: Details, second: Details) -> Details:
    return cast(Details, FrozenMap({**first, **second}))


NO_DETAILS = details()


class Event(NamedTuple):
    """The start or end of the run, wave, step or attempt that `id` names, or a service's readiness.

    It is stored as a JSON array, so the order of the fields must not change.
    """

    seq: int
    time_ns: int
    type: EventType
    id: str
    parent: str | None
    step: str | None = None
    attempt: int | None = None
    status: Status | RunStatus | None = None
    reason: str | None = None
    details: Details = NO_DETAILS

    @property
    def time_ms(self) -> int | float:
        whole, rest = divmod(self.time_ns, 10**6)
        return self.time_ns / 10**6 if rest else whole

    def with_details(self, more: Details) -> Self:
        return self._replace(details=merged(self.details, more))

    def to_dict(self) -> JsonObject:
        """Returns the event's JSON form."""
        data: JsonObject = {"seq": self.seq, "timeMs": self.time_ms, "type": self.type}
        data |= {"id": self.id, "parent": self.parent}
        for name in ("step", "attempt", "status", "reason"):
            if (value := getattr(self, name)) is not None:
                data[name] = value
        return data | {name: thaw(value) for name, value in self.details.items()}


def attempt_id(step: str, number: int) -> str:
    """Returns the `id` of an attempt's events."""
    return f"attempt:{number}:{step}"


class EventLog:
    """Numbers a run's events, gives each its id and parent, and holds them until they are taken.

    `parents` has the group of each step. A step without one belongs to the open wave, or the run.
    """

    def __init__(self, first_seq: int, parents: Mapping[str, str | None]) -> None:
        self.now_ns = 0
        self.count = first_seq
        self._parents = parents
        self._events: list[Event] = []
        self._wave = "run"

    def add(
        self,
        kind: EventType,
        step: str | None = None,
        attempt: int | None = None,
        status: Status | RunStatus | None = None,
        reason: str | None = None,
        facts: Details = NO_DETAILS,
    ) -> None:
        if kind in ("wave-started", "wave-finished"):
            self._wave = f"wave:{facts['wave']}"
            own, parent = self._wave, "run"
        elif step is None:
            own, parent = "run", None
        elif attempt is None:
            group = self._parents[step]
            own, parent = f"step:{step}", self._wave if group is None else f"step:{group}"
        else:
            own, parent = attempt_id(step, attempt), f"step:{step}"
        self._events.append(
            Event(self.count, self.now_ns, kind, own, parent, step, attempt, status, reason, facts)
        )
        self.count += 1

    def take(self) -> list[Event]:
        events, self._events = self._events, []
        return events
