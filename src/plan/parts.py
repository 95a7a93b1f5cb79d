"""What `--step` and `--branch` choose of a plan that is already compiled."""

from collections.abc import Collection

from .. import dag
from ..diagnostics.lookup import require
from ..manifest.conditions import runs_on
from .affected import branches, sources_of
from .model import Plan


def selected(plan: Plan, wanted: Collection[str]) -> set[str]:
    """Returns the steps or groups with their needs and writers, transitively. Raises InputError."""
    for name in wanted:
        require("step", name, {**plan.groups, **plan.steps_by_id})
    chosen = set(wanted)
    for group, parent in plan.groups.items():  # A group follows the one that it is in.
        chosen |= {group} if parent in chosen else set()
    numbers = {step.id: number for number, step in enumerate(plan.steps)}
    writers = sources_of(plan.steps_by_id, numbers)
    edges = {
        number: [*map(numbers.__getitem__, step.needs), *dag.members(writers.get(number, 0))]
        for number, step in enumerate(plan.steps)
    }
    starts = (numbers[step.id] for step in plan.steps if chosen & {step.id, step.parent})
    return {plan.steps[number].id for number in dag.ancestors(edges, starts)}


def skipped_on(plan: Plan, branch: str, spreads: bool) -> set[str]:
    """Returns the steps that a branch skips. If that `spreads`, also those that need them."""
    skipped: set[str] = set()
    for step in plan.steps:
        unwatched = (
            need
            for need in skipped.intersection(step.needs)
            if not any(f"steps.{n}.status" in step.when for n in (need, plan.step(need).parent))
        )
        if not runs_on(branches(step), branch) or (spreads and any(unwatched)):
            skipped.add(step.id)
    return skipped
