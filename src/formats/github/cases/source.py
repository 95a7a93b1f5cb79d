"""GitHub's CaseSource: the cases of a workflow, and the parts of it that decide what runs."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import Any, cast

from ....diagnostics.frozen import FrozenMap, freeze
from ....diagnostics.wording import quote
from ....execution.behaviour.cases import CaseSpace, StepWiring, Variable, Wiring, variable
from ....plan.diff.behaviour import Choice, RunCase
from ....plan.json_types import PlanCommand
from ....plan.model import Plan
from ..model import Triggers
from ..planning.codec import StoredWorkflow, decode_workflow
from ..simulation.trigger import OWNER_PATHS, REPOSITORY_PATHS
from ..triggers.events import activity_types
from ..triggers.filters import likely_default_branch
from ..triggers.inputs import TriggerInput, inputs_of
from ..triggers.settings import DEFAULT_BRANCH, input_name, read_setting, well_typed
from .triggers import REF_PATHS, changed_paths, covers_refs, triggers
from .usage import Usages, ValueUsage, usages_of

_START_KEYS = ("branches", "tags", "paths", "types")
_MAX_COMBINED = 3  # items of a list of which every combination is tried
_ACTION = "github.event.action"
# Where the code of a run comes from, if that can be a fork.
_HEADS = {
    "pull_request": "github.event.pull_request.head.repo",
    "workflow_run": "github.event.workflow_run.head_repository",
}
_DECIDED = re.compile(r"needs(\.[^.]*(\.result)?)?|matrix\b.*|github\.event_name")


class WorkflowCases:
    """The CaseSource of a plan whose runs start with an event."""

    can_cancel = True

    def wiring(self, plan: Plan) -> Wiring:
        workflow = decode_workflow(plan)

        @cache
        def callee(path: str | None) -> object:
            stored = workflow.called.get(path or "")
            return stored and (stored, [callee(job.calls) for job in stored.jobs.values()])

        main = workflow.main
        steps = {
            name: StepWiring(
                job.needs,
                (job.condition, job.gate),
                (job._replace(condition="", gate=None), _call(main, name), callee(job.calls)),
                1 + len(job.condition) / 50 + len(str(job.gate or "")) / 100,
            )
            for name, job in main.jobs.items()
        }
        on = workflow.triggers
        start = {
            event: {key: each for key, each in filters.items() if key.startswith(_START_KEYS)}
            for event, filters in on.items()
        }
        inputs = {event: inputs_of(filters) for event, filters in on.items()}
        return Wiring(steps, inputs, start, unplayed=_unplayed(plan))

    def simplified(self, plan: Plan) -> Plan:
        """Plays a matrix as one job, if nothing can tell its legs apart."""
        head: Any = plan.github
        called = {
            path: {**each, "jobs": {name: _one_leg(job) for name, job in each["jobs"].items()}}
            for path, each in head["called"].items()
        }
        steps = (
            step._replace(command=cast(PlanCommand, {"job": _one_leg(step.command["job"])}))
            for step in plan.steps
        )
        return replace(
            plan, steps=tuple(steps), github=cast(Any, freeze({**head, "called": called}))
        )

    def settable(self, plan: Plan, names: Iterable[str]) -> Collection[str]:
        read = usages_of(plan)
        inputs = {input_name(path) for path in read}
        return [
            name
            for name in names
            if name in read or name.startswith("github.") or (input_name(name) or "") in inputs
        ]

    def space(self, plans: Sequence[Plan], renames: Mapping[str, str]) -> CaseSpace:
        sides = [decode_workflow(plan).triggers for plan in plans]
        new_names = {old.lower(): new.lower() for old, new in renames.items()}
        usages, spellings = Usages(), dict[str, dict[str, None]]()
        for path, usage in (each for plan in plans for each in usages_of(plan).items()):
            renamed = re.sub(r"(?<=^needs\.)[^.]+", lambda m: new_names.get(m[0], m[0]), path)
            usages.add(renamed, usage)
            spellings.setdefault(renamed, {})[path] = None
        cases: dict[RunCase, Sequence[Variable]] = {}
        for event in {name: None for on in reversed(sides) for name in on}:
            default = likely_default_branch(sides[-1], event)
            variables = list(filter(None, _variables(event, sides, usages, default)))
            paths = changed_paths(event, sides)
            for case in triggers(event, sides, usages, default):
                cases[case] = [*variables, paths] if paths and case.tag is None else variables
        unknowns = {
            spelling: _unknown(path, usage, spellings[path])
            for path, usage in usages.items()
            for spelling in spellings[path]
        }
        return CaseSpace(cases, unknowns, list(_sampled(sides, usages)))


def _unplayed(plan: Plan) -> dict[str, object]:
    """Returns the parts of a workflow that decide what runs in ways that no case shows."""
    head: Any = plan.github
    jobs: list[tuple[str, Any]] = [(step.id, step.command["job"]) for step in plan.steps]
    for path, called in head["called"].items():
        jobs += ((f"{path}:{name}", job) for name, job in called["jobs"].items())
    parts = {'"concurrency"': head["hashes"].get("concurrency")}
    if head["on"].keys() & {"schedule", "workflow_run"}:  # The plan has only a hash of these.
        parts['the schedule or the workflows under "on"'] = head["hashes"].get("on")
    for name, job in jobs:
        parts[f"the strategy of {quote(name)}"] = job["hashes"].get("strategy")
        parts[f"the concurrency of {quote(name)}"] = job["hashes"].get("concurrency")
        if any(step["form"] == "unread" for step in job.get("gate", ())):
            parts[f"the steps of the gate {quote(name)}"] = job["hashes"].get("steps")
    return parts


def _call(workflow: StoredWorkflow, name: str) -> object:
    """Returns what a job passes to its called workflow, and the condition that its jobs share."""
    job = workflow.jobs[name]
    return job.calls and (workflow.passes[name], job.condition)


def _one_leg(job: Mapping[str, Any]) -> Mapping[str, Any]:
    if job.get("legs") and "calls" not in job and not any(leg["values"] for leg in job["legs"]):
        unused = ("legs", "fail-fast", "max-parallel")
        return FrozenMap({key: each for key, each in job.items() if key not in unused})
    return job


def _variables(
    event: str, sides: Sequence[Triggers], usages: Usages, default: str
) -> Iterator[Variable]:
    """Yields the variables of an event for which the simulator would assume a value."""
    own = [on[event] for on in sides if event in on]
    if len({likely_default_branch(on, event) for on in sides}) > 1:  # It is one repository.
        yield (Choice(DEFAULT_BRANCH, "", ((DEFAULT_BRANCH, default),)),)
    yield _actions([activity_types(event, each) for each in own], usages.get(_ACTION))
    yield _origins(event, usages)
    declared = [inputs_of(each) for each in own]
    for name in {name: None for each in declared for name in each}:
        paths = (f"inputs.{name}", f"github.event.inputs.{name}")
        if any(path in usages for path in paths):
            versions = [each[name] for each in reversed(declared) if name in each]
            yield _input(name, versions, usages.combined(paths))


def _actions(types: Sequence[tuple[str, ...]], usage: ValueUsage | None) -> Variable:
    """Returns the activity types that the triggers or the conditions tell apart."""
    if usage is None and len({frozenset(each) for each in types}) == 1:
        return ()
    groups: dict[object, list[str]] = {}
    for action in dict.fromkeys(each for own in types for each in own):
        looks = [action in own or not own for own in types], usage and usage.answers(action)
        groups.setdefault(action if usage and usage.is_computed else repr(looks), []).append(action)
    return variable(
        Choice(_ACTION, "/".join(group[:3]) + "/..." * bool(group[3:]), ((_ACTION, group[0]),))
        for group in groups.values()
    )


def _origins(event: str, usages: Usages) -> Variable:
    """Returns the repositories in which a run can be, and whether its code is from a fork."""
    head = next((path for name, path in _HEADS.items() if event.startswith(name)), "")
    base = "github.event.pull_request.base.repo"
    has_head = bool(head) and any(path.startswith(f"{head}.") for path in usages)
    names = [*usages.combined((*REPOSITORY_PATHS, f"{head}.full_name")).samples()]
    names = [name for name in names if "/" in name]
    for owner in usages.combined((*OWNER_PATHS, f"{head}.owner.login")).samples():
        if not any(name.lower().startswith(f"{owner.lower()}/") for name in names):
            names.append(f"{owner}/repository")

    def choice(words: str, name: str, source: str) -> Choice:
        values = {"github.repository": name}
        for root, full in ((head, source), (base, name)) if has_head else ():
            owner, is_fork = full.partition("/")[0], str(full != name).lower()
            facts = {"full_name": full, "owner.login": owner, "fork": is_fork}
            values |= {f"{root}.{k}": v for k, v in facts.items() if f"{root}.{k}" in usages}
        return Choice("origin", words, tuple(values.items()), is_suffix=True)

    is_read = any(path in usages for path in (*REPOSITORY_PATHS, *OWNER_PATHS))
    is_named = is_read and bool(names)
    choices = []
    for name in names or ["owner/repository"] * (has_head or is_read):
        place = f"in {name.removesuffix('/repository')} " * is_named
        choices.append(choice(f"{place}{'from a branch' * has_head}".strip(), name, name))
        if has_head:
            choices.append(choice(f"{place}from a fork", name, "someone/fork"))
    if is_named:
        for words, source in (("", "someone/fork"), (" from a fork", "a/fork"))[: 1 + has_head]:
            choices.append(choice(f"in another repository{words}", "someone/fork", source))
    return variable(choices)


def _input(name: str, versions: Sequence[TriggerInput], usage: ValueUsage) -> Variable:
    path, defaults = f"inputs.{name}", dict.fromkeys(each.default for each in versions)
    texts = {text: text for text in defaults if text is not None}
    texts |= {text: text for each in versions for text in each.texts}
    if not all(each.texts for each in versions):
        is_number = versions[0].type == "number"
        texts |= usage.samples() | ({"0" if is_number else "": ""} if usage.is_truth_tested else {})
        other = "999" if is_number else usage.other()
        if not any(text and usage.answers(text) == usage.answers(other) for text in texts):
            texts[other] = other
    choices = [Choice(path, f"{name}={w or repr(t)}", ((path, t),)) for t, w in texts.items()]
    return variable([Choice(path, f"the default {name}")] * (len(defaults) > 1) + choices)


def _unknown(path: str, usage: ValueUsage, spellings: Collection[str]) -> Variable:
    """Returns values for a path that the simulator leaves unknown, such as a job's output."""
    name = re.sub(r"^needs\.([^.]*)\.outputs\.|^github\.event\.()", r"\1.", path).lstrip(".")
    is_text = read_setting(path, "true") == "true"
    texts = {text: f"{name}={pattern or repr(text)}" for text, pattern in usage.samples().items()}
    is_flag = not is_text and texts.keys() <= {"true", "false"} and "*" not in path
    if is_flag or (texts.keys() == {"true"} and not usage.is_truth_tested):
        texts = {"true": name, "false": f"not {name}"}
    elif "*" in path:
        name = name.partition(".*")[0].rpartition(".")[2]
        texts = dict(_lists(name, list(texts) or ["other"]))
    elif not texts.keys() - {""}:
        texts = {usage.other(): f"{name} is set", "": f"{name} is empty"}
    elif not (usage.is_computed and texts.keys() >= {"true", "false"}):  # Others are no JSON.
        texts |= {"": f"{name} is empty"} if usage.is_truth_tested else {}
        texts[usage.other()] = f"another {name}"
    # If the path has no certain type, `--set` reads `true` as a boolean, which equals no text.
    if usage.is_text_tested and not is_text and well_typed(path, "true") == "true":
        for flag in filter(texts.__contains__, ("true", "false")):
            # A boolean is worth a try too only if something tests for one.
            texts[f'"{flag}"'] = f"{name}={flag!r}" if usage.is_truth_tested else texts.pop(flag)
    return variable(
        Choice(name, words, tuple((each, text) for each in spellings))
        for text, words in texts.items()
    )


def _lists(name: str, items: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yields lists of some of the items, such as a pull request's labels, as JSON and in words."""
    sizes = range(len(items) + 1 if len(items) <= _MAX_COMBINED else 2)
    for present in (each for size in sizes for each in combinations(items, size)):
        absent = [item for item in items if item not in present]
        sides = (("has", present), ("lacks", absent))
        parts = (f"{verb} {'+'.join(each)}" for verb, each in sides if each)
        yield json.dumps(present), f"{name} {' but '.join(parts)}"


def _sampled(sides: Sequence[Triggers], usages: Usages) -> Iterator[str]:
    """Yields what has more kinds of values than the cases are sure to cover."""
    origins = (*REPOSITORY_PATHS, *OWNER_PATHS, DEFAULT_BRANCH)
    for path, usage in usages.items():
        is_origin = path in origins or path.endswith((".full_name", ".owner.login"))
        is_ref = path in REF_PATHS and DEFAULT_BRANCH in usages and not usage.substrings
        is_covered = usage.is_covered and ("*" not in path or len(usage.equals) <= _MAX_COMBINED)
        if not (is_covered or is_origin or is_ref or _DECIDED.fullmatch(path)):
            yield path
    for event in {name: None for on in sides for name in on}:
        if not covers_refs(event, sides, usages):
            yield f"on.{event}"
    for event in sides[0].keys() & sides[-1].keys():
        old, new = sides[0][event], sides[-1][event]
        for key in dict.fromkeys([*old, *new]):
            patterns = set(old.get(key, ())) ^ set(new.get(key, ()))
            if key.startswith(_START_KEYS) and any(re.search(r"[*?+\[]", p) for p in patterns):
                yield f"on.{event}.{key}"
