"""Decides whether a step runs or is skipped, from its dependencies' results and its `when`."""

from collections.abc import Mapping

from ..diagnostics.wording import quote, quote_all
from ..manifest.conditions import Condition, branches_of, parse_condition, runs_on
from ..plan.json_types import PlanGiven
from ..plan.model import Plan, PlanStep
from .rules import EngineRules, StepResult
from .state import RunInputs, RunState

_ENDINGS = {"failed": "failed", "skipped": "was skipped", "cancelled": "was cancelled"}
MANUAL = StepResult("skipped", "it is manual")
_NEVER = 'its "when" can never hold'


def refusal(step: PlanStep, state: RunState, rules: EngineRules) -> StepResult | None:
    """Returns why the step does not run, or None if it does."""
    if rules.conditions == "branch":
        return StepResult("not-run", state.halt) if state.halt else _by_branch(step, state)
    if not (step.when or state.halt):
        return _by_needs(step, state, rules, set())
    conditions = {key: parse_condition(key) for key in step.when}
    watched = _watched(conditions)
    if state.halt and not watched:
        return StepResult("not-run", state.halt)
    return _by_needs(step, state, rules, watched) or _by_conditions(step, state, conditions)


def ruled_out(plan: Plan, rules: EngineRules, inputs: RunInputs) -> dict[str, StepResult]:
    """Returns the steps that the branch and the parameters alone are sure to skip.

    A manual step is among them unless a step that may run needs it.
    """
    state = RunState(plan, inputs)
    skipped: dict[str, StepResult] = {}
    for step in plan.steps:
        conditions = {key: parse_condition(key) for key in step.when}
        known = {
            key: each
            for key, each in conditions.items()
            if each is None
            or (each.subject in ("branch", "parameter") and _value(each, step, state) is not None)
        }
        refused = _by_needs(step, state, rules, _watched(conditions))
        if refused := refused or _by_conditions(step, state, known):
            skipped[step.id] = refused
        state.statuses[step.id] = "skipped" if refused else "succeeded"
    needed: set[str] = set()
    for step in reversed(plan.steps):
        if step.manual and step.id not in needed:
            skipped[step.id] = MANUAL
        elif step.id not in skipped:
            needed.update(step.needs)
    return skipped


def missing_output(step: PlanStep, state: RunState) -> str | None:
    """Returns why the step must fail for a missing or invalid input, or None."""
    missing = next((name for name in step.reads if state.statuses[name] != "succeeded"), None)
    if missing is None:
        return _invalid_parameter(step, state.inputs.parameters, state.outputs)
    return f"it reads the output of {_ending(missing, state)}"


def subjects_of(step: PlanStep) -> list[str]:
    """Returns the steps and groups whose status or output its `when` names."""
    conditions = map(parse_condition, step.when)
    return [each.name for each in conditions if each and each.subject in ("status", "output")]


def _watched(conditions: dict[str, Condition | None]) -> set[str]:
    """Returns the steps whose status the conditions name."""
    return {each.name for each in conditions.values() if each and each.subject == "status"}


def _by_needs(
    step: PlanStep, state: RunState, rules: EngineRules, watched: set[str]
) -> StepResult | None:
    """Checks the dependencies, except those in `watched`. A failure outranks a skip."""
    skipped = None
    for verb, names in (("needs", step.needs), ("reads the files of", step.reads_from)):
        for name in names:
            status = state.statuses[name]
            if status == "succeeded" or state.is_excused(name):
                continue
            if not watched.isdisjoint([name, *state.groups_of(name)]):
                continue
            if status == "skipped" and _group_partly_ran(name, step, state):
                continue
            reason = f"it {verb} {_ending(name, state)}"
            if status != "skipped" and rules.after_failed_need != "runs":
                return StepResult(rules.after_failed_need, reason)
            if status == "skipped" and verb == "needs" and rules.after_skipped_need != "runs":
                skipped = skipped or StepResult(rules.after_skipped_need, reason)
    return skipped


def _group_partly_ran(need: str, step: PlanStep, state: RunState) -> bool:
    """Whether the step depends on the skipped step's whole group, and part of that group ran."""
    for group in state.groups_of(need):
        # To need an included workflow is not to need its manual steps.
        others = state.members_of(group).difference(step.needs)
        members = state.members_of(group) - others
        if not members or not all(state.plan.step(name).manual for name in others):
            return False
        if any(state.statuses[name] != "skipped" for name in members):
            return True
    return False


def _by_branch(step: PlanStep, state: RunState) -> StepResult | None:
    branches = branches_of(step.when)
    if runs_on(branches, state.inputs.branch or ""):
        return None
    return StepResult("skipped", _only("on", step, "branch") if branches else _NEVER)


def _by_conditions(
    step: PlanStep, state: RunState, conditions: dict[str, Condition | None]
) -> StepResult | None:
    for key, condition in conditions.items():
        if condition is None or not step.when[key]:
            return StepResult("skipped", _NEVER)
        if _value(condition, step, state) not in step.when[key]:
            lead = "on" if condition.subject == "branch" else f"if {key} is"
            return StepResult("skipped", _only(lead, step, key))
    return None


def _value(condition: Condition, step: PlanStep, state: RunState) -> str | None:
    if condition.subject == "branch":
        return state.inputs.branch
    if condition.subject == "parameter" and condition.name in step.given:
        given = step.given[condition.name]
        return _included_parameter(given, state.inputs.parameters, state.outputs)
    if condition.subject == "parameter":
        return state.inputs.parameters.get(condition.name)
    return (state.statuses if condition.subject == "status" else state.outputs).get(condition.name)


def _only(lead: str, step: PlanStep, key: str) -> str:
    return f"it runs only {lead} {quote_all(step.when[key], 'or')}"


def _ending(name: str, state: RunState) -> str:
    return f"{quote(name)}, which {_ENDINGS.get(state.statuses[name], 'was not run')}"


def _included_parameter(
    given: PlanGiven, parameters: Mapping[str, str], outputs: Mapping[str, str]
) -> str | None:
    """Returns an included workflow's parameter, or None if it needs an unknown output."""
    pieces = []
    for part in given["value"].get("parts", [given["value"]]):
        if "value" in part:
            pieces.append(str(part["value"]))
        elif "parameter" in part:
            pieces.append(parameters[part["parameter"]])
        elif part["step"] in outputs:
            pieces.append(outputs[part["step"]])
        else:
            return None
    return "".join(pieces)


def _invalid_parameter(
    step: PlanStep, parameters: Mapping[str, str], outputs: Mapping[str, str]
) -> str | None:
    """Returns an error if an included workflow's parameter is not among its `options`."""
    for name, given in step.given.items():
        options, text = given["options"], _included_parameter(given, parameters, outputs)
        if options and text is not None and text not in options:
            return f"parameter {quote(name)} must be {quote_all(options, 'or')}, not {quote(text)}"
    return None
