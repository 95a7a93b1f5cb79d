"""What a run was given, and how its steps have ended so far."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..plan.model import Plan
from ..text.frozen import FrozenMap
from .events import Status


class RunInputs(NamedTuple):
    branch: str | None
    parameters: Mapping[str, str] = FrozenMap()  # with their defaults filled in
    slots: int | None = None  # wins over the plan's `maxParallel`; without either, no limit
    scenario: str | None = None  # the name, for the run's first event


class RunState:
    """Groups have a status too, once all their members have one."""

    def __init__(self, plan: Plan, inputs: RunInputs) -> None:
        self.plan, self.inputs = plan, inputs
        self.statuses: dict[str, Status] = {}
        self.outputs: dict[str, str] = {}  # of the steps that succeeded
        self.failed: list[str] = []  # the steps that fail the run
        self.halt: str | None = None  # why nothing more starts

    def groups_of(self, name: str) -> Iterator[str]:
        """Yields the groups that a step or group is in, the innermost first."""
        plan = self.plan
        parent = plan.groups[name] if name in plan.groups else plan.step(name).parent
        while parent is not None:
            yield parent
            parent = plan.groups[parent]

    def is_excused(self, name: str) -> bool:
        """Whether it is an `optional` step that failed, which blocks nothing."""
        step = self.plan.steps_by_id.get(name)
        return step is not None and step.optional and self.statuses[name] == "failed"
