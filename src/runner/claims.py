"""Keeps the runs of one workspace from executing steps that would disturb each other.

Each process publishes its claims in a locked file in `.waveplan/live`. The watcher inherits that
lock, so the claims of a killed run last until its steps have been killed too.
"""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from ..diagnostics.wording import quote
from ..execution.events import Event
from ..plan.effects.path_patterns import PathPattern, Region, regions
from ..plan.model import PlanStep
from .cache.footprints import Footprints
from .home import Home, folder_prefix, read_if_locked, release, take
from .stored import ends_own_work

_PREFIX = "claims-"
_FILE_BYTES = 16_384  # allocated at once, so that a disk that fills up does not stop a claim

_encode = json.JSONEncoder(check_circular=False).encode

# Lists of patterns. Each stays apart, since an exclusion applies only within its own.
Places: TypeAlias = tuple[tuple[PathPattern, ...], ...]


class Claim(NamedTuple):
    """A step that a run executes, or is about to."""

    workflow: str
    step: str
    reads: Places = ()
    changes: Places = ()  # what it writes or removes


class _Claimant(NamedTuple):
    """What one process publishes."""

    run: int
    pid: int
    output: str  # its own WAVEPLAN_OUTPUT, if it was started by a step
    held: Sequence[Claim]
    stuck: Sequence[Sequence[Claim]]  # what each waiting step needs, if it can do nothing else

    def is_inside(self, other: "_Claimant") -> bool:
        """Whether a step of the other run started this one, and so waits for it."""
        return f"/{folder_prefix(other.pid)}" in self.output


class RunSteps(NamedTuple):
    """What the claims need to know of a run."""

    number: int
    workflow: str
    services: Set[str]  # those that it expects to start
    footprints: Footprints
    forget: Callable[[], None]  # called when another run may have written files
    say_waiting: Callable[[str, str], None]


class Claims:
    """The claims of one process, which under `--watch` has one run after another.

    A run's services are claimed together, so that two runs do not each get half of them.
    `is_kept` says whether a service is still up although its step has ended.
    """

    _run: RunSteps

    def __init__(
        self, workspace: str, is_kept: Callable[[str], bool] = lambda _step: False
    ) -> None:
        self.descriptor = -1  # of the locked file, once a run has begun
        self._folder, self._is_kept = Home(workspace).live, is_kept
        self._name = f"{_PREFIX}{os.urandom(8).hex()}"
        self._path = f"{self._folder}/{self._name}"
        self._stamp_descriptor = -1  # of the file that names the last process to look at the claims
        self._services: set[str] = set()  # those that have yet to start
        self._held: dict[str, Claim] = {}
        self._ended: set[str] = set()  # held, and to be released once their processes are gone
        self._waiting: dict[str, list[Claim]] = {}
        self._refusals: dict[str, str] = {}
        self._others: list[_Claimant] = []
        self._has_news = False  # whether `_others` has changed since the last poll
        self._own = _Claimant(0, os.getpid(), os.environ.get("WAVEPLAN_OUTPUT", ""), (), ())

    @contextmanager
    def during(self, run: RunSteps) -> Iterator[None]:
        """Serves a run. At its end, only the kept services stay claimed."""
        self._run, self._services = run, set(run.services)
        self._own = self._own._replace(run=run.number)
        self.make_file()
        try:
            yield
        finally:
            self._waiting.clear()
            self._refusals.clear()
            self._ended.update(self._held)
            self.poll(is_idle=False)

    def make_file(self) -> None:
        """Creates the file of claims, unless it is there. It goes when `.waveplan` is removed."""
        if is_missing := not os.path.exists(self._path):
            self._stamp_descriptor = _reopen(f"{self._folder}/claims", self._stamp_descriptor)
        with self._mutex():
            if is_missing:
                self.descriptor = _reopen(self._path, self.descriptor)
                take(self.descriptor, shared=False)
                os.write(self.descriptor, bytes(_FILE_BYTES))
            # Claims that are held already must reach the others, so all of them look again.
            os.pwrite(self._stamp_descriptor, bytes(len(self._name)), 0)
            self._publish()

    def close(self) -> None:
        with suppress(FileNotFoundError):
            os.remove(self._path)
        for descriptor in {self.descriptor, self._stamp_descriptor} - {-1}:
            os.close(descriptor)

    def may_start(self, step: PlanStep) -> bool:
        """Claims a step, or says for whom it waits. A step with a `refusal` starts, to fail."""
        if step.id in self._refusals:
            return True
        wanted = self._wanted(step)
        with self._mutex():
            self._look()
            if not (reason := _obstacle(wanted, self._others)):
                self._waiting.pop(step.id, None)
                self._ended.discard(step.id)
                self._release_ended()
                self._services.discard(step.id)
                self._held = {each.step: each for each in wanted} | self._held
                self._held[step.id] = wanted[0]._replace(reads=()) if step.service else wanted[0]
                self._publish()
                return True
        self._wait(step.id, wanted, reason)
        return False

    def refusal(self, step: str) -> str | None:
        """Returns why a step must fail, if waiting for it would never end."""
        return self._refusals.get(step)

    def note(self, events: Iterable[Event]) -> None:
        """Takes note of the steps that have ended. A claim lasts through all of its attempts."""
        for event in events:
            if event.step and ends_own_work(event):
                self._waiting.pop(event.step, None)
                self._services.discard(event.step)
                if event.step in self._held:
                    self._ended.add(event.step)

    def poll(self, is_idle: bool) -> bool:
        """Releases the steps that have ended. Returns whether a waiting step can now go ahead.

        `is_idle` says that the run has nothing to do but wait.
        """
        if not (self._release_ended() or self._waiting or self._own.stuck):
            return False
        count = len(self._waiting)
        with self._mutex():
            if self._waiting:
                self._look()
            self._publish(list(self._waiting.values()) if is_idle else ())
        if self._has_news:
            self._has_news = False
            for step, wanted in list(self._waiting.items()):
                if reason := _obstacle(wanted, self._others):
                    self._wait(step, wanted, reason)
                else:
                    del self._waiting[step]
        if len(self._waiting) == count and self._own.stuck:
            self._break_deadlock()
        return len(self._waiting) < count

    @contextmanager
    def _mutex(self) -> Iterator[None]:
        """Keeps other processes from reading or publishing claims."""
        take(self._stamp_descriptor, shared=False, wait=True)
        try:
            yield
        finally:
            release(self._stamp_descriptor)

    def _release_ended(self) -> bool:
        """Drops the claims of the steps that have ended, and returns whether there were any."""
        gone = [step for step in self._ended if not self._is_kept(step)]
        for step in gone:
            self._ended.remove(step)
            del self._held[step]
        return bool(gone)

    def _wanted(self, step: PlanStep) -> list[Claim]:
        """Returns the step's own claim, and then those that must come with it."""
        workflow, own = self._run.workflow, Claim(self._run.workflow, step.id)
        # A step whose paths are refused fails before it touches anything.
        if any(step.effects.values()) and (areas := self._run.footprints.if_known(step)):
            changes = (areas.writes.places, areas.removes.places)
            own = Claim(workflow, step.id, (areas.reads.places,), changes)
        if not step.service:
            return [own]
        return [own, *(Claim(workflow, name) for name in sorted(self._services - {step.id}))]

    def _wait(self, step: str, wanted: list[Claim], reason: str) -> None:
        self._waiting[step] = wanted
        self._run.say_waiting(step, reason)

    def _look(self) -> None:
        """Reads the claims of the other processes. The mutex must be held."""
        # A process changes the stamp before it publishes a claim. So a stamp that is still ours
        # shows that no other run is here, and that none has come and gone.
        stamp = self._name.encode()
        if not self._others and os.pread(self._stamp_descriptor, len(stamp), 0) == stamp:
            return
        os.pwrite(self._stamp_descriptor, stamp, 0)
        self._run.forget()
        others = []
        with suppress(FileNotFoundError):
            for name in sorted(os.listdir(self._folder)):
                if name.startswith(_PREFIX) and name != self._name:
                    if line := read_if_locked(path := f"{self._folder}/{name}"):
                        others.append(_decode(line))
                    else:
                        with suppress(FileNotFoundError):
                            os.remove(path)
        self._has_news |= others != self._others
        self._others = others

    def _publish(self, stuck: Sequence[Sequence[Claim]] = ()) -> None:
        """Writes this process's claims. The mutex must be held."""
        self._own = _Claimant(*self._own[:3], list(self._held.values()), stuck)
        os.pwrite(self.descriptor, f"{_encode(self._own)}\n".encode(), 0)

    def _break_deadlock(self) -> None:
        """Refuses a waiting step, if this is the youngest of some runs that wait for each other."""
        circle = _deadlocked([self._own, *self._others])
        waiting = [each for each in circle if each.stuck]
        if waiting and max(waiting, key=lambda each: (each.run, each.pid)) is self._own:
            others = [each for each in circle if each is not self._own]
            for step, wanted in self._waiting.items():
                if reason := _obstacle(wanted, others):
                    self._refusals[step] = (
                        f"it would wait forever: {reason}, and waits for this run"
                    )
                    del self._waiting[step]
                    return


def _reopen(path: str, old: int) -> int:
    """Opens a file. It takes the place of the `old` descriptor, whose number others may know."""
    new = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
    if old < 0:
        return new
    os.dup2(new, old, inheritable=False)
    os.close(new)
    return old


def _obstacle(wanted: Sequence[Claim], others: Iterable[_Claimant]) -> str | None:
    """Returns words for a claim of another run that is in the way, or None."""
    return next((reason for other in others for reason in _conflicts(wanted, other)), None)


def _conflicts(wanted: Sequence[Claim], other: _Claimant) -> Iterator[str]:
    who = f"run {other.run} (process {other.pid})"
    for theirs in other.held:
        for ours in wanted:
            if ours[:2] == theirs[:2]:
                yield f"{who} has the step {quote(theirs.step)}"
            elif text := _overlap(theirs.changes, ours.reads + ours.changes):
                yield f"{who} writes {quote(text)} in its step {quote(theirs.step)}"
            elif text := _overlap(theirs.reads, ours.changes):
                yield f"{who} reads {quote(text)} in its step {quote(theirs.step)}"


@lru_cache(maxsize=4096)
def _overlap(theirs: Places, ours: Places) -> str | None:
    """Returns one of their patterns that overlaps ours, or None."""
    own = _regions(ours)
    return next((each.text for each in _regions(theirs) if any(map(each.overlaps, own))), None)


def _regions(places: Places) -> list[Region]:
    return [region for patterns in places for region in regions(patterns)]


def _deadlocked(runs: list[_Claimant]) -> list[_Claimant]:
    """Returns the runs that can go on only after one another."""

    def waits_for(run: _Claimant, other: _Claimant) -> bool:
        blocked = (_obstacle(wanted, [other]) for wanted in run.stuck)
        return other is not run and (other.is_inside(run) or any(blocked))

    def is_stuck(run: _Claimant) -> bool:
        others = [each for each in runs if each is not run]
        is_blocked = bool(run.stuck) and all(_obstacle(wanted, others) for wanted in run.stuck)
        return is_blocked or any(each.is_inside(run) for each in others)

    while True:
        left = [run for run in runs if is_stuck(run) and any(waits_for(each, run) for each in runs)]
        if len(left) == len(runs):
            return left
        runs = left


@lru_cache(maxsize=64)
def _decode(line: bytes) -> _Claimant:
    def places(lists: Any) -> Places:
        return tuple(tuple(PathPattern(*each) for each in patterns) for patterns in lists)

    def claims(rows: Any) -> list[Claim]:
        return [Claim(name, step, places(r), places(c)) for name, step, r, c in rows]

    run, pid, output, held, stuck = json.loads(line)
    return _Claimant(run, pid, output, claims(held), [claims(each) for each in stuck])
