"""The event that starts a run, and the `github` context that it gives."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

from ..text.frozen import FrozenMap
from .data import Triggers
from .expressions.values import Unknown, Value, members, to_text, unknown
from .filters import possible_refs, starts, triggers

PULL_REQUEST_EVENTS = ("pull_request", "merge_group", "pull_request_target")
_TEXT_PATH = (
    r"(?i)needs\.[^.]*\.outputs\.|vars\.|github\.event\.inputs\.|github\.\w*(?:ref|ref_name)$"
)
_WITHOUT_PULL_REQUEST = ("push", "schedule", "workflow_dispatch", "merge_group", "release")


class Event(NamedTuple):
    name: str
    branch: str = "main"  # for a pull request, its base
    tag: str | None = None
    changed: tuple[str, ...] | None = None
    values: Mapping[str, Value] = FrozenMap()  # what `--set` gives, by path in lower case
    inputs: Value = None  # for the jobs of a called workflow, what its caller passes


def read_setting(path: str, text: str) -> Value:
    """Returns the value of `--set PATH=TEXT`: JSON if it is that, unless the path holds text."""
    if re.match(_TEXT_PATH, path):
        return text
    try:
        value: Value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return value


def write_setting(path: str, value: Value) -> str:
    """Returns the text that `read_setting` takes for a known value."""
    if re.match(_TEXT_PATH, path) or (
        isinstance(value, str) and read_setting(path, value) == value
    ):
        return to_text(value)
    return json.dumps(value)


def event_scope(event: Event) -> dict[str, Value]:
    """Returns the contexts that an event gives."""
    inputs = event.inputs
    if inputs is None:
        has_inputs = event.name in ("workflow_dispatch", "workflow_call")
        inputs = unknown("inputs", known={}) if has_inputs else {}
        inputs = _without(inputs, "inputs", event.values)
    return {"github": _github(event), "inputs": inputs}


def github_context(name: str, ref: Value, known: Mapping[str, Value] = FrozenMap()) -> Value:
    """Returns `github` for an event with this `github.ref`, which may be partly unknown."""
    if name == "workflow_call":  # It is the caller's.
        return unknown("github", known={})
    implied: dict[str, Value] = {"event_name": name, "ref": ref}
    start = (ref.prefix or "") if isinstance(ref, Unknown) else to_text(ref)
    if start.startswith(("refs/heads/", "refs/tags/", "refs/pull/")):
        implied["ref_type"] = "tag" if start.startswith("refs/tags/") else "branch"
        if isinstance(ref, str):
            implied["ref_name"] = ref.split("/", 2)[-1]
    if name in _WITHOUT_PULL_REQUEST:
        implied["event"] = unknown("github.event", known={"pull_request": None})
    return unknown("github", known={**implied, **known})


def _github(event: Event) -> Value:
    """Returns `github` for an event. What is set wins over what the event implies."""
    known: dict[str, Value] = {}
    ref: Value = f"refs/heads/{event.branch}" if event.tag is None else f"refs/tags/{event.tag}"
    if event.name in ("pull_request", "pull_request_target"):
        base = unknown("github.event.pull_request.base", known={"ref": event.branch})
        pull_request = unknown("github.event.pull_request", known={"base": base})
        known["event"] = unknown("github.event", known={"pull_request": pull_request})
        known["base_ref"] = event.branch
    elif event.name in _WITHOUT_PULL_REQUEST:
        known |= {"base_ref": "", "head_ref": ""}
    if event.name in ("pull_request", "pull_request_review", "pull_request_review_comment"):
        ref = "refs/pull/1/merge"
    elif event.name == "merge_group":
        ref = unknown("github.ref", prefix=f"refs/heads/gh-readonly-queue/{event.branch}/")
    elif event.name == "release" and event.tag is None:
        ref = unknown("github.ref", prefix="refs/tags/")
    context = github_context(event.name, event.values.get("github.ref", ref), known)
    return _without(context, "github", event.values) if event.values else context


def _without(value: Value, path: str, values: Mapping[str, Value]) -> Value:
    """Returns a value in which the paths that are set are unknown, for the evaluator to settle."""
    if path in values:
        return unknown(path)
    if not any(other.startswith(f"{path}.") for other in values):
        return value
    known = value.known if isinstance(value, Unknown) else value
    known = known if isinstance(known, Mapping) else {}
    return unknown(
        path, known={name: _without(each, f"{path}.{name}", values) for name, each in known.items()}
    )


def contexts_of(on: Triggers) -> Iterator[tuple[str, Value]]:
    """Yields events' names with values of `github` that cover every run of the workflow."""
    for name, filters in triggers(on).items():
        for ref in possible_refs(name, filters) or [unknown("github.ref", prefix="")]:
            yield name, github_context(name, ref)


def examples(on: Triggers) -> Iterator[Event]:
    """Yields an event or two for each trigger that surely start the workflow."""
    settings = triggers(on)
    for name in sorted(settings, key=lambda name: name not in PULL_REQUEST_EVENTS):
        filters = settings[name]
        paths: list[tuple[str, ...] | None] = [None]
        paths += [(path,) for path in (*_samples(filters.get("paths")), "src/x")]
        branches = [Event(name, each) for each in ("main", *_samples(filters.get("branches")), "x")]
        tags = [Event(name, tag=each) for each in ("v1.0.0", *_samples(filters.get("tags")))]
        for candidates in {"push": (branches, tags), "release": (tags,)}.get(name, (branches,)):
            for event, changed in product(candidates, paths):
                if starts(on, name, branch=event.branch, tag=event.tag, changed=changed).started:
                    yield event._replace(changed=changed)
                    break


def _samples(patterns: Value) -> list[str]:
    """Returns texts that the first few patterns are likely to match."""
    texts = [text for text in map(to_text, members(patterns)) if not text.startswith("!")]
    return [
        re.sub(r"\*+|\[(.)[^\]]*\]|([+?\\])", lambda m: "" if m[2] else m[1] or "1", text)
        for text in texts[:3]
    ]
