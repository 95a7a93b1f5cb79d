"""Reads a scenario file, and finds every mistake in it."""

from typing import cast

from ..diagnostics import Diagnostic, Related, ScenarioError
from ..execution.events import RunStatus, Status
from ..plan.model import Plan
from ..shapes.durations import SECOND
from ..shapes.loader import load
from ..shapes.validated import Fields
from ..text.frozen import FrozenMap
from ..text.source import Span
from ..text.spelling import Speller
from ..yaml.edits import guess
from ..yaml.nodes import Scalar
from ..yaml.scalars import BOOLEAN_WORDS
from .codes import IdleRuleError, ShadowedRuleError, UnknownStepError, UnusedProviderError
from .scenario import Match, Outcome, Scenario, ScenarioRule, traits, wider
from .shape import SCENARIO


def check_scenario(content: bytes | str, name: str) -> list[Diagnostic]:
    """Returns the mistakes in a scenario that show without a plan."""
    return load(content, name, "scenario", SCENARIO).mistakes()


def read_scenario(content: bytes | str, name: str, plan: Plan) -> Scenario:
    """A scenario is sound only for a plan that has its steps and providers."""
    loaded = load(content, name, "scenario", SCENARIO)
    top = loaded.fields
    rules = top.records("rules")
    expected = top.within("expect").within("steps")
    checker = _Checker(plan)
    found: list[Diagnostic] = []
    for rule in rules:
        found += checker.rule(rule)
    for step_id in (*expected.values, *expected.unknown):
        found += checker.name("step", expected.key(step_id))
    if mistakes := loaded.mistakes(found):
        raise ScenarioError(mistakes)
    unmatched = _outcome(top.within("unmatched"))
    return Scenario(
        name=top.text("name") or name,
        branch=top.text("branch") or None,
        rules=tuple(_rule(each, unmatched) for each in rules),
        unmatched=unmatched,
        expected_run=cast("RunStatus | None", top.within("expect").text("run") or None),
        expected_steps=FrozenMap(
            {each: cast(Status, expected.text(each)) for each in expected.values}
        ),
    )


def _match(fields: Fields) -> Match:
    return frozenset((name, fields.text(name)) for name in fields.values)


def _rule(fields: Fields, unmatched: Outcome) -> ScenarioRule:
    outcomes = tuple(map(_outcome, fields.records("outcomes")))
    further = {
        "repeat-last": outcomes[-1],
        "unmatched": unmatched,
        "fail": Outcome(0, "the scenario has no outcome for this attempt"),
    }[fields.text("exhausted", "repeat-last")]
    return ScenarioRule(_match(fields.within("match")), (*outcomes, further))


def _outcome(fields: Fields) -> Outcome:
    fail = fields.scalar("fail")
    reason = fail.text if fail else None
    if fail and not fail.style:  # `fail: false` is no failure whose reason is "false".
        flag = BOOLEAN_WORDS.get(fail.text, fail.value)
        reason = None if flag is False else "the scenario says so" if flag is True else reason
    duration = fields.integer("duration")
    return Outcome(SECOND if duration is None else duration, reason)


class _Checker:
    """Holds names and matches against the plan's steps."""

    def __init__(self, plan: Plan) -> None:
        self._common: dict[Match, Match] = {}  # for a match, what all of its steps have
        for each in map(traits, plan.steps):
            for match in wider(each):
                self._common[match] = self._common.get(match, each) & each
        self._spellers = {
            "step": Speller(step.id for step in plan.steps),
            "provider": Speller(step.provider for step in plan.steps),
        }
        self._earlier: dict[Match, Span] = {}

    def name(self, field: str, node: Scalar | None) -> list[Diagnostic]:
        if node is None or frozenset([(field, node.text)]) in self._common:
            return []
        meant = self._spellers[field].closest(node.text)
        error = UnknownStepError if field == "step" else UnusedProviderError
        return [error(node.text, meant, at=node, fix=guess(node, meant))]

    def rule(self, rule: Fields) -> list[Diagnostic]:
        fields = rule.within("match")
        unknown = [each for name in self._spellers for each in self.name(name, fields.scalar(name))]
        if unknown or fields.node is None or len(fields.values) < len(fields.node.entries):
            return unknown
        match, at = _match(fields), fields.node
        if len(match) > 1 and match not in self._common:
            return [IdleRuleError(tuple(fields.values), at=at)]
        # A step has one provider, and a provider one capability. A wide rule may be a fallback.
        implied = match
        if fields.values.keys() & {"step", "provider"}:
            implied |= {trait for trait in self._common[match] if trait[0] != "step"}
        shadows = [self._earlier[each] for each in wider(implied) if each in self._earlier]
        self._earlier.setdefault(match, at)
        if not shadows:
            return []
        first = min(shadows, key=lambda span: span.use.start)
        return [ShadowedRuleError(at=at.use, related=(Related("this comes first", first.use),))]
