"""Compares what a cache entry's step used with the files as they are now."""

from collections.abc import Iterable, Iterator
from itertools import starmap
from typing import NamedTuple

from ...diagnostics.frozen import FrozenMap
from ...diagnostics.wording import count, quote
from . import states
from .entry import Usage
from .ownership import does_clear
from .scanner import Scanner
from .states import MISSING, STEP_MARK, Files

_NO_FILES: Files = FrozenMap()
_MOST_NAMED = 3
_LONGEST = 77  # `quote` cuts off the end of a longer text


class Difference(NamedTuple):
    """An input that is not as it was. `directory` is set if only a listing shows that."""

    path: str
    old: str
    new: str
    directory: str | None = None

    def __str__(self) -> str:
        if self.path.startswith(STEP_MARK):
            return f"step {quote(self.path.removeprefix(STEP_MARK))}, or one before it, changed"
        # The end of a long path is kept, since that is the file's name.
        name = quote(self.path if len(self.path) <= _LONGEST else f"...{self.path[3 - _LONGEST :]}")
        if MISSING in (self.old, self.new):
            return f"{name} is {'new' if self.old == MISSING else 'gone'}"
        is_mode = states.is_file(self.old) and self.old.split()[2:] == self.new.split()[2:]
        return f"{'the mode of ' * is_mode}{name} changed"


class Comparison:
    """Compares one entry's inputs. `cleared` has the directories that the step is known to empty.

    With `workspace_only`, the inputs outside the workspace are not compared.
    """

    def __init__(
        self,
        usage: Usage,
        scanner: Scanner,
        cleared: Iterable[str] = (),
        workspace_only: bool = False,
    ) -> None:
        self.leftovers: list[str] = []  # what the step would delete, once all has been compared
        self._usage, self._scanner, self._workspace_only = usage, scanner, workspace_only
        self._cleared = {*cleared, *usage.cleared}

    def differences(self, fresh: Files = _NO_FILES) -> Iterator[Difference]:
        """Yields the differences. `fresh` has the states of files that have just been listed."""
        usage = self._usage
        outside = _NO_FILES if self._workspace_only else usage.outside
        for files in filter(None, (usage.read, usage.probed, outside, usage.external)):
            yield from starmap(Difference, self._scanner.changed_inputs(files, fresh))
        for directory in (*usage.listed, *(d for d in usage.created if d not in usage.listed)):
            if not self._workspace_only or states.is_inside(directory):
                yield from self._in_listing(directory)

    def _in_listing(self, directory: str) -> Iterator[Difference]:
        usage = self._usage
        old, new = usage.listed.get(directory, []), self._scanner.names_in(directory)
        if old == new:
            return
        clears = states.is_inside(directory) and does_clear(directory, self._cleared)
        for name in sorted(set(old).symmetric_difference(new)):
            path = states.child(directory, name)
            if path in usage.outputs or path in usage.external:
                continue
            if name in old:
                yield Difference(path, states.FOLDER, MISSING, directory)
            elif clears:
                self.leftovers.append(path)
            else:
                yield Difference(path, MISSING, states.FOLDER, directory)


def differences_between(old: Files, new: Files) -> list[Difference]:
    """Compares two listings. These have a directory only while it is empty."""
    paths = states.differences(old, new)
    parents = states.directories_above(paths)
    changes = (Difference(path, old.get(path, MISSING), new.get(path, MISSING)) for path in paths)
    return [each for each in changes if each.path not in parents or states.FOLDER not in each[1:]]


def summary(fields: list[str], differences: list[Difference]) -> str:
    """Returns the cause of a miss. Files in the workspace come first, as the likelier cause."""
    ordered = sorted(differences, key=lambda each: (not states.is_inside(each.path), each.path))
    causes = list(dict.fromkeys([*(f"{name} changed" for name in fields), *map(str, ordered)]))
    more = len(causes) - _MOST_NAMED
    return ", ".join(causes[:_MOST_NAMED] + [f"and {count(more, 'more change')}"] * (more > 0))
