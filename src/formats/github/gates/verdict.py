"""Works out whether a gate passes, given the results of its needs."""

import json
import re
from collections.abc import Sequence

from ....diagnostics.wording import join, quote
from ..expressions.evaluator import Scope, value_or_unknown
from ..expressions.templates import parse_condition, parse_template
from ..expressions.values import Unknown, Value, shared, to_text, truth, unknown_paths
from ..job_rules import (
    ENDINGS,
    UNCERTAIN_RESULTS,
    Ending,
    GateResult,
    GateStep,
    JobData,
    Jobs,
    Results,
    ScriptDecision,
    VisibleResult,
    needs_context,
    why_unknown,
)
from ..triggers.events import TriggerEvent


def verdict(job: JobData, jobs: Jobs, ancestors: Results, event: TriggerEvent) -> GateResult:
    """Returns a gate's result, assuming that it runs. A job without gate steps succeeds."""
    if not job.gate:
        return GateResult("succeeded")
    needs = {name: ancestors[name] for name in job.needs}
    scope = dict(event.contexts)
    # A cancelled need may have timed out, or the whole run may be cancelled.
    if "cancelled" not in needs.values():
        scope["cancelled()"] = False
    scope |= {"needs": needs_context(job.needs, jobs, needs), "success()": True, "failure()": False}
    doubt = None
    for step in job.gate:
        condition = parse_condition(step.condition)
        value = value_or_unknown(condition.tree, scope, event.values)
        runs = truth(value)
        if condition.is_parsed_again or (condition.form == "unconfirmed" and not runs):
            runs = None
        if runs is False:
            continue
        ending = _evaluate_step(step, needs, scope, event)
        if ending.result == "failed" and runs:
            return ending
        if ending.result != "succeeded":
            doubt = doubt or (ending if runs else why_unknown(unknown_paths(value), needs))
    return doubt or GateResult("succeeded")


def _evaluate_step(step: GateStep, needs: Results, scope: Scope, event: TriggerEvent) -> GateResult:
    if step.form == "script":
        return _evaluate_script(step.decisions, needs, scope, event)
    trees = map(parse_template, step.arguments)
    values = [value_or_unknown(tree, scope, event.values) for tree in trees]
    if step.form == "commands":
        return _evaluate_commands(values, needs)
    if step.form == "unread":
        return _evaluate_unread(needs)
    # The jobs that may skip and those that may fail. An unknown list may hold every job, or none.
    least = [set() if isinstance(value, Unknown) else _names(value) for value in values]
    most = [set(needs) if isinstance(value, Unknown) else _names(value) for value in values]
    if step.form == "results":
        least = most = [set(needs) if "skipped" in step.arguments else set(), set()]
    answers = {
        name: shared(_accepts(name, result, *lists) for lists in (least, most))
        for name, result in needs.items()
        if result != "succeeded"
    }
    for name, accepted in answers.items():
        if accepted is False:
            return GateResult("failed", f"{quote(name)} {ENDINGS[needs[name]]}")
    if None in answers.values():
        open_needs = {name: needs[name] for name, answer in answers.items() if answer is None}
        return why_unknown(unknown_paths(*values), open_needs)
    return GateResult("succeeded")


def _evaluate_script(
    decisions: Sequence[ScriptDecision], needs: Results, scope: Scope, event: TriggerEvent
) -> GateResult:
    """Follows a script's decisions. For an unknown value it follows every possible branch."""
    reached: set[int | Ending] = {len(decisions) - 1}
    values = []
    for index, decision in reversed(list(enumerate(decisions))):
        if index in reached:
            value = value_or_unknown(parse_template(decision.expression), scope, event.values)
            values.append(value)
            reached |= _branches(decision, value)
    endings = {each for each in reached if isinstance(each, str)}
    if endings == {"succeeded"}:
        return GateResult("succeeded")
    if endings == {"failed"}:
        causes = [f"{quote(name)} {ENDINGS[end]}" for name, end in needs.items() if end in ENDINGS]
        when = f" when {join(causes[:3])}" if causes else ""
        return GateResult("failed", f"its script fails{when}")
    if "unknown" in endings and "failed" not in endings:
        return _evaluate_unread(needs)
    return why_unknown(unknown_paths(*values), needs)


def _branches(decision: ScriptDecision, value: Value) -> set[int | Ending]:
    if isinstance(value, Unknown):
        return {decision.target(to_text(each)) for each in value.choices} or decision.targets
    text = to_text(value)
    # These characters could end the quotes around the value, and so change the script.
    return {"failed", "succeeded"} if re.search(r"""["'`$\\]""", text) else {decision.target(text)}


def _evaluate_unread(needs: Results) -> GateResult:
    for name, result in needs.items():
        if result in ENDINGS:
            reason = f"{quote(name)} {ENDINGS[result]}, and only running its steps would tell"
            return GateResult("unknown", f"{reason} what they make of that")
    is_uncertain = set(needs.values()) - {"succeeded"}
    return why_unknown((), needs) if is_uncertain else GateResult("succeeded")


def _accepts(name: str, result: VisibleResult, skips: set[str], failures: set[str]) -> bool | None:
    """Whether alls-green accepts a result. None if that is unknown, or the job is in both lists."""
    if result in ("skipped", "unfailed") and name in skips:
        return True
    if name in failures:
        return None if name in skips else True
    return None if result in UNCERTAIN_RESULTS else False


def _names(value: Value) -> set[str]:
    """Parses a list of jobs for alls-green, which is either JSON or separated by commas."""
    text = to_text(value)
    try:
        return set(map(str, json.loads(text)))
    except (ValueError, TypeError, RecursionError):
        return {name.strip() for name in text.split(",")}


def _evaluate_commands(lines: list[Value], needs: Results) -> GateResult:
    for line in lines:
        if isinstance(line, Unknown):
            return why_unknown(line.paths, needs)
        command = " ".join(to_text(line).split())
        if command in ("exit", "exit 0"):
            break
        if re.fullmatch(r"false|exit (?:[1-9][0-9]?|1[0-9][0-9]|255)", command):
            return GateResult("failed", f"it runs {quote(command)}")
        if command != "true":
            return GateResult("unknown", "it runs a command that is not known")
    return GateResult("succeeded")
