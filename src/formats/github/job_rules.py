"""The fields of a job that decide whether it runs, and GitHub's rules for them."""

import json
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from ...diagnostics.frozen import FrozenJson
from ...diagnostics.wording import Reason, join, quote
from .expressions.evaluator import Scope, value_or_unknown
from .expressions.templates import parse_condition, parse_template
from .expressions.tree import Node, references
from .expressions.values import Scalar, Value, truth, unknown, unknown_paths
from .triggers.events import TriggerEvent

Result: TypeAlias = Literal["succeeded", "failed", "skipped", "cancelled", "unknown"]
UNKNOWN_VALUE = "${{ ? }}"  # replaces a computed or redacted value in a plan


Ending: TypeAlias = Literal["succeeded", "failed", "unknown"]  # of a gate's script


class ScriptDecision(NamedTuple):
    """A branch of a gate's script. A target is an ending, or the index of an earlier decision."""

    expression: str
    cases: tuple[tuple[str, int | Ending], ...]  # the targets for some texts of the expression
    otherwise: int | Ending

    def target(self, text: str) -> int | Ending:
        return dict(self.cases).get(text, self.otherwise)

    @property
    def targets(self) -> set[int | Ending]:
        return {self.otherwise, *(target for _, target in self.cases)}


class GateStep(NamedTuple):
    """A step that can make a gate fail. Its condition and arguments may contain expressions."""

    form: Literal["commands", "alls-green", "results", "script", "unread"]
    condition: str
    # For `commands`, the script's lines other than `echo`. For `alls-green`, `allowed-skips` and
    # `allowed-failures`. For `results`, the accepted results. Otherwise empty.
    arguments: tuple[str, ...]
    decisions: tuple[ScriptDecision, ...] = ()  # for `script`. Evaluation starts at the last.

    @property
    def texts(self) -> list[str]:
        """The condition, and then all that may contain a `${{ }}`."""
        return [self.condition, *self.arguments, *(each.expression for each in self.decisions)]


class Gate(NamedTuple):
    steps: tuple[GateStep, ...]  # the steps that can make the job fail
    only_checks: bool  # whether the job is there to check its needs, and not to do work after that
    reads_results: bool
    can_fail: bool  # whether it was read, or has a command that is meant to fail the job
    affects_result: bool  # whether a simulation needs the steps


class JobData(NamedTuple):
    id: str
    needs: tuple[str, ...] = ()  # spelt as the jobs' ids are
    condition: str = ""
    continue_on_error: str = "false"  # or `true`, or an expression
    outputs: tuple[str, ...] | None = ()  # None if they are not known
    # Each leg's name, and the values that `continue_on_error` may read. Empty without a matrix,
    # and None if they are not known.
    legs: tuple[tuple[str, FrozenJson], ...] | None = ()
    fail_fast: str = "true"
    max_parallel: str = ""
    calls: str | None = None  # the path of a local workflow
    gate: tuple[GateStep, ...] | None = None  # None if no step looks at the results of its needs
    matrix: tuple[str, ...] = ()  # the expressions of its matrix that must not give an empty list
    recognised: Gate | None = None  # all that is known of its gate, which a plan does not store

    @property
    def is_gate(self) -> bool:
        """Whether the job is a gate whose result can be computed from the results of its needs."""
        return self.gate is not None and all(step.form != "unread" for step in self.gate)

    @property
    def gate_reads_event(self) -> bool:
        """Whether the gate's steps may read the `github` or the `inputs` context."""
        text = " ".join(text for step in self.gate or () for text in step.texts).lower()
        return "github" in text or "inputs" in text

    def expressions(self, inputs: Iterable[Scalar]) -> list[Node]:
        """Parses the job's expressions and those in `inputs`. Raises ExpressionError."""
        steps = self.gate or ()
        conditions = [self.condition, *(step.condition for step in steps)]
        values = [self.continue_on_error, self.fail_fast, *self.matrix, *inputs]
        values += [text for step in steps for text in step.texts[1:]]
        texts = [value for value in values if isinstance(value, str) and value != UNKNOWN_VALUE]
        return [
            *(parse_condition(text).written for text in conditions),
            *map(parse_template, texts),
        ]


Jobs: TypeAlias = Mapping[str, JobData]


# `unfailed` means that the job either succeeded or was skipped, but it is not known which.
VisibleResult: TypeAlias = Result | Literal["unfailed"]
Results: TypeAlias = Mapping[str, VisibleResult]

UNCERTAIN_RESULTS = ("unknown", "unfailed")
_WORDS = {
    "succeeded": "success",
    "failed": "failure",
    "skipped": "skipped",
    "cancelled": "cancelled",
}
ENDINGS = {"failed": "failed", "cancelled": "was cancelled", "skipped": "was skipped"}


class JobDecision(NamedTuple):
    """Whether a job runs (None if unknown), with the reason if it may not."""

    runs: bool | None
    reason: str = ""
    cause: str | None = None  # the ancestor that caused the skip or the uncertainty


class GateResult(NamedTuple):
    """The result of a gate that runs."""

    result: Result
    reason: str = ""
    cause: str | None = None  # the need that made the result unknown


def decide(job: JobData, jobs: Jobs, ancestors: Results, event: TriggerEvent) -> JobDecision:
    """Returns whether a job runs. Its expressions must be valid.

    `ancestors` maps job ids to their `visible_result`, earlier jobs first. It must include the
    job's needs, and the first ancestor with each distinct result. If the job `reads_beyond_needs`,
    it must include every ancestor.
    """
    condition = parse_condition(job.condition)
    if not condition.has_status_function and not condition.is_parsed_again:
        for result, ending in ENDINGS.items():
            if result in ancestors.values():
                cause = next(name for name, each in ancestors.items() if each == result)
                return JobDecision(False, f"{quote(cause)} {ending}", cause)
    scope = job_scope(job, jobs, ancestors, event)
    value = value_or_unknown(condition.tree, scope, event.values)
    runs = truth(value)
    if condition.is_parsed_again or (condition.form == "unconfirmed" and runs is False):
        return JobDecision(None, 'it is not confirmed how GitHub reads an "if" of this form')
    if len(ancestors) > len(job.needs) and reads_beyond_needs(job):
        wider = {**scope, "needs": needs_context(tuple(ancestors), jobs, ancestors)}
        runs_then = truth(value_or_unknown(condition.tree, wider, event.values))
        if runs is not None and runs_then is not runs:
            reason = 'it is not confirmed whether "needs" holds indirect ancestors here'
            return JobDecision(None, reason)
    if runs is None:
        return JobDecision(None, *why_unknown(unknown_paths(value), ancestors)[1:])
    if runs:
        return JobDecision(True)
    return JobDecision(False, f"its condition is false: {' '.join(job.condition.split())}")


def reads_beyond_needs(job: JobData) -> bool:
    """Whether a job's `if` reads the whole `needs` context, or a job that is no direct need."""
    own = set(map(str.lower, job.needs))
    chains = references(parse_condition(job.condition).written)
    return any(
        not names[1:] or names[1].text not in own for names in chains if names[0].text == "needs"
    )


def visible_result(
    job: JobData, result: Result, jobs: Jobs, ancestors: Results, event: TriggerEvent
) -> Result:
    """Returns a job's result as its dependants and the run see it, after `continue-on-error`.

    The `matrix` context is unknown here, because the caller does not say which leg failed.
    """
    if result != "failed" or job.continue_on_error == "false":
        return result
    continues = truth(setting_value(job.continue_on_error, job, jobs, ancestors, event, None))
    return "unknown" if continues is None else "succeeded" if continues else "failed"


def setting_value(
    text: str, job: JobData, jobs: Jobs, ancestors: Results, event: TriggerEvent, leg: Value
) -> Value:
    """Returns the value of a job's field that may read `needs` and `matrix`."""
    scope = {**event.contexts, "needs": needs_context(job.needs, jobs, ancestors)}
    scope["matrix"] = unknown("matrix") if leg is None else _leg_value(leg, "matrix")
    return value_or_unknown(parse_template(text), scope, event.values)


def _leg_value(value: Value, path: str) -> Value:
    if isinstance(value, Mapping):
        return {name: _leg_value(each, f"{path}.{name}") for name, each in value.items()}
    return unknown(path) if UNKNOWN_VALUE in json.dumps(value) else value


def job_scope(job: JobData, jobs: Jobs, ancestors: Results, event: TriggerEvent) -> Scope:
    """Returns the contexts and status functions that a job's `if` can read."""
    results = set(ancestors.values())
    scope = dict(event.contexts)
    if "needs" in job.condition.lower():
        scope["needs"] = needs_context(job.needs, jobs, ancestors)
    if results - {"succeeded", *UNCERTAIN_RESULTS} or results.isdisjoint(UNCERTAIN_RESULTS):
        scope["success()"] = results <= {"succeeded"}
    if "failed" in results or not results & {"unknown", "cancelled"}:
        scope["failure()"] = "failed" in results
    if "cancelled" not in results:
        scope["cancelled()"] = False
    return scope


@lru_cache(maxsize=4096)
def need_value(job_id: str, names: tuple[str, ...] | None, result: VisibleResult) -> Value:
    """Returns a job's entry in the `needs` context. `names` are those of its outputs."""
    path = f"needs.{job_id}"
    outputs: Value = {}
    if result != "skipped" and names is None:
        outputs = unknown(f"{path}.outputs", known={})
    elif result != "skipped":
        outputs = {name: unknown(f"{path}.outputs.{name}", prefix="") for name in names or ()}
    choices = ("success", "skipped") if result == "unfailed" else tuple(_WORDS.values())
    word = _WORDS.get(result) or unknown(f"{path}.result", choices=choices)
    return {"result": word, "outputs": outputs}


def needs_context(names: tuple[str, ...], jobs: Jobs, results: Results) -> Value:
    return {name: need_value(name, jobs[name].outputs, results[name]) for name in names}


def why_unknown(paths: tuple[str, ...], ancestors: Results) -> GateResult:
    """Explains an unknown result: names the values to `--set`, or else the uncertain ancestor."""
    results = {f"needs.{name.lower()}.result": name for name in ancestors}
    if settable := [path for path in paths if path not in results and not path.endswith("()")]:
        flags = join(f"--set {path}=VALUE" for path in settable)
        return GateResult("unknown", Reason(f"it depends on {flags}", paths=settable))
    for name in (*(results[path] for path in paths if path in results), *ancestors):
        if ancestors[name] in UNCERTAIN_RESULTS:
            return GateResult("unknown", f"it is not known how {quote(name)} ends", name)
        if ancestors[name] == "cancelled":
            reason = f"it is not confirmed what follows once {quote(name)} is cancelled"
            return GateResult("unknown", reason)
    return GateResult("unknown", "it has an expression that cannot be evaluated here")
