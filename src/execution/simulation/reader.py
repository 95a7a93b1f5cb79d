"""Reads a scenario file, and finds every mistake in it."""

from collections.abc import Iterator
from typing import cast

from ...diagnostics import Diagnostic, Related, ScenarioError
from ...diagnostics.frozen import FrozenMap
from ...diagnostics.source import Span
from ...diagnostics.spelling import Speller
from ...plan.growth import as_compiled
from ...plan.model import Plan
from ...syntax.shapes.codes import InvalidValueError
from ...syntax.shapes.durations import SECOND
from ...syntax.shapes.loader import load
from ...syntax.shapes.validated import Fields
from ...syntax.yaml.edits import guess
from ...syntax.yaml.nodes import Scalar, is_null
from ...syntax.yaml.scalars import BOOLEAN_WORDS
from ..events import RunStatus, Status
from .codes import (
    EmptyMatchError,
    EmptyPatternError,
    ShadowedRuleError,
    UnknownStepError,
    UnusedCapabilityError,
    UnusedProviderError,
)
from .scenario import Match, Outcome, Scenario, ScenarioRule, Selector, subsets, traits
from .setup import SimulatedFormat, Simulator
from .shape import SCENARIO

_UNKNOWN = {
    "step": UnknownStepError,
    "provider": UnusedProviderError,
    "capability": UnusedCapabilityError,
}


def check_scenario(content: bytes | str, name: str) -> list[Diagnostic]:
    """Returns the mistakes in a scenario that show without a plan."""
    loaded = load(content, name, "scenario", SCENARIO)
    return loaded.mistakes(_own_mistakes(loaded.fields))


def read_scenario(content: bytes | str, name: str, plan: Plan, format: SimulatedFormat) -> Scenario:
    """Returns a scenario. Raises ScenarioError if it is broken, or does not fit the plan."""
    loaded = load(content, name, "scenario", SCENARIO)
    top, simulator = loaded.fields, format.simulator(as_compiled(plan))
    misfits = [*_ScenarioChecker(simulator).mistakes(top), *simulator.mistakes(top)]
    if mistakes := loaded.mistakes([*_own_mistakes(top), *misfits]):
        raise ScenarioError(mistakes)
    unmatched, parameters = _outcome(top.within("unmatched")), top.within("set")
    expected = top.within("expect").within("steps")
    statuses = {each: _one_or_several(expected, each) for each in expected.values}
    return Scenario(
        name=top.text("name") or name,
        branch=_one_or_several(top, "branch") or None,
        rules=tuple(_rule(each, unmatched) for each in top.records("rules")),
        unmatched=unmatched,
        expected_run=cast("RunStatus | None", top.within("expect").text("run") or None),
        expected_steps=cast("FrozenMap[Status | tuple[Status, ...]]", FrozenMap(statuses)),
        fail_each=_match_of(top.within("failEach")) if "failEach" in top.values else None,
        parameters=FrozenMap({each: parameters.text(each) for each in parameters.values}),
        event=_one_or_several(top, "event") or None,
        default_branch=top.text("defaultBranch") or None,
        tag=top.text("tag") or None,
        changed=tuple(each.text for each in top.scalars("changed")) or None,
    )


def _own_mistakes(top: Fields) -> Iterator[Diagnostic]:
    """Yields the mistakes that need no plan and that the shape check misses."""
    # If an empty `failEach:` were ignored, the scenario would pass without failing any step.
    if top.node and "failEach" in top.node.entries and is_null(top.written("failEach")):
        advice = f"write it like this: {SCENARIO.fields['failEach'].example}"
        at = top.key("failEach")
        yield InvalidValueError("failEach", None, "has no value", None, advice, at=at)
    if "tag" in top.values and "branch" in top.values:
        problem, advice = 'is given beside "branch"', "keep one, or write a scenario for each"
        yield InvalidValueError("tag", None, problem, None, advice, at=top.key("tag"))
    outcomes = [each for rule in top.records("rules") for each in rule.records("outcomes")]
    for fields in (*outcomes, top.within("unmatched")):
        endings = [name for name in ("fail", "cancel") if _reason(fields, name) is not None]
        for name in (endings + ["output"] * ("output" in fields.values))[1:]:
            ending = "fails" if endings[0] == "fail" else "is cancelled"
            problem = f"is given for an attempt that {ending}"
            advice = f'keep "{name}" or "{endings[0]}"'
            yield InvalidValueError(name, None, problem, None, advice, at=fields.key(name))


def _one_or_several(fields: Fields, name: str) -> str | tuple[str, ...]:
    """Returns the distinct texts of a list or, if there is only one, that text."""
    texts = tuple(dict.fromkeys(each.text for each in fields.scalars(name)))
    return texts[0] if len(texts) == 1 else texts


def _rule(fields: Fields, unmatched: Outcome) -> ScenarioRule:
    outcomes = tuple(map(_outcome, fields.records("outcomes")))
    further = {
        "repeat-last": outcomes[-1],
        "unmatched": unmatched,
        "fail": Outcome(0, "the scenario has no outcome for this attempt"),
    }[fields.text("exhausted", "repeat-last")]
    return ScenarioRule(_match_of(fields.within("match")), (*outcomes, further))


def _outcome(fields: Fields) -> Outcome:
    output, duration = fields.scalar("output"), fields.integer("duration")
    cancel = _reason(fields, "cancel")
    return Outcome(
        SECOND if duration is None else duration,
        _reason(fields, "fail") if cancel is None else cancel,
        output.text if output else None,
        cancel is not None,
    )


def _reason(fields: Fields, name: str) -> str | None:
    """Returns the text of `fail` or `cancel`. An unquoted true or false is a switch instead."""
    if (node := fields.scalar(name)) is None:
        return None
    flag = None if node.style else BOOLEAN_WORDS.get(node.text, node.value)
    return None if flag is False else "the scenario says so" if flag is True else node.text


def _match_of(fields: Fields) -> Match:
    return frozenset((name, fields.text(name)) for name in fields.values)


def _is_complete(fields: Fields) -> bool:
    """Whether a match is there, with no broken field."""
    return fields.node is not None and len(fields.values) == len(fields.node.entries)


class _ScenarioChecker:
    """Checks names and matches against a plan. It remembers the rules, to find shadowed ones."""

    def __init__(self, simulator: Simulator) -> None:
        plan, self._capabilities = simulator.plan, simulator.capabilities
        self._plan, self._selector = plan, Selector(plan)
        self._spellers = {
            "step": Speller(self._selector.names),
            "provider": Speller(step.provider for step in plan.steps),
            "capability": Speller(step.capability or "" for step in plan.steps),
        }
        self._by_match: dict[Match, Span] = {}  # the first rule that has the match
        self._by_step: dict[str, Span] = {}  # the first rule that matches the step

    def mistakes(self, top: Fields) -> Iterator[Diagnostic]:
        for rule in top.records("rules"):
            yield from self._rule(rule.within("match"))
        yield from self._match(top.within("failEach"))
        expected = top.within("expect").within("steps")
        for name in expected.values | expected.unknown:
            yield from self._name("step", expected.key(name))

    def _name(self, field: str, node: Scalar | None) -> list[Diagnostic]:
        """Returns an error if no step has this value of the field."""
        if node is None:
            return []
        match = frozenset([(field, node.text)])
        if self._selector.matching(match) or self._selector.may_match_added(match):
            return []
        if field == "step" and self._selector.is_pattern(node.text):
            return [EmptyPatternError(node.text, at=node)]
        meant = self._spellers[field].closest(node.text)
        return [_UNKNOWN[field](node.text, meant, at=node, fix=guess(node, meant))]

    def _match(self, fields: Fields) -> list[Diagnostic]:
        """Returns the errors of a match that fits no step."""
        errors = [error for field in _UNKNOWN for error in self._name(field, fields.scalar(field))]
        match, selector = _match_of(fields), self._selector
        if errors or not _is_complete(fields):
            return errors
        if selector.matching(match) or selector.may_match_added(match):
            return []
        assert fields.node is not None
        return [EmptyMatchError(tuple(fields.values), at=fields.node)] if fields.values else []

    def _rule(self, fields: Fields) -> list[Diagnostic]:
        """Returns the errors of the next rule's match."""
        # No step has to use a built-in capability.
        is_general = (
            list(fields.values) == ["capability"]
            and fields.text("capability") in self._capabilities
        )
        errors = [] if is_general else self._match(fields)
        if errors or fields.node is None or not _is_complete(fields):
            return errors
        match, at = _match_of(fields), fields.node
        earlier = self._shadows(match)
        if match not in self._by_match:
            self._by_match[match] = at
            for step in self._selector.matching(match):
                self._by_step.setdefault(step, at)
        if not earlier:
            return []
        first = min(earlier, key=lambda span: span.use.start)
        return [ShadowedRuleError(at=at.use, related=(Related("this comes first", first.use),))]

    def _shadows(self, match: Match) -> list[Span]:
        """Returns the earlier rules that shadow a match completely, or none if it can apply."""
        if match in self._by_match:
            return [self._by_match[match]]
        # Steps that a run may add are unknown, so only the match itself can be compared.
        is_closed = not self._selector.may_match_added(match)
        fields, steps = dict(match), self._selector.matching(match)
        if is_closed and "step" in fields:
            is_covered = all(step in self._by_step for step in steps)
            return [self._by_step[step] for step in steps] if is_covered else []
        # A broad rule may be a fallback for future steps, so count only the rules that it implies.
        if is_closed and "provider" in fields:
            shared = frozenset.intersection(*(traits(self._plan.step(step)) for step in steps))
            match |= {trait for trait in shared if trait[0] == "capability"}
        return [self._by_match[each] for each in subsets(match) if each in self._by_match]
