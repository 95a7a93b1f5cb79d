"""The steps that an edit of other steps reaches, through `needs` or through files."""

from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import NamedTuple, cast

from .. import dag
from ..manifest.conditions import Branches, branches_of, can_run_together
from ..providers.effects import ACCESSES
from .forms import PlanEffects
from .model import PlanStep
from .overlaps import Footprint, Writers
from .places import Form, Place

_MOST_CAUSES = 20  # All causes of every step of a long chain would grow with its square.


class Affected(NamedTuple):
    """A step whose own work is as it was, but which depends on the steps in `because`.

    Of over 20 such steps, it has the nearest: those with no other of them in between.
    """

    id: str
    because: tuple[str, ...]


def affected(
    before: Mapping[str, PlanStep],
    after: Mapping[str, PlanStep],
    renames: Mapping[str, str],
    edited: Collection[str],
) -> Iterator[Affected]:
    """Yields them in plan order. `edited` has the steps whose own work has changed."""
    old = {renames.get(name, name): step for name, step in before.items()}
    names = list({**after, **old})
    numbers = {name: number for number, name in enumerate(names)}
    rekeyed = {name for name in after if name in old and old[name].key != after[name].key}
    origins = (after.keys() ^ old.keys()) | rekeyed.intersection(edited)
    if not origins and not rekeyed:
        return
    causes = stale = dag.bit_set(map(numbers.__getitem__, origins))
    stale_needs = origins & old.keys()  # To need an added step is an edit in itself.
    sources = lost = sources_of(after, numbers)
    if renames or not sources or _positions(before) != _positions(after):
        lost = sources_of(before, {name: numbers[renames.get(name, name)] for name in before})
    upstream = [0] * len(names)  # for each step, the stale steps that it depends on
    nearest = [0] * len(names)  # of those, the causes with no other in between

    @cache
    def named(steps: int) -> tuple[str, ...]:
        return tuple(names[each] for each in sorted(dag.members(steps)))

    for number, (name, step) in enumerate(after.items()):
        pending = sources.get(number, 0) & stale
        for need in stale_needs.intersection(step.needs):
            pending |= 1 << numbers[need]
        reached = 0
        nearest[number] = lost.get(number, 0) & causes
        while pending:  # The latest comes first, as it stands for all that it depends on.
            latest = pending.bit_length() - 1
            reached |= upstream[latest] | 1 << latest
            nearest[number] |= 1 << latest if names[latest] in origins else nearest[latest]
            pending &= ~reached
        upstream[number] = reached = reached | lost.get(number, 0) & causes
        if name not in origins and (reached or name in rekeyed):
            stale |= 1 << number
            stale_needs.add(name)
            few = (reached & causes).bit_count() <= _MOST_CAUSES
            yield Affected(name, named(reached & causes if few else nearest[number]))


def _positions(steps: Mapping[str, PlanStep]) -> list[tuple[object, ...]]:
    """Returns all that `sources_of` reads of the steps."""
    return [(s.id, s.needs, s.after, s.effects, s.when, bool(s.command)) for s in steps.values()]


def sources_of(steps: Mapping[str, PlanStep], numbers: Mapping[str, int]) -> dict[int, int]:
    """Returns, for each reader, the bit set of those that write its files and do not follow it."""
    if not any(step.effects["reads"] for step in steps.values()):
        return {}
    plan = {numbers[name]: step for name, step in steps.items()}
    footprints = {number: footprint_of(step.effects) for number, step in plan.items()}
    writers = Writers(footprints)
    edges = dag.PartialOrder(
        {n: [numbers[name] for name in (*step.needs, *step.after)] for n, step in plan.items()}
    )
    together = can_run_together(
        [branches(plan[n]) if n in plan else frozenset() for n in range(max(plan) + 1)]
    )
    return {
        number: writers.of(footprint.reads) & together[number] & ~edges.after(number)
        for number, footprint in footprints.items()
        if footprint.reads
    }


def branches(step: PlanStep) -> Branches:
    """Returns the branches on which it may run. Only Shipwright knows no other condition."""
    if step.command:
        return frozenset(step.when["branch"]) if "branch" in step.when else None
    return branches_of(step.when)


def footprint_of(effects: PlanEffects) -> Footprint:
    places = {
        access: [
            Place(cast(Form, form), str(text))
            for each in effects[access]
            for form, text in each.items()
            if form != "pending"
        ]
        for access in ACCESSES
    }
    return Footprint(places, effects["onOverlap"])
