"""A workspace's `.waveplan` directory, and the locks on the workspace and on each run."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

from ..diagnostics import InputError
from ..diagnostics.wording import printable

if os.name == "posix":
    import fcntl

HOME_NAME = ".waveplan"

# Another process may hold a lock for a moment, to test it or to create the directory.
_RETRY_DELAYS = (0.01, 0.04, 0.15, 0.3, 0.5)


class BusyError(InputError):
    """Another process holds the workspace, or the run."""


class Home:
    """A workspace's `.waveplan` directory and its locks.

    Local runs share the workspace's lock, and each has a lock of its own in `live`. The system
    releases a lock when its holder dies, so that lock shows whether the run is live.
    """

    def __init__(self, workspace: str) -> None:
        self.workspace = os.path.realpath(workspace)
        self.path = os.path.join(self.workspace, HOME_NAME)
        self.journal = os.path.join(self.path, "journal.sqlite")
        self.live = os.path.join(self.path, "live")
        self._lock = os.path.join(self.path, "lock")
        self._held = ExitStack()
        self._files: dict[str, int] = {}  # the descriptor of each lock file that it holds
        self._is_shared = False

    def logs(self, run: int) -> str:
        return f"{self.path}/logs/{run}"

    def delete_logs(self, run: int) -> None:
        if os.path.exists(self.logs(run)):
            import shutil  # It is slow to import, and most runs delete nothing.

            shutil.rmtree(self.logs(run), ignore_errors=True)

    def log(self, run: int, step: int, attempt: int) -> str:
        """Returns the path of an attempt's log.

        `step` is the index in the plan, since an id may not be a valid file name.
        """
        return f"{self.logs(run)}/{step}.{attempt}.log"

    def run_lock(self, run: int) -> str:
        return f"{self.live}/{run}"

    @contextmanager
    def locked(self, shared: bool = False) -> Iterator[None]:
        """Creates the directory, and holds the workspace's lock. Raises BusyError."""
        require_posix()
        self._is_shared = shared
        with self._held:
            self._held.callback(self._files.clear)
            # The workspace is locked too, because a step may delete the lock file. If it has, the
            # live runs cannot be seen, so no other may join them until they have made it again.
            root = self._open(self.workspace, os.O_RDONLY)
            if not _retry(lambda: take(root, shared and os.path.exists(self._lock))):
                raise self._busy()
            self._make_directories()
            self._lock_file()
            if shared and not _retry(lambda: take(root, shared=True)):
                raise self._busy()
            yield

    def mutex(self) -> AbstractContextManager[None]:
        """Keeps other processes from creating the journal, and from taking or deleting a run."""
        return holding(f"{self.live}/runs")

    def take_run(self, run: int) -> None:
        """Marks a run as live until `locked` ends. Raises BusyError if it is live already."""
        if not self._hold(path := self.run_lock(run), shared=False):
            process = "".join(f" (process {pid})" for pid in _holder(path) or ())
            raise BusyError(f"run {run} is still running in another waveplan{process}")

    def live_runs(self) -> set[int]:
        """Returns the runs that other live processes are running."""
        runs = set((_holder(self._lock) or [])[1:])  # Version 0.2 names its run there.
        with suppress(FileNotFoundError):
            for name in filter(str.isdecimal, os.listdir(self.live)):
                path = f"{self.live}/{name}"
                if path not in self._files and _holder(path) is not None:
                    runs.add(int(name))
        return runs

    def require_shareable(self) -> None:
        """Raises BusyError if another process has the workspace to itself."""
        if _holder(self._lock) is not None:
            raise self._busy()

    def is_whole(self) -> bool:
        return all(os.access(path, os.F_OK) for path in self._files)

    def was_removed(self) -> bool:
        """Whether the directory is gone, or is another. One that is being removed is neither."""
        if os.fstat(self._files[self._lock]).st_nlink:
            return False
        return os.path.exists(self._lock) or not os.path.exists(self.path)

    @contextmanager
    def made_again(self, run: int) -> Iterator[None]:
        """Recreates the directory after it was deleted during a run, and holds the `mutex`."""
        self._make_directories()
        with self.mutex():  # A new run must not get in first, and start the numbers again.
            self._lock_file()
            if self._is_shared:
                self.take_run(run)
            os.makedirs(self.logs(run), exist_ok=True)
            yield

    def _make_directories(self) -> None:
        os.makedirs(self.path, exist_ok=True, mode=0o700)
        ignore = os.path.join(self.path, ".gitignore")
        # A repository could contain a symlink here, which must not redirect our writes.
        database = [self.journal + suffix for suffix in ("", "-reserve", "-wal", "-shm")]
        for path in (self.path, self._lock, self.live, *database, ignore, f"{self.path}/logs"):
            if os.path.islink(path):
                raise InputError(f"{printable(path)}: this is a link; delete it")
        os.chmod(self.path, 0o700)
        os.makedirs(self.live, exist_ok=True)
        with open(ignore, "ab") as file:
            file.write(b"" if file.tell() else b"*\n")

    def _lock_file(self) -> None:
        if not self._hold(self._lock, self._is_shared):
            raise self._busy()

    def _open(self, path: str, flags: int) -> int:
        descriptor = os.open(path, flags, 0o666)
        self._held.callback(os.close, descriptor)
        return descriptor

    def _hold(self, path: str, shared: bool) -> bool:
        """Takes a lock file, and returns whether it could. A sole holder writes its id there."""
        if path in self._files and os.fstat(self._files[path]).st_nlink:
            return True
        descriptor = self._open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW)
        if not _retry(lambda: take(descriptor, shared)):
            return False
        self._files[path] = descriptor
        if not shared:
            os.pwrite(descriptor, f"{os.getpid():<40}".encode(), 0)
        return True

    def _busy(self) -> BusyError:
        holder = zip(("process", "run"), _holder(self._lock) or (), strict=False)
        facts = [f"{noun} {n}" for noun, n in holder]
        facts = facts or [f"run {run}" for run in sorted(self.live_runs())]
        if not os.path.exists(self._lock):
            facts = [f"whose {HOME_NAME} has been removed"]
        who = f" ({', '.join(facts)})" if facts else ""
        return BusyError(f"{printable(self.workspace)} is in use by another waveplan{who}")


def require_posix() -> None:
    if os.name != "posix":
        raise InputError("running a plan needs a POSIX system, such as Linux, macOS or WSL")


def take(descriptor: int, shared: bool, wait: bool = False) -> bool:
    """Locks an open file until it is closed. Returns False if another holder is in the way."""
    require_posix()
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    try:
        fcntl.flock(descriptor, mode if wait else mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def release(descriptor: int) -> None:
    fcntl.flock(descriptor, fcntl.LOCK_UN)


@contextmanager
def holding(path: str, shared: bool = False) -> Iterator[None]:
    """Waits for a lock file, and holds it. Where its directory is missing, it locks nothing."""
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
    except FileNotFoundError:
        descriptor = None
    if descriptor is None:
        yield
        return
    try:
        take(descriptor, shared, wait=True)
        yield
    finally:
        os.close(descriptor)


def read_if_locked(path: str) -> bytes | None:
    """Returns the first line of a file that a process has locked for itself, or else None."""
    with suppress(FileNotFoundError), open(path, "rb") as file:
        if not take(file.fileno(), shared=True):
            return file.readline()
    return None


def _holder(path: str) -> list[int] | None:
    line = read_if_locked(path)
    return None if line is None else [int(word) for word in line.split() if word.isdigit()]


def _retry(attempt: Callable[[], bool]) -> bool:
    for seconds in _RETRY_DELAYS:
        if attempt():
            return True
        time.sleep(seconds)
    return attempt()


def folder_prefix(pid: int) -> str:
    """Returns how the name of the temporary directory of that runner begins."""
    return f"waveplan-{pid}-"
