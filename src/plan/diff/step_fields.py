"""Flattens a step into the named fields that a diff compares."""

from collections.abc import Mapping
from typing import cast

from ..keys import work_of
from ..model import Plan, PlanStep
from ..value_codec import renamed

# The fields that are not part of a step's key, with their attributes in PlanStep.
SCHEDULE_FIELDS = {
    "when": "when",
    "attempts": "attempts",
    "after": "after",
    "conflicts": "conflicts",
    "skipped": "skipped",
    "retryDelay": "retry_delay_seconds",
    "timeout": "timeout_seconds",
    "optional": "optional",
    "priority": "priority",
    "cache": "cache",
    "observe": "observe",
    "passEnv": "pass_env",
    "passThroughEnv": "pass_through_env",
    "declaresFiles": "declares_files",
    "description": "description",
    "manual": "manual",
    "interactive": "interactive",
    "service": "service",
    "named": "named",
    "parent": "parent",
    "expand": "expand",
    "given": "given",
}
# These fields are unordered lists of names.
SET_FIELDS = ("needs", "after", "conflicts", "passEnv", "passThroughEnv")

_NOT_OF_A_JOB = ("capability", "input", "source", "effects", "command", "dir", *SCHEDULE_FIELDS)
_NO_EFFECTS = {"reads": (), "writes": (), "removes": (), "onOverlap": "serialize"}
_DEFAULTS = {
    "attempts": 1,
    "retryDelay": 0,
    "priority": 0,
    "effects": _NO_EFFECTS,
    "observe": True,
    "declaresFiles": True,
}


def fields_of(step: PlanStep, plan: Plan, renames: Mapping[str, str]) -> dict[str, object]:
    """Returns the step's fields, with renames applied and secrets shown by their declarations."""

    def new_id(name: str) -> str:
        return renames.get(name, name)

    def condition(key: str) -> str:
        name, _, aspect = key.removeprefix("steps.").rpartition(".")
        return f"steps.{new_id(name)}.{aspect}" if key.startswith("steps.") else key

    fields: dict[str, object] = {}
    for name, value in work_of(step, new_id, plan.secrets.get).items():
        if name in ("with", "env") and isinstance(value, dict):
            fields |= {f"{name}.{key}": each for key, each in value.items()}
        elif name == "command" and "job" in step.command:
            fields |= _job_fields(step.command["job"])
        else:
            fields[name] = value
    fields |= {name: getattr(step, attribute) for name, attribute in SCHEDULE_FIELDS.items()}
    return fields | {
        "when": {condition(key): values for key, values in step.when.items()},
        "after": sorted(map(new_id, step.after)),
        "conflicts": sorted(map(new_id, step.conflicts)),
        "description": step.description or None,
        "given": {
            name: {**each, "value": renamed(each["value"], new_id, str)}
            for name, each in step.given.items()
        },
    }


def _job_fields(job: Mapping[str, object]) -> dict[str, object]:
    """Flattens a `job` command. Keys that clash with a step's fields stay under `hashes`."""
    fields = {name: value for name, value in job.items() if name != "hashes"}
    for name, value in cast("Mapping[str, str]", job["hashes"]).items():
        is_taken = name in job or name in _NOT_OF_A_JOB or "." in name
        fields[f"hashes.{name}" if is_taken else name] = value
    return fields


def non_default_fields(step: PlanStep, plan: Plan) -> dict[str, object]:
    """Returns the step's fields, except those that are empty or have their default."""
    return {
        name: value
        for name, value in fields_of(step, plan, {}).items()
        if value not in (None, [], (), {}) and not _is_default(name, value)
    }


def _is_default(name: str, value: object) -> bool:
    return value == _DEFAULTS[name] if name in _DEFAULTS else value is False
