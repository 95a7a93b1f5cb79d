"""What a change does to a plan."""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from .affected import Affected, affected
from .keys import Json, canonical, rename
from .model import Plan

# A change to these re-keys nothing.
SCHEDULE_FIELDS = ("when", "attempts", "after", "conflicts", "skipped")


class FieldEdit(NamedTuple):
    """`old` and `new` are in the plan's JSON form; None is an absent value."""

    field: str
    old: Any
    new: Any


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


def diff(old_plan: Plan, new_plan: Plan) -> Diff:
    old, new = old_plan.to_dict(), new_plan.to_dict()
    before, after = ({step["id"]: step for step in plan["steps"]} for plan in (old, new))
    renames = _renames(before, after)
    former = {name: name for name in after if name in before} | {b: a for a, b in renames.items()}
    changed = {}
    for name, step in after.items():
        if name in former and (
            edits := tuple(_edits(before[former[name]], step, old, new, renames))
        ):
            changed[name] = Changed(name, edits)
    edited = [name for name, step in changed.items() if not step.schedule_only]
    result = Diff(
        added=tuple(name for name in after if name not in former),
        removed=tuple(name for name in before if name not in after and name not in renames),
        renamed=tuple(renames.items()),
        changed=tuple(changed.values()),
        affected=tuple(affected(before, after, renames, edited)),
        workflow=tuple(_differences("", _head(old), _head(new))),
    )
    if not result and old_plan != new_plan:
        return result._replace(workflow=(FieldEdit("waves", old["waves"], new["waves"]),))
    return result


def _renames(before: dict[str, Json], after: dict[str, Json]) -> dict[str, str]:
    """Keys are not unique, so the steps left over with one key pair up in plan order."""
    arrivals: dict[str, deque[str]] = {}
    for name, step in after.items():
        if name not in before:
            arrivals.setdefault(step["key"], deque()).append(name)
    return {
        name: arrivals[step["key"]].popleft()
        for name, step in before.items()
        if name not in after and arrivals.get(step["key"])
    }


def _edits(
    before: Json, after: Json, old: Json, new: Json, renames: dict[str, str]
) -> Iterator[FieldEdit]:
    were, are = _comparable(before, old, renames), _comparable(after, new, {})
    if before["input"] is None and after["input"] is None:
        were["source"], are["source"] = old["source"], new["source"]
    if canonical(were) != canonical(are):
        for field in were | are:
            if canonical(were.get(field)) != canonical(are.get(field)):
                yield FieldEdit(field, were.get(field), are.get(field))


def _comparable(step: Json, plan: Json, renames: dict[str, str]) -> Json:
    """As in a key, a secret counts by its declaration."""

    def new_id(name: str) -> str:
        return renames.get(name, name)

    fields = {name: step[name] for name in ("capability", "uses")}
    fields["input"] = step["input"] and {"step": new_id(step["input"]["step"])}
    for name, bound in step["with"].items():
        fields[f"with.{name}"] = rename(bound, new_id, plan["secrets"].get)
    for name in ("needs", "effects", *SCHEDULE_FIELDS):
        is_ids = isinstance(step[name], list)
        fields[name] = sorted(map(new_id, step[name])) if is_ids else step[name]
    return fields


def _head(plan: Json) -> Json:
    return {name: plan[name] for name in plan if name not in ("digest", "waves", "steps")}


def _differences(path: str, old: Any, new: Any) -> Iterator[FieldEdit]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from _differences(
                f"{path}.{name}" if path else name, old.get(name), new.get(name)
            )
    elif canonical(old) != canonical(new):
        yield FieldEdit(path, old, new)
