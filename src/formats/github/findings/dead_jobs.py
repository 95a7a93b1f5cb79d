"""`never-runs` for jobs: finds the jobs that are skipped on every trigger."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ....diagnostics import Diagnostic, Related
from ....diagnostics.wording import join, printable, quote, quote_all
from ....syntax.yaml.nodes import Mapping, Sequence, descend, text_of
from ..expressions.evaluator import Scope, is_false, value_or_unknown
from ..expressions.solver import Goal, SearchBudget, refutes
from ..expressions.templates import parse_condition
from ..expressions.tree import Constant, literal_test, logical_parts, path_of, references
from ..expressions.values import truth, unknown_paths
from ..job_rules import JobData, Results, needs_context
from ..stages.references import may_have_output
from ..triggers.events import PULL_REQUEST_EVENTS, TriggerEvent, scopes_of
from .case_finder import CaseFinder
from .codes import DeadTriggerWarning, JobNeverRunsWarning
from .valid_jobs import ValidJobs

_BUDGET = 15_000
_SOLVER_STEPS = 1_500
_MAX_BLAMED = 8


class _Skip(NamedTuple):
    """Why a job is skipped: because of `ancestors`, or if that is empty, its own condition."""

    ancestors: tuple[str, ...] = ()
    is_conflict: bool = False  # whether the ancestors can run, but never together with this job


class _Requirement(NamedTuple):
    """A job's condition in one scope."""

    goal: Goal
    paths: tuple[str, ...]  # of the unknowns on which it depends
    is_impossible: bool


def dead_jobs(valid: ValidJobs) -> Iterator[Diagnostic]:
    """Yields a warning for the first job of each chain that never runs, and for idle triggers."""
    runs, finder = _analyses(valid), CaseFinder(valid)
    dead: set[str] = set()
    for job in valid.jobs.values():
        if all(run.skip(job.id) for _, run in runs):
            is_deliberate = is_false(parse_condition(job.condition).written, {})
            if not is_deliberate and dead.isdisjoint(valid.ancestors(job.id)):
                skips = [(name, run.skip(job.id) or _Skip()) for name, run in runs]
                yield _warning(valid, finder, job, skips)
            dead.add(job.id)
        elif job.needs and dead.isdisjoint(valid.ancestors(job.id)):
            for event in _named_events(job):
                own = [run.skip(job.id) for name, run in runs if name == event]
                if own and all(own) and (skip := next((s for s in own if s and s.ancestors), None)):
                    yield _warning(valid, finder, job, [(event, skip)], event)
                    dead.add(job.id)
                    break
    if not dead and len(valid.jobs) == len(valid.workflow.jobs) > 0:
        yield from _idle_triggers(valid, runs)


def _analyses(valid: ValidJobs) -> list[tuple[str, "_SkipAnalysis"]]:
    """Returns pairs of an event and an analysis. Together they cover every possible run."""
    budget = SearchBudget(_BUDGET)
    conditions = " ".join(job.condition for job in valid.jobs.values()).lower()
    if re.search("event|ref|inputs", conditions):
        scopes = scopes_of(valid.triggers)
        return [(name, _SkipAnalysis(valid, scope, budget)) for name, scope in scopes]
    analysis = _SkipAnalysis(valid, {}, budget)  # No condition tells the events apart.
    return [(name, analysis) for name in valid.triggers]


def _named_events(job: JobData) -> Iterator[str]:
    """Yields each event for which the job's `if` asks with `github.event_name == 'NAME'`."""
    for test, wanted in logical_parts(parse_condition(job.condition).written):
        match literal_test(test):
            case subject, operator, Constant(str(name)) if wanted == (operator == "=="):
                if path_of(subject) == "github.event_name":
                    yield name.lower()


def _idle_triggers(
    valid: ValidJobs, runs: list[tuple[str, "_SkipAnalysis"]]
) -> Iterator[Diagnostic]:
    """Yields a warning for each trigger on which every job is skipped."""
    for event in valid.triggers:
        own = [run for name, run in runs if name == event]
        # Skipped jobs satisfy required checks, so a workflow may start for that alone.
        if event in PULL_REQUEST_EVENTS or not all(r.skip(n) for r in own for n in valid.jobs):
            continue
        at = on = descend(valid.workflow.root, ["on"])
        if isinstance(on, Mapping):
            at = on.entries[event][0]
        elif isinstance(on, Sequence):
            at = next(item for item in on.items if text_of(item) == event)
        advice = 'allow the event in the "if" of a job, or remove the trigger'
        if example := next((each for each in valid.events if each.name == event), None):
            advice += f". To see it: {valid.replay(example)}"
        yield DeadTriggerWarning(
            event, _case="runs nothing: it skips every job", _advice=advice, at=at
        )


def _warning(
    valid: ValidJobs,
    finder: CaseFinder,
    job: JobData,
    skips: list[tuple[str, _Skip]],
    only_on: str = "",
) -> Diagnostic:
    by_skip: dict[_Skip, dict[str, None]] = {}
    for name, skip in skips:
        by_skip.setdefault(skip, {})[printable(name)] = None
    clauses, said = [], set[str]()
    for skip, names in sorted(by_skip.items(), key=lambda item: not item[0].ancestors):
        why = "its condition is false"
        if skip.is_conflict:
            why = f"it needs {quote_all(skip.ancestors)} to run, and the conditions cannot all hold"
        elif skip.ancestors:
            why = f"{quote(skip.ancestors[0])} is skipped, and that skips it"
        events = join((f"any other {name}" if name in said else name for name in names), "or")
        clauses.append(why if only_on else f"on {events}, {why}")
        said.update(names)
    blamed = list(dict.fromkeys(name for skip in by_skip for name in skip.ancestors))
    advice = "change the condition or the triggers, or remove the job"
    if blamed:
        advice = 'to run it after a skipped job, begin its "if" with "!failure() && !cancelled()"'
    elif "needs" in job.condition and not parse_condition(job.condition).has_status_function:
        advice = f'without "always()" or "failure()" it runs only if its needs succeed; {advice}'
    elif re.search(r"(?<![.\w])inputs\.[\w-]+ *== *'(?:true|false)'", job.condition):
        advice += "; a boolean input does not equal the text 'true' or 'false'"
    if event := _example_event(valid, finder, job, only_on):
        advice += f". To see it: {valid.replay(event)}"
    related = tuple(
        Related(f"the condition of {quote(name)}", node)
        for name in blamed[:5]
        if (node := valid.written[name].condition)
    )
    written = valid.written[job.id]
    at = written.condition or written.key
    case = "; ".join(clauses)
    return JobNeverRunsWarning(
        job.id, "if", _case=case, _advice=advice, _event=only_on, at=at, related=related
    )


def _example_event(
    valid: ValidJobs, finder: CaseFinder, job: JobData, only_on: str
) -> TriggerEvent | None:
    """Returns an event that skips the job. Prefers one on which its own condition may be true."""
    written = parse_condition(job.condition).written
    events = sorted(valid.events, key=lambda e: is_false(written, e.contexts))
    cases = (finder.play(job, event) for event in events if only_on in ("", event.name))
    return next((case.event for case in cases if case and case.results[job.id] == "skipped"), None)


class _SkipAnalysis:
    """Finds, on demand, the jobs that are skipped in every run of one trigger.

    A job can run in two ways: with `success()` true, which means that every ancestor's condition
    was true too, or with `success()` false. It is always skipped if both are impossible.
    """

    def __init__(self, valid: ValidJobs, scope: Scope, budget: SearchBudget) -> None:
        self._valid, self._scope, self._budget = valid, scope, budget
        self._skips: dict[str, _Skip | None] = {}
        self._requirements: dict[tuple[str, ...], _Requirement | None] = {}
        self._success_scope: Scope = {**scope, "success()": True, "failure()": False}

    def skip(self, name: str) -> _Skip | None:
        if name not in self._skips:
            for each in (*self._valid.ancestors(name), name):
                if each not in self._skips:
                    self._skips[each] = self._find_skip(self._valid.jobs[each])
        return self._skips[name]

    def _find_skip(self, job: JobData) -> _Skip | None:
        if not self._budget.spend(1 + len(job.needs) // 10 + len(job.condition) // 100):
            return None
        ancestors = self._valid.ancestors(job.id)
        skipped = [name for name in ancestors if self._skips[name]]
        condition = parse_condition(job.condition)
        is_rescued = condition.has_status_function and not self._needs_success(job, ancestors)
        if is_rescued or condition.is_parsed_again:
            return None
        if (own := self._after_success(job)) and own.is_impossible:
            return _Skip()
        if skipped:
            return _Skip((skipped[0],))
        return self._find_conflict(job, ancestors)

    def _find_conflict(self, job: JobData, ancestors: list[str]) -> _Skip | None:
        """Returns the ancestors that cannot all succeed while the job's condition holds."""
        jobs = self._valid.jobs
        rescued = [n for n in job.needs if parse_condition(jobs[n].condition).has_status_function]
        if not job.needs or not (job.condition or rescued or job.needs[1:]):
            return None  # Its only need has been analysed already.
        # Conditions conflict only if they differ, and share an unknown.
        distinct: dict[str, tuple[str, _Requirement]] = {}
        for name in reversed([*ancestors, job.id]):
            if requirement := self._after_success(jobs[name]):
                distinct[jobs[name].condition] = name, requirement
        uses = Counter(path for _, each in distinct.values() for path in each.paths)
        goals = {
            name: each.goal
            for name, each in reversed(distinct.values())
            if each.is_impossible or any(uses[path] > 1 for path in each.paths)
        }
        if goals.keys() <= {job.id} or not self._refuted(goals.values()):
            return None
        for name in list(goals) if len(goals) <= _MAX_BLAMED else ():
            if self._refuted(goal for other, goal in goals.items() if other != name):
                del goals[name]
        return _Skip(tuple(name for name in goals if name != job.id), True)

    def _needs_success(self, job: JobData, ancestors: list[str]) -> bool:
        """Whether a job with a status function certainly runs only when `success()` is true."""
        if not self._is_provable(job):
            return False
        skips = self._skips
        results: Results = {n: "skipped" if skips[n] else "unknown" for n in job.needs}
        scope = {**self._scope, "success()": False}
        scope["needs"] = needs_context(job.needs, self._valid.jobs, results)
        if all(skips[name] for name in ancestors):
            scope["failure()"] = False
        return self._requirement(job, scope).is_impossible

    def _after_success(self, job: JobData) -> _Requirement | None:
        """Returns what must hold for a job to run once all its ancestors have succeeded."""
        needs = job.needs if "needs" in job.condition.lower() else ()
        if (key := (job.condition, *needs)) not in self._requirements:
            self._requirements[key] = None
            if job.condition and self._is_provable(job):
                scope = self._success_scope
                if needs:
                    results: Results = dict.fromkeys(needs, "succeeded")
                    scope = {**scope, "needs": needs_context(needs, self._valid.jobs, results)}
                self._requirements[key] = self._requirement(job, scope)
        return self._requirements[key]

    def _is_provable(self, job: JobData) -> bool:
        """Whether a condition avoids GitHub's unconfirmed rules and references that are null."""
        condition = parse_condition(job.condition)
        needs = {name.lower(): self._valid.jobs[name] for name in job.needs}
        for names in references(condition.written) if "needs" in job.condition.lower() else ():
            context, need, member, output = [*(name.text for name in names), None, None, None][:4]
            if context != "needs":
                continue
            if need is None:
                if len(self._valid.ancestors(job.id)) > len(needs):
                    return False
                continue
            if need not in needs or member not in (None, "result", "outputs"):
                return False
            if output and not may_have_output(needs[need].outputs, output):
                return False
        return condition.form == "expression"

    def _requirement(self, job: JobData, scope: Scope) -> _Requirement:
        goal = Goal(parse_condition(job.condition).written, scope)
        value = value_or_unknown(goal.node, scope)
        paths, text = unknown_paths(value), job.condition.lower()
        if (answer := truth(value)) is not None:
            return _Requirement(goal, paths, not answer)
        # To contradict itself, it must read an unknown twice, and not only list alternatives.
        has_conjunction = "&&" in text or "!" in text.replace("!=", "")
        may_conflict = has_conjunction and any(text.count(path) > 1 for path in paths)
        return _Requirement(goal, paths, may_conflict and self._refuted([goal]))

    def _refuted(self, goals: Iterable[Goal]) -> bool:
        return refutes(goals, _SOLVER_STEPS, self._budget)
