"""The system calls that are traced, and the seccomp filter that stops a process at each."""

import struct

from .paths import EDIT, PROBE, WRITE

X86_64, AARCH64 = 0xC000003E, 0xC00000B7  # the kernel's AUDIT_ARCH values
ARCHITECTURES = {"x86_64": X86_64, "aarch64": AARCH64}

# The calls that only use one path. Each has its number on x86-64 and on aarch64, which lacks the
# older calls; how it uses the path; whether a directory descriptor comes first; and whether a link
# at the end is followed. A number there is the index of the argument that has AT_SYMLINK_NOFOLLOW.
PATH_CALLS: dict[str, tuple[int, int | None, int, bool, bool | int]] = {
    "access": (21, None, PROBE, False, True),
    "chdir": (80, 49, PROBE, False, True),
    "chmod": (90, None, EDIT, False, True),
    "chown": (92, None, EDIT, False, True),
    "creat": (85, None, WRITE, False, True),
    "faccessat": (269, 48, PROBE, True, True),
    "faccessat2": (439, 439, PROBE, True, 3),
    "fchmodat": (268, 53, EDIT, True, True),
    "fchmodat2": (452, 452, EDIT, True, 3),
    "fchownat": (260, 54, EDIT, True, 4),
    "futimesat": (261, None, EDIT, True, True),
    "getxattr": (191, 8, PROBE, False, True),
    "lchown": (94, None, EDIT, False, False),
    "lgetxattr": (192, 9, PROBE, False, False),
    "listxattr": (194, 11, PROBE, False, True),
    "llistxattr": (195, 12, PROBE, False, False),
    "lstat": (6, None, PROBE, False, False),
    "mkdir": (83, None, WRITE, False, False),
    "mkdirat": (258, 34, WRITE, True, False),
    "mknod": (133, None, WRITE, False, False),
    "mknodat": (259, 33, WRITE, True, False),
    "newfstatat": (262, 79, PROBE, True, 3),
    "readlink": (89, None, PROBE, False, False),
    "readlinkat": (267, 78, PROBE, True, False),
    "stat": (4, None, PROBE, False, True),
    "statfs": (137, 43, PROBE, False, True),
    "statx": (332, 291, PROBE, True, 2),
    "truncate": (76, 45, EDIT, False, True),
    "utime": (132, None, EDIT, False, True),
    "utimensat": (280, 88, EDIT, True, 3),
    "utimes": (235, None, EDIT, False, True),
}
# The numbers of the other calls, each of which `calls.py` decodes in its own way.
_OTHER_CALLS: dict[str, tuple[int, int | None]] = {
    "bind": (49, 200),
    "chroot": (161, 51),
    "connect": (42, 203),
    "execve": (59, 221),
    "execveat": (322, 281),
    "getdents": (78, None),
    "getdents64": (217, 61),
    "inotify_add_watch": (254, 27),
    "io_uring_setup": (425, 425),
    "link": (86, None),
    "linkat": (265, 37),
    "listen": (50, 201),
    "mount": (165, 40),
    "move_mount": (429, 429),
    "open": (2, None),
    "open_by_handle_at": (304, 265),
    "openat": (257, 56),
    "openat2": (437, 437),
    "pivot_root": (155, 41),
    "ptrace": (101, 117),
    "rename": (82, None),
    "renameat": (264, 38),
    "renameat2": (316, 276),
    "rmdir": (84, None),
    "seccomp": (317, 277),
    "sendmmsg": (307, 269),
    "sendmsg": (46, 211),
    "sendto": (44, 206),
    "setns": (308, 268),
    "setsid": (112, 157),
    "symlink": (88, None),
    "symlinkat": (266, 36),
    "umount2": (166, 39),
    "unlink": (87, None),
    "unlinkat": (263, 35),
}

AT_FDCWD = -100 & 0xFFFFFFFF
AT_EMPTY_PATH = 0x1000
X32_CALL = 0x40000000  # set in the number of a call by x86-64's 32-bit interface

# Classic BPF's instructions, and the offsets in the kernel's `struct seccomp_data`.
LOAD, IF_EQUAL, _IF_ANY_BIT, RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16
ALLOW, _TRACE, FAIL_WITH = 0x7FFF0000, 0x7FF00000, 0x00050000
_ENOSYS = 38


def numbers(architecture: int) -> dict[str, int]:
    """Returns the number of each call that the architecture has."""
    rows = [*PATH_CALLS.items(), *_OTHER_CALLS.items()]
    found = {name: row[0] if architecture == X86_64 else row[1] for name, row in rows}
    return {name: number for name, number in found.items() if number is not None}


def instruction(code: int, value: int, if_true: int = 0, if_false: int = 0) -> bytes:
    """Returns one instruction. A jump skips `if_true` or `if_false` others."""
    return struct.pack("HBBI", code, if_true, if_false, value)


def seccomp_filter(architecture: int) -> bytes:
    """Returns the filter. It also stops at every 32-bit call, as those have other numbers."""
    calls = numbers(architecture)
    del calls["seccomp"]
    allow, trace = instruction(RETURN, ALLOW), instruction(RETURN, _TRACE)
    program = [instruction(LOAD, _ARCHITECTURE), instruction(IF_EQUAL, architecture, 1), trace]
    program += [instruction(LOAD, _NUMBER), instruction(_IF_ANY_BIT, X32_CALL, 0, 1), trace]
    # io_uring would open files unseen. Programs fall back to the plain calls without it.
    program.append(instruction(IF_EQUAL, calls.pop("io_uring_setup"), 0, 1))
    program.append(instruction(RETURN, FAIL_WITH | _ENOSYS))
    # The C library's fstat is one of these on an open file, whose opening was seen already.
    for name, flags in (("newfstatat", 3), ("statx", 2)):
        program += [
            instruction(IF_EQUAL, calls.pop(name), 0, 6),
            instruction(LOAD, _ARGUMENTS),
            instruction(IF_EQUAL, AT_FDCWD, 3),
            instruction(LOAD, _ARGUMENTS + 8 * flags),
            instruction(_IF_ANY_BIT, AT_EMPTY_PATH, 0, 1),
            allow,
            trace,
        ]
    # The C library's send is a sendto without an address, on a socket whose connect was seen.
    program.append(instruction(IF_EQUAL, calls.pop("sendto"), 0, 4))
    program += [instruction(LOAD, _ARGUMENTS + 8 * 5), instruction(IF_EQUAL, 0, 0, 1), allow, trace]
    for index, number in enumerate(calls.values()):
        program.append(instruction(IF_EQUAL, number, len(calls) - index))
    return b"".join([*program, allow, trace])
