"""What `--step` and `--branch` choose of a plan that is already compiled."""

from collections.abc import Collection

from .. import dag
from ..diagnostics.lookup import require
from ..manifest.conditions import runs_on
from .footprints import branches, sources_of
from .growth import expanders, lineage, prerequisites
from .model import Plan, PlanStep


def selected(plan: Plan, wanted: Collection[str]) -> set[str]:
    """Returns the steps or groups with their needs and writers, transitively. Raises InputError."""
    names = {**plan.groups, **plan.steps_by_id}
    for name in wanted:
        require("step", name, names)
    chosen = set(wanted)
    for group, parent in plan.groups.items():  # A group follows the one that it is in.
        chosen |= {group} if parent in chosen else set()
    numbers = {step.id: number for number, step in enumerate(plan.steps)}
    writers = sources_of(plan.steps_by_id, numbers)
    edges = {
        number: [numbers[name] for name in prerequisites(plan, step)]
        + list(dag.members(writers.get(number, 0)))
        for number, step in enumerate(plan.steps)
    }
    starts = (numbers[step.id] for step in plan.steps if chosen & {step.id, step.parent})
    return {plan.steps[number].id for number in dag.ancestors(edges, starts)}


def skipped_on(plan: Plan, branch: str, spreads: bool) -> set[str]:
    """Returns the steps that a branch skips. If that `spreads`, also those that need them."""
    skipped: set[str] = set()
    members: dict[str, set[str]] = {}
    for step in plan.steps:
        for name in lineage(plan, step.id):
            members.setdefault(name, set()).add(step.id)

    def stops(need: str, step: PlanStep, needs: set[str]) -> bool:
        """Not if its status is asked for, or if others run in a group that is needed whole."""
        return not any(
            f"steps.{name}.status" in step.when
            or (members[name] <= needs and not members[name] <= skipped)
            for name in lineage(plan, need)
        )

    for step in plan.steps:
        needs = set(step.needs)
        stopped = spreads and any(stops(need, step, needs) for need in skipped & needs)
        never_added = not skipped.isdisjoint(expanders(plan, step.id))
        if stopped or never_added or not runs_on(branches(step), branch):
            skipped.add(step.id)
    return skipped
