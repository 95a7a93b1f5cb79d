"""Tells which of waveplan's kinds of file a file is. It may be broken."""

from typing import Literal, TypeAlias

from .kinds import is_plan, is_workflow

FileKind: TypeAlias = Literal["manifest", "catalogue", "scenario", "plan"]


def file_kind(path: str, content: bytes, named: bool = False) -> FileKind | None:
    """Returns the file's kind, or None for another tool's file.

    `named` says that the user gave it as one of ours, so that a likeness is enough.
    """
    # No plan has this line, and nearly every manifest does.
    if b"\napiVersion:" not in b"\n" + content and is_plan(content):
        return "plan"
    if is_workflow(path, content):
        return "manifest"
    from .likeness import likeness  # It loads both shapes, which a manifest does without.

    return likeness(content, named)
