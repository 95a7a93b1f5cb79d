"""A difference for programs."""

from collections.abc import Iterator

from ...plan.diff import Diff
from ...text.json_text import dump_json, json_lines
from ...text.urls import without_passwords


def render(diff: Diff) -> Iterator[str]:
    edits = [(step.id, edit) for step in diff.changed for edit in step.edits]
    edits_outside = [(None, edit) for edit in diff.workflow]
    parts = {
        "added": diff.added,
        "removed": diff.removed,
        "renamed": [{"from": old, "to": new} for old, new in diff.renamed],
        "changed": [{"id": s.id, "fields": [edit.field for edit in s.edits]} for s in diff.changed],
        "affected": [each._asdict() for each in diff.affected],
        "workflow": [edit.field for edit in diff.workflow],
        "edits": [{"id": name, **edit._asdict()} for name, edit in (*edits, *edits_outside)],
    }
    for index, (name, items) in enumerate(parts.items()):
        yield f'{"," if index else "{"}\n  "{name}": '
        yield from json_lines((without_passwords(dump_json(each)) for each in items), "  ")
    yield "\n}\n"
