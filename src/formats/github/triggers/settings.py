"""The values that `--set` gives to an event: their types, and which of them an event can have."""

import json
import math
import re

from ....diagnostics import InputError
from ....diagnostics.wording import quote, quote_all
from ..expressions.values import Value, to_number, to_text, truth
from ..model import Filters
from .inputs import input_names, input_of
from .kinds import kind_of

DEFAULT_BRANCH = "github.event.repository.default_branch"

_INPUT_PATH = re.compile(r"(?i)(github\.event\.)?inputs\.([^.]+)")
# These two are compiled on first use, as a clean check needs neither.
_TEXT_PATH = (
    r"(?i)(?:needs|steps)\.[^.]*\.outputs\.|vars\.|env\.|github\.event\.inputs\."
    r"|github\.(?!event$|ref_prot)\w+$"
    r"|github\.event\.(?!client_payload\.|deployment\.payload\.)(?:[\w-]+\.)*(?:action|\w*ref"
    r"|\w*name|\w*branch|\w*sha|login|email|title|body|message|state|conclusion|event|schedule"
    r"|environment|author_association)$"
)
_BOOLEAN_PATH = (
    r"(?i)github\.ref_protected$|github\.event\.(?!client_payload\.|inputs\.|deployment\.payload\.)"
    r"(?:[\w-]+\.)*(?:draft|merged|fork|private|prerelease|forced|created|deleted|locked)$"
)


def read_setting(path: str, text: str) -> Value:
    """Parses the value of `--set PATH=TEXT`. The value of a path with `.*` is always a list."""
    value = text if re.match(_TEXT_PATH, path) else _json_or_text(text)
    return [value] if ".*" in path and not isinstance(value, list) else value


def _json_or_text(text: str) -> Value:
    is_keyword = text.lower() in ("true", "false", "null")  # as YAML and Python may spell it
    try:
        value: Value = json.loads(text.lower() if is_keyword else text)
    except (ValueError, RecursionError):
        return text
    return value


def write_setting(path: str, value: Value) -> str:
    """Formats a known value for `--set`. This is the inverse of `event_settings`."""
    if re.match(_TEXT_PATH, path) or input_name(path) is not None:
        return to_text(value)
    is_plain = isinstance(value, str) and read_setting(path, value) == value
    return to_text(value) if is_plain else json.dumps(value)


def well_typed(path: str, value: Value) -> Value:
    """Returns the value if the path can have its type, or else an equally truthy one that fits."""
    if re.match(_BOOLEAN_PATH, path):
        return bool(truth(value))
    if re.match(_TEXT_PATH, path) and (value is None or isinstance(value, bool)):
        return ("other/other" if path == "github.repository" else "other") if value else ""
    return value


def input_name(path: str) -> str | None:
    """Returns the lower-case NAME of `inputs.NAME` or `github.event.inputs.NAME`, or else None."""
    return match[2].lower() if (match := _INPUT_PATH.fullmatch(path)) else None


def can_have(event: str, filters: Filters, path: str) -> bool:
    """Whether a path may have a value on an event. If not, it is null."""
    names = path.lower().split(".")
    if names[0] == "inputs":
        return names[1] in input_names(filters) if names[1:] else bool(input_names(filters))
    if names[:2] != ["github", "event"] or len(names) == 2:
        return True
    if names[2] == "inputs" and event == "workflow_dispatch":
        return can_have(event, filters, ".".join(names[2:]))
    return kind_of(event).may_have(names[2])


def event_settings(event: str, filters: Filters, path: str, text: str) -> dict[str, Value]:
    """Returns the values that `--set PATH=TEXT` gives, by lower-case path. Raises InputError.

    An input of `workflow_dispatch` has two paths, and gets a value at both.
    """
    path, name = path.lower(), input_name(path)
    is_callers = event != "workflow_dispatch" and path.startswith("github.")
    if name is None or name not in input_names(filters) or is_callers:
        return {path: read_setting(path, text)}
    declared = input_of(filters, name)
    if declared.type == "boolean" and (text := text.lower()) not in declared.texts:
        raise InputError(f"--set {quote(path)} must be true or false, as its type is boolean")
    if declared.type == "number" and math.isnan(to_number(text)):
        raise InputError(f"--set {quote(path)} must be a number, as its type is number")
    if declared.options and text not in declared.texts:
        raise InputError(f"--set {quote(path)} must be {quote_all(declared.options, 'or')}")
    values = {f"inputs.{name}": declared.typed(text)}
    if event == "workflow_dispatch":
        values[f"github.event.inputs.{name}"] = text
    return values
