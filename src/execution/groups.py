"""Gives each group of steps its own start, end and status."""

from collections.abc import Iterator

from ..text.wording import quote_all
from .events import Status
from .state import RunState

# A group ends as the first of these that a member does.
_PRECEDENCE: tuple[Status, ...] = ("failed", "cancelled", "not-run", "succeeded", "skipped")


class Groups:
    """A group is the steps that come from one step of a manifest, as by `each`."""

    def __init__(self, state: RunState) -> None:
        self._state = state
        self._members: dict[str, list[str]] = {name: [] for name in state.plan.groups}
        for step in state.plan.steps if self._members else ():
            for group in state.groups_of(step.id):
                self._members[group].append(step.id)
        self._unended = {name: len(members) for name, members in self._members.items()}
        self._opened: set[str] = set()

    def open(self, step: str) -> list[str]:
        """Returns the groups that begin with this step's turn, the outermost first."""
        groups = [each for each in self._state.groups_of(step) if each not in self._opened]
        self._opened.update(groups)
        return groups[::-1]

    def close(self, step: str) -> Iterator[tuple[str, Status, str | None]]:
        """Yields the groups that end with this step, each with its status and reason."""
        state = self._state
        for group in state.groups_of(step):
            self._unended[group] -= 1
            if not self._unended[group]:
                ends = {
                    name: "succeeded" if state.is_excused(name) else state.statuses[name]
                    for name in self._members[group]
                }
                status = state.statuses[group] = next(s for s in _PRECEDENCE if s in ends.values())
                failed = [name for name, end in ends.items() if end == "failed"]
                yield group, status, f"{quote_all(failed)} failed" if failed else None
