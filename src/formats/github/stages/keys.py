"""The keys that GitHub accepts in each part of a workflow."""

from collections.abc import Mapping

from ....syntax.shapes.declarations import Anything, ListOf, MapOf, Record, Shape
from ..triggers.kinds import EVENTS

ON = tuple(EVENTS)
WORKFLOW = (
    *("name", "run-name", "description", "on", "jobs"),
    *("env", "defaults", "permissions", "concurrency"),
)
_ANY_JOB = ("name", "needs", "if", "strategy", "permissions", "concurrency")
CALL_ONLY = ("uses", "with", "secrets")
STEPS_ONLY = (
    *("runs-on", "steps", "outputs", "env", "defaults", "environment", "container", "services"),
    *("continue-on-error", "timeout-minutes", "cancel-timeout-minutes", "snapshot"),
)
JOB = (*_ANY_JOB, *CALL_ONLY, *STEPS_ONLY)
STEP_KINDS = ("run", "uses", "parallel", "wait", "wait-all", "cancel")  # A step has one of these.
STEP = (
    *STEP_KINDS,
    *("name", "id", "if", "env", "with", "shell", "working-directory"),
    *("continue-on-error", "timeout-minutes", "background"),
)
STRATEGY = ("matrix", "fail-fast", "max-parallel")
CONCURRENCY = ("group", "cancel-in-progress", "queue")
CONTAINER = ("image", "credentials", "env", "ports", "volumes", "options")
FILTERS = ("branches", "branches-ignore", "tags", "tags-ignore", "paths", "paths-ignore", "types")
INPUT_TYPES = {
    "workflow_call": ("string", "boolean", "number"),
    "workflow_dispatch": ("string", "boolean", "number", "choice", "environment"),
}
# The fields of each entry in the sections of `workflow_call`.
DECLARATIONS: Mapping[str, tuple[str, ...]] = {
    "inputs": ("description", "type", "required", "default"),
    "secrets": ("description", "required"),
    "outputs": ("description", "value"),
}
# The permissions that `read-all` and `write-all` certainly include.
PERMISSIONS = (
    *("actions", "checks", "contents", "deployments", "discussions", "issues", "packages"),
    *("pages", "pull-requests", "security-events", "statuses"),
)
SCOPES = (*PERMISSIONS, "id-token")

# Where a key belongs, for the error that it gets anywhere else.
HOMES: Mapping[str, str] = {
    **dict.fromkeys(WORKFLOW, "at the top of the file"),
    **dict.fromkeys(STEP, "in a step"),
    **dict.fromkeys(JOB, "in a job"),
    **dict.fromkeys(STRATEGY, 'under "strategy"'),
    **dict.fromkeys(CONCURRENCY, 'under "concurrency"'),
    **dict.fromkeys(SCOPES, 'under "permissions"'),
    **dict.fromkeys(("include", "exclude"), 'under "matrix"'),
    **dict.fromkeys(("branches", "tags", "paths", "types"), 'under an event of "on"'),
    **dict.fromkeys(
        ("push", "pull_request", "schedule", "workflow_call", "workflow_dispatch"), 'under "on"'
    ),
}


def _record(names: tuple[str, ...], **nested: Shape) -> Record:
    return Record({**dict.fromkeys(names, Anything()), **nested})


_FREE = MapOf(Anything())
_SETTINGS: dict[str, Shape] = {
    "env": _FREE,
    "permissions": _record(SCOPES),
    "concurrency": _record(CONCURRENCY),
}
_STEP = _record(STEP, **{"with": _FREE, "env": _FREE})
_JOB = _record(
    JOB,
    **_SETTINGS,
    steps=ListOf(_STEP),
    needs=ListOf(Anything()),
    outputs=_FREE,
    strategy=_record(STRATEGY, matrix=_FREE),
)
_EVENT = _record(("tags", "paths", "types"), branches=ListOf(Anything()))
_ON = _record(("pull_request", "schedule", "workflow_call", "workflow_dispatch"), push=_EVENT)
# How the parts of a workflow nest, so that the search for a slip can guess a lost line.
OUTLINE = _record(WORKFLOW, **_SETTINGS, on=_ON, jobs=MapOf(_JOB))
