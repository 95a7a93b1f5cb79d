"""Orders the steps of a new generation after the recorded steps that touch their files."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import islice

from .. import dag
from ..providers.effects import ACCESSES
from .affected import footprint_of
from .forms import PlanEffects
from .growth import expanders
from .model import Plan, PlanStep
from .overlaps import Writers

# Each round of a loop asks for those of all recorded steps.
_footprint_of = lru_cache(maxsize=16_384)(footprint_of)


def after_recorded(plan: Plan, expander: str, steps: Sequence[PlanStep]) -> list[PlanStep]:
    """Returns the steps with more in `after`. A recorded step cannot change, so it goes first."""
    added = {index: step.effects for index, step in enumerate(steps) if _touches_files(step)}
    if not added:
        return list(steps)
    writers = Writers({index: footprint_of(effects) for index, effects in added.items()})
    readers = Writers(
        {index: footprint_of(_as_writes(effects)) for index, effects in added.items()}
    )
    waits: dict[str, int] = {}  # the bit set of the added steps that wait for each
    feeds: dict[str, int] = {}
    for rival in filter(_touches_files, plan.steps):
        footprint = _footprint_of(rival.effects)
        both_write = writers.of(footprint.writes)
        feeds[rival.id] = readers.of(footprint.writes) & ~both_write
        waiting = (feeds[rival.id] | writers.of(footprint.reads)) & ~both_write
        if footprint.on_overlap != "lane":
            waiting |= dag.bit_set(
                index for index in dag.members(both_write) if added[index]["onOverlap"] != "lane"
            )
        if waiting:
            waits[rival.id] = waiting
    after: dict[int, list[str]] = {}
    ordered = _ordered_with(plan, expander) if waits else set()
    for name in (name for name in waits if name not in ordered):
        for index in dag.members(waits[name]):
            after.setdefault(index, []).append(name)
    return [
        step._replace(
            after=(*after[index], *step.after),
            reads_from=(*(n for n in after[index] if feeds[n] >> index & 1), *step.reads_from),
        )
        if index in after
        else step
        for index, step in enumerate(steps)
    ]


def _touches_files(step: PlanStep) -> bool:
    return any(step.effects[access] for access in ACCESSES)


def _as_writes(effects: PlanEffects) -> PlanEffects:
    return PlanEffects(reads=(), writes=effects["reads"], removes=(), onOverlap="serialize")


def _ordered_with(plan: Plan, expander: str) -> set[str]:
    """Returns the steps that have ended before the expander starts, or cannot end before it."""
    graph: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for step in plan.steps:
        graph["start", step.id] = [("end", name) for name in (*step.needs, *step.after)]
        graph["end", step.id] = [("start", step.id)]
        for parent in islice(expanders(plan, step.id), 1) if step.parent else ():
            graph["start", step.id].append(("start", parent))
            graph["end", parent].append(("end", step.id))
    before = dag.ancestors(graph, [("start", expander)])
    behind = dag.ancestors(dag.reverse(graph), [("end", expander)])
    return {name for moment, name in before | behind if moment == "end"}
