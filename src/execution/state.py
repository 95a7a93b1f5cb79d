"""A run's inputs, and the results of its steps and groups so far."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from ..diagnostics import InputError
from ..diagnostics.frozen import FrozenMap
from ..diagnostics.spelling import require
from ..diagnostics.wording import quote, quote_all
from ..plan.model import Plan, PlanStep
from .events import NO_DETAILS, Details, Status
from .rules import StepResult

# A group's status is the first of these that any member has.
_PRECEDENCE: Sequence[Status] = "failed", "unknown", "cancelled", "not-run", "succeeded", "skipped"


class RunInputs(NamedTuple):
    branch: str | None
    parameters: Mapping[str, str] = FrozenMap()  # with their defaults filled in
    slots: int | None = None  # wins over the plan's `maxParallel`; without either, no limit
    scenario: str | None = None  # the name, for the run's first event
    trigger: Details = NO_DETAILS  # for that event too
    # Whether a service ends once its dependants have, even if it is named or has none.
    detaches_services: bool = False
    # Whether the runtime enforces the steps' timeouts. The scheduler still times the questions.
    runtime_times_attempts: bool = False


class RunState:
    """The mutable state of a run. A group gets a status once all its members have one."""

    def __init__(self, plan: Plan, inputs: RunInputs) -> None:
        self.inputs = inputs
        self.indexes: dict[str, int] = {}
        self.parents: dict[str, str | None] = {}  # of each step and group
        self.statuses: dict[str, Status] = {}
        self.outputs: dict[str, str] = {}  # of the steps that succeeded
        self.failed: list[str] = []  # the steps that fail the run
        self.halt: str | None = None  # why nothing more starts
        self._members: dict[str, set[str]] = {}
        self.grow(plan)

    def grow(self, plan: Plan) -> Sequence[PlanStep]:
        """Takes the plan's next generation, and returns the steps that it adds."""
        self.plan = plan
        added = [step for step in plan.steps if step.id not in self.indexes]
        self.indexes |= {step.id: index for index, step in enumerate(added, len(self.indexes))}
        self.parents |= {step.id: step.parent for step in added} | dict(plan.groups)
        return added

    def groups_of(self, name: str) -> list[str]:
        """Returns the groups that a step or group is in, the innermost first."""
        groups = []
        while (parent := self.parents[name]) is not None:
            groups.append(name := parent)
        return groups

    def members_of(self, group: str) -> set[str]:
        """Returns a group's steps from `each` or `workflow`, at any depth."""
        if group not in self._members:
            for step in self.plan.steps:
                for name in takewhile(lambda g: g not in self.indexes, self.groups_of(step.id)):
                    self._members.setdefault(name, set()).add(step.id)
        return self._members.setdefault(group, set())

    def expanders_of(self, name: str) -> list[str]:
        """Returns the step whose output added this one, then the one that added that, and so on."""
        return [group for group in self.groups_of(name) if group in self.indexes]

    def is_excused(self, name: str) -> bool:
        """Whether this is an `optional` step that failed. Such a failure blocks nothing."""
        step = self.plan.steps_by_id.get(name)
        return step is not None and step.optional and self.statuses[name] == "failed"


class Groups:
    """A group is the steps that come from one step, by `each`, `workflow` or `expand`.

    A step that has expanded is a group, whose first member is its own work.
    """

    def __init__(self, state: RunState) -> None:
        self._state = state
        self._members: set[str] = set()
        self._unended = Counter[str]()  # by group, of its direct members
        self._unsettled = Counter[str]()  # the same, without the services that are ready
        self._settled: set[str] = set()
        self._ends: defaultdict[str, set[Status]] = defaultdict(set)
        self._failed: defaultdict[str, list[str]] = defaultdict(list)  # at any depth
        self.opened: dict[str, None] = {}  # those that have begun and not ended, in that order

    def add(self, steps: Iterable[PlanStep]) -> None:
        for step in steps:
            name = step.id
            for group in self._state.groups_of(name):
                if name in self._members:
                    break
                self._members.add(name)
                self._unended[group] += 1
                self._unsettled[group] += 1
                name = group

    def expand(self, step: str) -> None:
        """Makes a group of a step that has succeeded."""
        self.opened[step] = None
        self._ends[step].add("succeeded")

    def settle(self, name: str) -> Iterator[str]:
        """Yields the groups whose members have now all ended or are ready services.

        Their dependants can start, so each gets the status that it has so far.
        """
        state = self._state
        if name in self._settled:
            return
        self._settled.add(name)
        for group in state.groups_of(name):
            self._ends[group].add("succeeded" if state.is_excused(name) else state.statuses[name])
            self._unsettled[group] -= 1
            if self._unsettled[group]:
                return
            state.statuses[group] = self._status(group)
            yield (name := group)

    def _status(self, group: str) -> Status:
        return next(status for status in _PRECEDENCE if status in self._ends[group])

    def close(self, name: str) -> Iterator[tuple[str, StepResult]]:
        """Yields the groups that end with this step, each with its status and reason."""
        state = self._state
        failed = [name] if state.statuses[name] == "failed" else []
        for group in state.groups_of(name):
            is_excused = state.is_excused(name)
            self._ends[group].add("succeeded" if is_excused else state.statuses[name])
            self._failed[group] += [] if is_excused else failed
            self._unended[group] -= 1
            if self._unended[group]:
                return
            del self.opened[group]
            status = state.statuses[group] = self._status(group)
            name, failed = group, sorted(self._failed.pop(group), key=state.indexes.__getitem__)
            yield group, StepResult(status, f"{quote_all(failed)} failed" if failed else None)


def parse_assignments(texts: Iterable[str]) -> dict[str, str]:
    """Returns the values of `NAME=VALUE` texts. The last for a name wins. Raises InputError."""
    values = {}
    for text in texts:
        name, sign, values[name] = text.partition("=")
        # In a URL that was given without a name, the "=" may be a part of the password.
        if not (name and sign) or "://" in name:
            raise InputError(f"--set takes NAME=VALUE, not {quote(text)}")
    return values


def bind_parameters(
    plan: Plan, given: Mapping[str, str], required: Collection[str]
) -> Mapping[str, str]:
    """Returns the given values, and the defaults of the rest.

    Raises InputError for an unknown name, a value that is no text or no option, or a `required`
    parameter that is left without a value.
    """
    for name, value in given.items():
        require("parameter", name, plan.parameters, "" if plan.parameters else "it has none")
        if not isinstance(value, str):
            raise InputError(f"parameter {quote(name)} must be text, not {type(value).__name__}")
        if (options := plan.parameters[name]["options"]) and value not in options:
            allowed = quote_all(options, "or")
            raise InputError(f"parameter {quote(name)} must be {allowed}, not {quote(value)}")
    values = {name: given.get(name, each["default"]) for name, each in plan.parameters.items()}
    if missing := [name for name, value in values.items() if value is None and name in required]:
        raise InputError(f"no value is given for {quote_all(missing)}; add --set NAME=VALUE")
    return FrozenMap({name: value for name, value in values.items() if value is not None})
