"""How the parts of a workflow nest, so that the search for a slip can guess a lost line."""

from ....syntax.shapes.declarations import Anything, ListOf, MapOf, Record, Shape
from . import keys

_FREE = MapOf(Anything())


def _record(names: tuple[str, ...], **nested: Shape) -> Record:
    return Record({**dict.fromkeys(names, Anything()), **nested})


_SETTINGS: dict[str, Shape] = {
    "env": _FREE,
    "permissions": _record(keys.SCOPES),
    "concurrency": _record(keys.CONCURRENCY),
}
_STEP = _record(keys.STEP, **{"with": _FREE, "env": _FREE})
_JOB = _record(
    keys.JOB,
    **_SETTINGS,
    steps=ListOf(_STEP),
    needs=ListOf(Anything()),
    outputs=_FREE,
    strategy=_record(keys.STRATEGY, matrix=_FREE),
)
_EVENT = _record(("tags", "paths", "types"), branches=ListOf(Anything()))
_ON = _record(("pull_request", "schedule", "workflow_call", "workflow_dispatch"), push=_EVENT)

OUTLINE = _record(keys.WORKFLOW, **_SETTINGS, on=_ON, jobs=MapOf(_JOB))
