"""Decides which of a run's earlier results still stand."""

from ..plan.model import PlanStep
from .gates import refusal, subjects_of
from .history import History
from .rules import EngineRules
from .state import RunState


class Recall:
    """Follows the attempts of a run, to tell a result that a later attempt has outdated."""

    def __init__(self, history: History, state: RunState, rules: EngineRules) -> None:
        self._history, self._state, self._rules = history, state, rules
        self.turns: dict[str, int] = {}  # as in a History, and of groups too
        for name, seq in history.turns.items():
            self.note_turn(name, seq)

    def note_turn(self, name: str, seq: int) -> None:
        for each in (name, *self._state.groups_of(name)):
            self.turns[each] = max(seq, self.turns.get(each, 0))

    def keeps(self, step: PlanStep) -> bool:
        """Whether it stays as it ended. A success does, unless what let it run has changed."""
        history, state = self._history, self._state
        if step.id not in history.outputs:
            return step.id in (history.ended or ())
        turn = self.turns.get(step.id, history.events)
        if any(self.turns.get(name, 0) > turn for name in subjects_of(step)):
            return False
        refused = refusal(step, state, self._rules)
        return refused is None or refused.status != "skipped"
