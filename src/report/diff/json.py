"""A plan diff as JSON."""

from collections.abc import Iterator, Sequence

from ...diagnostics.json_text import json_lines
from ...diagnostics.secrecy.data import masked_json
from ...plan.diff.behaviour import BehaviourDiff
from ...plan.diff.compare import Diff, FieldEdit, FileDiff
from ..behaviour import case_json


def render(diff: Diff) -> Iterator[str]:
    edits = [(step.id, edit) for step in diff.changed for edit in step.edits]
    edits_outside = [(None, edit) for edit in diff.workflow]
    behaviour = diff.behaviour or BehaviourDiff()
    parts = {
        "behaviour": [
            {**each._asdict(), "case": case_json(each.case)} for each in behaviour.changes
        ],
        "behaviourGaps": behaviour.gaps,
        "added": diff.added,
        "removed": diff.removed,
        "renamed": [{"from": old, "to": new} for old, new in diff.renamed],
        "changed": [{"id": s.id, "fields": [edit.field for edit in s.edits]} for s in diff.changed],
        "affected": [each._asdict() for each in diff.affected],
        "workflow": [edit.field for edit in diff.workflow],
        "edits": [_edit(name, edit) for name, edit in (*edits, *edits_outside)],
        "steps": [{"id": name, "fields": fields} for name, fields in diff.fields.items()],
    }
    for index, (name, items) in enumerate(parts.items()):
        yield f'{"," if index else "{"}\n  "{name}": '
        yield from json_lines(map(masked_json, items), "  ")
    yield "\n}\n"


def _edit(name: str | None, edit: FieldEdit) -> dict[str, object]:
    entries = dict(zip(("dropped", "added"), edit.entries or (), strict=False))
    return {"id": name, **edit._asdict(), **entries}


def render_files(files: Sequence[FileDiff]) -> Iterator[str]:
    yield '{"workflows": ['
    for index, (path, diff, problem) in enumerate(files):
        yield f'{"," * bool(index)}\n{{"file": {masked_json(path)}, '
        if diff:
            yield f'"diff": {"".join(render(diff)).rstrip()}}}'
        else:
            yield f'"problem": {masked_json(problem)}}}'
    yield "\n" * bool(files) + "]}\n"
