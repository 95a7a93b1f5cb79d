"""What each format of the graph shows. Unlike a Plan, it can be had for a cycle too."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from ... import dag
from ...diagnostics import Diagnostic
from ...manifest.conditions import Branches
from ...pipeline.compilation import Compilation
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


def draw_checked(compilation: Compilation, diagnostics: Iterable[Diagnostic]) -> Drawing | None:
    """Returns the drawing of a manifest that has no errors or has a cycle, and otherwise None."""
    errors = {diagnostic.code for diagnostic in diagnostics if diagnostic.severity == "error"}
    if compilation.workflow is None or (errors and "cycle" not in errors):
        return None
    # Beside another error, a path may be text that the report has masked.
    return draw(compilation.workflow, paths=errors <= {"cycle"})


def draw(workflow: Workflow, paths: bool = True) -> Drawing:
    """Returns the workflow's drawing. With `paths`, an inferred arrow names the path behind it."""
    graph, schedule = workflow.graph, workflow.schedule
    edges = {
        index: [*needs, *schedule.after.get(index, ())] for index, needs in graph.needs.items()
    }
    cycles = dag.cyclic_groups(edges)
    cycle_of = {index: group[0] for group in cycles for index in group}
    members = {f"wave {number}": wave for number, wave in enumerate(schedule.waves)}
    members |= {f"cycle {number}": group for number, group in enumerate(cycles, 1)}
    if blocked := sorted(index for group in dag.blocked_by(edges, cycles) for index in group):
        members["blocked"] = blocked
    data = {(read.producer, read.reader) for read in graph.reads}

    def arrow(start: int, end: int) -> Arrow:
        in_cycle = cycle_of.get(start, -1) == cycle_of.get(end)
        if start in graph.needs[end]:
            return Arrow(start, end, "data" if (start, end) in data else "order", in_cycle, "")
        path = schedule.effects.path_behind(end, start) if paths and schedule.effects else ""
        return Arrow(start, end, "inferred", in_cycle, label(path))

    arrows = [arrow(start, end) for end, starts in edges.items() for start in starts]
    groups = {
        title: [_box(workflow, index, index in cycle_of) for index in group]
        for title, group in members.items()
    }
    return Drawing(label(workflow.manifest.name), groups, arrows, len(schedule.waves))


def _box(workflow: Workflow, index: int, in_cycle: bool) -> Box:
    step = workflow.graph.steps[index]
    provider = step.uses.name.text if step.uses else ""
    if not step.uses and (command := workflow.commands.get(index)):
        provider = "call" if command.call else "run"
    when = {key: [node.text for node in step.when[key]] for key in sorted(step.when)}
    return Box(index, label(step.name), label(provider), condition(when, step.branches), in_cycle)


def condition(when: Mapping[str, Sequence[str]], branches: Branches) -> str:
    """Returns a `when` in words, such as `on main, if parameters.stage is production`."""
    if branches == frozenset():
        return "never runs"
    leads = {key: "on" if key == "branch" else f"if {label(key)} is" for key in when}
    return ", ".join(f"{leads[key]} {join(map(label, when[key]), 'or')}" for key in when)


def label(text: str) -> str:
    return printable(shorten(text, 200))
