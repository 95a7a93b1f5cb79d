"""What a change does to a plan."""

from collections import deque
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..text.frozen import FrozenJson, freeze
from .affected import Affected, affected
from .keys import canonical, work_of
from .model import Plan, PlanStep, encode

# A change to these re-keys nothing.
SCHEDULE_FIELDS = (
    "when",
    "attempts",
    "after",
    "conflicts",
    "skipped",
    "retryDelay",
    "timeout",
    "optional",
    "priority",
    "cache",
    "passEnv",
)


class FieldEdit(NamedTuple):
    """`old` and `new` are in the plan's JSON form; None is an absent value."""

    field: str
    old: FrozenJson
    new: FrozenJson


class Changed(NamedTuple):
    id: str
    edits: tuple[FieldEdit, ...]

    @property
    def schedule_only(self) -> bool:
        return all(edit.field in SCHEDULE_FIELDS for edit in self.edits)


class Diff(NamedTuple):
    """Steps go by their new ids. It is false only for plans with one digest."""

    added: tuple[str, ...]
    removed: tuple[str, ...]
    renamed: tuple[tuple[str, str], ...]
    changed: tuple[Changed, ...]
    affected: tuple[Affected, ...]
    workflow: tuple[FieldEdit, ...]

    def __bool__(self) -> bool:
        return any(self)


def diff(old: Plan, new: Plan) -> Diff:
    """Returns what changes from one plan to another."""
    before, after = old.steps_by_id, new.steps_by_id
    renames = _renames(before, after)
    former = {name: name for name in after if name in before} | {b: a for a, b in renames.items()}
    changed = [
        Changed(name, edits)
        for name, step in after.items()
        if name in former and (edits := _edits(before[former[name]], step, old, new, renames))
    ]
    edited = [step.id for step in changed if not step.schedule_only]
    result = Diff(
        added=tuple(name for name in after if name not in former),
        removed=tuple(name for name in before if name not in after and name not in renames),
        renamed=tuple(renames.items()),
        changed=tuple(changed),
        affected=tuple(affected(before, after, renames, edited)),
        workflow=tuple(_differences("", _head(old), _head(new))),
    )
    if not result and old != new:
        were, are = encode(old, with_steps=False), encode(new, with_steps=False)
        name = next((n for n in ("order", "groups") if were.get(n) != are.get(n)), "waves")
        return result._replace(workflow=(FieldEdit(name, freeze(were[name]), freeze(are[name])),))
    return result


def _renames(before: Mapping[str, PlanStep], after: Mapping[str, PlanStep]) -> dict[str, str]:
    """Returns new ids by old ones. The steps left over with one key pair up in plan order."""
    arrivals: dict[str, deque[str]] = {}
    for name, step in after.items():
        if name not in before:
            arrivals.setdefault(step.key, deque()).append(name)
    return {
        name: arrivals[step.key].popleft()
        for name, step in before.items()
        if name not in after and arrivals.get(step.key)
    }


def _edits(
    before: PlanStep, after: PlanStep, old: Plan, new: Plan, renames: dict[str, str]
) -> tuple[FieldEdit, ...]:
    were, are = _comparable(before, old, renames), _comparable(after, new, {})
    if before.input is None and after.input is None:
        were["source"], are["source"] = old.source, new.source
    # As text, since to Python true is 1.
    if canonical(were) == canonical(are):
        return ()
    return tuple(
        FieldEdit(field, freeze(were.get(field)), freeze(are.get(field)))
        for field in were | are
        if canonical(were.get(field)) != canonical(are.get(field))
    )


def _comparable(step: PlanStep, plan: Plan, renames: dict[str, str]) -> dict[str, object]:
    """Returns the step's fields with the new ids. As in a key, a secret is its declaration."""

    def new_id(name: str) -> str:
        return renames.get(name, name)

    fields: dict[str, object] = {}
    for name, value in work_of(step, new_id, plan.secrets.get).items():
        if name in ("with", "env") and isinstance(value, dict):
            fields |= {f"{name}.{key}": each for key, each in value.items()}
        else:
            fields[name] = value
    return fields | {
        "when": step.when,
        "attempts": step.attempts,
        "after": sorted(map(new_id, step.after)),
        "conflicts": sorted(map(new_id, step.conflicts)),
        "skipped": step.skipped,
        "retryDelay": step.retry_delay_seconds,
        "timeout": step.timeout_seconds,
        "optional": step.optional,
        "priority": step.priority,
        "cache": step.cache,
        "passEnv": step.pass_env,
    }


def _head(plan: Plan) -> dict[str, object]:
    head = encode(plan, with_steps=False)
    return {
        name: value
        for name, value in head.items()
        if name not in ("digest", "waves", "order", "groups")
    }


def _differences(path: str, old: object, new: object) -> Iterator[FieldEdit]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in {**old, **new}:
            inner = f"{path}.{name}" if path else name
            yield from _differences(inner, old.get(name), new.get(name))
    elif canonical(old) != canonical(new):
        yield FieldEdit(path, freeze(old), freeze(new))
