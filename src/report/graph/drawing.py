"""What each format of the graph shows. Unlike a Plan, it can be had for a cycle too."""

from typing import Literal, NamedTuple

from ... import dag
from ...manifest.model import Step
from ...pipeline.workflow import Workflow
from ...text.wording import join, printable, shorten


class Box(NamedTuple):
    """A step. Its text is printable, but not escaped for any format."""

    number: int
    name: str
    provider: str
    condition: str
    in_cycle: bool


class Arrow(NamedTuple):
    start: int
    end: int  # the step that waits
    kind: Literal["data", "order", "inferred"]
    in_cycle: bool
    path: str  # what an inferred arrow is for, if that is shown


class Drawing(NamedTuple):
    name: str
    groups: dict[str, list[Box]]  # by title: the waves, then what is in none
    arrows: list[Arrow]
    waves: int


def draw(workflow: Workflow, paths: bool = True) -> Drawing:
    graph, schedule = workflow.graph, workflow.schedule
    edges = {
        place: [*needs, *schedule.after.get(place, ())] for place, needs in graph.needs.items()
    }
    cycles = dag.cyclic_groups(edges)
    cycle_of = {place: group[0] for group in cycles for place in group}
    places = {f"wave {number}": wave for number, wave in enumerate(schedule.waves)}
    places |= {f"cycle {number}": group for number, group in enumerate(cycles, 1)}
    if blocked := sorted(each for some in dag.blocked_by(edges, cycles) for each in some):
        places["blocked"] = blocked
    data = {(read.producer, read.reader) for read in graph.reads}

    def arrow(start: int, end: int) -> Arrow:
        in_cycle = cycle_of.get(start, -1) == cycle_of.get(end)
        if start in graph.needs[end]:
            return Arrow(start, end, "data" if (start, end) in data else "order", in_cycle, "")
        path = schedule.effects.path_behind(end, start) if paths and schedule.effects else ""
        return Arrow(start, end, "inferred", in_cycle, _label(path))

    arrows = [arrow(start, end) for end, starts in edges.items() for start in starts]
    groups = {
        title: [_box(place, graph.steps[place], place in cycle_of) for place in group]
        for title, group in places.items()
    }
    return Drawing(_label(workflow.manifest.name), groups, arrows, len(schedule.waves))


def _box(place: int, step: Step, in_cycle: bool) -> Box:
    provider = step.uses.name.text if step.uses else ""
    condition = "never runs" if step.branches == frozenset() else ""
    if step.branches:
        condition = f"on {join((_label(node.text) for node in step.when['branch']), 'or')}"
    return Box(place, _label(step.step_id or ""), _label(provider), condition, in_cycle)


def _label(text: str) -> str:
    return printable(shorten(text, 200))
