"""The parts of a difference in a few words, for the formats that people read."""

from typing import cast

from ...manifest.placeholders import placeholder_for
from ...plan.bound import from_bound
from ...plan.diff import Diff, FieldEdit
from ...plan.forms import Bound, PlanInput
from ...providers.values import Output, Parameter, Pending, Secret, Value, Waiting, replace_pending
from ...text.frozen import FrozenJson
from ...text.json_text import dump_json
from ...text.urls import without_passwords
from ...text.wording import count, printable, shorten

_LONGEST = 400


def summary(diff: Diff) -> str:
    """Returns words such as `1 step added, 2 steps changed`."""
    sizes = {
        "added": len(diff.added),
        "removed": len(diff.removed),
        "renamed": len(diff.renamed),
        "changed": len(diff.changed),
        "affected": len(diff.affected),
    }
    parts = [f"{count(size, 'step')} {change}" for change, size in sizes.items() if size]
    if diff.workflow:
        parts.append(f"{count(len(diff.workflow), 'workflow field')} changed")
    return ", ".join(parts) or "no changes"


def sides(edit: FieldEdit) -> tuple[str, str]:
    """Returns the old and the new value. Long ones are cut to where they begin to differ."""
    texts = [without_passwords(_value(edit.field, value)) for value in (edit.old, edit.new)]
    differing = (i for i, (a, b) in enumerate(zip(*texts, strict=False)) if a != b)
    shared = next(differing, min(map(len, texts)))
    skip = max(shared - 40, 0) if max(map(len, texts)) > _LONGEST else 0
    old, new = (printable(shorten("..." * bool(skip) + text[skip:], _LONGEST)) for text in texts)
    return old, new


def _value(field: str, value: FrozenJson) -> str:
    if field == "input":
        step = cast("PlanInput | None", value)
        return placeholder_for("steps", step["step"]) if step else "the source"
    if field == "when" and not value:
        return "always"
    if value is None:
        return "unset"
    if field.startswith("with."):
        return dump_json(replace_pending(from_bound(cast(Bound, value)), _as_written))
    return dump_json(value)


def _as_written(pending: Pending) -> Value:
    if isinstance(pending, Secret):
        return {"secret": pending.name}  # here, its declaration
    assert isinstance(pending, Waiting)
    return "".join(map(_placeholder, pending.parts))


def _placeholder(part: str | Output | Parameter) -> str:
    if isinstance(part, Output):
        return placeholder_for("steps", part.step)
    return part if isinstance(part, str) else placeholder_for("parameters", part.name)
