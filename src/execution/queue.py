"""The steps whose turn has come, in the order in which they get it."""

from heapq import heappop, heappush

from .. import dag
from ..plan.model import Plan, PlanStep


class ReadyQueue:
    """Holds each step back until all that it waits for has ended, or until its wave is opened."""

    def __init__(self, plan: Plan, by_waves: bool) -> None:
        self._plan = plan
        self._heap: list[tuple[tuple[int, ...], str]] = []
        self._unended: dict[str, int] = {}
        self._dependants: dict[str, list[str]] = {}
        self._ranks = (
            {step.id: (index,) for index, step in enumerate(plan.steps)}
            if by_waves
            else self._by_needs()
        )

    def __bool__(self) -> bool:
        return bool(self._heap)

    @property
    def first(self) -> PlanStep:
        return self._plan.step(self._heap[0][1])

    def pop(self) -> None:
        heappop(self._heap)

    def open_wave(self, number: int) -> None:
        for name in self._plan.waves[number]:
            heappush(self._heap, (self._ranks[name], name))

    def release(self, ended: str) -> None:
        """Lets in the steps that waited only for this one."""
        for name in self._dependants.get(ended, ()):
            self._unended[name] -= 1
            if not self._unended[name]:
                heappush(self._heap, (self._ranks[name], name))

    def _by_needs(self) -> dict[str, tuple[int, ...]]:
        """Returns the ranks: by priority, then by the longest chain below, then as written."""
        plan = self._plan
        graph = {step.id: step.needs + step.after for step in plan.steps}
        self._dependants = dag.reverse(graph)
        self._unended = {name: len(waits) for name, waits in graph.items()}
        positions = {name: index for index, name in enumerate(plan.order or graph)}
        chains: dict[str, int] = {}
        for name in reversed(graph):
            chains[name] = 1 + max((chains[each] for each in self._dependants[name]), default=0)
        return {
            step.id: (-step.priority, -chains[step.id], positions[step.id]) for step in plan.steps
        }
