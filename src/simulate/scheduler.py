"""Plays a plan in virtual time, by the engine's rules."""

from collections import deque
from collections.abc import Collection, Iterator, Mapping
from heapq import heappop, heappush
from types import MappingProxyType
from typing import Any, NamedTuple

from ..manifest.conditions import DEFAULT_BRANCH, branches_of, runs_on
from ..manifest.diagnostics import InputError
from ..manifest.limits import MAX_EVENTS
from ..manifest.lookup import require_steps
from ..manifest.wording import quote, quote_all
from ..plan.model import Plan, PlanStep
from .events import NO_DETAILS, Event, Run, Unmet
from .scenario import Scenario
from .script import Attempts, Script

_RUN = "run"


def play(
    plan: Plan, scenario: Scenario, branch: str | None = None, fail: Collection[str] = ()
) -> Run:
    """`branch` and `fail` win over the scenario. Raises InputError past the limit on events."""
    require_steps([*fail, *scenario.expected_steps], {step.id: step for step in plan.steps})
    branch = next(
        b for b in (branch, scenario.branch, plan.branch, DEFAULT_BRANCH) if b is not None
    )
    events = _Player(plan, Script(plan, scenario, fail), branch).run(scenario.name)
    ends = {each.step: each for each in events if each.type == "step-finished"}
    statuses = {step.id: str(ends[step.id].status) for step in plan.steps}
    unmet = tuple(_unmet(scenario, {None: events[-1], **ends}))
    return Run(events, str(events[-1].status), MappingProxyType(statuses), unmet)


def _unmet(scenario: Scenario, ends: Mapping[str | None, Event]) -> Iterator[Unmet]:
    for name, expected in ((None, scenario.expected_run), *scenario.expected_steps.items()):
        if expected is not None and ends[name].status != expected:
            yield Unmet(name, expected, str(ends[name].status), ends[name].reason)


class _Attempt(NamedTuple):
    """Sorts by its end, and then in the manifest's order."""

    end_ns: int
    place: int
    number: int
    step: PlanStep
    attempts: Attempts


class _Player:
    def __init__(self, plan: Plan, script: Script, branch: str) -> None:
        self._plan, self._script, self._branch = plan, script, branch
        self._events: list[Event] = []
        self._room = MAX_EVENTS - 2 - 2 * len(plan.waves) - len(plan.steps)
        self._now = 0
        self._wave = ""
        self._running: list[_Attempt] = []
        self._statuses: dict[str, str] = {}
        self._failed: list[str] = []
        self._halt: str | None = None  # why nothing more starts

    def run(self, scenario_name: str | None) -> tuple[Event, ...]:
        plan = self._plan
        facts = {"workflow": plan.name, "scenario": scenario_name, "branch": self._branch}
        self._emit("run-started", _RUN, None, details=MappingProxyType({**facts, **plan.execution}))
        for number, wave in enumerate(plan.waves):
            self._wave, details = f"wave:{number}", MappingProxyType({"wave": number})
            self._emit("wave-started", self._wave, _RUN, details=details)
            status = self._play_wave(wave)
            self._emit("wave-finished", self._wave, _RUN, status=status, details=details)
        reason = f"{quote_all(self._failed)} failed" if self._failed else None
        status = "failed" if self._failed else "succeeded"
        self._emit("run-finished", _RUN, None, status=status, reason=reason)
        return tuple(self._events)

    def _play_wave(self, wave: tuple[str, ...]) -> str:
        waiting = deque(enumerate(map(self._plan.step, wave)))
        running, slots = self._running, self._plan.execution["maxParallel"]
        reached, failures = not self._halt, len(self._failed)
        while (waiting or running) and not self._halt:
            # The next step's `when` is tested before it waits for a slot.
            while waiting:
                if reason := self._reason_to_skip(waiting[0][1]):
                    self._finish(waiting.popleft()[1], "skipped", reason)
                elif len(running) < slots:
                    self._start(*waiting.popleft())
                else:
                    break
            if running:
                self._now = running[0].end_ns
            # All that ends at this instant does so before a free slot is filled.
            while running and running[0].end_ns == self._now and not self._halt:
                self._end(heappop(running))
        for each in sorted(running, key=lambda each: each.place):
            self._attempt_event("attempt-finished", each, "cancelled", self._halt)
            self._finish(each.step, "cancelled", self._halt)
        running.clear()
        for _, step in waiting:
            self._finish(step, "not-run", self._halt)
        return "failed" if len(self._failed) > failures else "succeeded" if reached else "not-run"

    def _reason_to_skip(self, step: PlanStep) -> str | None:
        branches = branches_of(step.when)
        if runs_on(branches, self._branch):
            return None
        if not branches:
            return 'its "when" can never hold'
        return f"it runs only on {quote_all(step.when['branch'], 'or')}"

    def _start(self, place: int, step: PlanStep) -> None:
        attempts = self._script.attempts(step, self._statuses)
        self._room -= 1 + 2 * attempts.total
        if self._room < 0:
            raise InputError(
                f"limit-exceeded: step {quote(step.id)} takes the run past the limit of "
                f'{MAX_EVENTS:,} events; lower "attempts", or let an attempt succeed'
            )
        facts = {"needs": step.needs + step.after, "secrets": step.secrets}
        details = MappingProxyType({"provider": step.provider, **facts})
        self._emit("step-started", f"step:{step.id}", self._wave, step.id, details=details)
        return self._try(place, 1, step, attempts)

    def _try(self, place: int, number: int, step: PlanStep, attempts: Attempts) -> None:
        end = self._now + attempts.outcome(number).duration_ns
        heappush(self._running, attempt := _Attempt(end, place, number, step, attempts))
        self._attempt_event("attempt-started", attempt)

    def _end(self, attempt: _Attempt) -> None:
        _, place, number, step, attempts = attempt
        reason = attempts.outcome(number).fail
        status = "succeeded" if reason is None else "failed"
        self._attempt_event("attempt-finished", attempt, status, reason)
        if number < attempts.total:
            return self._try(place, number + 1, step, attempts)
        if reason is not None:
            self._failed.append(step.id)
            if self._plan.execution["failFast"]:
                self._halt = f"{quote(step.id)} failed, and failFast is set"
        return self._finish(step, status, reason)

    def _finish(self, step: PlanStep, status: str, reason: str | None) -> None:
        self._statuses[step.id] = status
        self._emit("step-finished", f"step:{step.id}", self._wave, step.id, None, status, reason)

    def _attempt_event(
        self, kind: str, attempt: _Attempt, status: str | None = None, reason: str | None = None
    ) -> None:
        name, number = attempt.step.id, attempt.number
        self._emit(kind, f"attempt:{number}:{name}", f"step:{name}", name, number, status, reason)

    def _emit(
        self,
        kind: str,
        name: str,
        parent: str | None,
        step: str | None = None,
        attempt: int | None = None,
        status: str | None = None,
        reason: str | None = None,
        details: Mapping[str, Any] = NO_DETAILS,
    ) -> None:
        when = len(self._events), self._now
        self._events.append(
            Event(*when, kind, name, parent, step, attempt, status, reason, details)
        )
