"""Finds the cases and single failures in which two plans do not run the same steps.

Only edited steps and their dependants can differ, so only they and their dependencies are played.
"""

from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice, product, zip_longest
from typing import NamedTuple

from ... import dag
from ...diagnostics import InputError
from ...diagnostics.wording import count, join, quote, quote_all
from ...plan.diff.behaviour import (
    BehaviourChange,
    BehaviourDiff,
    RunCase,
    StepBehaviour,
    without_failure,
)
from ...plan.diff.compare import Diff, diff
from ...plan.model import Plan
from .cases import TabledFormat, Variable
from .player import IDLE, BudgetSpent, PlayBudget, Played, Player

_MAX_DOUBTS = 5
_NEAREST = 2  # steps that fail in every case, before the others fail in one case after another


def diff_with_behaviour(old: Plan, new: Plan, format: TabledFormat, thorough: bool = False) -> Diff:
    """Returns the difference between two plans, with what it does to the steps that run."""
    changes = diff(old, new)
    if not (changes and (old.steps or new.steps)):
        return changes._replace(behaviour=BehaviourDiff())
    if old.engine != new.engine:
        return changes._replace(behaviour=BehaviourDiff(gaps=("the two have different formats",)))
    try:
        behaviour = _Comparison(old, new, format, dict(changes.renamed), thorough).result()
    except InputError as error:  # such as a matrix that is too large to simulate
        behaviour = BehaviourDiff(gaps=(str(error),))
    return changes._replace(behaviour=behaviour)


class _Pair(NamedTuple):
    """One case, played on both plans."""

    case: RunCase
    old: Played
    new: Played

    def of(self, step: str | None) -> tuple[StepBehaviour, StepBehaviour]:
        return self.old.of(step), self.new.of(step)

    def differs(self, step: str) -> bool:
        old, new = self.of(step)
        return old != new and not (old in IDLE and new in IDLE)

    @property
    def starts(self) -> tuple[bool, bool]:
        return self.old.starts, self.new.starts


class _Comparison:
    def __init__(
        self, old: Plan, new: Plan, format: TabledFormat, renames: Mapping[str, str], thorough: bool
    ) -> None:
        self._budget, self._source = PlayBudget(thorough), format.case_source()
        # A plan without steps stands for a file that does not exist.
        self._old = Player(old, format, self._budget, renames) if old.steps else None
        self._new = Player(new, format, self._budget) if new.steps else None
        self._players = [each for each in (self._old, self._new) if each]
        self._needs: dict[str, list[str]] = {}
        for player in reversed(self._players):
            for name, needs in player.needs.items():
                self._needs.setdefault(name, []).extend(needs)
        self._dependants = dag.reverse(self._needs)
        self._edited, self._relinked = self._edits()
        self._watched = self._in_order(dag.ancestors(self._dependants, self._edited))
        # While the probes do the same on both sides, so do all the other watched steps.
        self._probes = self._in_order(
            self._edited | dag.ancestors(self._dependants, self._relinked)
        )
        parts = [each.part(each.required(tuple(self._watched))) for each in self._players]
        self._space = self._source.space(parts, renames)
        self._changes: dict[BehaviourChange, None] = {}
        self._still_skipped: list[BehaviourChange] = []
        self._doubts: dict[str | None, str] = {}
        self._compared: dict[RunCase, _Pair] = {}  # the cases that start either plan
        self._differing: set[RunCase] = set()  # those in which a step differs, or may

    def _edits(self) -> tuple[set[str], set[str]]:
        """Returns the edited steps, and those of them whose dependants can notice the edit."""
        old, new, every = self._old, self._new, set(self._needs)
        if not (old and new):
            return every, every
        before, after = old.wiring, new.wiring
        edited, relinked = set(), every - (old.steps.keys() & new.steps.keys())
        for name in every - relinked:
            was, now = before.steps[old.owners[name]], after.steps[new.owners[name]]
            if was.links != now.links:
                relinked.add(name)
            elif was != now:
                edited.add(name)
        keys = before.shared.keys() & after.shared.keys()
        is_coupled = before.is_coupled or after.is_coupled
        if any(before.shared[k] != after.shared[k] for k in keys) or (
            is_coupled and (edited or relinked)
        ):
            return every, every
        return edited | relinked, relinked

    def _in_order(self, steps: Collection[str]) -> list[str]:
        return [name for name in self._needs if name in steps]

    def result(self) -> BehaviourDiff:
        was, now = self._players[0].wiring.unplayed, self._players[-1].wiring.unplayed
        unplayed = [words for words in now if words in was and was[words] != now[words]]
        gaps = [f"an edit of {join(unplayed)} is not simulated"] if unplayed else []
        if not self._edited and self._players[0].wiring.start == self._players[-1].wiring.start:
            return BehaviourDiff(gaps=tuple(gaps))
        gaps += self._compare_all()
        if not (self._changes or gaps) and self._space.sampled:
            gaps.append(f"only some values of {quote_all(self._space.sampled)} were tried")
        doubts = list(self._doubts.values())
        if doubts[_MAX_DOUBTS + 1 :]:
            doubts[_MAX_DOUBTS:] = [f"{len(doubts) - _MAX_DOUBTS:,} more results are not known"]
        changes, still = tuple(self._changes), tuple(self._still_skipped)
        return BehaviourDiff(changes, (*gaps, *doubts), still, tuple(self._compared))

    def _compare_all(self) -> Iterator[str]:
        """Compares each case, and then each failure. Yields what the budget does not cover."""
        pending = deque(islice(self._space.cases(), self._budget.cases + 1))
        if len(pending) > self._budget.cases:
            pending.pop()
            yield f"only the first {len(pending):,} cases were tried; --thorough tries more"
        try:
            while pending:
                self._compare_case(pending[0])
                pending.popleft()
            pending += self._failures()
            while pending:
                case = pending[0]
                if without_failure(case) in self._differing or self._compare(case, self._probes):
                    self._compare(case, self._watched)
                pending.popleft()
        except BudgetSpent:
            missing = _left_out(pending)
            yield f"{missing} could not be played within the limit; --thorough plays more"

    def _compare_case(self, case: RunCase) -> None:
        """Records the changes of a case in which nothing fails."""
        pair = self._play(case, self._probes)
        started, starts = pair.starts
        if started or starts:
            self._compared[case] = pair
        if started != starts:
            if self._old and self._new:
                words: Mapping[bool, StepBehaviour] = {True: "runs", False: "skipped"}
                self._changes[BehaviourChange(case, None, words[started], words[starts])] = None
            whole = self._play(case, list(self._needs))
            for step in filter(whole.differs, self._needs):
                self._changes[BehaviourChange(case, step, *whole.of(step))] = None
        elif starts and self._compare(case, self._probes):
            self._differing.add(case)
            self._compare(case, self._watched)

    def _failures(self) -> Iterator[RunCase]:
        """Yields each case with each single failure that can make a difference.

        The budget may not cover them all. So the first are cases that look unlike each other, and
        failures of the steps nearest to an edit.
        """
        near = [need for name in self._in_order(self._edited) for need in self._needs[name]]
        if self._old and self._new:
            old, new = self._old.needs, self._new.needs
            rewired = ({*old.get(name, ())} ^ {*new.get(name, ())} for name in self._probes)
            near[:0] = (need for needs in rewired for need in sorted(needs))
        alike: dict[object, list[RunCase]] = {}
        for case, pair in self._compared.items():
            if all(pair.starts):
                looks = (*pair.old.results.items(), *pair.new.results.items())
                alike.setdefault(looks, []).append(case)
        steps = list(self._causes(self._watched, near))
        affect_probes = self._causes(self._probes, near)
        for row in zip_longest(*alike.values()):
            cases = list(filter(None, row))
            nearest = ((case, step) for step in steps[:_NEAREST] for case in cases)
            for case, step in (*nearest, *product(cases, steps[_NEAREST:])):
                if step in affect_probes or case in self._differing:
                    yield case._replace(fail=(step,))
                    if self._source.can_cancel:
                        yield case._replace(cancel=(step,))

    def _causes(self, steps: list[str], first: list[str]) -> dict[str, None]:
        """Returns the steps whose failure can affect these."""
        causes = dict.fromkeys(first)
        for player in self._players:
            required = player.required(tuple(steps)) if steps else ()
            causes |= {name: None for name, owner in player.owners.items() if owner in required}
        return causes

    def _play(self, case: RunCase, steps: Sequence[str | None]) -> _Pair:
        runs = [player.play(case, steps) for player in self._players]
        if all(run.refusal for run in runs):
            self._doubts.setdefault(None, f"on {quote(case.name)}: {runs[0].refusal}")
        return _Pair(case, runs[0] if self._old else Played(), runs[-1] if self._new else Played())

    def _compare(self, case: RunCase, steps: list[str]) -> bool:
        """Records the changes to these steps. Returns whether there are any, or may be."""
        culprit = next(iter(case.fail + case.cancel), None)
        if culprit:
            plain = self._play(without_failure(case), steps)
            if plain.of(culprit) == ("skipped", "skipped"):
                return False
            # The simulator takes a step that may be skipped for one that is not cancelled.
            if case.cancel and (asked := self._asked(plain, culprit)):
                return self._fork(case, asked, steps)
            if not any(player.wiring.is_coupled for player in self._players):
                affected = dag.ancestors(self._dependants, [culprit])
                steps = [name for name in steps if name in affected]
        pair = self._play(case, steps)
        if not all(pair.starts):
            return False
        moved = self._moved(pair)
        forks: dict[Variable, list[str]] = {}
        found = False
        for step in steps:
            is_open = "unknown" in pair.of(step) and step in moved
            if is_open and (asked := self._asked(pair, culprit) or self._asked(pair, step)):
                forks.setdefault(asked, []).append(step)
            elif pair.differs(step):
                found = True
                self._record(pair, step, steps)
            elif is_open:
                found = True
                self._doubt(pair, step)
        if culprit and culprit in self._relinked and pair.of(culprit) == ("fails", "fails"):
            self._compare_runs(pair)
        elif culprit in self._relinked and (asked := self._asked(pair, culprit)):
            forks.setdefault(asked, [])
        for asked, dependent in forks.items():
            found |= self._fork(case, asked, dependent)
        return found

    def _fork(self, case: RunCase, variable: Variable, steps: list[str]) -> bool:
        """Compares the steps for each value of a variable."""
        narrower = (case._replace(choices=(*case.choices, choice)) for choice in variable)
        return sum(self._compare(each, steps) for each in narrower) > 0

    def _moved(self, pair: _Pair) -> Collection[str]:
        """Returns the steps whose unknown results may differ between the two sides."""
        if not (pair.old.reasons or pair.new.reasons):
            return ()
        origins = [
            name
            for name in self._watched
            if name in self._relinked
            or pair.differs(name)
            or (name in self._edited and "unknown" in pair.of(name))
        ]
        return dag.ancestors(self._dependants, origins)

    def _asked(self, pair: _Pair, step: str | None) -> Variable | None:
        """Returns an open variable on which a step's result depends, on either side."""
        if step is None:
            return None
        space, case = self._space, pair.case
        return pair.new.asks_for(step, space, case) or pair.old.asks_for(step, space, case)

    def _record(self, pair: _Pair, step: str, steps: list[str]) -> None:
        case, results = pair.case, pair.of(step)
        if culprits := case.fail + case.cancel:
            # The change is no news if it also happens without the failure.
            if step in culprits:
                return
            plain = self._play(without_failure(case), steps)
            if plain.of(step) == results and not self._asked(plain, step):
                return
        self._changes[BehaviourChange(case, step, *results)] = None
        if "unknown" in results:
            self._doubt(pair, step)
        if results == ("skipped", "runs") and not culprits:
            for name in dict.fromkeys(self._dependants[step]):
                if pair.of(name) == ("skipped", "skipped"):
                    self._still_skipped.append(BehaviourChange(case, name, *pair.of(name)))

    def _compare_runs(self, pair: _Pair) -> None:
        """Records it if a failure fails the run on one side only."""
        if pair.old.of(None) != pair.new.of(None):
            old, new = self._play(pair.case, [None]).of(None)
            if old != new:
                self._changes[BehaviourChange(pair.case, None, old, new)] = None

    def _doubt(self, pair: _Pair, step: str) -> None:
        reason = pair.new.reasons.get(step) or pair.old.reasons.get(step)
        self._doubts.setdefault(step, f"{quote(step)} on {quote(pair.case.trigger)}: {reason}")


def _left_out(cases: Sequence[RunCase]) -> str:
    """Describes the cases, or the runs with a failure, that the budget did not cover."""
    names = _some([case.name for case in cases])
    if steps := [step for case in cases for step in case.fail + case.cancel]:
        return f"{count(len(steps), 'run')} with a failure (of {_some(steps)} on {names})"
    return f"{count(len(cases), 'case')} ({names}), and all failures,"


def _some(names: list[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - 3:,} more" if distinct[3:] else ""
    return ", ".join(map(quote, distinct[:3])) + more
