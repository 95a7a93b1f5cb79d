"""The files that a run's steps read and wrote, as the run left them."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache

from ...plan.model import PlanStep
from ..masking import MASK, Secrets
from . import states
from .area import Area
from .footprints import Footprints
from .scanner import Listing, Scanner
from .states import Files


class Ledger:
    """The state of each file that a run's steps used.

    A file behind a link has its real path here, so that all steps mean one row by it.
    """

    def __init__(
        self, workspace: str, scanner: Scanner, footprints: Footprints, mask: Callable[[str], str]
    ) -> None:
        self._mask = mask  # hides the secrets in a name
        self._workspace = workspace
        self._scanner = scanner
        self._footprints = footprints
        self._files: dict[str, str] = {}
        self._under: defaultdict[str, set[str]] = defaultdict(set)  # a path, and all that it holds
        self._areas: set[Area] = set()

    def record(self, step: PlanStep, succeeded: bool) -> dict[str, str | None]:
        """Records the files of a step that has ended, and returns the changes. None deletes."""
        if (footprint := self._footprints.if_known(step)) is None:
            return {}
        reads, writes, removes = footprint
        # An area that many steps read is listed for the first.
        has_new_reads = succeeded and reads not in self._areas
        return self._update([writes, removes, reads] if has_new_reads else [writes, removes])

    def record_all(self) -> dict[str, str | None]:
        """Records all areas again, as a step may have changed files that it does not declare."""
        self._scanner.forget()
        return self._update(list(self._areas))

    def changed(
        self, recorded: Files, succeeded: Iterable[PlanStep], interrupted: Iterable[PlanStep]
    ) -> list[str]:
        """Takes up an earlier run's record, and returns the paths that no longer match it.

        What an interrupted step may have written is left out.
        """
        for path, state in recorded.items():
            self._add(path, state)
        areas = {area for step in succeeded for area in self._footprints.of(step)}
        self._areas |= areas
        self._learn_secrets(recorded, areas)
        paths = {path for area in areas for path in self._changes(area, self._scanner.read(area))}
        unfinished = list(filter(None, map(self._footprints.if_known, interrupted)))
        return sorted(p for p in paths if not any(each.changes(p) for each in unfinished))

    def _update(self, areas: Iterable[Area]) -> dict[str, str | None]:
        changes: dict[str, str | None] = {}
        for area in areas:
            if area.places:
                self._areas.add(area)
                changes |= self._changes(area, self._scanner.read(area))
        for path, state in changes.items():
            if state:
                self._add(path, state)
            else:
                del self._files[path]
        return changes

    def _learn_secrets(self, recorded: Files, areas: Iterable[Area]) -> None:
        """Masks what stands behind the masks of a record, as this process may lack the secrets."""
        mark = MASK.decode()
        shapes = ["(.+?)".join(map(re.escape, p.split(mark))) for p in recorded if mark in p]
        paths = (path for area in areas if shapes for path in self._scanner.read(area).files)
        unknown = [path for path in paths if path not in recorded and self._mask(path) == path]
        matches = (re.fullmatch(shape, path) for path in unknown for shape in shapes)
        if values := {value: value for match in matches if match for value in match.groups()}:
            known, learned = self._mask, Secrets(values)
            self._mask = lambda text: learned.masked(known(text))

    def _changes(self, area: Area, listing: Listing) -> dict[str, str | None]:
        files = {path: s for path, s in listing.files.items() if not states.is_folder(s)}
        targets = set(map(self._real, listing.links))
        if targets:
            files = self._by_real_paths(files, listing.links)
        files = states.masked(files, self._mask)
        changes: dict[str, str | None] = {
            path: state for path, state in files.items() if self._files.get(path) != state
        }
        for prefix in map(self._mask, {*area.prefixes(), *targets}):
            for path in self._under[prefix]:
                is_missing = path not in files and path in self._files
                if is_missing and (targets or area.covers(path)) and not self._has_file(path):
                    changes[path] = None
        return changes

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

    def _add(self, path: str, state: str) -> None:
        self._files[path] = state
        prefix = path
        while prefix:
            self._under[prefix].add(path)
            prefix = prefix.rpartition("/")[0]
        self._under[""].add(path)

    def _real(self, path: str) -> str:
        return os.path.relpath(os.path.realpath(f"{self._workspace}/{path}"), self._workspace)

    def _has_file(self, path: str) -> bool:
        path = f"{self._workspace}/{path}"
        return os.path.islink(path) or (os.path.exists(path) and not os.path.isdir(path))
