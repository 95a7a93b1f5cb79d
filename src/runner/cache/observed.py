"""Sorts the paths in a step's trace into its inputs and its outputs."""

import os
import stat
from collections.abc import Mapping
from typing import NamedTuple

from ...diagnostics.wording import quote
from ...project.paths import ancestors, repository_root
from ..home import HOME_NAME
from ..tracer.client import Trace
from ..tracer.paths import LIST, PROBE, READ, RELATIVE, REMOVE, WRITE, Status, status_of
from . import states
from .entry import Usage
from .footprints import StepAreas
from .ownership import not_ignored
from .scanner import Scanner
from .states import MISSING, Files

# These say which machine this is, and not what a step computes.
_IDENTITY = frozenset(
    f"/etc/{name}"
    for name in ("passwd", "group", "hosts", "hostname", "resolv.conf", "machine-id", "ld.so.cache")
)
_DEEPEST_SEARCH = 3  # names below a directory above the workspace, as in node_modules/@types/node


class Observation(NamedTuple):
    usage: Usage
    problem: str | None  # why the result must not be stored
    reused: Files  # its own earlier files that it looked at and left as they were
    is_incremental: bool  # whether it looked at any of its own earlier files


class TraceReader:
    """Reads the traces of one workspace's steps."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner, self._root = scanner, f"{scanner.workspace}/"
        self._above = set(ancestors(os.path.dirname(scanner.workspace)))
        self._repository = f"{repository_root(scanner.workspace) or scanner.workspace}/"

    def read(self, trace: Trace, scratch: str, areas: StepAreas, own: Files) -> Observation:
        """`own` has the step's own files at its start. What is under `scratch` is ignored."""
        scanner = self._scanner
        read: dict[str, str] = {}
        probed: dict[str, str] = {}
        outside: dict[str, str] = {}
        written: dict[str, str] = {}
        reused, doubtful, problems, is_incremental = {}, [], [], False
        names = {path: self._name(path, use, scratch) for path, use in trace.uses.items()}
        for path, name in names.items():
            if name is None:
                continue
            use, before, now = trace.uses[path], trace.before[path], status_of(path)
            is_own_file = name in own and not states.is_folder(own[name])
            is_incremental |= is_own_file and bool(use & (READ | PROBE))
            # `mkdir -p` also tries to make the workspace itself, which is never an output.
            if name != "." and _was_written(use, before, now):
                if path.startswith(f"{self._repository}.git/"):
                    problems += [f"it changed {quote(name)}"] * (not is_same(before, now))
                    continue
                written[name] = scanner.output_state(name)
                if not before or name in own or not states.is_inside(name):
                    continue
                is_folder = stat.S_ISDIR(before[0])
                is_output = areas.changes(name, is_folder) and not areas.reads.covers(name)
                if use & READ and not is_folder:
                    doubtful.append(name)
                    problems += [] if is_output else [_changed_its_input(name)]
                elif not now and not is_output:  # The next run will not find it, and may differ.
                    problems.append(f"it deleted {quote(name)}, which it had not made")
            elif name in own and now:
                reused[name] = own[name]
            elif not is_same(before, now) and before:
                problems.append(f"{quote(name)} changed while it ran")
            else:
                state = (
                    scanner.input_state(name, may_skip_content=not use & READ)
                    if before
                    else MISSING
                )
                inside = read if use & READ else probed
                (inside if states.is_inside(name) else outside)[name] = state
                if state == MISSING and (nearby := self._search_result(path, name)):
                    outside[nearby] = MISSING
        outputs = {name: state for name, state in written.items() if states.is_inside(name)}
        # A step cannot write into a directory that is missing, unless it creates that too.
        parents = {os.path.dirname(name) for name, state in outputs.items() if state != MISSING}
        probed |= dict.fromkeys(parents - {"", *written, *reused}, states.FOLDER)
        external = {n: states.as_input(s) for n, s in written.items() if n not in outputs}
        listed, cleared, created = self._directories(trace, names, written)
        edited = not_ignored(scanner.workspace, doubtful)
        usage = Usage(read, probed, listed, outputs, external, edited, cleared, created, outside)
        return Observation(usage, min(problems, default=None), reused, is_incremental)

    def _name(self, path: str, use: int, scratch: str) -> str | None:
        """Returns the name under which a path is recorded, or None if it is ignored."""
        if path.startswith(self._root):
            name = path[len(self._root) :]
        elif path == self._scanner.workspace:
            return "." if use & LIST else None
        elif path in self._above or path in _IDENTITY:
            return None
        elif use & RELATIVE or path.startswith(self._repository):
            name = os.path.relpath(path, self._root)  # It moves together with the workspace.
        else:
            name = path
        is_ours = f"{path}/".startswith(f"{scratch}/") or HOME_NAME in name.split("/")
        return None if is_ours or self._scanner.is_tool_cache(name) else name

    def _search_result(self, path: str, name: str) -> str | None:
        """Returns the relative name of a path that a search up from the workspace looked for.

        Tools find their settings that way, and another checkout has other directories above it.
        """
        for _ in range(_DEEPEST_SEARCH if name.startswith("/") else 0):
            if (path := os.path.dirname(path)) in self._above:
                return None if path == "/" else os.path.relpath(name, self._root)
        return None

    def _directories(
        self, trace: Trace, names: Mapping[str, str | None], written: Files
    ) -> tuple[dict[str, list[str]], list[str], list[str]]:
        """Returns the Usage's `listed`, `cleared` and `created`."""
        listed, cleared, created = {}, set[str](), set[str]()
        for path, name in sorted(names.items()):
            if name is None:
                continue
            use, before = trace.uses[path], trace.before[path]
            if path in trace.listings:
                entries = self._scanner.visible_names(name, trace.listings[path])
                children = {each: states.child(name, each) for each in entries}
                listed[name] = [
                    each
                    for each in entries
                    if children[each] not in written
                    and not _was_created(trace, f"{path}/{each.rstrip('/')}")
                ]
                uses = [trace.uses.get(f"{path}/{each.rstrip('/')}", 0) for each in entries]
                deletes = any(written.get(each) == MISSING for each in children.values())
                is_replaced = use & REMOVE and name in written  # and not moved away and back
                if before and (is_replaced or (deletes and all(each & REMOVE for each in uses))):
                    cleared.add(name)
            if not before and states.is_folder(written.get(name, "")) and states.is_inside(name):
                parent = os.path.dirname(name)
                if use & (PROBE | READ | REMOVE) or parent in created or parent in cleared:
                    created.add(name)
        return listed, sorted(cleared), sorted(created)


def _was_written(use: int, before: Status | None, now: Status | None) -> bool:
    """Whether an attempt to write makes the path an output. One that failed does not."""
    if not use & WRITE:
        return False
    if before is None and now is None:
        return bool(use & REMOVE) and not use & READ
    if before and now and stat.S_ISDIR(now[0]) and not use & READ:
        return True  # as after `mkdir -p`, which makes the directory if it is missing
    # Changing a mode to what it was already moves only the ctime.
    return before != now and not (use & READ and before and now and before[:4] == now[:4])


def _was_created(trace: Trace, path: str) -> bool:
    """Whether the step made a path that it found in a listing. It may have deleted it again."""
    return bool(trace.uses.get(path, 0) & WRITE) and trace.before[path] is None


def is_same(before: Status | None, now: Status | None) -> bool:
    if before is None or now is None:
        return before == now
    if stat.S_ISDIR(before[0]):
        return stat.S_ISDIR(now[0])
    # A new hard link moves the ctime, and leaves the content.
    return before[:4] == now[:4] and (before[4] == now[4] or before[5] != now[5])


def _changed_its_input(name: str) -> str:
    return (
        f'it changed {quote(name)}, which it also read; if that is an output, list it in "writes"'
    )


def with_earlier_work(
    observation: Observation, own: Files, earlier: Usage, changed: set[str]
) -> Usage:
    """Returns the usage of a step that builds on its earlier outputs, as make does.

    Such a run does not touch all that went into those outputs, so the `earlier` inputs still count.
    An output that it found up to date can be restored, unless one of the `changed` inputs escaped
    its notice. Any other earlier output may be stale, so a hit needs it to be there already.
    """
    usage, reused = observation.usage, observation.reused
    folders = {path: state for path, state in reused.items() if states.is_folder(state)}
    usage = usage._replace(outputs={**folders, **usage.outputs})
    left = {
        p: state
        for p, state in own.items()
        if p not in usage.outputs and not states.is_folder(state)
    }
    if not (observation.is_incremental and left):
        return usage
    touched = {*usage.read, *usage.probed, *usage.outside, *usage.listed, *usage.outputs}
    has_worked = not changed or any(map(states.is_file, usage.outputs.values()))
    current = {
        path: state
        for path, state in left.items()
        if path in reused
        and earlier.outputs.get(path) == state
        and has_worked
        and changed <= touched
    }
    required = {path: states.as_input(state) for path, state in left.items() if path not in current}
    skipped = changed | touched | own.keys()
    listed = {d: names for d, names in earlier.listed.items() if d not in skipped} | {
        directory: [name for name in names if states.child(directory, name) not in current]
        for directory, names in usage.listed.items()
    }

    def merged(old: Files, new: Files) -> dict[str, str]:
        return {path: state for path, state in old.items() if path not in skipped} | dict(new)

    return usage._replace(
        read=merged(earlier.read, usage.read),
        probed=merged(earlier.probed, usage.probed) | required,
        outside=merged(earlier.outside, usage.outside),
        listed=listed,
        outputs={**current, **usage.outputs},
    )
