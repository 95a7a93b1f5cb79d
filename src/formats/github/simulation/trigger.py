"""Builds the event that the user asks to simulate, and decides whether it starts the workflow."""

import re
from collections.abc import Collection, Iterable, Mapping

from ....diagnostics import InputError
from ....diagnostics.spelling import Speller, require
from ....diagnostics.wording import printable, quote, quote_all
from ....execution.simulation.setup import Overrides
from ..expressions.tree import Constant, Node, literal_test, path_of, walk
from ..expressions.values import Value, to_text
from ..job_rules import UNKNOWN_VALUE
from ..model import Triggers
from ..planning.codec import DecodedWorkflow
from ..stages.contexts import CONTEXTS
from ..triggers.events import TriggerEvent, activity_types
from ..triggers.filters import (
    Start,
    filtered_branch,
    has_own_branch,
    likely_default_branch,
    ref_starts,
    starts,
)
from ..triggers.globs import selects
from ..triggers.inputs import input_names, inputs_of
from ..triggers.kinds import EVENTS, kind_of
from ..triggers.settings import DEFAULT_BRANCH, can_have, event_settings, input_name

REPOSITORY_PATHS = ("github.repository", "github.event.repository.full_name")
OWNER_PATHS = ("github.repository_owner", "github.event.repository.owner.login")
_REFS = ("github.ref", "github.ref_name", "github.ref_type")


class EventBuilder:
    """Checks the user's settings against a workflow, and makes events of them."""

    def __init__(self, stored: DecodedWorkflow) -> None:
        workflows = (stored.main, *stored.called.values())
        self._on = stored.triggers
        self._jobs = [job for each in workflows for job in each.jobs.values()]
        tables = (table for each in workflows for table in (each.defaults, *each.passes.values()))
        # The inputs of called workflows whose values the plan lacks. Any event can set them.
        self._redacted = [name for each in tables for name in each if each[name] == UNKNOWN_VALUE]
        nodes = [node for each in workflows for tree in each.trees for node in walk(tree)]
        self._repository = _assumed_repository(nodes)
        self._reads_default_branch = DEFAULT_BRANCH in map(path_of, nodes)

    def name(self, given: str | None) -> str:
        """Returns the given event, or `push`, or else the first trigger."""
        if given is not None:
            return given
        return "push" if "push" in self._on else next(iter(self._on), "push")

    def can_set(self, event: str, path: str) -> bool:
        """Whether a path may have a value on an event."""
        is_redacted = path.lower().startswith("inputs.") and input_name(path) in self._redacted
        return is_redacted or can_have(event, self._on.get(event, {}), path)

    def setting_problem(self, path: str) -> str | None:
        """Returns why a path cannot be set on any event, or None."""
        names = path.lower().split(".")
        if re.split(r"[.\[]", path.lower())[0] not in CONTEXTS:
            return 'does not begin with a context, such as "github", "inputs", "vars" or "needs"'
        if names[0] == "needs" and names[1:]:
            return self._output_problem(names[1], names[2:])
        # A workflow that is called may read the inputs of whichever event started its caller.
        is_callers = names[0] == "github" and "workflow_call" in self._on
        if (name := input_name(path)) is not None and not is_callers:
            inputs = [each for filters in self._on.values() for each in input_names(filters)]
            return _missing("an input", name, inputs + self._redacted)
        return None

    def _output_problem(self, name: str, rest: list[str]) -> str | None:
        if rest == ["result"]:
            return "is the result of a job, which the run decides"
        if not (jobs := [job for job in self._jobs if job.id.lower() == name]):
            return _missing("a job", name, [job.id for job in self._jobs])
        if rest[:1] != ["outputs"]:
            return 'is not of the form "needs.JOB.outputs.NAME"'
        if not rest[1:] or any(job.outputs is None for job in jobs):
            return None
        return _missing("an output", rest[1], [each for job in jobs for each in job.outputs or ()])

    def build(self, given: Overrides) -> tuple[TriggerEvent, dict[str, str]]:
        """Returns the event of a run, and the assumptions that it rests on. Raises InputError."""
        on, name, tag = self._on, self.name(given.event), given.tag
        require("event", name, [*on, *EVENTS], f"the workflow has {quote_all(on)}")
        kind, filters, values = kind_of(name), on.get(name, {}), self._values(name, given)
        named = given.default_branch
        if DEFAULT_BRANCH in values and named is None:
            named = to_text(values[DEFAULT_BRANCH])
        _check_refs(name, given._replace(default_branch=named), values)
        default = named or likely_default_branch(on, name)
        values.pop(DEFAULT_BRANCH, None)
        if name == "workflow_call":  # Its `github` context has only the values that are set.
            values[DEFAULT_BRANCH] = default
        own = given.branch or named or filtered_branch(on, name)
        branch = own if own and has_own_branch(name) else default

        assumed: dict[str, str] = {}
        is_on_default = kind.ref == "default-branch" or (given.branch is None and tag is None)
        if named is None and (is_on_default or self._reads_default_branch):
            assumed["defaultBranch"] = default
        if values.keys().isdisjoint(REPOSITORY_PATHS + OWNER_PATHS):
            assumed |= self._repository
            values |= self._repository
        for key, each in inputs_of(filters).items():
            if each.default is not None and f"inputs.{key}" not in values:
                assumed[f"inputs.{key}"] = each.default

        paths = given.changed and tuple(path.removeprefix("./") for path in given.changed)
        values = _synonyms(values) | values
        return TriggerEvent(name, branch, tag, paths, values, None, filters, default, True), assumed

    def _values(self, event: str, given: Overrides) -> dict[str, Value]:
        """Returns the values of `--set`, by lower-case path. Raises InputError."""
        values: dict[str, Value] = {}
        for path, text in given.parameters.items():
            if problem := self.setting_problem(path):
                raise InputError(f"--set {quote(path)} {problem}")
            if not self.can_set(event, path):
                raise InputError(
                    f"--set {quote(path)} is always null on {quote(event)}; give another --event"
                )
            values |= event_settings(event, self._on.get(event, {}), path, text)
        return values


def _check_refs(event: str, given: Overrides, values: Mapping[str, Value]) -> None:
    """Raises InputError for a branch or a tag that the event cannot have."""
    for ref in (given.branch, given.tag, given.default_branch):
        if ref is not None and (not ref or ref.startswith(("refs/heads/", "refs/tags/"))):
            raise InputError(
                f'a branch or a tag must be a name alone, such as "v1", not {quote(ref)}'
            )
    has_tag = given.tag is not None or to_text(values.get("github.ref")).startswith("refs/tags/")
    if has_tag and not kind_of(event).has_tags:
        raise InputError(f"the event {quote(event)} has no tag; give another event, or no tag")
    if event == "push" and (path := next((each for each in _REFS if each in values), "")):
        raise InputError(f"--set {quote(path)} is decided by the push; give --branch or --tag")


def _missing(what: str, name: str, names: Collection[str]) -> str | None:
    if name in map(str.lower, names):
        return None
    meant = Speller(names).closest(name)
    hint = f" (did you mean {quote(meant)}?)" if meant else ""
    return f"names {what} that the workflow does not have{hint}"


def _assumed_repository(nodes: Iterable[Node]) -> dict[str, str]:
    """Returns the repository, or else its owner, if the workflow compares it with one name only."""
    repositories: dict[str, str] = {}  # by lower-case name, as is the next
    owners: dict[str, str] = {}
    for node in nodes:
        match literal_test(node):
            case subject, _, Constant(str(text)) if text:
                if "/" in text and path_of(subject) in REPOSITORY_PATHS:
                    repositories.setdefault(text.lower(), text)
                elif path_of(subject) in OWNER_PATHS:
                    owners.setdefault(text.lower(), text)
    if len({name.partition("/")[0] for name in repositories | owners}) != 1:
        return {}
    if len(repositories) == 1:
        return {REPOSITORY_PATHS[0]: min(repositories.values())}
    return {OWNER_PATHS[0]: min((repositories | owners).values()).partition("/")[0]}


def _synonyms(values: Mapping[str, Value]) -> dict[str, Value]:
    """Returns the values of all the paths that name the repository and its owner."""
    implied: dict[str, Value] = {}
    for path in filter(values.__contains__, REPOSITORY_PATHS):
        owner, _, name = to_text(values[path]).partition("/")
        implied |= dict.fromkeys(REPOSITORY_PATHS, values[path])
        implied |= {**dict.fromkeys(OWNER_PATHS, owner), "github.event.repository.name": name}
    for path in filter(values.__contains__, OWNER_PATHS):
        implied |= dict.fromkeys(OWNER_PATHS, values[path])
    return implied


def start_of(on: Triggers, event: TriggerEvent) -> Start:
    """Returns whether the event starts the workflow. Without `--changed`, path filters pass."""
    name, branch, tag = event.name, event.branch, event.tag
    types, action = activity_types(name, event.filters), event.values.get("github.event.action")
    if name in on and types and action is not None:
        text = to_text(action)
        if text not in types and selects(types, [text]) != {True}:
            subject = "'types'" if "types" in event.filters else "the default for 'types'"
            return Start(False, f"{subject} leaves out {quote(text)}")
    started, reason = starts(on, name, branch=branch, tag=tag, changed=event.changed)
    if started is None and event.changed is None and ref_starts(on, name, branch, tag).started:
        return Start(True, "its filter on paths is taken to pass; --changed tests it")
    return Start(started, printable(reason))
