"""`gate-skipped` and `gate-passes`: gates that do not fail when a job before them fails.

Each fix changes what the workflow does, so it is only a suggestion.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product

from ....diagnostics import Diagnostic, Edit, Fix, Related
from ....diagnostics.wording import printable, quote, quote_all
from ....syntax.yaml.edits import add_entry, add_to_list, as_yaml
from ....syntax.yaml.nodes import Scalar, text_of
from ..expressions.templates import parse_condition
from ..gates.recognition import has_gate_name, names_cancelled, read_gate
from ..job_rules import Gate, JobData
from ..model import Job
from ..stages.interpolation import ContextRead
from ..triggers.events import PULL_REQUEST_EVENTS, TriggerEvent
from ..triggers.filters import starts
from .case_finder import Case, CaseFinder
from .gate_codes import GatePassesWarning, GateSkippedWarning
from .valid_jobs import ValidJobs

_COMPARED_BASE = r"base[._]ref *(?:,|==) *'(?:refs/heads/)?(\w[\w./-]*)'"
_ANY_FAILED = "contains(needs.*.result, 'failure')"
_ANY_CANCELLED = "contains(needs.*.result, 'cancelled')"
_WRAPPED = r"(?s)(?:\$\{\{\s*)?(.*?)(?:\s*\}\})?"


def faulty_gates(valid: ValidJobs) -> Iterator[Diagnostic]:
    """Yields `gate-skipped` and `gate-passes`."""
    checker = _GateChecker(valid)
    for name, job in valid.written.items():
        reads = valid.expressions.reads[valid.graph.indexes[name.lower()]]
        if job.needs and _may_be_gate(job, reads):
            yield from checker.check(job)


def _may_be_gate(job: Job, reads: list[ContextRead]) -> bool:
    """Whether a job looks at the results of its needs, or may do nothing but print."""
    conditions = filter(None, (job.condition, *(step.condition for step in job.steps)))
    return (
        all(step.run for step in job.steps)
        or any(read.name(2) != "outputs" for read in reads)
        or any("failure()" in condition.text.lower() for condition in conditions)
    )


class _GateChecker:
    def __init__(self, valid: ValidJobs) -> None:
        self._valid, self._finder = valid, CaseFinder(valid)

    def check(self, written: Job) -> Iterator[Diagnostic]:
        job = self._valid.extract(written.id)
        gate = job.recognised
        if not gate or not gate.only_checks or not (gate.affects_result or has_gate_name(written)):
            return
        if not parse_condition(job.condition).has_status_function or self._avoids_failure(job):
            yield from self._skipped(job, written, gate)
        elif job.is_gate:
            yield from self._passes_after_a_skip(job, written)
            yield from self._passes_after_a_cancellation(job, written)

    def _avoids_failure(self, gate: JobData) -> bool:
        """Whether a gate only prints under `!failure()`, and has no twin that runs on failure."""
        if gate.gate != () or not re.search(r"! *failure\(\)", gate.condition):
            return False
        others = (each for each in self._valid.jobs.values() if each.id != gate.id)
        twins = (each for each in others if set(each.needs) == set(gate.needs))
        return not any("failure" in each.condition for each in twins)

    def _events(self, gate: JobData) -> Iterator[TriggerEvent]:
        """Yields the example events, and then pull requests to the branches that the gate names."""
        valid = self._valid
        yield from valid.events
        for branch in re.findall(_COMPARED_BASE, gate.condition)[:3]:
            for event in (each for each in valid.events if each.name in PULL_REQUEST_EVENTS):
                if starts(valid.triggers, event.name, branch=branch, changed=event.changed).started:
                    yield event._replace(branch=branch)

    def _skipped(self, job: JobData, written: Job, gate: Gate) -> Iterator[Diagnostic]:
        """Yields `gate-skipped` if the failure of a need skips the gate."""
        is_clear = gate.reads_results and job.is_gate
        if not is_clear and not self._looks_required(job, written, gate):
            return
        # Another job may report the failure under the same name.
        if any(other != job.id for other in self._conditional_jobs.get(_check_name(written), ())):
            return
        if not (found := self._find_skip(job, is_clear)):
            return
        need, event = found
        advice = 'add "always()" to its "if"' if job.condition else 'add "if: always()"'
        if parse_condition(job.condition).has_status_function:
            advice = 'use "always()" in place of "!failure()"'
        is_enough = gate.reads_results and (
            not job.is_gate or self._finder.fails_on(job, need, event)
        )
        if not is_enough:
            advice += ", and a step that fails unless every need succeeded"
        if _uses_alls_green(job):
            advice += '; list any need that may be skipped in "allowed-skips"'
        advice += f". To see it: {self._valid.replay(event, need)}"
        words = f"if {quote(need)} fails {_describe(event)}"
        fix = _run_always(written) if is_enough else None
        yield GateSkippedWarning(job.id, words, advice, at=written.key, fix=fix)

    def _find_skip(self, gate: JobData, on_any_event: bool) -> tuple[str, TriggerEvent] | None:
        """Returns a need whose failure skips the gate, on an event on which it otherwise passes."""
        for event in self._events(gate):
            if not on_any_event and event.name not in PULL_REQUEST_EVENTS:
                continue
            baseline = self._finder.play(gate, event)
            if baseline and baseline.results[gate.id] == "succeeded":
                for need in gate.needs:
                    case = self._finder.play(gate, baseline.event, need)
                    if case and case.results[gate.id] == "skipped":
                        return need, case.event
        return None

    def _looks_required(self, job: JobData, written: Job, gate: Gate) -> bool:
        """Whether a job looks like a required check, and not a stub, a join point or a notifier."""
        if job.id.lower() in self._needed or (gate.reads_results and not gate.can_fail):
            return False
        return bool(job.gate) or has_gate_name(written)

    @cached_property
    def _needed(self) -> set[str]:
        """The ids that some job needs, in lower case."""
        return {need.text.lower() for job in self._valid.graph.jobs for need in job.needs}

    @cached_property
    def _conditional_jobs(self) -> dict[str, list[str]]:
        """The ids of the jobs that have an `if`, grouped by the name of their status check."""
        ids: dict[str, list[str]] = {}
        for job in self._valid.graph.jobs:
            if job.condition:
                ids.setdefault(_check_name(job), []).append(job.id)
        return ids

    def _hidden_failures(self, gate: JobData) -> list[tuple[str, Case, list[str]]]:
        """Returns each ancestor whose failure passes, with the run and the needs that it skips."""
        valid, finder = self._valid, self._finder
        above = {name for need in gate.needs for name in valid.ancestors(need)}
        suspects = [name for name in valid.ancestors(gate.id) if name in above]
        if _uses_alls_green(gate):  # It accepts the failure of a need only if it is told to.
            suspects = [name for name in suspects if name not in gate.needs]
        dependants = [need for need in gate.needs if valid.jobs[need].needs]
        found: dict[str, tuple[str, Case, list[str]]] = {}
        for event in self._events(gate) if suspects else ():
            lenient = None
            for name in (name for name in suspects if name not in found):
                if name in gate.needs and not finder.accepts(gate, name, event, "failed"):
                    continue
                if lenient is None:
                    lenient = [
                        n for n in dependants if finder.is_lenient(gate, n, event, "skipped")
                    ]
                behind = [need for need in lenient if name in valid.ancestors(need)]
                case = finder.play(gate, event, name) if behind else None
                if not case or case.results[gate.id] != "succeeded":
                    continue
                if skipped := [need for need in behind if case.results[need] == "skipped"]:
                    found[name] = name, case, skipped
        return [found[name] for name in suspects if name in found]

    def _passes_after_a_skip(self, gate: JobData, written: Job) -> Iterator[Diagnostic]:
        """Yields `gate-passes` if an ancestor that it does not check can fail and skip a need."""
        if not (failures := self._hidden_failures(gate)):
            return
        valid, failed = self._valid, tuple(name for name, _, _ in failures)
        first, (event, _), skipped = failures[0]
        chain = f"{quote_all(skipped)} {'is' if len(skipped) == 1 else 'are'} skipped"
        words = f"if {quote(first)} fails {_describe(event)}, {chain}, which it accepts"
        missing = [name for name in failed if name not in gate.needs]
        # Is it enough to add the missing needs?
        needs = (*gate.needs, *missing)
        read = read_gate(written, valid.graph.root, needs)
        wider = gate._replace(needs=needs, gate=read.steps if read else None)
        unchecked = [name for name in failed if not self._finder.fails_on(wider, name, event)]
        steps = [f"add {quote_all(missing)} to its needs"] if missing else []
        steps += [f"make it check the result of {quote_all(unchecked)}"] if unchecked else []
        advice = f"{', and '.join(steps)}. To see it: {valid.replay(event, first)}"
        related = tuple(
            Related(
                f"the gate does not {'need' if name in missing else 'check'} {quote(name)}",
                valid.written[name].key,
            )
            for name in failed[:5]
        )
        fix = None if unchecked else _add_needs(written, missing)
        yield GatePassesWarning(
            gate.id, failed, words, advice, at=written.key, related=related, fix=fix
        )

    def _passes_after_a_cancellation(self, gate: JobData, written: Job) -> Iterator[Diagnostic]:
        """Yields `gate-passes` if the gate rejects a need's failure, but not its cancellation."""
        # alls-green treats the two alike. An author who names "cancelled" has thought about it.
        is_alike = all(s.form == "alls-green" and not s.condition for s in gate.gate or ())
        if is_alike or names_cancelled(written):
            return
        for event, need in product(self._events(gate), gate.needs):
            if not self._finder.is_lenient(gate, need, event, "cancelled"):
                continue
            case = self._finder.play(gate, event, need, "cancelled")
            if case and case.results[gate.id] == "succeeded":
                words = f'it rejects "failure" but accepts "cancelled", {_describe(case.event)}'
                replay = self._valid.replay(case.event, need, "--cancel")
                advice = f'make it fail on "cancelled" too. To see it: {replay}'
                fix = _reject_cancelled(written)
                yield GatePassesWarning(
                    gate.id, (need,), words, advice, "was cancelled", at=written.key, fix=fix
                )
                return


def _uses_alls_green(gate: JobData) -> bool:
    return any(step.form == "alls-green" for step in gate.gate or ())


def _check_name(job: Job) -> str:
    return text_of(job.node.get("name")) or job.id


def _describe(event: TriggerEvent) -> str:
    """Returns words such as `on a push of the tag "v1"`."""
    if event.name != "push":
        return f"on {printable(event.name)}"
    what = f"to {quote(event.branch)}" if event.tag is None else f"of the tag {quote(event.tag)}"
    return f"on a push {what}"


def _add_needs(gate: Job, names: Sequence[str]) -> Fix | None:
    title, needs = f"add {quote_all(names)} to needs", gate.node.get("needs")
    if isinstance(needs, Scalar):
        listed = ", ".join(map(as_yaml, [needs.text, *names]))
        return Fix(title, False, (Edit(needs, f"[{listed}]"),)) if _is_editable(needs) else None
    edits = tuple(filter(None, (add_to_list(gate.node, "needs", name, "") for name in names)))
    return Fix(title, False, edits) if edits else None


def _run_always(gate: Job) -> Fix | None:
    if gate.condition:
        return _rewrite(gate.condition, "always() && ({})", 'add "always()" to its "if"')
    edit = None if "if" in gate.node.entries else add_entry(gate.node, "if: always()", "needs")
    return Fix('add "if: always()"', False, (edit,)) if edit else None


def _reject_cancelled(gate: Job) -> Fix | None:
    """Returns a fix for the common gate whose one conditional step looks for any failure."""
    match [step.condition for step in gate.steps if step.condition]:
        case [condition] if _expression(condition) == _ANY_FAILED:
            return _rewrite(condition, f"{{}} || {_ANY_CANCELLED}", 'fail on "cancelled" too')
    return None


def _is_editable(node: Scalar) -> bool:
    return not node.via and node.style not in ("|", ">")


def _expression(condition: Scalar) -> str:
    match = re.fullmatch(_WRAPPED, condition.text.strip())
    return match[1] if match else ""


def _rewrite(condition: Scalar, template: str, title: str) -> Fix | None:
    """Puts a condition's expression into the template, and keeps its quotes and `${{ }}`."""
    old, written = _expression(condition), condition.written
    if not _is_editable(condition) or condition.style == "'" or "${{" in old or old not in written:
        return None
    return Fix(title, False, (Edit(condition, written.replace(old, template.format(old), 1)),))
