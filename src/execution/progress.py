"""Where a run without waves stands, worked out from its events so far."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Literal, TypeAlias

from .events import Event, RunStatus, Status

Standing: TypeAlias = Status | RunStatus | Literal["running"]


class Node:
    """A run, a group, a step or an attempt. One that never started has no `start`."""

    __slots__ = ("children", "end", "latest", "start")

    def __init__(self, event: Event) -> None:
        self.latest = event
        self.start: Event | None = None
        self.end: Event | None = None
        self.children: list[Node] = []

    @property
    def is_group(self) -> bool:
        return any(child.latest.attempt is None for child in self.children[:1])

    def standing(self, unended: Standing = "running") -> Standing:
        return (self.end and self.end.status) or unended

    def span(self, now_ns: int) -> tuple[int, int] | None:
        """Returns when it started and ended, or None if it never started."""
        return self.start and (self.start.time_ns, self.end.time_ns if self.end else now_ns)


class Progress:
    """The tree of a run. A step that gets another turn, as after `resume`, keeps its place."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.nodes: dict[str, Node] = {}
        self.now_ns = 0
        for event in events:
            self.add(event)

    @property
    def run(self) -> Node:
        return self.nodes["run"]

    def add(self, event: Event) -> Node:
        node = self.nodes.get(event.id)
        if node is None:
            node = self.nodes[event.id] = Node(event)
            if event.parent is not None:
                self.nodes[event.parent].children.append(node)
        if event.type == "run-started":
            self._close_leftovers()
        if event.status is None:
            node.start, node.end = event, None
        else:
            node.start, node.end = None if node.end else node.start, event
        node.latest, self.now_ns = event, event.time_ns
        return node

    def steps(self) -> Iterator[Node]:
        """Yields the steps that have had a turn, without the groups."""
        nodes = (each for each in self.nodes.values() if each.latest.attempt is None)
        return (each for each in nodes if each.latest.step is not None and not each.is_group)

    def _close_leftovers(self) -> None:
        """Ends what a runner left open when it died."""
        for node in self.nodes.values():
            if node.start and not node.end:
                node.end = node.start._replace(time_ns=self.now_ns, status="interrupted")
