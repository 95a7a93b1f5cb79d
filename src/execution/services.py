"""Tracks a run's services, and the steps that still need each of them."""

from collections import defaultdict

from .. import dag
from ..plan.model import PlanStep
from .state import RunState


class Services:
    """A service's dependants are the steps that need it, directly or not.

    A service that succeeded before the run was resumed is dormant. It counts as ready, and is
    started again only when one of its dependants has to run.
    """

    def __init__(self, state: RunState) -> None:
        self._state = state
        self.ready: set[str] = set()
        self._dormant: set[str] = set()
        self._waking: set[str] = set()  # no longer dormant, and not yet ready
        self._ended = 0  # a bit set of steps
        self._descendants = dag.Ancestry({})
        self.read_plan()

    def read_plan(self) -> None:
        """Works out the dependants. It is called again whenever the plan grows."""
        state, plan, indexes = self._state, self._state.plan, self._state.indexes
        added: defaultdict[str, list[str]] = defaultdict(list)  # the services, by expanding step
        services = [step.id for step in plan.steps if step.service]
        if not services:
            return
        for name in services:
            for expander in state.expanders_of(name):
                added[expander].append(name)
        graph = {}
        for step in plan.steps:
            expanders = state.expanders_of(step.id)
            names = [*step.needs, *expanders[:1]]
            for need in set(step.needs).difference(expanders):
                names += added[need]
            graph[indexes[step.id]] = [indexes[name] for name in names]
        self._descendants = dag.Ancestry(dag.reverse(graph))

    def mark_ready(self, name: str) -> None:
        self._waking.discard(name)
        self.ready.add(name)

    def mark_dormant(self, name: str) -> None:
        self._dormant.add(name)

    def mark_ended(self, name: str) -> None:
        """Records the end of any step, as it may be a dependant."""
        self._ended |= 1 << self._state.indexes[name]
        for names in (self.ready, self._dormant, self._waking):
            names.discard(name)

    def must_restart(self, step: PlanStep) -> bool:
        """Whether this is a service that runs again, although it has succeeded before."""
        return step.service and (step.id in self._waking or self.stays(step.id))

    def stays(self, name: str) -> bool:
        """Whether the service keeps running until the run is interrupted."""
        state = self._state
        if state.halt or state.inputs.detaches_services:
            return False
        return state.plan.step(name).named or not self._dependants(name)

    def unneeded(self) -> list[str]:
        """Returns the ready or dormant services that have nothing left to serve, in plan order."""
        if not (self.ready or self._dormant):
            return []
        names = (
            name
            for name in self.ready | self._dormant
            if not self._dependants(name) & ~self._ended and not self.stays(name)
        )
        return sorted(names, key=self._state.indexes.__getitem__)

    def is_missing_for(self, step: PlanStep) -> bool:
        """Whether the step needs a service that has yet to be started again."""
        stopped = self._dormant | self._waking
        return bool(stopped and self._needed_by(step, stopped))

    def wake_for(self, step: PlanStep) -> list[PlanStep]:
        """Returns the dormant services that the step needs, which are then dormant no more."""
        names = self._needed_by(step, self._dormant)
        self._dormant -= names
        self._waking |= names
        return list(map(self._state.plan.step, names))

    def _needed_by(self, step: PlanStep, services: set[str]) -> set[str]:
        index = self._state.indexes[step.id]
        return {name for name in services if self._dependants(name) >> index & 1}

    def _dependants(self, name: str) -> int:
        return self._descendants.of(self._state.indexes[name])
