"""Decodes the system calls of stopped processes into uses of paths, and finds gaps in the trace."""

import ctypes
import errno
import os
import stat
import struct

from .paths import EDIT, PATH_MAX, PROBE, READ, WRITE, PathLog, status_of
from .syscalls import AT_FDCWD, PATH_CALLS

_AT_SYMLINK_NOFOLLOW, _AT_SYMLINK_FOLLOW, _RENAME_EXCHANGE = 0x100, 0x400, 2
_AF_UNSPEC, _AF_UNIX, _AF_INET, _AF_INET6, _AF_NETLINK = 0, 1, 2, 10, 16
_PAGE = 4096  # the smallest size of a page of memory
# These answer for the machine's users and hosts, or only take log lines.
_SYSTEM_SOCKETS = (b"/run/nscd/", b"/var/run/nscd/", b"/run/systemd/", b"/dev/log")


class CallLog:
    """What one command's processes have done. `gap` says why that may not be all."""

    def __init__(self, root: bytes) -> None:
        self.paths = PathLog(root)
        self.gap: str | None = None
        self._listeners: set[bytes] = set()  # the inodes of the sockets that it listens on
        self._bound: set[bytes] = set()  # the names of its Unix sockets

    def note_gap(self, reason: str) -> None:
        self.gap = self.gap or reason

    def add(self, thread: int, name: str, arguments: tuple[int, ...]) -> bool:
        """Records a call that is about to run. Returns whether it can change where paths lead."""
        try:
            return self._add(thread, name, arguments)
        except PermissionError:
            self.note_gap("a process made itself unreadable")
        except (_NoPathError, FileNotFoundError, ProcessLookupError):
            pass  # The call fails too, or the process has been killed.
        except Exception as error:  # The supervisor must go on, since its end kills the command.
            self.note_gap(f"a call could not be read ({error})")
        return False

    def _add(self, thread: int, name: str, a: tuple[int, ...]) -> bool:
        paths = self.paths
        if simple := PATH_CALLS.get(name):
            _, _, use, has_directory, flags = simple
            follow = flags if isinstance(flags, bool) else not a[flags] & _AT_SYMLINK_NOFOLLOW
            path = self._path(thread, a[0], a[1]) if has_directory else self._here(thread, a[0])
            paths.add(path, use, follow)
            return False
        match name:
            case "openat":
                self._open(self._path(thread, a[0], a[1]), a[2])
            case "open":
                self._open(self._here(thread, a[0]), a[1])
            case "openat2":
                flags = int.from_bytes(_read(thread, a[2], 8), "little")
                self._open(self._path(thread, a[0], a[1]), flags)
            case "getdents" | "getdents64":
                paths.add_listing(_directory(thread, a[0]))
            case "execve":
                paths.add_program(self._here(thread, a[0]), _link(thread, b"cwd"))
            case "execveat":
                paths.add_program(self._path(thread, a[0], a[1]), _link(thread, b"cwd"))
            case "inotify_add_watch":
                paths.add(self._here(thread, a[1]), PROBE)
            case "unlink" | "rmdir":
                return paths.add_removal(self._here(thread, a[0]))
            case "unlinkat":
                return paths.add_removal(self._path(thread, a[0], a[1]))
            case "symlink":
                return self._add(thread, "symlinkat", (a[0], AT_FDCWD, a[1]))
            case "symlinkat":
                paths.add(self._path(thread, a[1], a[2]), WRITE, False)
                return True
            case "link":
                return self._add(thread, "linkat", (AT_FDCWD, a[0], AT_FDCWD, a[1], 0))
            case "linkat":
                # The target comes first, because the source may be an open file without a name.
                paths.add(self._path(thread, a[2], a[3]), WRITE, False)
                source = self._path(thread, a[0], a[1])
                paths.add(source, READ, bool(a[4] & _AT_SYMLINK_FOLLOW))
                return os.path.islink(source)
            case "rename":
                return self._add(thread, "renameat", (AT_FDCWD, a[0], AT_FDCWD, a[1]))
            case "renameat" | "renameat2":
                source, target = self._path(thread, a[0], a[1]), self._path(thread, a[2], a[3])
                if name == "renameat2" and a[4] & _RENAME_EXCHANGE:
                    return paths.add_renames((source, target), (target, source))
                return paths.add_renames((source, target))
            case "bind" | "connect":
                self._socket(thread, name, a[1], a[2])
            case "sendto":
                self._socket(thread, "connect", a[4], a[5])
            case "sendmsg" | "sendmmsg":
                for index in range(1 if name == "sendmsg" else a[2] & 0xFFFFFFFF):
                    header = _read(thread, a[1] + 64 * index, 12)  # of a `struct mmsghdr`
                    self._socket(thread, "connect", *struct.unpack("QI", header))
            case "listen":
                self._listeners.add(_link(thread, b"fd/%d" % (a[0] & 0xFFFFFFFF))[8:-1])
            case "ptrace":
                self.note_gap("it uses ptrace itself")
            case "setsid":
                return True  # It changes no path, but the supervisor must notice a new daemon.
            case _:
                self.note_gap(f"it calls {name}, which changes where paths lead")
        return False

    def _open(self, path: bytes, flags: int) -> None:
        follow = not flags & os.O_NOFOLLOW
        if flags & (os.O_PATH | os.O_DIRECTORY):  # This includes O_TMPFILE.
            self.paths.add(path, PROBE, follow)
        elif flags & os.O_CREAT and flags & os.O_EXCL:
            self.paths.add(path, WRITE, False)
        elif flags & os.O_TRUNC:
            self.paths.add(path, WRITE, follow)
        else:
            writes = flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)
            self.paths.add(path, EDIT if writes else READ, follow)

    def _socket(self, thread: int, call: str, pointer: int, size: int) -> None:
        """Notes a gap for a connection to anything but the command's own servers."""
        address = _read(thread, pointer, min(size & 0xFFFFFFFF, 128)) if pointer else b""
        family = int.from_bytes(address[:2], "little")
        if family == _AF_UNIX:
            name = address[2:]
            if name.startswith(b"\0"):  # an abstract name, which is no file
                with open(f"/proc/{thread}/net/unix", "rb") as file:
                    exists = b" %s\n" % name.replace(b"\0", b"@") in file.read()
            else:
                path = self._absolute(thread, AT_FDCWD, name.partition(b"\0")[0])
                self.paths.add(path, WRITE if call == "bind" else PROBE)
                status = status_of(name := os.path.realpath(path))
                exists = status is not None and stat.S_ISSOCK(status[0])
                if call == "connect" and not exists:
                    return
            if call == "bind":
                if not exists:  # Otherwise the call fails, and the socket stays another's.
                    self._bound.add(name)
            elif name not in self._bound and not name.startswith(_SYSTEM_SOCKETS):
                self.note_gap("it connected to a daemon")
        elif call == "connect" and family not in (_AF_UNSPEC, _AF_NETLINK):
            # The C library connects to port 0 to sort addresses, and sends nothing.
            port = int.from_bytes(address[2:4], "big")
            if port and not (_is_loopback(family, address) and self._listens_on(thread, port)):
                self.note_gap("it connected to the network")

    def _listens_on(self, thread: int, port: int) -> bool:
        for table in ("tcp", "tcp6") if self._listeners else ():
            if os.path.exists(path := f"/proc/{thread}/net/{table}"):
                with open(path, "rb") as file:
                    for row in map(bytes.split, file):
                        if row[9] in self._listeners and row[1].endswith(b":%04X" % port):
                            return True
        return False

    def _here(self, thread: int, address: int) -> bytes:
        return self._path(thread, AT_FDCWD, address)

    def _path(self, thread: int, directory: int, address: int) -> bytes:
        """Returns the absolute path that a call names. Without a name, it is the descriptor's."""
        path = _read_text(thread, address) if address else b""
        return self._absolute(thread, directory, path)

    def _absolute(self, thread: int, directory: int, path: bytes) -> bytes:
        if path.startswith((b"/proc/", b"/dev/fd/")):
            return _behind_process_link(thread, path)
        if path.startswith(b"/"):
            return path
        try:
            return _directory(thread, directory) + (b"/" + path if path else b"")
        except _DeletedError:
            if b".." in path.split(b"/"):  # Nothing else is found in a deleted directory.
                self.note_gap("it used a path that leads out of a deleted directory")
            raise


class _NoPathError(Exception):
    """A call's argument is a bad pointer, or a descriptor of something that has no path."""


class _DeletedError(_NoPathError):
    """A descriptor's file or a working directory has been deleted."""


_read_memory = ctypes.CDLL(None, use_errno=True).process_vm_readv
_buffer = ctypes.create_string_buffer(_PAGE)
_bytes = memoryview(_buffer).cast("B")
_Range = ctypes.c_size_t * 2  # a `struct iovec`
_ours, _theirs = _Range(ctypes.addressof(_buffer), _PAGE), _Range()
_ONE, _NO_FLAGS = ctypes.c_ulong(1), ctypes.c_ulong(0)


def _read(thread: int, address: int, size: int) -> bytes:
    """Returns bytes from the memory of a thread."""
    _theirs[0], _theirs[1] = address & 0xFFFFFFFFFFFFFF, size  # without aarch64's tag
    count = _read_memory(thread, _ours, _ONE, _theirs, _ONE, _NO_FLAGS)
    if count == size:
        return _bytes[:size].tobytes()
    if count >= 0 or (number := ctypes.get_errno()) == errno.EFAULT:
        raise _NoPathError
    raise OSError(number, os.strerror(number))


def _read_text(thread: int, address: int) -> bytes:
    """Returns a C string. It is read page by page, because the next page may not exist."""
    text = b""
    while len(text) < PATH_MAX:
        start = address + len(text)
        part, end, _ = _read(thread, start, _PAGE - start % _PAGE).partition(b"\0")
        text += part
        if end and len(text) < PATH_MAX:
            return text
    raise _NoPathError


def _link(thread: int, name: bytes) -> bytes:
    return os.readlink(b"/proc/%d/%s" % (thread, name))


def _directory(thread: int, descriptor: int) -> bytes:
    descriptor &= 0xFFFFFFFF
    name = b"cwd" if descriptor == AT_FDCWD else b"fd/%d" % descriptor
    path = _link(thread, name)
    if not path.startswith(b"/"):
        raise _NoPathError
    if path.endswith(b" (deleted)") and not os.path.lexists(path):
        raise _DeletedError
    return path


def _behind_process_link(thread: int, path: bytes) -> bytes:
    """Returns where a path such as /proc/self/cwd/a or /dev/fd/3/a leads, or else the path."""
    _, top, *rest = path.split(b"/")
    process, *names = [b"self", *rest] if top == b"dev" else rest
    size = 2 if names[:1] == [b"fd"] else 1
    if len(names) <= size or names[0] not in (b"fd", b"cwd", b"root"):
        return path
    start = _link(int(process) if process.isdigit() else thread, b"/".join(names[:size]))
    if not start.startswith(b"/"):
        raise _NoPathError
    return b"/".join([start.rstrip(b"/"), *names[size:]])


def _is_loopback(family: int, address: bytes) -> bool:
    if family == _AF_INET:
        return address[4:5] == b"\x7f" or not any(address[4:8])
    host = address[8:24]
    is_mapped = host.startswith(bytes(10) + b"\xff\xff\x7f")
    return family == _AF_INET6 and (is_mapped or int.from_bytes(host) <= 1)
