"""The events, branches, tags and changed paths that workflows tell apart."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ....execution.behaviour.cases import Variable, other_than, variable
from ....plan.diff.behaviour import Choice, RunCase
from ..model import Triggers
from ..triggers.events import QUEUE_PREFIX, QUEUE_SUFFIX
from ..triggers.filters import has_own_branch, ref_starts, starts
from ..triggers.globs import parse_pattern, sample
from ..triggers.kinds import kind_of
from .usage import Usages, ValueUsage

_FULL_REFS = ("github.ref", "github.event.ref")
_SHORT_REFS = ("github.ref_name", "github.event.release.tag_name")
_BASE_REFS = ("github.base_ref", "github.event.pull_request.base.ref")
_RUN_REFS = ("github.event.workflow_run.head_branch",)
REF_PATHS = (*_FULL_REFS, *_SHORT_REFS, *_BASE_REFS, *_RUN_REFS, "github.ref_type")
_ROOTS = {"branch": "refs/heads/", "tag": "refs/tags/"}
_FILTER_KEYS = {"branch": "branches", "tag": "tags"}
_MOST_STATES = 2000
_FILLERS = "12x"  # for the wildcards
_SEPARATORS = "./"  # Git allows none at either end of a name, and no two in a row.


class _Ref(NamedTuple):
    kind: str  # `branch` or `tag`
    name: str
    pattern: str = ""  # what it is a sample of; empty if it stands for all other names

    @property
    def branch_and_tag(self) -> tuple[str | None, str | None]:
        return (self.name, None) if self.kind == "branch" else (None, self.name)


class _RefUsage(NamedTuple):
    """The tests of a value that holds a branch's or tag's name, between a prefix and a suffix."""

    tests: ValueUsage
    prefix: str = ""
    suffix: str = ""


def triggers(event: str, sides: Sequence[Triggers], usages: Usages, default: str) -> list[RunCase]:
    """Returns a case for each branch or tag that the filters or the conditions tell apart."""
    words = event.replace("_", " ") if event == "pull_request" else event
    if event == "workflow_call" or not has_own_branch(event):
        return [RunCase(words, event)]
    kind = kind_of(event)
    kinds = ["branch"] * (kind.ref != "tag") + ["tag"] * kind.has_tags
    tested = {each: _ref_usages(each, event, usages) for each in _ROOTS}
    is_computed = any(usage.tests.is_computed for usage in tested["branch"])

    def looks(ref: _Ref) -> object:
        started = [ref_starts(on, event, *ref.branch_and_tag).started for on in sides]
        return any(each is not False for each in started) and (
            *started,
            *(tests.answers(start + ref.name + end) for tests, start, end in tested[ref.kind]),
            ref.kind if is_computed or "github.ref_type" in usages else None,
            is_computed and ref.name == default,
        )

    named = [ref for each in kinds for ref in _named_refs(each, event, sides, tested[each])]
    named += [_Ref("branch", default, default)] * (is_computed and "branch" in kinds)
    other = other_than([ref.name for ref in named])
    distinct: dict[object, _Ref] = {}
    for ref in (*(_Ref(each, other) for each in kinds), *named):
        if look := looks(ref):
            distinct.setdefault(look, ref)
    refs = sorted(distinct.values(), key=lambda ref: (ref.kind, not ref.pattern))
    if len(refs) == 1 and not refs[0].pattern:
        return [RunCase(words, event, *refs[0].branch_and_tag)]
    lead = f"{words} to" if _has_base(event) else words
    return [RunCase(f"{lead} {_label(ref, refs)}", event, *ref.branch_and_tag) for ref in refs]


def covers_refs(event: str, sides: Sequence[Triggers], usages: Usages) -> bool:
    """Whether `triggers` has a name for each way that the filters and conditions can combine."""
    return all(
        _combined_names(kind, event, sides, _ref_usages(kind, event, usages)) is not None
        for kind in _ROOTS
    )


def _has_base(event: str) -> bool:
    return event.startswith("pull_request") or event == "merge_group"


def _ref_usages(kind: str, event: str, usages: Usages) -> list[_RefUsage]:
    """Returns the tests of each value that holds the name that the event's filters see."""
    paths = (
        _BASE_REFS if _has_base(event) else _RUN_REFS if event == "workflow_run" else _SHORT_REFS
    )
    name, root = _RefUsage(usages.combined(paths)), _ROOTS[kind]
    if event == "merge_group":
        return [
            name,
            _RefUsage(usages.combined(("github.event.merge_group.base_ref",)), root),
            _RefUsage(usages.combined(("github.ref_name",)), QUEUE_PREFIX, QUEUE_SUFFIX),
            _RefUsage(usages.combined(("github.ref",)), root + QUEUE_PREFIX, QUEUE_SUFFIX),
        ]
    if kind_of(event).ref == "default-branch":
        return [name]
    return [name, _RefUsage(usages.combined(_FULL_REFS), root)]


def _combined_names(
    kind: str, event: str, sides: Sequence[Triggers], usages: Sequence[_RefUsage]
) -> Sequence[str] | None:
    """Returns names for the combinations of wildcards and substring tests, or None for too many."""
    samples = _filter_samples(_FILTER_KEYS[kind], event, sides)
    patterns = dict.fromkeys(pattern for _, pattern in samples)
    tests = [
        substring_test(*each, usage.prefix) for usage in usages for each in usage.tests.substrings
    ]
    if not (tests and any(sample(pattern) != pattern for pattern in patterns)):
        return ()
    return distinct_names((*map(NameTest, patterns), *tests))


class NameTest(NamedTuple):
    pattern: str  # in the syntax of filters
    is_condition: bool = False  # A condition ignores case.
    root: str = ""  # what comes before the name, such as `refs/tags/`


def substring_test(function: str, text: str, root: str) -> NameTest:
    """Returns the test of `startswith`, `endswith` or `contains`."""
    literal = re.sub(r"(?s).", r"\\\g<0>", text.lower())
    before, after = "**" * (function != "startswith"), "**" * (function != "endswith")
    return NameTest(before + literal + after, True, root)


@lru_cache(maxsize=64)
def distinct_names(tests: tuple[NameTest, ...]) -> tuple[str, ...] | None:
    """Returns the shortest name for each way that the tests can turn out, or None for too many.

    The filter `v*.*.*` and the test `startsWith(github.ref_name, 'v4')` need a name such as
    `v4.1.1`, which is a sample of neither. This searches through their automata for it.
    """
    automata = [(each, test) for test in tests if (each := parse_pattern(test.pattern))]
    used = {
        each for pattern, _ in automata for state in pattern.states for each in state.characters
    }
    alphabet = [*_FILLERS, *sorted(used.difference(_FILLERS))]
    pending = [("", tuple(pattern.after(test.root) for pattern, test in automata))]
    seen: set[object] = set()
    names: dict[tuple[bool, ...], str] = {}
    for name, states in pending:
        is_whole = bool(name) and name[-1] not in _SEPARATORS
        pairs = list(zip(automata, states, strict=True))
        if is_whole:
            names.setdefault(tuple(len(each.states) in state for (each, _), state in pairs), name)
        for character in (each for each in alphabet if is_whole or each not in _SEPARATORS):
            following = tuple(
                pattern.after(character.lower() if test.is_condition else character, state)
                for (pattern, test), state in pairs
            )
            if (key := (following, character in _SEPARATORS)) not in seen:
                seen.add(key)
                pending.append((name + character, following))
        if len(seen) > _MOST_STATES:
            return None
    return tuple(names.values())


def _named_refs(
    kind: str, event: str, sides: Sequence[Triggers], usages: Sequence[_RefUsage]
) -> Iterator[_Ref]:
    samples = dict(_filter_samples(_FILTER_KEYS[kind], event, sides))
    tested: dict[str, str] = {}
    for tests, prefix, suffix in usages:
        for text, pattern in tests.samples().items():
            if text.startswith(prefix) or pattern.startswith("*"):
                name, label = text.removeprefix(prefix), pattern.removeprefix(prefix)
                if suffix and (base := re.match(r"\*?/?([^*]+)/(?:pr-|\*|$)", label)):
                    name = label = base[1].rpartition(QUEUE_PREFIX)[2]  # without the queue's parts
                tested[name] = label
    for name in _combined_names(kind, event, sides, usages) or ():
        tested.setdefault(name, name)
    for text, pattern in (*samples.items(), *tested.items()):
        if text and not text.startswith("refs/"):
            yield _Ref(kind, text, pattern)


def _label(ref: _Ref, refs: Sequence[_Ref]) -> str:
    if ref.pattern:
        return ref.pattern if ref.kind == "branch" else f"tag {ref.pattern}"
    has_siblings = sum(each.kind == ref.kind for each in refs) > 1
    return f"{'another' if has_siblings else 'a'} {ref.kind}"


def _filter_samples(key: str, event: str, sides: Sequence[Triggers]) -> Iterator[tuple[str, str]]:
    """Yields texts that a filter's patterns match, each with its pattern."""
    for on in sides:
        filters = on.get(event, {})
        for written in (*filters.get(key, ()), *filters.get(f"{key}-ignore", ())):
            pattern = written.removeprefix("!")
            # `**` may stand for no directory, or for some.
            yield sample(pattern.replace("**/", "")), pattern
            yield sample(pattern.replace("**/", "*/").replace("**", "*/*")), pattern


def changed_paths(event: str, sides: Sequence[Triggers]) -> Variable:
    """Returns changed files that an edit of the path filters may treat differently."""
    filters = [
        {key: each for key, each in on[event].items() if key.startswith("paths")}
        for on in sides
        if event in on
    ]
    if all(each == filters[0] for each in filters):
        return ()
    choices, agreed = [], set[bool | None]()
    for path in ("other", *dict(_filter_samples("paths", event, sides))):
        answers = {
            starts({event: each}, event, branch="", changed=[path]).started for each in filters
        }
        if len(answers) > 1 or not answers <= agreed:
            agreed |= answers if len(answers) == 1 else set()
            name = "another file" if path == "other" else path
            choices.append(Choice("changed", f"changing {name}", changed=(path,), is_suffix=True))
    # They are samples, so one more stands for the rest, and they never merge into "any file".
    return tuple(each._replace(among=each.among + 1) for each in variable(choices))
