"""Keeps services up between runs, and waits until an input changes."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing

import watchfiles

from ...diagnostics.wording import quote_all
from ..cache.scanner import Scanner
from ..cache.tool_caches import tool_cache_test
from ..claims import Claims
from ..git import tracked_paths
from ..observer import Observer
from ..process.processes import Processes
from ..services import ServiceProcesses
from .inputs import RunFiles, is_internal

_TICK_MS = 50
_BUSY_SECONDS = 0.2  # how long a service that keeps printing may delay the next look
_MOST_RERUNS = 2  # in a row, for changes that a step may have made itself


class Watch:
    """What outlives one run. `workspace` is a real path.

    An event of the file system is only a reason to look: the files themselves say whether an input
    has changed. So an editor's atomic save, a branch switch and a lost event need no special care.
    """

    def __init__(self, workspace: str, tool_caches: Sequence[str]) -> None:
        self._scanner = Scanner(workspace, {}, tool_cache_test(tool_caches))
        self.services = ServiceProcesses(Processes(), Observer(), keeps=True)
        self.claims = Claims(workspace, self.services.is_up)
        self.inputs = RunFiles(self._scanner)
        self._reruns = 0
        self._ignored: set[str] = set()  # what a step seems to write without declaring it

    def begin_run(self, steps: Sequence[str], observer: Observer) -> None:
        self.services.observer = observer
        self.services.stop_all_but(steps)
        self.forget_inputs()

    def forget_inputs(self) -> None:
        self.inputs = RunFiles(self._scanner)

    def wait(
        self, changed_sources: Callable[[], list[str]], observer: Observer, signals: Sequence[int]
    ) -> list[str]:
        """Returns the paths that have changed, or none once there is a signal. Raises OSError.

        `changed_sources` returns those among the manifest and the files that it uses.
        """
        self.services.observer = observer
        if changes := changed_sources() or self._changes_during_run(observer):
            return changes
        self._reruns = 0
        batches = watchfiles.watch(
            self._scanner.workspace,
            watch_filter=None,  # A batch that is filtered out would not wake this loop.
            rust_timeout=_TICK_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        with closing(batches):
            # The first look covers the time that it took to start watching.
            for number, batch in enumerate(batches):
                self.services.poll()
                self.claims.poll(is_idle=False)  # A service may have exited.
                busy_until = time.monotonic() + _BUSY_SECONDS
                while self.services.is_busy and time.monotonic() < busy_until:
                    self.services.poll(0.001)
                if signals:
                    break
                matters = not number or any(self._may_matter(path) for _, path in batch)
                if matters and (changes := changed_sources() or self._changes()):
                    return changes
        return []

    def close(self) -> None:
        self.services.close()
        self.claims.close()

    def _may_matter(self, path: str) -> bool:
        return not is_internal(path.removeprefix(self._scanner.workspace))

    def _changes(self) -> list[str]:
        return [path for path in self.inputs.changes() if path not in self._ignored]

    def _changes_during_run(self, observer: Observer) -> list[str]:
        """An unobserved step may be their author, so they start only a few runs in a row."""
        changes = self._changes()
        self._reruns = self._reruns + 1 if self.inputs.has_unseen_writer else 0
        if not changes or self._reruns <= _MOST_RERUNS:
            return changes
        observer.warn(
            f"files changed during each of the last runs, this time {quote_all(changes)}. That "
            'starts no further run. If a step writes them, list them in its "writes"'
        )
        self.inputs.accept(changes)
        self._ignored.update(set(changes).difference(tracked_paths(self._scanner.workspace)))
        return []
