"""The interface that sets up simulated runs, and its implementation for manifests."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from ...diagnostics import Diagnostic, InputError
from ...diagnostics.frozen import FrozenMap
from ...diagnostics.spelling import Speller
from ...manifest.conditions import parse_condition
from ...plan.model import Plan, PlanStep
from ...providers.catalogue import Catalogue
from ...syntax.shapes.codes import InvalidValueError
from ...syntax.shapes.validated import Fields
from ...syntax.yaml.edits import guess
from ..rules import EngineRules
from ..state import RunInputs, bind_parameters
from .codes import DisallowedSettingError, UndeclaredParameterError
from .scenario import OutcomeTable

# The scenario fields that only a GitHub workflow has, with their names in `Overrides`.
_EVENT_FIELDS = {
    "event": "event",
    "tag": "tag",
    "changed": "changed",
    "defaultBranch": "default_branch",
}


class Overrides(NamedTuple):
    """The caller's settings for a run. They override the scenario."""

    branch: str | None = None
    fail: tuple[str, ...] = ()  # ids, groups or patterns; they stand in for `failEach`
    parameters: Mapping[str, str] = FrozenMap()
    # for a GitHub workflow
    event: str | None = None
    tag: str | None = None
    changed: tuple[str, ...] | None = None
    # for all formats
    cancel: tuple[str, ...] = ()  # as `fail`, which wins if both name a step
    default_branch: str | None = None  # for a GitHub workflow


class Simulator(Protocol):
    """Sets up the simulated runs of one plan, by the rules of its format."""

    capabilities: Collection[str]  # built in; a scenario may name them even if unused
    plan: Plan  # as the scheduler plays it

    def applicable(self, parameters: Mapping[str, str], event: str | None) -> Mapping[str, str]:
        """Returns those of a scenario's parameters that a run on this event can have."""

    def mistakes(self, top: Fields) -> Iterator[Diagnostic]:
        """Yields the mistakes in a scenario's run inputs, such as its parameters."""

    def prepare(self, given: Overrides, table: OutcomeTable) -> tuple[EngineRules, RunInputs]:
        """Returns what the scheduler needs for one run. Raises InputError."""


class SimulatedFormat(Protocol):
    """The part of a `Format` that a simulation uses."""

    def simulator(self, plan: Plan) -> Simulator: ...

    def grow(self, plan: Plan, step: PlanStep, output: str, catalogue: Catalogue) -> Plan: ...


class StepSimulator:
    """The Simulator of a plan whose runs have a branch and parameters."""

    def __init__(self, plan: Plan, rules: EngineRules, capabilities: Collection[str] = ()) -> None:
        self.plan, self._rules, self.capabilities = plan, rules, capabilities
        # No other parameter can change a simulated run.
        tests = (test for step in plan.steps for test in tested_values(step))
        self._tested = {name for subject, name, _, _ in tests if subject == "parameter"}

    def applicable(self, parameters: Mapping[str, str], event: str | None) -> Mapping[str, str]:
        return parameters

    def mistakes(self, top: Fields) -> Iterator[Diagnostic]:
        for name in filter(top.values.__contains__, _EVENT_FIELDS):
            problem = "is only for a GitHub workflow"
            yield InvalidValueError(name, None, problem, None, "remove it", at=top.key(name))
        yield from _parameter_mistakes(top.within("set"), self.plan)

    def prepare(self, given: Overrides, table: OutcomeTable) -> tuple[EngineRules, RunInputs]:
        for name in _EVENT_FIELDS.values():
            if getattr(given, name) is not None:
                raise InputError(f"--{name.replace('_', '-')} is only for a GitHub workflow")
        parameters = bind_parameters(self.plan, given.parameters, self._tested)
        branch = self._rules.default_branch if given.branch is None else given.branch
        return self._rules, RunInputs(branch, parameters)


def tested_values(step: PlanStep) -> Iterator[tuple[str, str, Sequence[str], bool]]:
    """Yields each subject and name that a step tests, the values, and whether they are exact."""
    for key, values in step.when.items():
        condition = parse_condition(key)
        if condition is None or condition.subject == "status":
            continue
        if condition.subject != "parameter" or condition.name not in step.given:
            yield condition.subject, condition.name, values, True
    # An included workflow's parameter may be built from the outer one's parameters and outputs.
    for name, given in step.given.items():
        values = (*step.when.get(f"parameters.{name}", ()), *(given["options"] or ()))
        parts = given["value"].get("parts", [given["value"]])
        before, after = (str(parts[end].get("value", "")) for end in (0, -1))
        inner = [each.removeprefix(before).removesuffix(after) for each in values]
        is_exact = not values or sum("value" not in part for part in parts) == 1
        for part in parts:
            if "parameter" in part:
                yield "parameter", part["parameter"], inner, is_exact
            elif "step" in part and values:
                yield "output", part["step"], inner, is_exact


def _parameter_mistakes(given: Fields, plan: Plan) -> Iterator[Diagnostic]:
    speller = Speller(plan.parameters)
    for name in given.values:
        if name not in plan.parameters:
            key, meant = given.key(name), speller.closest(name)
            yield UndeclaredParameterError(name, meant, at=key, fix=guess(key, meant))
        elif (options := plan.parameters[name]["options"]) and given.text(name) not in options:
            node, meant = given.written(name), Speller(options).closest(given.text(name))
            yield DisallowedSettingError(name, options, meant, at=node, fix=guess(node, meant))
