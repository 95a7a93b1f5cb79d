"""The parts of a difference in a few words, for the formats that people read."""

from typing import Any

from ...manifest.placeholders import placeholder_for
from ...manifest.urls import without_passwords
from ...manifest.wording import count, printable, shorten
from ...plan.diff import Diff, FieldEdit
from ...plan.json_text import dump_json

_LONGEST = 400


def summary(diff: Diff) -> str:
    kinds = ("added", "removed", "renamed", "changed", "affected")
    parts = [
        f"{count(len(getattr(diff, kind)), 'step')} {kind}" for kind in kinds if getattr(diff, kind)
    ]
    if diff.workflow:
        parts.append(f"{count(len(diff.workflow), 'workflow field')} changed")
    return ", ".join(parts) or "no changes"


def sides(edit: FieldEdit) -> tuple[str, str]:
    """The old and the new value. Long ones are cut to where they begin to differ."""
    texts = [without_passwords(_value(edit.field, value)) for value in (edit.old, edit.new)]
    differing = (i for i, (a, b) in enumerate(zip(*texts, strict=False)) if a != b)
    shared = next(differing, min(map(len, texts)))
    skip = max(shared - 40, 0) if max(map(len, texts)) > _LONGEST else 0
    old, new = (printable(shorten("..." * bool(skip) + text[skip:], _LONGEST)) for text in texts)
    return old, new


def _value(field: str, value: Any) -> str:
    if field == "input":
        return placeholder_for("steps", value["step"]) if value else "the source"
    if field == "when" and not value:
        return "always"
    if value is None:
        return "unset"
    return dump_json(_as_written(value) if field.startswith("with.") else value)


def _as_written(bound: dict[str, Any]) -> Any:
    [(form, content)] = bound.items()
    if form == "parts":
        return "".join(map(_as_written, content))
    if form == "items":
        return list(map(_as_written, content))
    if form == "entries":
        return {name: _as_written(each) for name, each in content.items()}
    if form == "secret":
        return {"secret": content}
    return placeholder_for("steps", content) if form == "step" else content
