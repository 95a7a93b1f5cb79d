"""The files that a run's steps used, and which of them somebody else has changed since."""

import os
import time
from collections.abc import Callable, Collection, Iterable
from functools import partial

from ...plan.model import PlanStep
from ..cache import states
from ..cache.area import Area
from ..cache.entry import Usage
from ..cache.footprints import StepAreas
from ..cache.observed import is_same
from ..cache.scanner import Scanner
from ..home import HOME_NAME
from ..tracer.client import Trace
from ..tracer.paths import PROBE, READ, WRITE, Status, status_of

_ALREADY_CHANGED: Status = (0, 0, 0, 0, 0, 0)  # It equals no file's status.


class RunFiles:
    """Collects one run's inputs and its own writes. Paths are relative to the workspace.

    A step that was not wholly observed may have used its `reads` or, if it declares none, any file
    that git does not ignore.
    """

    def __init__(self, scanner: Scanner) -> None:
        self.started_ns = time.time_ns()
        self.has_unseen_writer = False  # whether a step may have written more than is known
        self._scanner, self._root = scanner, f"{scanner.workspace}/"
        self._inputs: dict[str, Status | None] = {}  # as the first step to use each found it
        self._written: dict[str, Status | None] = {}  # as the last step to write each left it
        # For each directory or area, a function that lists it, and its first result.
        self._listings: dict[object, tuple[Callable[[], Collection[str]], set[str]]] = {}
        self._areas: dict[str, StepAreas] = {}  # by step
        self._unobserved: dict[str, StepAreas] = {}

    def begin(self, step: PlanStep, areas: StepAreas) -> None:
        self._areas[step.id] = areas
        if areas.reads.places:
            self._add_files(areas.reads, partial(self._files_in, areas.reads))

    def of_service(self, step: PlanStep) -> object:
        """Notes that a service starts. Returns the state of its `reads`."""
        areas = self._unobserved[step.id] = self._areas[step.id]
        self.has_unseen_writer = True
        self._scanner.forget()
        files = self._scanner.read(areas.reads).files if areas.reads.places else {}
        return {path: state for path, state in files.items() if not areas.changes(path)}

    def add_hit(self, step: PlanStep, usage: Usage, is_observed: bool) -> None:
        self.accept(usage.outputs)
        for path in (*usage.read, *usage.probed):
            self._inputs.setdefault(path, status_of(self._root + path))
        for directory in usage.listed:
            if directory == "." or states.is_inside(directory):
                self._add_directory(directory, self._scanner.names_in(directory))
        if not is_observed:
            self._add_possible_inputs(step)

    def add_trace(self, step: PlanStep, trace: Trace | None) -> None:
        if trace:
            for full, use in trace.uses.items():
                if (path := self._relative(full)) is None:
                    continue
                if use & (READ | PROBE):
                    self._inputs.setdefault(path, trace.before[full])
                if use & WRITE and not is_same(trace.before[full], status_of(full)):
                    self.accept([path])
                if full in trace.listings:
                    self._add_directory(path, trace.listings[full])
        if (trace is None or trace.gap or trace.has_daemon) and step.id in self._areas:
            self.has_unseen_writer = True
            self._unobserved[step.id] = self._areas[step.id]
            self._add_possible_inputs(step)

    def accept(self, paths: Iterable[str]) -> None:
        """Takes these paths, as they are now, for the run's own work."""
        self._written |= {path: status_of(self._root + path) for path in paths}

    def changes(self) -> list[str]:
        """Returns the inputs that are changed, new or gone, other than by the run's own doing."""
        root = self._root
        self._scanner.forget()
        paths = {p for p, old in self._inputs.items() if not is_same(old, status_of(root + p))}
        for list_again, old in self._listings.values():
            paths |= old.symmetric_difference(list_again())
        return sorted(path for path in paths if not self._is_own(path))

    def _is_own(self, path: str) -> bool:
        if path in self._written and is_same(self._written[path], status_of(self._root + path)):
            return True
        is_folder = os.path.isdir(self._root + path)
        return any(
            areas.changes(path, is_folder) and not areas.reads.covers(path, is_folder)
            for areas in self._unobserved.values()
        )

    def _relative(self, full: str) -> str | None:
        """Returns None for a path outside the workspace, or in a cache or git's own directory."""
        if not f"{full}/".startswith(self._root):
            return None
        path = full[len(self._root) :] or "."
        return None if is_internal(path) or self._scanner.is_tool_cache(path) else path

    def _add_directory(self, directory: str, names: Iterable[str]) -> None:
        def paths(names: Iterable[str]) -> set[str]:
            visible = self._scanner.visible_names(directory, names)
            return {states.child(directory, name) for name in visible if not is_scratch(name)}

        listing = lambda: paths(self._scanner.names_in(directory)), paths(names)
        self._listings.setdefault(directory, listing)

    def _add_possible_inputs(self, step: PlanStep) -> None:
        if not self._areas[step.id].reads.places and None not in self._listings:
            self._add_files(None, self._unignored_files)
            # They could not be listed before the step, which might have been wholly observed.
            for path in self._listings[None][1] - self._written.keys():
                if self._scanner.changed_since(path, self.started_ns):
                    self._inputs[path] = _ALREADY_CHANGED

    def _add_files(self, key: object, list_files: Callable[[], Collection[str]]) -> None:
        if key not in self._listings:
            self._scanner.forget()
            self._listings[key] = list_files, set(paths := list_files())
            for path in paths:
                self._inputs.setdefault(path, status_of(self._root + path))

    def _files_in(self, area: Area) -> list[str]:
        return _files(self._scanner.read(area).files)

    def _unignored_files(self) -> list[str]:
        return _files(self._scanner.read_unignored())


def is_internal(path: str) -> bool:
    """Whether a path below the workspace is in waveplan's or git's own directory."""
    return not {HOME_NAME, ".git"}.isdisjoint(path.split("/"))


def is_scratch(name: str) -> bool:
    """Whether a file is an editor's lock, swap or backup file."""
    return name.endswith(("~", ".swp", ".swx", "___jb_tmp___")) or name.startswith(".#")


def _files(listing: states.Files) -> list[str]:
    return [
        path
        for path, state in listing.items()
        if not (states.is_folder(state) or is_scratch(os.path.basename(path)))
    ]
