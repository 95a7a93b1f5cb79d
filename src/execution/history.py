"""Resuming a run: its history as plain data, and which of its results are still valid."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias, cast

from ..diagnostics.frozen import FrozenMap
from ..plan.model import PlanStep
from .events import Event, Status
from .rules import EngineRules, StepResult
from .run_conditions import refusal, subjects_of
from .state import RunState

INTERRUPTION = "the run was interrupted"

# For a set of steps: when a result last changed, and when an attempt last started.
_Latest: TypeAlias = tuple[int, int]


class History(NamedTuple):
    """A run so far.

    Steps in neither `outputs` nor `ended` have yet to run. It is stored as a JSON array, so the
    order of the fields must not change.
    """

    events: int = 0  # the number of events so far
    outputs: Mapping[str, str] = FrozenMap()  # of the steps whose own work succeeded
    attempts: Mapping[str, int] = FrozenMap()  # each step's last attempt number
    questions: Mapping[str, int | None] = FrozenMap()  # the open ones, with their deadlines
    last_starts: Mapping[str, int] = FrozenMap()  # the `seq` of each step's last start
    # The steps whose results are final. None if every unsuccessful step is to run again.
    ended: Mapping[str, Status] | None = None
    # Each step's last status and output, and the `seq` at which they last changed.
    results: Mapping[str, tuple[str, str, int]] = FrozenMap()


def history_of(events: Sequence[Event], again: bool) -> History:
    """Builds a run's history from its events.

    With `again`, unsuccessful steps will run again. Open questions get no deadline, because only
    the runtime knows how long the run was suspended.
    """
    outputs: dict[str, str] = {}
    attempts: dict[str, int] = {}
    last_starts: dict[str, int] = {}
    ended: dict[str, Status] = {}
    results: dict[str, tuple[str, str, int]] = {}
    expanded: set[str] = set()  # Their outputs are kept, however their added steps end.
    for event in events:
        if event.type == "run-started" and not event.details.get("continued"):
            ended.clear()
        if (step := event.step) is None:
            continue
        if "digest" in event.details:
            expanded.add(step)
            _record_result(results, step, "succeeded", "", event.seq)
        if event.type == "attempt-started":
            attempts[step], last_starts[step] = event.attempt or 0, event.seq
            outputs.pop(step, None)
        elif event.status == "succeeded" and "output" in event.details:
            outputs[step] = event.details["output"]
        elif event.type == "step-finished":
            if event.status in ("skipped", "not-run") and step not in expanded:
                outputs.pop(step, None)
            if event.status != "waiting" and event.reason != INTERRUPTION:
                ended[step] = cast(Status, event.status)
        if event.type == "step-finished" and step not in expanded:
            output = event.details.get("output", "")
            _record_result(results, step, str(event.status), output, event.seq)
    questions = dict.fromkeys(open_questions(events))
    kept = None if again else ended
    return History(len(events), outputs, attempts, questions, last_starts, kept, results)


def _record_result(
    results: dict[str, tuple[str, str, int]], step: str, status: str, output: str, seq: int
) -> None:
    """Records a step's result in a History's `results`, if it has changed."""
    if step not in results or tuple(results[step][:2]) != (status, output):
        results[step] = status, output, seq


def open_questions(events: Sequence[Event]) -> dict[str, Event]:
    """Returns, by step, the event that first asked each question that is still open."""
    questions: dict[str, Event] = {}
    for event in events:
        if event.step and event.type == "attempt-started" and "kind" in event.details:
            questions.setdefault(event.step, event)
        elif event.step and event.status not in (None, "waiting"):
            questions.pop(event.step, None)
    return questions


class PreviousResults:
    """Tracks attempts, to find the results that later ones invalidate. Times are event `seq`s."""

    def __init__(self, history: History, state: RunState, rules: EngineRules) -> None:
        self._history, self._state, self._rules = history, state, rules
        self.last_starts: dict[str, int] = {}  # as in a History
        self._starts_within: dict[str, int] = {}  # the last start in each step or group
        self.results = dict(history.results)
        self._latest: dict[str, _Latest] = {}  # for each step and its transitive dependencies
        self._latest_within: dict[str, _Latest] = {}  # the same, for the steps that it added
        self._unapproved: set[str] = set()  # unapproved questions, and the steps they block
        self._blocked: dict[str, StepResult] = {}  # by expanding step, why its steps do not run
        for name, seq in history.last_starts.items():
            self.record_start(name, seq)

    def record_start(self, name: str, seq: int) -> None:
        self.last_starts[name] = seq
        for each in (name, *self._state.groups_of(name)):
            self._starts_within[each] = max(seq, self._starts_within.get(each, 0))

    def record_result(self, step: PlanStep, status: Status, output: str, seq: int) -> None:
        _record_result(self.results, step.id, status, output, seq)

    def record_end(self, step: PlanStep) -> None:
        """Records that a step's own work has ended, now or before the run was resumed."""
        if self._history.events:  # Only a question of an earlier process can be invalidated.
            self._record_latest(step)
        if self._state.statuses[step.id] != "succeeded":
            if step.ask or self.approval_block(step):
                self._unapproved.update([step.id, *self._state.expanders_of(step.id)])
        elif step.expand and (approval_block := self.approval_block(step)):
            self._blocked[step.id] = StepResult("not-run", approval_block.reason)

    def can_reuse(self, step: PlanStep) -> bool:
        """Whether the step's earlier result is reused, so that it does not run again."""
        history, state = self._history, self._state
        if step.id not in history.outputs:
            return step.id in (history.ended or ())
        start = self.last_starts.get(step.id, history.events)
        if any(self._starts_within.get(name, 0) > start for name in subjects_of(step)):
            return False
        if (step.ask and self.is_invalidated(step)) or self.approval_block(step):
            return False
        refused = refusal(step, state, self._rules)
        return refused is None or refused.status != "skipped"

    def is_invalidated(self, question: PlanStep) -> bool:
        """Whether any transitive dependency has changed since the question was asked."""
        changed, start = self._latest_before(question)
        # Any step may have changed the files that it asks about.
        latest = max(changed, start) if question.effects["reads"] else changed
        return latest > self.last_starts.get(question.id, self._history.events)

    def approval_block(self, step: PlanStep) -> StepResult | None:
        """Returns why an unapproved question blocks the step, even if it has run before."""
        if not self._unapproved:
            return None
        expanders = self._state.expanders_of(step.id)
        if expanders and expanders[0] in self._blocked:
            return self._blocked[expanders[0]]
        if self._unapproved.isdisjoint(step.needs + step.reads_from):
            return None
        return refusal(step, self._state, self._rules)

    def _record_latest(self, step: PlanStep) -> None:
        start = self.last_starts.get(step.id, 0)
        changed = self.results[step.id][2] if step.id in self.results else 0
        # Output files are part of the result, and may differ on each attempt.
        if step.effects["writes"] or step.effects["removes"]:
            changed = max(changed, start)
        # Starting a service again changes nothing that was approved.
        own = (0, 0) if step.service else (changed, start)
        latest = self._latest[step.id] = _merged(own, self._latest_before(step))
        for name in self._state.expanders_of(step.id):
            self._latest_within[name] = _merged(latest, self._latest_within.get(name, latest))

    def _latest_before(self, step: PlanStep) -> _Latest:
        expanders, waits = self._state.expanders_of(step.id), step.needs + step.after
        own, added = self._latest, self._latest_within
        return _merged(
            *(own[name] for name in (*waits, *expanders[:1]) if name in own),
            *(added[name] for name in waits if name in added and name not in expanders),
        )


def _merged(*parts: _Latest) -> _Latest:
    changes, starts = zip((0, 0), *parts, strict=True)
    return max(changes), max(starts)
