"""Decides from a workflow's `on` whether an event starts it, and with which `github.ref`."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from ..expressions.values import Value, unknown
from ..model import Filters, Triggers
from .globs import parse_pattern, selects
from .kinds import RefKind, kind_of

_Kind: TypeAlias = Literal["branches", "tags", "paths"]

PATH_EVENTS = ("push", "pull_request", "pull_request_target")
_BRANCH_EVENTS = (*PATH_EVENTS, "merge_group", "workflow_run")
_HEADS, _TAGS, _PULL = "refs/heads/", "refs/tags/", "refs/pull/"
_REF_PREFIXES: Mapping[RefKind, tuple[str, ...]] = {
    "default-branch": (_HEADS,),
    "branch-or-tag": (_HEADS, _TAGS),
    "tag": (_TAGS,),
    "pull-request": (_PULL,),
    "merge-queue": (_HEADS,),
    "any": ("",),
}


class Start(NamedTuple):
    """Whether an event starts a workflow (None if unknown), with the reason if it may not."""

    started: bool | None
    reason: str = ""


def starts(
    on: Triggers,
    event: str,
    *,
    branch: str | None = None,
    tag: str | None = None,
    changed: Sequence[str] | None = None,
) -> Start:
    """Returns whether an event starts the workflow. Pass None for an unknown branch or paths.

    A push is a tag push if `tag` is given. For a pull request, `branch` is the base branch.
    """
    answers = [ref_starts(on, event, branch, tag)]
    if event in PATH_EVENTS and not (event == "push" and tag is not None):
        answers.append(_passes(on.get(event, {}), "paths", changed, "every changed path"))
    return min(answers, key=lambda answer: (False, None, True).index(answer.started))


def ref_starts(on: Triggers, event: str, branch: str | None, tag: str | None) -> Start:
    """Returns whether an event starts the workflow, if its path filters pass."""
    if (filters := on.get(event)) is None:
        return Start(False, f"the workflow has no '{event}' trigger")
    if event == "push" and not _takes_pushes(filters, "branches" if tag is None else "tags"):
        only, other = ("tags", "branch") if tag is None else ("branches", "tag")
        return Start(False, f"'push' filters only {only}, so no {other} starts it")
    if event == "push" and tag is not None:
        return _passes(filters, "tags", [tag], f"the tag '{tag}'")
    if event not in _BRANCH_EVENTS:
        return Start(True)
    names = None if branch is None else [branch]
    return _passes(filters, "branches", names, f"the branch '{branch}'")


def has_own_branch(event: str) -> bool:
    """Whether an event can be about a branch other than the default one."""
    return kind_of(event).ref != "default-branch" or event in _BRANCH_EVENTS


def filtered_branch(on: Triggers, event: str) -> str | None:
    """Returns the first literal branch of a filter: the event's own, that of `push`, or another."""
    for name in (event, "push", *on):
        patterns = on.get(name, {}).get("branches", ())
        for text in patterns:
            pattern = None if text.startswith("!") else parse_pattern(text)
            if pattern and pattern.exact and True in selects(patterns, [pattern.prefix]):
                return pattern.prefix
    return None


def likely_default_branch(on: Triggers, event: str) -> str:
    """Returns the branch that the filters suggest as the repository's default, or else `main`."""

    def tells(name: str) -> bool:
        # The filter of an event such as `workflow_run` is about another branch than the run's.
        is_usual = filtered_branch({name: on[name]}, name) in ("main", "master")
        return is_usual or kind_of(name).ref != "default-branch"

    return filtered_branch({name: on[name] for name in filter(tells, on)}, event) or "main"


def possible_refs(event: str, filters: Filters) -> tuple[Value, ...]:
    """Returns every `github.ref` that a trigger can have, as exact names or known prefixes.

    The result may be too wide, because negated patterns and `-ignore` filters are not subtracted.
    """
    if event == "push":
        return (*_push_refs(filters, "branches", _HEADS), *_push_refs(filters, "tags", _TAGS))
    # Once a pull request is merged, its ref is that of its base.
    closed = event == "pull_request" and "closed" in filters.get("types", ())
    prefixes = ("",) if closed else _REF_PREFIXES[kind_of(event).ref]
    return tuple(unknown("github.ref", prefix=prefix) for prefix in prefixes)


def _push_refs(filters: Filters, kind: _Kind, root: str) -> list[Value]:
    if not _takes_pushes(filters, kind):
        return []
    refs: list[Value] = []
    for text in filters.get(kind) or ["**"]:
        if not text.startswith("!"):
            pattern = parse_pattern(text)
            prefix = root + (pattern.prefix if pattern else "")
            refs.append(
                prefix if pattern and pattern.exact else unknown("github.ref", prefix=prefix)
            )
    return list(dict.fromkeys(refs))


def _takes_pushes(filters: Filters, kind: _Kind) -> bool:
    filtered = {key.removesuffix("-ignore") for key in filters} & {"branches", "tags"}
    return kind in filtered or not filtered


def _passes(filters: Filters, kind: _Kind, texts: Sequence[str] | None, subject: str) -> Start:
    key = kind if kind in filters else f"{kind}-ignore"
    if key not in filters:
        return Start(True)
    if not (patterns := filters[key]):
        return Start(None, f"'{key}' has no patterns")
    if texts is None:
        missing = "changed paths" if kind == "paths" else "branch"
        return Start(None, f"'{key}' depends on the {missing}")
    answers = selects(patterns, texts)
    if (key == kind) in answers:
        return Start(True)
    if None in answers:
        return Start(None, f"'{key}' has a pattern that is not valid")
    return Start(False, f"'{key}' leaves out {subject}")
