"""Formats an edited field as lines of a diff. Only unchanged text is ever abbreviated."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple, cast

from ...diagnostics.frozen import FrozenJson
from ...diagnostics.json_text import dump_json
from ...diagnostics.secrecy.data import masked, passwords_in
from ...diagnostics.wording import printable, safe
from ...manifest.placeholders import placeholder_for
from ...plan.diff.compare import NOT_STORED, FieldEdit
from ...plan.json_types import Bound, PlanCommand, PlanInput
from ...plan.value_codec import from_bound
from ...providers.values import Output, Parameter, Pending, Secret, Value, Waiting, replace_pending
from ..hunks import hunks, merged

_MAX_VALUE_LENGTH = 120  # characters of a value that is shown whole
_CONDITIONS = ("if", "when")  # A part of one tells a reader nothing, so they are shown whole.
_CONTEXT = 24  # characters on either side of a change in a longer one


class DiffLine(NamedTuple):
    """One line of a diff. `old` and `new` are safe to print.

    For `entries`, they list the dropped and the added entries. For a `note`, `old` is the message
    and `new` is an optional name.
    """

    field: str
    old: str
    new: str
    kind: Literal["value", "entries", "replaced", "note"] = "value"


def lines_of(edit: FieldEdit) -> Iterator[DiffLine]:
    """Yields a line for a short value, and one for each changed part of a long one."""
    if edit.entries and any(edit.entries):
        old, new = (", ".join(shown("", name) for name in names) for names in edit.entries)
        yield DiffLine(edit.field, old, new, "entries")
        return
    # A gate is stored as a table of decisions. "What runs" says what its edit does.
    if {edit.old, edit.new} <= {NOT_STORED, None} or edit.field == "gate":
        verb = "added" if edit.old is None else "removed" if edit.new is None else "edited"
        yield DiffLine(edit.field.replace(".hashes.", "."), verb, "", "note")
        return
    old, new = shown(edit.field, edit.old), shown(edit.field, edit.new)
    is_short = max(len(old), len(new)) <= _MAX_VALUE_LENGTH
    if is_short or edit.field.rpartition(".")[2] in _CONDITIONS or None in (edit.old, edit.new):
        yield DiffLine(edit.field, old, new)
    else:
        for hunk in merged(hunks(old, new), 2 * _CONTEXT):
            yield DiffLine(edit.field, _excerpt(old, *hunk[:2]), _excerpt(new, *hunk[2:]))
    if hides_a_change(edit):
        yield DiffLine(edit.field, "a masked password differs", "", "note")
    elif old == new:
        yield DiffLine(edit.field, "differs in what is text and what is a placeholder", "", "note")


def hides_a_change(edit: FieldEdit) -> bool:
    """Returns whether masking hides a change: both sides have passwords, and they differ."""
    old = list(passwords_in(edit.old))
    return bool(old) and list(passwords_in(edit.new)) not in ([], old)


def _excerpt(text: str, start: int, end: int) -> str:
    """Returns a range with the words around it."""
    before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
    if start > _CONTEXT:
        before = "[...] " + before.split(" ", 1)[-1]
    if end + _CONTEXT < len(text):
        after = after.rsplit(" ", 1)[0] + " [...]"
    return before + text[start:end] + after


def shown(field: str, value: FrozenJson) -> str:
    """Returns a field's whole value on one line, in manifest syntax, with passwords masked."""
    if field == "input":
        step = cast("PlanInput | None", value)
        text = placeholder_for("steps", step["step"]) if step else "the source"
        return safe(text)
    if field == "when" and not value:
        return "always"
    if value == NOT_STORED:
        return NOT_STORED
    return "unset" if value is None else printable(dump_json(_as_written(field, masked(value))))


def _as_written(field: str, value: object) -> object:
    if field == "dir" or field.startswith(("with.", "env.")):
        return _unbound(cast(Bound, value))
    if field in ("command", "ready") and "run" in (command := cast(PlanCommand, value)):
        return list(map(_unbound, command["run"]))
    if field == "effects":
        effects = cast("Mapping[str, FrozenJson]", value)
        return {name: each for name, each in effects.items() if each and each != "serialize"}
    return value


def _unbound(bound: Bound) -> object:
    return bound["value"] if "value" in bound else replace_pending(from_bound(bound), _pending)


def _pending(pending: Pending) -> Value:
    if isinstance(pending, Secret):
        return {"secret": pending.name}  # in a diff, this is the secret's declaration
    assert isinstance(pending, Waiting)
    return "".join(map(_placeholder, pending.parts))


def _placeholder(part: str | Output | Parameter) -> str:
    if isinstance(part, Output):
        return placeholder_for("steps", part.step)
    return part if isinstance(part, str) else placeholder_for("parameters", part.name)
