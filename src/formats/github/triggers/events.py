"""The event that starts a run, and the `github` and `inputs` contexts that it gives."""

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import product
from typing import NamedTuple

from ....diagnostics.frozen import FrozenMap
from ..expressions.evaluator import Scope
from ..expressions.values import Unknown, Value, to_text, truth, unknown
from ..model import Filters, Triggers
from .filters import filtered_branch, possible_refs, starts
from .globs import sample
from .inputs import input_names, inputs_of
from .kinds import PAYLOAD_KEYS, kind_of
from .settings import DEFAULT_BRANCH

PULL_REQUEST_EVENTS = ("pull_request", "merge_group", "pull_request_target")
_WITH_BASE = ("pull_request", "pull_request_target")
# A merge queue's branch has these around its base. It ends with a pull request and a commit id.
QUEUE_PREFIX, QUEUE_SUFFIX = "gh-readonly-queue/", f"/pr-1-{'0' * 40}"
_MERGE_REF = "refs/pull/1/merge"
_MERGED = "github.event.pull_request.merged"


class _EventFields(NamedTuple):
    name: str
    branch: str = "main"  # for a pull request, its base; for `workflow_run`, the other run's
    tag: str | None = None
    changed: tuple[str, ...] | None = None
    values: Mapping[str, Value] = FrozenMap()  # from `--set`, by lower-case path
    inputs: Value = None  # in a called workflow, the inputs that the caller passes
    filters: Filters = FrozenMap()  # the workflow's filters for this event
    # A simulation assumes these two. A proof leaves them open, so it holds for any values.
    default_branch: str | None = None
    uses_defaults: bool = False  # whether an input that is not set has its default


class TriggerEvent(_EventFields):
    """The event of one run."""

    @cached_property
    def contexts(self) -> Mapping[str, Value]:
        """The `github` and `inputs` contexts. Values from `--set` override the implied ones."""
        ref = self.values.get("github.ref", _ref(self))
        github = _object("github", _trigger_facts(self, ref) | _branch_facts(self, ref))
        inputs = self.inputs
        if inputs is None:
            inputs = _without(_inputs(self), "inputs", self.values)
        return {"github": _without(github, "github", self.values), "inputs": inputs}


def _inputs(event: TriggerEvent) -> dict[str, Value]:
    declared = inputs_of(event.filters).items()
    return {name: each.value(f"inputs.{name}", event.uses_defaults) for name, each in declared}


def activity_types(name: str, filters: Filters) -> tuple[str, ...]:
    """Returns the values of `github.event.action` that start a run. Empty means that all do."""
    return filters.get("types") or kind_of(name).default_types


def _actions(event: TriggerEvent) -> tuple[str, ...]:
    """Returns every value that `github.event.action` can have, or nothing if that is not known."""
    # The types of `repository_dispatch` are the user's own, and may be globs.
    return activity_types(event.name, event.filters) if kind_of(event.name).types else ()


def _trigger_facts(event: TriggerEvent, ref: Value) -> dict[str, Value]:
    """Returns what the trigger and the ref tell about `github`, by dotted path."""
    name, kind, actions = event.name, kind_of(event.name), _actions(event)
    if name == "workflow_call":  # A called workflow sees its caller's context.
        return {}
    facts: dict[str, Value] = {"event_name": name, "ref": ref}
    absent = () if kind.payload is None else PAYLOAD_KEYS.difference(kind.payload)
    if absent:
        facts["event"] = unknown("github.event", known=dict.fromkeys(absent))
    start = (ref.prefix or "") if isinstance(ref, Unknown) else to_text(ref)
    if start.startswith(("refs/heads/", "refs/tags/", "refs/pull/")):
        facts["ref_type"] = "tag" if start.startswith("refs/tags/") else "branch"
        if isinstance(ref, str):
            facts["ref_name"] = ref.split("/", 2)[-1]
    if "pull_request" in absent:
        facts |= {"base_ref": "", "head_ref": ""}
    if actions:
        any_action = unknown("github.event.action", choices=actions)
        facts["event.action"] = any_action if actions[1:] else actions[0]
    if name in _WITH_BASE and set(actions) <= set(kind.default_types):  # It is still open.
        facts |= {"event.pull_request.merged": False, "event.label": None}
    if name == "workflow_dispatch":
        facts["event.inputs"] = {
            key: each.text(f"github.event.inputs.{key}", event.uses_defaults)
            for key, each in inputs_of(event.filters).items()
        } or None
    return facts


def _branch_facts(event: TriggerEvent, ref: Value) -> dict[str, Value]:
    """Returns what the event's branch or tag tells about `github`, by dotted path."""
    branch, tag = event.branch, event.tag
    facts: dict[str, Value] = {}
    match event.name:
        case "workflow_call":
            return {}
        case "pull_request" | "pull_request_target":
            facts = {"base_ref": branch, "event.pull_request.base.ref": branch}
        case "workflow_run":
            facts = {"event.workflow_run.head_branch": branch}
        case "merge_group":
            facts = {"event.merge_group.base_ref": f"refs/heads/{branch}"}
        case "release" if tag is not None:
            facts = {"event.release.tag_name": tag}
        case "create":
            facts = {"event.ref": tag or branch, "event.ref_type": "tag" if tag else "branch"}
        case "push" | "workflow_dispatch":
            facts = {"event.ref": ref}
    if event.default_branch is not None:
        facts["event.repository.default_branch"] = event.default_branch
    return facts


def _object(path: str, facts: Mapping[str, Value], base: Value = None) -> Value:
    """Returns the unknown object at a path. It extends `base` with the facts at dotted paths."""
    known = dict(base.known or {}) if isinstance(base, Unknown) else {}
    below: dict[str, dict[str, Value]] = {}
    for key, value in facts.items():
        name, _, rest = key.partition(".")
        if rest:
            below.setdefault(name, {})[rest] = value
        else:
            known[name] = value
    for name, nested in below.items():
        known[name] = _object(f"{path}.{name}", nested, known.get(name))
    return unknown(path, known=known)


def _ref(event: TriggerEvent) -> Value:
    """Returns `github.ref`, by the table of events."""
    if event.tag is not None:
        return f"refs/tags/{event.tag}"
    match kind_of(event.name).ref:
        case "default-branch":
            branch = event.values.get(DEFAULT_BRANCH, event.default_branch)
            if branch is None:
                return unknown("github.ref", prefix="refs/heads/")
            return f"refs/heads/{to_text(branch)}"
        case "pull-request":
            return _pull_request_ref(event) if event.name == "pull_request" else _MERGE_REF
        case "merge-queue":
            return f"refs/heads/{QUEUE_PREFIX}{event.branch}{QUEUE_SUFFIX}"
        case "tag":
            return unknown("github.ref", prefix="refs/tags/")
        case _:
            return f"refs/heads/{event.branch}"


def _pull_request_ref(event: TriggerEvent) -> Value:
    """Once a pull request is merged, its ref is that of its base."""
    base = f"refs/heads/{event.branch}"
    if _MERGED in event.values:
        return base if truth(event.values[_MERGED]) else _MERGE_REF
    action = event.values.get("github.event.action")
    if action == "closed" or _actions(event) == ("closed",):
        return Unknown((_MERGED,), truth=True, choices=(base, _MERGE_REF))
    return _MERGE_REF


def _without(value: Value, path: str, values: Mapping[str, Value]) -> Value:
    """Makes each path in `values` unknown, so that the evaluator substitutes the `--set` value."""
    if path in values:
        return unknown(path)
    root = f"{path}."
    below = {each.removeprefix(root).partition(".")[0] for each in values if each.startswith(root)}
    if not below:
        return value
    known = value.known if isinstance(value, Unknown) else value
    known = dict(known) if isinstance(known, Mapping) else {}
    known |= {name: _without(known[name], root + name, values) for name in below & known.keys()}
    return known if isinstance(value, Mapping) else unknown(path, known=known)


def scopes_of(on: Triggers) -> list[tuple[str, Scope]]:
    """Returns pairs of an event's name and its contexts. Together they cover every possible run."""
    names = tuple(name for each in on.values() for name in input_names(each))
    return [(name, scope) for name in on for scope in _scopes(name, on[name], names)]


@lru_cache(maxsize=256)  # Many workflows have the same triggers.
def _scopes(name: str, filters: Filters, all_inputs: tuple[str, ...]) -> list[Scope]:
    event = TriggerEvent(name, filters=filters)
    inputs = unknown("inputs", known=dict.fromkeys(all_inputs) | _inputs(event))
    refs = possible_refs(name, filters) or [unknown("github.ref", prefix="")]
    return [{"github": _object("github", _trigger_facts(event, r)), "inputs": inputs} for r in refs]


def examples(on: Triggers) -> Iterator[TriggerEvent]:
    """Yields one or two example events for each trigger. Each certainly starts the workflow."""
    for name in sorted(on, key=lambda name: name not in PULL_REQUEST_EVENTS):
        filters = on[name]
        paths: list[tuple[str, ...] | None] = [None]
        paths += [(path,) for path in (*_samples(filters.get("paths")), "src/x")]
        # A pull request goes to the branch that `simulate` picks, which keeps its replay short.
        first = "main" if name == "push" else filtered_branch(on, name) or "main"
        names = (first, "main", *_samples(filters.get("branches")), "x")
        branches = [TriggerEvent(name, each) for each in names]
        tags = [TriggerEvent(name, tag=each) for each in ("v1.0.0", *_samples(filters.get("tags")))]
        for candidates in {"push": (branches, tags), "release": (tags,)}.get(name, (branches,)):
            for event, changed in product(candidates, paths):
                if starts(on, name, branch=event.branch, tag=event.tag, changed=changed).started:
                    yield event._replace(changed=changed, filters=filters)
                    break


def _samples(patterns: tuple[str, ...] | None) -> list[str]:
    """Returns texts that the first few patterns are likely to match."""
    texts = [text for text in patterns or () if not text.startswith("!")]
    return list(map(sample, texts[:3]))
