"""The drawing of a manifest."""

from functools import partial

from ..drawing import FLAGS, Arrow, Box, Drawing, condition, draw, label
from ..planning.checked import CheckedManifest, parents_of


def draw_manifest(workflow: CheckedManifest, paths: bool = True) -> Drawing:
    """Returns the workflow's drawing. With `paths`, an inferred arrow names the path behind it."""
    graph, schedule = workflow.graph, workflow.schedule
    edges = {
        index: [*needs, *schedule.after.get(index, ())] for index, needs in graph.needs.items()
    }
    data = {(read.producer, read.reader) for read in graph.reads}

    def arrow(start: int, end: int, in_cycle: bool) -> Arrow:
        if start in graph.needs[end]:
            return Arrow(start, end, "data" if (start, end) in data else "order", in_cycle, "")
        waiting = schedule.footprints[end]
        path = (
            schedule.footprints[start].shared_path(waiting.writes + waiting.reads) if paths else ""
        )
        return Arrow(start, end, "inferred", in_cycle, label(path))

    return draw(workflow.manifest.name, edges, schedule.waves, partial(_box, workflow), arrow)


def _box(workflow: CheckedManifest, index: int, in_cycle: bool) -> Box:
    step = workflow.graph.steps[index]
    provider = step.uses.name.text if step.uses else ""
    if (command := workflow.commands.get(index)) and (command.origin or not step.uses):
        own = next(
            (name for name in ("call", "ask", "workflow") if name in step.fields.values), "run"
        )
        provider = resolved.name if (resolved := workflow.providers[index]) else own
    words = condition(dict(sorted(step.when.items())), step.branches)
    parents = tuple(map(label, parents_of(step, command))) if command else ()
    is_manual = command and command.manual and index not in workflow.schedule.named
    flags = tuple(f for f in FLAGS if (is_manual if f == "manual" else step.fields.flag(f)))
    description = label(step.fields.text("description").strip())
    return Box(
        index, label(step.name), label(provider), words, in_cycle, parents, flags, description
    )
