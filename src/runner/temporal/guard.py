"""Keeps a worker's checkout like the starting machine's, apart from the run's declared outputs."""

import os
import socket
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from ...diagnostics import InputError
from ...diagnostics.wording import printable, quote_all
from ...plan.model import Plan
from ...project.failures import failure_text
from ..cache.footprints import Footprints, StepAreas
from ..home import HOME_NAME
from ..masking import Secrets
from .checkout import Checkout
from .tree import Stamp, TrackedState, portable

_ACCEPTED = "accepted-run"  # the file that names the last run for which this checkout matched
_LAST_WRITES_NS = 2_000_000_000  # for which steps may write after the worker's last sign of life


class _Change(NamedTuple):
    original: Stamp | None
    suspects: set[str]  # the steps that were running when the file changed


class CheckoutGuard:
    """Checks the tracked files before each step, and undoes changes that no step declares.

    It compares the workspace with itself each time that a step starts or ends. It cannot tell which
    of the running steps changed a file, and the file may be a temporary one. So a change stays open
    until the file is as before, or until all of those steps have ended.
    """

    def __init__(
        self,
        checkout: Checkout,
        snapshot: TrackedState,
        secrets: Secrets,
        warn: Callable[[str], None],
    ) -> None:
        self._checkout, self._tree, self._snapshot = checkout, checkout.tree, snapshot
        self._secrets, self._warn = secrets, warn
        self._home = f"{self._tree.workspace}/{HOME_NAME}"
        # It exists while steps run. It holds their start, and its mtime is the last sign of life.
        self._busy_file = f"{self._home}/busy"
        self._stamps: dict[str, Stamp] = {}
        self._open: dict[str, _Change] = {}
        # Whether all tracked files have matched in this run. Its own outputs may then differ.
        self._is_accepted = False
        with suppress(FileNotFoundError):
            self._is_accepted = b"".join(self._tree.cache.read(_ACCEPTED)) == snapshot.id.encode()

    def require_match(
        self, plan: Plan, footprints: Footprints, running: Mapping[str, StepAreas]
    ) -> None:
        """Raises InputError unless the tracked files match those of the starting machine."""

        @cache
        def declared() -> set[StepAreas]:
            return set(filter(None, map(footprints.if_known, plan.steps)))

        def is_output(path: str) -> bool:
            return self._checkout.is_output(path) or any(each.changes(path) for each in declared())

        paths = self._differences(is_output)
        if not (paths or self._is_accepted):
            self._tree.cache.create(_ACCEPTED, [self._snapshot.id.encode()], replace=True)
            self._is_accepted = True
        if paths and running:  # What the running steps change is judged when they end.
            self.scan(running)
            paths = [path for path in paths if path not in self._open]
            paths = [p for p in paths if not any(each.changes(p) for each in running.values())]
        if paths:
            raise InputError(
                "its worker's checkout differs from that of the machine that started the run, in "
                f"{self._names(paths)}; update {printable(self._tree.workspace)} on "
                f"{printable(socket.gethostname())}"
            )

    def scan(self, running: Mapping[str, StepAreas]) -> None:
        """Records the changes since the last scan. `running` has the steps that ran since then."""
        before, self._stamps = self._stamps, self._tree.stamps()
        changed = {path for path, _ in before.items() ^ self._stamps.items()} if running else ()
        for path in changed:
            exists = path in self._stamps  # A file that is left in `removes` does not travel.
            if not any(
                each.writes.covers(path) or (not exists and each.removes.covers(path))
                for each in running.values()
            ):
                change = self._open.setdefault(path, _Change(before.get(path), set()))
                change.suspects.update(running)
                if change.original == self._stamps.get(path):
                    del self._open[path]

    def accept(self, paths: Iterable[str]) -> None:
        """Records that the worker itself has changed these files."""
        for path in paths:
            if stamp := self._tree.stamp(path):
                self._stamps[path] = stamp
            else:
                self._stamps.pop(path, None)

    def suspects(self) -> set[str]:
        """Returns the steps that may have made one of the open changes."""
        return {step for change in self._open.values() for step in change.suspects}

    def undo_changes(self, running: Collection[str]) -> dict[str, str]:
        """Undoes the changes that no running step may have made. Returns why each suspect fails."""
        changes: dict[str, set[str]] = {}
        for path in sorted(self._open):
            if self._is_as_at_the_start(path):
                del self._open[path]
            elif self._open[path].suspects.isdisjoint(running):
                changes[path] = self._open.pop(path).suspects
        if not changes:
            return {}
        aside = self._new_aside()
        try:
            self._checkout.revert(changes, self._snapshot.files, aside)
        except (InputError, OSError) as error:
            cause = self._secrets.masked(failure_text(error))
            self._warn(f"an undeclared change could not be undone: {cause}")
        self.accept(changes)
        moved = f" (its worker moved what was written to {printable(aside)})"
        reasons = {}
        for step in sorted(set[str]().union(*changes.values())):
            paths = [path for path, suspects in changes.items() if step in suspects]
            others = sorted({each for path in paths for each in changes[path]} - {step})
            who = f"it, or {quote_all(others, 'or')} beside it," if others else "it"
            reasons[step] = (
                f"{who} changed {self._names(paths)}, which no other machine would see; "
                f'declare that in "writes" or "removes"{moved * os.path.isdir(aside)}'
            )
        return reasons

    def mark_busy(self) -> None:
        """Records on disk that steps are running, in case the worker is killed before it scans."""
        with suppress(OSError), open(self._busy_file, "a", encoding="ascii") as file:
            if not file.tell():
                file.write(str(os.fstat(file.fileno()).st_ctime_ns))
            os.utime(self._busy_file)

    def mark_idle(self) -> None:
        with suppress(OSError):
            os.remove(self._busy_file)

    def clear_leftovers(self) -> None:
        """Moves aside what steps had written here when their worker was killed."""
        tree, tracked, paths = self._tree, self._snapshot.files, []
        with suppress(FileNotFoundError, ValueError), open(self._busy_file, "rb") as file:
            end_ns = os.fstat(file.fileno()).st_mtime_ns + _LAST_WRITES_NS
            paths = tree.changed_between(int(file.read()), end_ns)
        if paths := [p for p in paths if not (p in tracked or tree.owns(p, tree.state(p) or "?"))]:
            self._checkout.revert(paths, tracked, aside := self._new_aside())
            self._warn(
                f"a killed worker's steps had left {self._names(paths)}, now in {printable(aside)}"
            )
        self.mark_idle()

    def _differences(self, is_output: Callable[[str], bool]) -> list[str]:
        tracked = self._tree.tracked()
        if not self._snapshot.has_git:  # It then has nothing outside the workspace.
            tracked = [path for path in tracked if not path.startswith("../")]
        paths = []
        for path in {*self._snapshot.files, *(tracked or self._tree.stamps())}:
            ours, theirs = self._tree.state(path), self._snapshot.files.get(path)
            if portable(ours) == portable(theirs):
                continue
            is_owned = ours is not None and self._tree.owns(path, ours)
            is_tracked = self._snapshot.has_git and bool(theirs or tracked)
            # Without git, nothing but the plan tells a source from a leftover output.
            if not is_tracked and theirs is None and (is_owned or is_output(path)):
                continue
            may_differ = self._is_accepted or not is_tracked
            if not (may_differ and (ours is None or is_owned) and is_output(path)):
                paths.append(path)
        return sorted(paths)

    def _is_as_at_the_start(self, path: str) -> bool:
        """Whether this is a source that is the same as on the starting machine."""
        theirs = self._snapshot.files.get(path)
        is_same = theirs is not None and portable(self._tree.state(path)) == portable(theirs)
        return is_same and not self._checkout.is_output(path)

    def _new_aside(self) -> str:
        return f"{self._home}/undeclared/{os.urandom(4).hex()}"

    def _names(self, paths: Iterable[str]) -> str:
        """Masks before it quotes, because quoting may cut a secret short."""
        return quote_all(map(self._secrets.masked, paths))
