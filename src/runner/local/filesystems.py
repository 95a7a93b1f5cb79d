"""Tells a local file system from one that several machines may share."""

import os
import re

_MOUNTS = "/proc/self/mounts"
_LOCAL_TYPES = frozenset(
    ["apfs", "bcachefs", "btrfs", "ecryptfs", "exfat", "ext2", "ext3", "ext4", "f2fs", "jfs"]
) | {"ntfs3", "overlay", "ramfs", "rootfs", "tmpfs", "vfat", "xfs", "zfs"}


def is_local(directory: str) -> bool:
    """Whether a real path is known to be on a local file system."""
    if not os.path.exists(_MOUNTS):
        return _is_listed_as_local(directory)
    with open(_MOUNTS, "rb") as file:
        return file_system_type(directory, os.fsdecode(file.read())) in _LOCAL_TYPES


def file_system_type(directory: str, mounts: str) -> str | None:
    """Returns the type of the last mount that holds a directory. `mounts` is Linux's table."""
    found = None
    for line in mounts.split("\n")[:-1]:
        _, point, kind, *_ = line.split(" ")
        if "\\" in point:
            point = re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), point)
        if f"{directory}/".startswith(f"{point.rstrip('/')}/"):
            found = kind
    return found


def _is_listed_as_local(directory: str) -> bool:
    import subprocess

    try:
        result = subprocess.run(["df", "-Pl", directory], capture_output=True)
    except OSError:
        return False
    return len(result.stdout.splitlines()) > 1  # The first line is the heading.
