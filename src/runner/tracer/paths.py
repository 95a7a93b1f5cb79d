"""Records how each path was used, under its real name and with the status that it had before.

A call is seen only before the kernel runs it. So the log holds attempts, and a later comparison of
the status shows whether a write changed anything.
"""

import errno
import os
import stat
import struct

# How a path was used. READ and PROBE are recorded only before the first WRITE.
READ = 1  # opened for its content, executed, or changed in place
PROBE = 2  # looked for, or passed as a link on the way to another path
LIST = 4
WRITE = 8
REMOVE = 16  # deleted or replaced; it comes with WRITE
RELATIVE = 32  # reached by ".." from the directory where the command started
EDIT = READ | WRITE

# Mode, inode, size, mtime, ctime and number of links.
Status = tuple[int, int, int, int, int, int]

PATH_MAX = 4096
_MOST_LINKS = 40
_MOST_INTERPRETERS = 6  # five scripts, and the dynamic linker
_VIRTUAL = (b"/proc/", b"/sys/", b"/dev/")
_SHARED_MEMORY = b"/dev/shm/"  # It holds ordinary files.


def status_of(path: bytes | str) -> Status | None:
    """Returns None if nothing is there. A link at the end is not followed."""
    try:
        s = os.lstat(path)
    except OSError:
        return None
    return s.st_mode, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_nlink


class PathLog:
    """The paths that one command has used. `root` is the real path of its workspace."""

    def __init__(self, root: bytes) -> None:
        self.uses: dict[bytes, int] = {}
        self.before: dict[bytes, Status | None] = {}
        self.listings: dict[bytes, list[bytes]] = {}  # A directory's name ends with "/".
        self._root = root + b"/"
        self._seen: set[tuple[bytes, int, bool]] = set()
        self._directories: dict[bytes, bytes] = {}  # the real path of each that was resolved
        self._dead_ends = 0  # how often a ".." came after something that is no directory

    def add(self, path: bytes, use: int, follow: bool = True) -> None:
        """Records a use of an absolute path. With `follow`, a link at its end is followed."""
        if (key := (path, use, follow)) not in self._seen:
            dead_ends = self._dead_ends
            self._add(path, use, follow)
            if dead_ends == self._dead_ends:  # Otherwise it may lead further after a mkdir.
                self._seen.add(key)

    def add_listing(self, directory: bytes) -> None:
        if directory not in self.listings and self._add(directory, LIST, True):
            try:
                with os.scandir(directory) as entries:
                    names = [e.name + b"/" * e.is_dir(follow_symlinks=False) for e in entries]
            except OSError:
                names = []
            self.listings[directory] = names

    def add_program(self, path: bytes, directory: bytes) -> None:
        """Records a program with its interpreters, which the kernel opens by itself."""
        for _ in range(1 + _MOST_INTERPRETERS):
            if not ((real := self._add(path, READ, True)) and (name := _interpreter_of(real))):
                return
            path = os.path.join(directory, name)

    def add_removal(self, path: bytes) -> bool:
        """Records that a name is removed. Returns whether that can change where paths lead."""
        real = self._add(path.rstrip(b"/"), WRITE | REMOVE, False)
        return real is not None and _can_lead_on(real)

    def add_renames(self, *renames: tuple[bytes, bytes]) -> bool:
        """Records simultaneous renames. Returns whether they can change where paths lead.

        To rename a directory is to list it, and to rename everything in it.
        """
        moves = []
        for source, target in renames:
            old = self._add(source.rstrip(b"/"), READ | WRITE | REMOVE, False)
            names = _names_under(old) if old else []
            for name in names:
                self._note(b"%s%s" % (old, name), READ | WRITE | REMOVE)
            for path in (old + name for name in (b"", *names)) if old else ():
                if (status := status_of(path)) and stat.S_ISDIR(status[0]):
                    self.add_listing(path)
            moves.append((old, target, names))
        changes_paths = False
        for old, target, names in moves:
            new = self._add(target.rstrip(b"/"), WRITE | REMOVE, False)
            for name in names if new else ():
                self._note(b"%s%s" % (new, name), WRITE)
            changes_paths |= any(_can_lead_on(each) for each in (old, new) if each)
        return changes_paths

    def forget_resolutions(self) -> None:
        """Called after a system call that may have changed where paths lead."""
        self._seen.clear()
        self._directories.clear()

    def _add(self, path: bytes, use: int, follow: bool) -> bytes | None:
        """Returns the real path, or None if it is not in a real file system."""
        if self._is_virtual(real := self._resolve(path, follow, 0)):
            return None
        if b"/.." in path and path.startswith(self._root) and not real.startswith(self._root):
            use |= RELATIVE
        self._note(real, use)
        return real

    def _is_virtual(self, path: bytes) -> bool:
        return path.startswith(_VIRTUAL) and not path.startswith((self._root, _SHARED_MEMORY))

    def _note(self, real: bytes, use: int) -> None:
        earlier = self.uses.get(real)
        if earlier is None:
            if len(real) >= PATH_MAX:  # A relative path can reach it, but it would look missing.
                raise OSError(errno.ENAMETOOLONG, "a path is too long")
            self.uses[real], self.before[real] = use, status_of(real)
        else:
            self.uses[real] = earlier | (use & ~(READ | PROBE) if earlier & WRITE else use)

    def _resolve(self, path: bytes, follow: bool, links: int) -> bytes:
        """Returns the real path, as far as it exists, and records each link on the way."""
        parent, _, name = path.rpartition(b"/")
        directory = self._directories.get(parent) if parent else b""
        if directory is None:
            directory = self._resolve(parent, True, links).rstrip(b"/")
            if os.path.isdir(directory + b"/"):
                self._directories[parent] = directory
            elif name == b"..":
                # The call fails here, as long as this is no directory.
                self._dead_ends += 1
                if not self._is_virtual(directory):
                    self._note(directory, PROBE)
                return directory
        if name in (b"", b"."):
            return directory or b"/"
        if name == b"..":
            if not self._is_virtual(directory + b"/"):
                self._note(directory or b"/", PROBE)
            return directory.rpartition(b"/")[0] or b"/"
        real = directory + b"/" + name
        if follow and links < _MOST_LINKS and not self._is_virtual(real):
            try:
                target = os.readlink(real)
            except OSError:
                return real
            self._note(real, PROBE)
            return self._resolve(os.path.join(directory + b"/", target), True, links + 1)
        return real


def _can_lead_on(real: bytes) -> bool:
    """Whether it is a link or a directory, which other paths may pass through."""
    status = status_of(real)
    return status is not None and (stat.S_ISLNK(status[0]) or stat.S_ISDIR(status[0]))


def _names_under(real: bytes) -> list[bytes]:
    """Returns all that is in a directory, at any depth. Each name starts with "/"."""
    return [
        parent[len(real) :] + b"/" + name
        for parent, directories, files in (() if os.path.islink(real) else os.walk(real))
        for name in directories + files
    ]


def _interpreter_of(program: bytes) -> bytes | None:
    """Returns the program on a script's "#!" line, or the dynamic linker of a 64-bit ELF file."""
    try:
        if not stat.S_ISREG(os.stat(program).st_mode):
            return None
        with open(program, "rb") as file:
            head = file.read(256)
            if head.startswith(b"#!"):
                return next(iter(head[2:].partition(b"\n")[0].partition(b"\0")[0].split()), None)
            if not head.startswith(b"\x7fELF\x02"):
                return None
            start, entry_size, count = struct.unpack_from("<Q14xHH", head, 32)
            for index in range(count):
                file.seek(start + index * entry_size)
                kind, offset, size = struct.unpack("<I4xQ16xQ", file.read(40))
                if kind == 3:  # PT_INTERP
                    file.seek(offset)
                    return file.read(min(size, 4096)).partition(b"\0")[0]
    except (OSError, OverflowError, ValueError, struct.error):
        pass  # The kernel refuses such a program too, or we may only execute it.
    return None
