"""The files that a run's steps read and wrote, as the run left them."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence

from . import states
from .area import Area
from .footprints import Footprint
from .scanner import Listing, Scanner
from .states import Files


class Ledger:
    def __init__(self, workspace: str, scanner: Scanner) -> None:
        self._workspace = workspace
        self._scanner = scanner
        self._files: dict[str, str] = {}
        self._under: defaultdict[str, set[str]] = defaultdict(set)  # a path, and all that it holds
        self._entered: dict[Area, Listing] = {}

    def update(self, areas: Iterable[Area]) -> dict[str, str | None]:
        """Records the areas as they are now, and returns the changes. None is a file that went."""
        changes: dict[str, str | None] = {}
        for area in areas:
            if not area.places or (listing := self._scanner.read(area)) is self._entered.get(area):
                continue
            self._entered[area] = listing
            files = _without_folders(listing.files)
            for prefix in area.prefixes():
                for path in self._under[prefix] - files.keys():
                    if path in self._files and (area.covers(path) or self._is_gone(path)):
                        del self._files[path]
                        changes[path] = None
            for path, state in files.items() - self._files.items():
                self._add(path, state)
                changes[path] = state
        return changes

    def changed(
        self, recorded: Files, succeeded: Iterable[Footprint], interrupted: Sequence[Footprint]
    ) -> list[str]:
        """Takes up an earlier run's record, and returns the paths that no longer match it."""
        for path, state in recorded.items():
            self._add(path, state)
        paths = set()
        for area in {area for footprint in succeeded for area in footprint}:
            known = (path for prefix in area.prefixes() for path in self._under[prefix])
            old = {path: recorded[path] for path in known if path in recorded and area.covers(path)}
            new = _without_folders(self._scanner.read(area).files)
            paths.update(states.differences(old, new))
        return sorted(p for p in paths if not any(each.changes(p) for each in interrupted))

    def _add(self, path: str, state: str) -> None:
        self._files[path] = state
        prefix = path
        while prefix:
            self._under[prefix].add(path)
            prefix = prefix.rpartition("/")[0]
        self._under[""].add(path)

    def _is_gone(self, path: str) -> bool:
        return not os.path.lexists(f"{self._workspace}/{path}")


def _without_folders(files: Files) -> dict[str, str]:
    """A link to a folder is left out too, as the files behind it are listed."""
    return {
        path: state
        for path, state in files.items()
        if not states.is_folder(state) and (not states.is_link(state) or " file " in state)
    }
