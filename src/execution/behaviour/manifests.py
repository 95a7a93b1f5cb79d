"""The cases of a manifest: the branches, parameters and outputs that its `when`s test."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from ...plan.diff.behaviour import Choice, RunCase
from ...plan.model import Plan, PlanStep
from ..answers import choices_of
from ..run_conditions import subjects_of
from ..simulation.setup import tested_values
from .cases import CaseSpace, StepWiring, Variable, Wiring, other_than, variable


class ManifestCases:
    """The CaseSource of plans whose runs have a branch and parameters."""

    can_cancel = False  # Only a failure or an interruption cancels a step.

    def wiring(self, plan: Plan) -> Wiring:
        is_coupled = plan.execution["failFast"] or any(
            step.parent or step.manual or step.service or step.expand for step in plan.steps
        )
        parameters = {name: (p["default"], p["options"]) for name, p in plan.parameters.items()}
        timing = is_coupled and (plan.waves, plan.execution)
        return Wiring(
            {step.id: _wiring(step) for step in plan.steps},
            {"run": (parameters, timing, plan.execution["timeoutSeconds"])},
            is_coupled=is_coupled,
        )

    def simplified(self, plan: Plan) -> Plan:
        return plan

    def settable(self, plan: Plan, names: Iterable[str]) -> Collection[str]:
        return plan.parameters.keys() & names

    def space(self, plans: Sequence[Plan], renames: Mapping[str, str]) -> CaseSpace:
        tested: dict[tuple[str, str], dict[str, None]] = {}
        sampled = set()
        for step in (step for plan in plans for step in plan.steps):
            for subject, name, values, is_exact in tested_values(step):
                own = renames.get(name, name) if subject == "output" else name
                tested.setdefault((subject, own), {}).update(dict.fromkeys(values))
                if not is_exact:
                    sampled.add(own)
        branches = tested.pop(("branch", ""), {})
        variables = [
            _parameter(name, values, plans)
            if subject == "parameter"
            else _output(name, values, plans[-1])
            for (subject, name), values in tested.items()
        ]
        triggers = [RunCase(f"branch {name}", branch=name) for name in branches]
        rest = "other branches" if branches else "any branch"
        triggers.append(RunCase(rest, branch=other_than(branches)))
        return CaseSpace(dict.fromkeys(triggers, variables), sampled=sorted(sampled))


def _wiring(step: PlanStep) -> StepWiring:
    needs = sorted({*step.needs, *step.after, *step.reads, *subjects_of(step)})
    timing = (step.timeout_seconds, step.attempts, step.retry_delay_seconds, step.priority)
    condition = (step.when, step.given, step.needs, step.reads, step.reads_from, timing)
    kind = (step.optional, step.manual, step.service, bool(step.expand), step.parent)
    # A dependant can tell `skipped` from `not-run`, which are one result here. So all are links.
    return StepWiring(needs, None, (condition, kind, step.conflicts, step.ask and choices_of(step)))


def _parameter(name: str, tested: Collection[str], plans: Sequence[Plan]) -> Variable:
    declared = [plan.parameters[name] for plan in plans if name in plan.parameters]
    defaults = dict.fromkeys(each["default"] for each in declared)
    values = [each for each in defaults if each is not None]
    for each in declared:
        values += each["options"] or tested
    choices = [Choice(name, f"{name}={value}", ((name, value),)) for value in values]
    if not all(each["options"] for each in declared):
        choices.append(Choice(name, f"another {name}", ((name, other_than(values)),)))
    if len(defaults) > 1:
        choices.insert(0, Choice(name, f"the default {name}"))
    return variable(choices)


def _output(name: str, tested: Collection[str], plan: Plan) -> Variable:
    step, subject = plan.steps_by_id.get(name), f"{name}.output"
    answers = choices_of(step) if step and step.ask else ()
    choices = [Choice(subject, f"{subject}={v}", (), ((name, v),)) for v in answers or tested]
    if not answers:
        choices.append(Choice(subject, f"another {subject}", (), ((name, other_than(tested)),)))
    return variable(choices)
