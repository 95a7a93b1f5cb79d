"""The scheduler's work lists: the steps that are ready, and the attempts that are running."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from heapq import heappop, heappush

from ..plan.model import Plan, PlanStep
from .runtime import Attempt


class ReadyQueue:
    """Holds a step back until its dependencies have ended, or until its wave opens."""

    def __init__(self) -> None:
        self._heap: list[tuple[tuple[int, ...], str]] = []
        self._deferred: list[tuple[tuple[int, ...], str]] = []
        self._held: list[PlanStep] = []
        self._steps: dict[str, PlanStep] = {}
        self._ranks: dict[str, tuple[int, ...]] = {}
        self._ended: set[str] = set()
        self._unended: dict[str, int] = {}
        self._dependants: defaultdict[str, list[str]] = defaultdict(list)

    def __bool__(self) -> bool:
        return bool(self._heap or self._deferred or self._held)

    def pop(self, has_slot: bool) -> PlanStep | None:
        """Returns the next step, or None. Deferred steps count only if a slot is free."""
        heap = self._heap
        if has_slot and self._deferred and (not heap or self._deferred[0] < heap[0]):
            heap = self._deferred
        return self._steps[heappop(heap)[1]] if heap else None

    def reconsider(self) -> None:
        """Requeues the deferred steps, whether or not a slot is free."""
        while self._deferred:
            heappush(self._heap, self._deferred.pop())

    def defer(self, step: PlanStep) -> None:
        """Takes back a step that waits for a slot."""
        heappush(self._deferred, (self._ranks[step.id], step.id))

    def hold(self, step: PlanStep) -> None:
        """Takes back a step that waits for something other than a slot."""
        self._held.append(step)

    def requeue_held(self) -> None:
        while self._held:
            self.push(self._held.pop())

    def open_wave(self, steps: Iterable[PlanStep]) -> None:
        for step in steps:
            self._steps[step.id], self._ranks[step.id] = step, (len(self._steps),)
            self.push(step)

    def add(self, steps: Sequence[PlanStep], plan: Plan, met: Container[str] = ()) -> None:
        """Adds a generation of steps, treating the dependencies in `met` as ended.

        Steps rank by priority, then by their longest chain of dependants, then by manifest order.
        """
        positions = {name: index for index, name in enumerate(plan.order)}
        for step in reversed(steps):
            chain = 1 - min((self._ranks[each][1] for each in self._dependants[step.id]), default=0)
            position = positions.get(step.id, len(positions))
            self._steps[step.id], self._ranks[step.id] = step, (-step.priority, -chain, position)
            waits = [n for n in step.needs + step.after if n not in self._ended and n not in met]
            self._unended[step.id] = len(waits)
            for name in waits:
                self._dependants[name].append(step.id)
            if not waits:
                self.push(step)

    def release(self, ended: str) -> None:
        """Queues the steps whose last unfinished dependency was this one."""
        self._ended.add(ended)
        for name in self._dependants.pop(ended, ()):
            self._unended[name] -= 1
            if not self._unended[name]:
                self.push(self._steps[name])

    def push(self, step: PlanStep) -> None:
        heappush(self._heap, (self._ranks[step.id], step.id))


class ActiveAttempts:
    """An attempt in `running` is live in the runtime, has just ended, or awaits its retry.

    Each has at most one timer: for its timeout while it is live, and for its retry afterwards.
    """

    def __init__(self) -> None:
        self.running: dict[str, Attempt] = {}  # by step; the scheduler adds and removes them
        self.live: set[str] = set()
        self.timers: dict[str, int] = {}
        self.to_start: list[Attempt] = []
        self.to_cancel: list[Attempt] = []
        self._heap: list[tuple[int, str]] = []  # the timers, and some that no longer apply

    def start(self, attempt: Attempt, deadline_ns: int | None) -> None:
        self.live.add(attempt.step.id)
        self.to_start.append(attempt)
        if deadline_ns is not None:
            self.set_timer(attempt.step.id, deadline_ns)

    def is_live(self, attempt: Attempt) -> bool:
        step, number = attempt
        return step.id in self.live and self.running[step.id].number == number

    def end(self, name: str) -> None:
        self.live.discard(name)
        self.timers.pop(name, None)

    def stop(self, attempt: Attempt) -> None:
        """Cancels a live attempt, or withdraws it if the runtime has not heard of it yet."""
        if attempt.step.id in self.live:
            (self.to_start.remove if attempt in self.to_start else self.to_cancel.append)(attempt)
        self.end(attempt.step.id)

    def take_requests(self) -> tuple[list[Attempt], list[Attempt]]:
        """Returns the attempts to start and those to cancel, since the last call."""
        requests = self.to_start, self.to_cancel
        self.to_start, self.to_cancel = [], []
        return requests

    def set_timer(self, name: str, time_ns: int) -> None:
        self.timers[name] = time_ns
        heappush(self._heap, (time_ns, name))

    def next_timer_ns(self) -> int | None:
        while self._heap:
            time_ns, name = self._heap[0]
            if self.timers.get(name) == time_ns:
                return time_ns
            heappop(self._heap)
        return None

    def pop_due(self, now_ns: int) -> Attempt | None:
        """Returns an attempt whose timer is due, or None."""
        if (time_ns := self.next_timer_ns()) is None or time_ns > now_ns:
            return None
        _, name = heappop(self._heap)
        del self.timers[name]
        return self.running[name]
