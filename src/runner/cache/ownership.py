"""The rule that keeps a hit from destroying what a person wrote.

A hit replaces or deletes only files that the step itself made, and that nobody has changed since.
A file that the step only edited, or that appeared unobserved in a directory that it declares,
counts as made by it only if git ignores the file. Any other file in the way makes the step run.
"""

import os
from collections.abc import Collection, Iterator

from ...diagnostics.wording import quote
from ..git import unignored_paths
from . import states
from .entry import Usage
from .scanner import Scanner, linked_folder
from .states import MISSING, Files


class InTheWayError(Exception):
    """A hit would have to destroy a file that is not the step's own. Its message names the file."""


def own_after(own_before: Files, usage: Usage, scanner: Scanner) -> dict[str, str]:
    """Returns the step's own files after a run or a hit."""
    edited = set(usage.edited)
    made = {p: state for p, state in usage.outputs.items() if state != MISSING and p not in edited}
    untouched = {p: state for p, state in own_before.items() if p not in usage.outputs}
    return scanner.unchanged_outputs(untouched) | made


def not_ignored(workspace: str, doubtful: Collection[str]) -> list[str]:
    """Returns the outputs that stay someone else's, of those that the step may not have made."""
    visible = unignored_paths(workspace) if doubtful else None
    return sorted(p for p in doubtful if visible is None or not visible.isdisjoint(_lineage(p)))


def changes_for(
    usage: Usage, leftovers: Collection[str], own: Files, scanner: Scanner
) -> tuple[Files, Files]:
    """Returns the files that a hit replaces or deletes, and those that it puts in place.

    `leftovers` are in directories that the step empties. Raises InTheWayError.
    """
    old: dict[str, str] = {}
    new: dict[str, str] = {}
    pending = {**dict.fromkeys(leftovers, MISSING), **usage.outputs}
    paths = list(pending)
    for path in paths:  # The list grows meanwhile.
        if (wanted := pending[path]) == own.get(path):  # `own` has only just been compared.
            continue
        present = scanner.output_state(path)
        is_folder = states.is_folder(present)
        if present == wanted or (is_folder and states.is_folder(wanted) and path not in own):
            continue
        if link := linked_folder(scanner.workspace, path):
            if link not in pending:
                raise InTheWayError(f"{quote(link)} is a link, and a hit never writes through one")
            present, is_folder = MISSING, False
        if present not in (MISSING, own.get(path)):
            raise InTheWayError(f"{quote(path)} is not the step's own work, so a hit leaves it")
        if is_folder and not states.is_folder(wanted):
            inside = [f"{path}/{name}" for name in os.listdir(f"{scanner.workspace}/{path}")]
            further = [each for each in inside if each not in pending]
            paths += further
            pending |= dict.fromkeys(further, MISSING)
        old |= {} if present == MISSING else {path: present}
        new |= {} if wanted == MISSING else {path: wanted}
    return old, new


def does_clear(directory: str, cleared: Collection[str]) -> bool:
    """Whether a directory, or one above it, is among those that the step empties."""
    return any(each in cleared for each in _lineage(directory))


def _lineage(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]
