"""Answers the scheduler's questions by GitHub's rules: which jobs run, and how they end."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from operator import attrgetter
from typing import NamedTuple

from ....diagnostics.wording import Reason, quote, quote_all
from ....execution.events import RunStatus, Status
from ....execution.rules import StepResult
from ..expressions.values import Scalar, Unknown, Value, to_text, truth, unknown, unknown_paths
from ..gates.verdict import verdict
from ..job_rules import (
    UNCERTAIN_RESULTS,
    UNKNOWN_VALUE,
    JobData,
    JobDecision,
    VisibleResult,
    decide,
    setting_value,
    why_unknown,
)
from ..matrix import gives_no_legs
from ..triggers.events import TriggerEvent
from .layout import JobRun, Layout, LegRun, WorkflowRun
from .trigger import start_of

# The combined result of several legs or jobs is the first of these that any of them has.
_PRECEDENCE: tuple[VisibleResult, ...] = (
    "failed",
    "unknown",
    "cancelled",
    "succeeded",
    "unfailed",
    "skipped",
)
_RANK = attrgetter("rank")
_ALL_SKIPPED = "it is not confirmed how a job ends if all that it calls are skipped"
_EMPTY_MATRIX = "its matrix is empty, which GitHub refuses"
_FROM_ABOVE = "it is not confirmed whether {} reaches into a called workflow"


class _JobEnd(NamedTuple):
    """How a job or a leg ends, as its dependants see it."""

    seen: VisibleResult
    reason: str = ""
    doubt: str = ""  # the root cause, if the result is unknown


class JobReferee:
    """The referee of one run.

    `will_fail` holds the steps that fail or are cancelled if they run. `failing` holds the names
    given to `--fail`.
    """

    def __init__(
        self,
        layout: Layout,
        event: TriggerEvent,
        will_fail: Collection[str],
        failing: Collection[str],
    ) -> None:
        self._layout, self._event = layout, event
        self._will_fail, self._failing = will_fail, failing
        self._start = start_of(layout.stored.triggers, event)
        self._ends: dict[str, _JobEnd] = {}  # of the steps, before `continue-on-error`
        self._stopped: dict[str, StepResult] = {}  # the steps that fail-fast stopped
        self._ended = Counter[LegRun]()  # how many steps of each leg have ended
        self._allowed_failures: list[str] = []
        # Caching is safe: each is first called only after all of its dependencies have ended.
        self._decision, self._event_in = cache(self._decide), cache(self._called_event)
        self._job_end, self._leg_end = cache(self._end_job), cache(self._end_leg)
        self._first_ancestors = cache(self._find_first_ancestors)

    def before_start(self, step: str) -> StepResult | None:
        if step in self._stopped:
            return self._stopped[step]
        job = self._layout.legs[step].job
        decision = self._decision(job)
        if decision.runs is False:
            end = _JobEnd("skipped", decision.reason)
        else:
            end = self._if_it_runs(step, job)
        if decision.runs is None:
            seen: VisibleResult = "unfailed" if end.seen == "succeeded" else "unknown"
            end = self._uncertain_end(seen, job, decision.reason, decision.cause)
        elif decision.runs and (end.seen == "succeeded" or step in self._will_fail):
            return None
        self._ends[step] = end
        return _ruling(end)

    def step_ended(self, step: str, status: Status) -> Mapping[str, StepResult]:
        assert status != "not-run"
        assert status != "waiting"
        reason = (self._stopped[step].reason or "") if step in self._stopped else ""
        self._ends.setdefault(step, _JobEnd(status, reason, reason))
        stopped: dict[str, StepResult] = {}
        for leg in _enclosing(self._layout.legs[step]):
            self._ended[leg] += 1
            if self._ended[leg] == len(leg.steps) and (ruling := self._fail_fast(leg)):
                others = (name for each in leg.job.legs for name in each.steps)
                stopped |= {
                    n: ruling for n in others if n not in self._ends and n not in self._stopped
                }
        self._stopped |= stopped
        return stopped

    def group_end(self, group: str) -> StepResult:
        leg = self._layout.legs.get(group)
        return _ruling(self._own_end(leg) if leg else self._job_end(self._layout.jobs[group]))

    def run_end(self) -> tuple[RunStatus, str | None]:
        if not self._start.started:
            return "unknown" if self._start.started is None else "skipped", self._start.reason
        ends = {job.name: self._job_end(job) for job in self._layout.main.jobs.values()}
        end = _combine(ends)
        cancelled = [name for name, each in ends.items() if each.seen == "cancelled"]
        if cancelled and end.seen != "failed":
            return "failed", f"{quote(cancelled[0])} was cancelled"
        if end.seen in ("failed", *UNCERTAIN_RESULTS):  # `unfailed`: no job is known to run.
            return "failed" if end.seen == "failed" else "unknown", end.reason
        allowed = self._allowed_failures
        excuse = f"continue-on-error excuses {quote_all(allowed)}" if allowed else ""
        return "succeeded", "; ".join(filter(None, [excuse, self._start.reason])) or None

    def _decide(self, job: JobRun) -> JobDecision:
        caller = job.call.caller
        if caller is None and not self._start.started:
            lead = "does not start" if self._start.started is False else "may not start"
            outer = JobDecision(self._start.started, f"the workflow {lead}: {self._start.reason}")
        else:
            outer = self._decision(caller.job) if caller else JobDecision(True)
        if outer.runs is False:
            return outer
        if caller and self._has_empty_matrix(caller.job):
            return JobDecision(False, f"the matrix of {quote(caller.job.name)} is empty")
        jobs, event = job.call.workflow.jobs, self._event_in(job.call)
        ancestors = self._ancestors(job)
        decision = decide(job.data, jobs, ancestors, event)
        for name, seen in self._caller_ancestors(job):
            key = f"/{name}"  # No job of this workflow has that id.
            wider = decide(job.data, {**jobs, key: JobData(key)}, {key: seen, **ancestors}, event)
            if decision.runs is not None and wider.runs is not decision.runs:
                decision = JobDecision(None, _FROM_ABOVE.format(f"the result of {quote(name)}"))
        if outer.runs is None and decision.runs is not False:
            doubt = caller and self._uncertain_end("unknown", caller.job, outer.reason, outer.cause)
            return JobDecision(None, doubt.reason if doubt else outer.reason)
        return decision

    def _caller_ancestors(self, job: JobRun) -> list[tuple[str, VisibleResult]]:
        """Returns one ancestor of the job's callers for each result that may reach the job.

        A caller that runs after a failure does start its jobs: failure notifiers rely on it.
        """
        above = (self._first_ancestors(leg.job) for leg in _enclosing(job.call.caller))
        names = {seen: a.name for each in above if "failed" not in each for seen, a in each.items()}
        return [(name, seen) for seen, name in names.items() if seen != "succeeded"]

    def _find_first_ancestors(self, job: JobRun) -> dict[VisibleResult, JobRun]:
        """Returns the job's first ancestor with each result."""
        needs = [job.call.jobs[name] for name in job.data.needs]
        earlier = {
            *needs,
            *(each for need in needs for each in self._first_ancestors(need).values()),
        }
        return {self._job_end(each).seen: each for each in sorted(earlier, key=_RANK, reverse=True)}

    def _ancestors(self, job: JobRun) -> dict[str, VisibleResult]:
        """Returns the ancestors' results that `decide` needs for this job."""
        ancestors = sorted({*job.reads, *self._first_ancestors(job).values()}, key=_RANK)
        return {each.data.id: self._job_end(each).seen for each in ancestors}

    def _if_it_runs(self, step: str, job: JobRun) -> _JobEnd:
        if self._has_empty_matrix(job):
            return _JobEnd("failed", _EMPTY_MATRIX)
        if step in self._will_fail or job.data.gate is None:
            return _JobEnd("failed" if step in self._will_fail else "succeeded")
        call = job.call
        ending = verdict(job.data, call.workflow.jobs, self._ancestors(job), self._event_in(call))
        if ending.result == "unknown":
            return self._uncertain_end("unknown", job, ending.reason, ending.cause)
        return _JobEnd(ending.result, ending.reason)

    def _has_empty_matrix(self, job: JobRun) -> bool:
        return any(gives_no_legs(self._value(text, job.legs[0])) for text in job.data.matrix)

    def _uncertain_end(
        self, seen: VisibleResult, job: JobRun, reason: str, cause: str | None
    ) -> _JobEnd:
        """Returns an unknown result.

        If an ancestor caused it, adds the root cause to the reason.
        """
        root = self._job_end(job.call.jobs[cause]).doubt if cause else ""
        return _JobEnd(seen, Reason(reason, ": ", root) if root else reason, root or reason)

    def _own_end(self, leg: LegRun) -> _JobEnd:
        """Returns how a leg ends, before its `continue-on-error`."""
        if leg.inner is None:
            return self._ends[leg.name]
        decision = self._decision(leg.job)
        end = _combine({job.name: self._job_end(job) for job in leg.inner.jobs.values()})
        if decision.runs is False or end.seen in ("failed", "cancelled"):
            return end
        is_made_to_fail = leg.name in self._failing or leg.job.name in self._failing
        is_empty = self._has_empty_matrix(leg.job)
        if decision.runs is None:
            seen: VisibleResult = (
                "unknown" if is_made_to_fail or is_empty or end.seen == "unknown" else "unfailed"
            )
            return self._uncertain_end(seen, leg.job, decision.reason, decision.cause)
        if is_made_to_fail or is_empty:
            return _JobEnd("failed", _EMPTY_MATRIX if is_empty else "made to fail")
        return _JobEnd("unfailed", _ALL_SKIPPED, _ALL_SKIPPED) if end.seen == "skipped" else end

    def _end_leg(self, leg: LegRun) -> _JobEnd:
        end = self._own_end(leg)
        if end.seen not in ("failed", "unknown"):
            return end
        continues = self._setting(leg.job.data.continue_on_error, leg)
        if end.seen == "unknown":
            return end._replace(seen="unfailed") if truth(continues) else end
        if truth(continues) is None:
            doubt = Reason("its continue-on-error is not known: ", _why(continues))
            return _JobEnd("unknown", doubt, doubt)
        if truth(continues):
            self._allowed_failures.append(leg.name)
            return _JobEnd("succeeded")
        return end

    def _end_job(self, job: JobRun) -> _JobEnd:
        if not job.data.legs:
            return self._leg_end(job.legs[0])
        end = _combine({leg.name: self._leg_end(leg) for leg in job.legs})
        if self._decision(job).runs is None and end.seen == "unfailed":
            return self._leg_end(job.legs[0])
        return end

    def _fail_fast(self, leg: LegRun) -> StepResult | None:
        """Returns the ruling for the job's other legs if this leg cancels them, or may do so."""
        if len(leg.job.legs) == 1 or (own := self._own_end(leg).seen) not in ("failed", "unknown"):
            return None
        end, is_on = self._leg_end(leg), self._setting(leg.job.data.fail_fast, leg)
        if end.seen in ("succeeded", "unfailed") or truth(is_on) is False:
            return None
        name, failed = quote(leg.name), f"{quote(leg.name)} failed, and "
        if own == "unknown":
            return StepResult("unknown", Reason(f"{name} may fail and cancel it: ", end.doubt))
        if end.seen == "unknown":
            return StepResult("unknown", Reason(failed, end.doubt))
        if truth(is_on) is None:
            return StepResult("unknown", Reason(failed, "fail-fast is not known: ", _why(is_on)))
        return StepResult("cancelled", f"{failed}fail-fast is on")

    def _setting(self, text: str, leg: LegRun) -> Value:
        """Evaluates a boolean field that may be an expression."""
        return text == "true" if text in ("true", "false") else self._value(text, leg)

    def _value(self, text: str, leg: LegRun) -> Value:
        job, call = leg.job, leg.job.call
        ancestors, event = self._ancestors(job), self._event_in(call)
        return setting_value(text, job.data, call.workflow.jobs, ancestors, event, leg.values)

    def _called_event(self, call: WorkflowRun) -> TriggerEvent:
        """Returns the event as a called workflow sees it, with its caller's inputs."""
        if (caller := call.caller) is None:
            return self._event
        defaults = call.workflow.defaults

        def value(name: str, given: Scalar) -> Value:
            if given == UNKNOWN_VALUE:
                return unknown(f"inputs.{name}")
            result = self._value(given, caller) if isinstance(given, str) else given
            is_text = isinstance(default := defaults.get(name), str) and "${{" not in default
            return to_text(result) if is_text and not isinstance(result, Unknown) else result

        passes = caller.job.call.workflow.passes[caller.job.data.id]
        known = {name: value(name, given) for name, given in {**defaults, **passes}.items()}
        return self._event._replace(inputs=Unknown(("inputs",), None, True, None, known))


def _enclosing(leg: LegRun | None) -> Iterator[LegRun]:
    """Yields a leg, and then those whose calls it is part of."""
    while leg:
        yield leg
        leg = leg.job.call.caller


def _combine(ends: Mapping[str, _JobEnd]) -> _JobEnd:
    results = {end.seen for end in ends.values()}
    seen: VisibleResult = min(results, key=_PRECEDENCE.index, default="skipped")
    names = [name for name, end in ends.items() if end.seen == seen]
    if seen == "succeeded" or not names:
        return _JobEnd(seen)
    first = ends[names[0]]
    if seen in UNCERTAIN_RESULTS:
        lead = f"it is not known how {quote(names[0])} ends: "
        return first._replace(reason=Reason(lead, first.doubt))
    return _JobEnd(seen, f"{quote_all(names)} failed") if seen == "failed" else first


def _ruling(end: _JobEnd) -> StepResult:
    return StepResult("unknown" if end.seen == "unfailed" else end.seen, end.reason or None)


def _why(value: Value) -> str:
    return why_unknown(unknown_paths(value), {}).reason
