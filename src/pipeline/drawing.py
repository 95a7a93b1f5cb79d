"""The graph as boxes and arrows, for any output format. Unlike a Plan, it may have cycles."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from .. import dag
from ..diagnostics.wording import join, printable, shorten
from ..manifest.conditions import Branches

FLAGS = ("manual", "service", "interactive")


class Box(NamedTuple):
    """A step. Its text is printable, but not escaped for any format."""

    number: int
    name: str
    provider: str
    condition: str
    in_cycle: bool
    parents: tuple[str, ...] = ()  # the enclosing groups, outermost first
    flags: tuple[str, ...] = ()  # those of FLAGS that it has
    description: str = ""

    @property
    def notes(self) -> list[str]:
        """The texts to show after its name and provider."""
        return list(filter(None, (", ".join(self.flags), self.condition, self.description)))


class Arrow(NamedTuple):
    start: int
    end: int  # the step that waits
    kind: Literal["data", "order", "inferred"]
    in_cycle: bool
    path: str  # the path that causes an inferred arrow, if it is shown


class Drawing(NamedTuple):
    name: str
    groups: dict[str, list[Box]]  # by title: the waves, then cycles and blocked steps
    arrows: list[Arrow]
    waves: int
    step_noun: str = "step"


def draw(
    name: str,
    edges: Mapping[int, Collection[int]],
    waves: Sequence[list[int]],
    box: Callable[[int, bool], Box],
    arrow: Callable[[int, int, bool], Arrow],
) -> Drawing:
    """Returns a graph's drawing. The last argument of `box` and `arrow` is `in_cycle`."""
    cycles = list(dag.cycles(edges))
    cycle_of = {index: group[0] for group, _ in cycles for index in group}
    members = {f"wave {number}": wave for number, wave in enumerate(waves)}
    members |= {f"cycle {number}": group for number, (group, _) in enumerate(cycles, 1)}
    if blocked := sorted(index for _, waiting in cycles for index in waiting):
        members["blocked"] = blocked
    arrows = [
        arrow(start, end, cycle_of.get(start, -1) == cycle_of.get(end))
        for end, starts in edges.items()
        for start in starts
    ]
    groups = {
        title: [box(index, index in cycle_of) for index in group]
        for title, group in members.items()
    }
    return Drawing(label(name), groups, arrows, len(waves))


def condition(when: Mapping[str, Sequence[str]], branches: Branches) -> str:
    """Returns a `when` in words, such as `on main, if parameters.stage is production`."""
    if branches == frozenset():
        return "never runs"
    leads = {key: "on" if key == "branch" else f"if {label(key)} is" for key in when}
    return ", ".join(f"{leads[key]} {join(map(label, when[key]), 'or')}" for key in when)


def label(text: str) -> str:
    return printable(shorten(text, 200))
