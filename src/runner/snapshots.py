"""Takes snapshots of the files that a run uses, and compares them with the files as they are."""

import math
import os
import re
import time
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache

from ..plan.model import Plan, PlanStep
from .cache import states
from .cache.area import Area
from .cache.entry import Usage
from .cache.footprints import Footprints
from .cache.scanner import Scanner
from .cache.states import Files
from .cache.tool_caches import is_tool_cache
from .git import current_branch, current_commit, tracked_paths
from .masking import MASK
from .stored import Access, Snapshot

# Many short steps may read one large directory. Its listing is reused for this many times as long
# as it took, which bounds the cost of snapshots. An edit in between still shows as a change.
_REUSE_FACTOR = 10
_LARGE_LISTING = 1000  # files
_NO_FILES = frozenset([states.MISSING, states.FOLDER])
_NOT_COMPARED = ("probed", "outside")


class Snapshots:
    """Takes the snapshots of one workspace. `mask` hides the secrets in a file's name."""

    def __init__(
        self, workspace: str, scanner: Scanner, footprints: Footprints, mask: Callable[[str], str]
    ) -> None:
        self._workspace = workspace
        self._scanner = scanner
        self._footprints = footprints
        self._mask = mask
        self._recent: dict[Area, tuple[Files, float]] = {}  # each with the time that it expires
        self._outside: tuple[Files, Files] = {}, {}  # the last step's, and the files among them

    def inputs(self, step: PlanStep) -> list[Snapshot]:
        """Returns the snapshot of a step's `reads`, if it has any."""
        if not (area := self._area(step, "reads")):
            return []
        files, expires = self._recent.get(area, ({}, -math.inf))
        if (started := time.monotonic()) > expires:
            files = self._files(area)
            if len(files) > _LARGE_LISTING:
                duration = time.monotonic() - started
                self._recent[area] = files, started + duration * _REUSE_FACTOR
        return [Snapshot(step.id, "reads", files)]

    def outputs(self, step: PlanStep) -> list[Snapshot]:
        """Returns the snapshots of a step's `removes` and `writes`."""
        snapshots = []
        accesses: tuple[Access, ...] = ("removes", "writes")
        for access in accesses:
            if area := self._area(step, access):
                self._recent = {
                    a: known for a, known in self._recent.items() if not a.may_meet(area)
                }
                snapshots.append(Snapshot(step.id, access, self._files(area)))
        return snapshots

    def observed(self, step: PlanStep, usage: Usage) -> list[Snapshot]:
        """Returns the snapshots of the files that a cached step used. Directories are left out."""
        opened, probed = _existing_files(usage.read), _existing_files(usage.probed)
        for path in [each for each in opened if each.startswith(".git/")]:
            probed[path] = opened.pop(path)
        written = {**usage.outputs, **usage.external}
        produced = {path: state for path, state in written.items() if not states.is_folder(state)}
        if self._outside[0] is not usage.outside:  # Many steps share theirs.
            self._outside = usage.outside, _existing_files(usage.outside)
        parts: dict[Access, Files] = {
            "opened": opened,
            "probed": probed,
            "outside": self._outside[1],
            "produced": produced,
        }
        return [
            Snapshot(step.id, access, self._masked(each)) for access, each in parts.items() if each
        ]

    def repository(self) -> list[Snapshot]:
        """Returns the snapshot of git's state and its tracked files, if there is a repository."""
        branch = current_branch(self._workspace)
        if branch is None:
            return []
        files = states.masked(self._scanner.states_of(tracked_paths(self._workspace)), self._mask)
        return [Snapshot("", "tracked", files, branch, current_commit(self._workspace))]

    def for_question(self, plan: Plan, question: str) -> list[Snapshot]:
        """Returns the snapshots of what a question approves.

        That is git's state, and the inputs of the question and of the steps that wait for it.
        """
        waiting = {question}
        snapshots = self.repository()
        for step in plan.steps:
            if not waiting.isdisjoint((step.id, *step.needs, *step.after)):
                waiting.add(step.id)
                snapshots += self.inputs(step)
        return [each._replace(question=question) for each in snapshots]

    def changed_files(
        self,
        snapshots: Sequence[Snapshot],
        relied_on: Collection[int],
        steps: Callable[[str], PlanStep],
    ) -> dict[str, tuple[str | None, str | None]]:
        """Returns the files that changed other than through a step's declared outputs.

        `snapshots` are in the order in which they were taken, and `relied_on` has the indexes of
        those that must still hold. Each path comes with its expected and its present state.
        """
        listing = cache(self._listing)
        areas = [
            self._area(steps(each.step), each.access) if each.step else None for each in snapshots
        ]
        recorded = [
            _comparable(each.files) if each.access not in _NOT_COMPARED else {}
            for each in snapshots
        ]
        present = [
            _comparable(self._present(each.files))
            if each.access in ("opened", "produced")
            else listing(area, each.access)
            for area, each in zip(areas, snapshots, strict=True)
        ]
        suspects = {
            path: present[index].get(path)
            for index in relied_on
            for path in states.differences(recorded[index], present[index])
        }
        ordered = sorted(suspects)
        expected: dict[str, str | None] = {}
        conflicts = set()  # Two steps saw different contents, and no step wrote in between.
        for index, (snapshot, area) in enumerate(zip(snapshots, areas, strict=True)):
            if snapshot.access in _NOT_COMPARED:
                continue
            paths = {p for each in (snapshot.files, present[index]) for p in each if p in suspects}
            for path in paths.union(_covered(area, ordered) if area else ()):
                state = recorded[index].get(path)
                if snapshot.access in ("writes", "removes", "produced"):
                    if path in expected or index in relied_on:
                        expected[path] = state
                elif index in relied_on and expected.setdefault(path, state) != state:
                    conflicts.add(path)
        return {
            path: (expected[path], now)
            for path, now in suspects.items()
            if path in conflicts or expected[path] != now
        }

    def from_flat_record(self, files: Files, steps: Iterable[PlanStep]) -> list[Snapshot]:
        """Returns snapshots for a journal of format 1, which has one table for all steps."""
        snapshots = []
        accesses: tuple[Access, ...] = ("reads", "removes", "writes")
        for step in steps:
            for access in accesses:
                if area := self._area(step, access):
                    now = self._files(area)
                    own = {p: state for p, state in files.items() if p in now or area.covers(p)}
                    own = {p: state for p, state in own.items() if p in now or not is_tool_cache(p)}
                    snapshots.append(Snapshot(step.id, access, own))
        return snapshots

    def secrets_in_names(self, recorded: Collection[str], steps: Iterable[PlanStep]) -> list[str]:
        """Returns the values behind the masks in recorded paths, by the files that are there now.

        A process that continues a run may lack a secret, and must still keep it out of its records.
        """
        mark = MASK.decode()
        patterns = ["(.+?)".join(map(re.escape, p.split(mark))) for p in recorded if mark in p]
        if not patterns:
            return []
        footprints = filter(None, map(self._footprints.if_known, steps))
        areas = {area for footprint in footprints for area in footprint}
        paths = {path for area in areas for path in self._files(area) if path not in recorded}
        paths.update(path for path in self._behind_masks(recorded) if path not in recorded)
        matches = (re.fullmatch(pattern, path) for path in paths for pattern in patterns)
        return sorted({value for match in matches if match for value in match.groups()})

    def may_write(self, step: PlanStep, path: str) -> bool:
        footprint = self._footprints.if_known(step)
        return footprint is not None and footprint.changes(path)

    def _area(self, step: PlanStep, access: Access) -> Area | None:
        if access not in ("reads", "writes", "removes") or not step.effects.get(access):
            return None
        footprint = self._footprints.if_known(step)
        area: Area | None = footprint and getattr(footprint, access)
        return area

    def _present(self, recorded: Files) -> Files:
        """Returns the present states of recorded paths, whose secrets are masked."""
        files = self._masked(self._scanner.states_of([*recorded, *self._behind_masks(recorded)]))
        return {path: state for path, state in files.items() if path in recorded}

    def _behind_masks(self, recorded: Iterable[str]) -> Iterator[str]:
        """Yields the files that the paths with a masked secret may stand for."""
        import glob  # Only a continued run needs it.

        mark = MASK.decode()
        for path in recorded:
            if mark in path:
                pattern = "*".join(map(glob.escape, path.split(mark)))
                yield from glob.iglob(pattern, root_dir=self._workspace, include_hidden=True)

    def _listing(self, area: Area | None, access: Access) -> Files:
        if access == "tracked":
            return _comparable(next((each.files for each in self.repository()), {}))
        return _comparable(self._files(area)) if area else {}

    def _files(self, area: Area) -> Files:
        """Returns the files of an area. One behind a link has its real path, as in other areas."""
        listing = self._scanner.read(area)
        files = listing.files
        if any(map(states.is_folder, files.values())):  # Most listings need no copy.
            files = {path: state for path, state in files.items() if not states.is_folder(state)}
        if listing.links:
            files = self._by_real_paths(files, listing.links)
        return self._masked(files)

    def _masked(self, files: Files) -> Files:
        return files if self._mask is str else states.masked(files, self._mask)

    def _by_real_paths(self, files: Files, links: Files) -> dict[str, str]:
        real_folder = cache(self._real)

        def located(path: str) -> str:
            folder, _, name = path.rpartition("/")
            return f"{real_folder(folder)}/{name}".removeprefix("./")

        real = {located(path): state for path, state in {**files, **links}.items()}
        for path, link in links.items():
            if files.get(path, link) != link:
                real[self._real(path)] = files[path].removeprefix(f"{link} ")
        return real

    def _real(self, path: str) -> str:
        return os.path.relpath(os.path.realpath(f"{self._workspace}/{path}"), self._workspace)


def _existing_files(files: Files) -> dict[str, str]:
    return {path: state for path, state in files.items() if state not in _NO_FILES}


def _comparable(files: Files) -> Files:
    """Returns the states as inputs have them, without the deleted files or those of other tools."""
    return {
        path: states.as_input(state)
        for path, state in files.items()
        if state != states.MISSING and not path.startswith("/")
    }


def _covered(area: Area, paths: Sequence[str]) -> Iterator[str]:
    """Yields the paths that are in the area. `paths` must be sorted."""
    for prefix in area.prefixes():
        start, end = bisect_left(paths, prefix), bisect_left(paths, f"{prefix}\U0010ffff")
        yield from filter(area.covers, paths[start:end])
