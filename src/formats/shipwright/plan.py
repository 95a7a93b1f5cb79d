"""What only Shipwright's plans have: a source, environments and policies."""

from dataclasses import replace
from typing import cast

from ...pipeline.planning.assembly import frozen
from ...plan.json_types import PlanApprovals, PlanEnvironment, PlanExecution, PlanSource
from ...plan.model import Plan
from ...syntax.shapes.validated import Fields


def complete_plan(plan: Plan, spec: Fields) -> Plan:
    environments, policies = spec.within("environments"), spec.within("policies")
    by_name = {
        name: _environment(environments.within(name)) for name in sorted(environments.values)
    }
    execution = {**plan.execution, "maxParallel": plan.execution["maxParallel"] or 1}
    return replace(
        plan,
        source=frozen(_source(spec.within("source"))),
        execution=cast(PlanExecution, frozen(execution)),
        environments=frozen(by_name),
        policies=frozen({name: _flags(policies.within(name)) for name in sorted(policies.values)}),
    )


def _source(source: Fields) -> PlanSource:
    if source.text("repo"):
        return {"repo": source.text("repo"), "ref": source.text("ref")}
    return {"path": source.text("path") or "."}


def _environment(environment: Fields) -> PlanEnvironment:
    if "approvals" not in environment.values:
        return PlanEnvironment()
    approvals = environment.within("approvals")
    if "required" not in approvals.values:
        return PlanEnvironment(approvals=PlanApprovals())
    required = tuple(approver.text for approver in approvals.scalars("required"))
    return PlanEnvironment(approvals=PlanApprovals(required=required))


def _flags(group: Fields) -> dict[str, bool]:
    return {name: bool(group.flag(name)) for name in sorted(group.values)}
