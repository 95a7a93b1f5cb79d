"""Decides whether the result of a successful attempt is safe to store."""

import os
from collections.abc import Sequence

from ...diagnostics.wording import quote
from ...plan.model import PlanStep
from ...syntax.shapes.durations import SECOND
from ..masking import Secrets
from ..tracer.client import Trace
from ..tracer.paths import READ, WRITE, status_of
from . import states
from .entry import Usage, are_restorable
from .footprints import StepAreas
from .index import Unsettled
from .observed import is_same
from .scanner import Scanner
from .store import chunks_of

_MTIME = 3  # its index in a Status


def problem_with_outputs(usage: Usage, workspace: str, secrets: Secrets) -> str | None:
    """Returns why these outputs must not be stored, or None."""
    for path, state in sorted(usage.outputs.items()):
        if state == states.DETOUR:
            return f"it may have written through the link {quote(path)}"
        if not are_restorable({path: state}):
            return f"{quote(path)} is not a file that can be read"
    if not are_restorable(usage.outputs):
        return "its outputs changed while they were being stored"
    if not secrets.values:
        return None
    tables = (usage.read, usage.probed, usage.outside, usage.outputs, usage.external)
    names = [text for table in tables for item in table.items() for text in item]
    names += (name for directory, each in usage.listed.items() for name in (directory, *each))
    if secret := secrets.name_in("\0".join(names)):
        return f"the name of a file holds the secret {quote(secret)}"
    for path in states.regular_files(usage.outputs):
        if secret := secrets.name_in_file(chunks_of(f"{workspace}/{path}")):
            return f"{quote(path)} holds the secret {quote(secret)}"
    return None


def problem_with_declarations(
    step: PlanStep, gap: str, areas: StepAreas, scanner: Scanner
) -> str | None:
    """Returns why a step that was not wholly observed declares too little, or None."""
    if not step.declares_files:
        return f'{gap}, and it declares neither "writes" nor "reads"'
    if areas.reads.places and not scanner.read(areas.reads).files:
        return f'{gap}, and its "reads" match no file'
    written = scanner.written(areas.writes).files if areas.writes.places else {"": ""}
    if not written:
        return f'{gap}, and its "writes" match no file'
    for path, state in written.items():
        if state == states.DETOUR or (states.is_link(state) and _leads_out(scanner, path, areas)):
            return f"it may have written through the link {quote(path)}"
    return None


def holds_workspace_path(usage: Usage, output: str, workspace: str) -> bool:
    """Whether a step's output, or a file or link that it wrote, holds the workspace's path."""
    if workspace in output or any(workspace in state for state in usage.outputs.values()):
        return True
    needle = os.fsencode(workspace)
    for name in states.regular_files(usage.outputs):
        last = b""
        for chunk in chunks_of(f"{workspace}/{name}"):
            if needle in chunk or needle in last + chunk[: len(needle)]:
                return True
            last = chunk[-len(needle) :]
    return False


def unsettled_after(
    trace: Trace, usage: Usage, earlier: Unsettled, workspace: str, started_ns: int
) -> tuple[Unsettled, str | None]:
    """Returns the inputs whose next edit the step may miss, and a message if it has missed one.

    Many tools do not open a file whose time is as they expect. They miss an edit that is made while
    they run, or in the same second as the edit before. Running the tool by hand misses it too, but
    there `touch` is a cure, and a stored result would outlast that.
    """
    unsettled: dict[str, Sequence[int | str | None]] = {}
    root, problem = f"{workspace}/", None
    for full, use in trace.uses.items():
        path = full.removeprefix(root)
        if use & WRITE or not states.is_inside(path) or not (use & READ or path in earlier):
            continue
        if (status := status_of(full)) is None:
            continue
        second = status[_MTIME] // SECOND
        if use & READ:
            state = usage.read.get(path)  # None if it changed while the step ran
            is_racy = second >= started_ns // SECOND - 1 and states.is_file(state or "")
            if is_racy or (state is None and not is_same(trace.before[full], status)):
                unsettled[path] = [second, state]
        elif earlier[path][0] == second:
            unsettled[path] = earlier[path]
            if earlier[path][1] != usage.probed.get(path):
                problem = f"it may have missed the last edit of {quote(path)}; touch that file"
    return unsettled, problem


def _leads_out(scanner: Scanner, link: str, areas: StepAreas) -> bool:
    """Whether `writes` names a link to a directory that lies outside them."""
    real = os.path.realpath(f"{scanner.workspace}/{link}")
    target = os.path.relpath(real, scanner.workspace)
    is_named = any(place.text == link for place in areas.writes.places)
    return is_named and not (states.is_inside(target) and areas.changes(target))
