"""What stands at a path, as a short text: `file 644 DIGEST`, `folder 755` or `link TARGET`."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

Files: TypeAlias = Mapping[str, str]  # the state of each path, which is relative to the workspace

EMPTY_FOLDER = "folder"  # among the files that a step reads, where a folder's mode plays no part
SPECIAL = "special"  # a pipe, socket or device, which is never opened
UNREADABLE = "unreadable"
DETOUR = "detour"  # a link that stands for a folder on the way to what a step writes


def file_state(mode: int, digest: str) -> str:
    return f"file {mode & 0o777:03o} {digest}"


def folder_state(mode: int) -> str:
    return f"folder {mode & 0o777:03o}"


def link_state(target: str) -> str:
    return f"link {target}"


def is_file(state: str) -> bool:
    return state.startswith("file")


def is_folder(state: str) -> bool:
    return state.startswith("folder")


def is_link(state: str) -> bool:
    return state.startswith("link")


def mode_of(state: str) -> int:
    return int(state.split()[1], 8)


def content_of(state: str) -> str:
    """Returns the state without its mode: for a file, its digest."""
    return state[9:] if is_file(state) else EMPTY_FOLDER if is_folder(state) else state


def target_of(state: str) -> str:
    return state.removeprefix("link ")


def masked(files: Files, mask: Callable[[str], str]) -> dict[str, str]:
    """Returns the files with no secret in a name or a target. Equal names merge."""
    merged: dict[str, str] = {}
    for path in sorted(files):
        name, state = mask(path), mask(files[path]) if is_link(files[path]) else files[path]
        merged[name] = f"{merged[name]} {state}" if name in merged else state
    return merged


def differences(old: Files, new: Files) -> list[str]:
    """Returns the names that are not in both with one value, in order."""
    return sorted({name for name, _ in old.items() ^ new.items()})
