"""The state of a path, as a short text: `file 644 DIGEST`, `folder 755` or `link TARGET`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import TypeAlias

from .store import digest_of_chunks

Files: TypeAlias = Mapping[str, str]  # the state of each path, which is relative to the workspace

MISSING = "missing"
FOLDER = "folder"  # as an input, whose mode plays no part
LARGE = "large"  # starts the state of a large file that is compared by its size and mtime
SPECIAL = "special"  # a pipe, socket or device, which is never opened
UNREADABLE = "unreadable"
DETOUR = "detour"  # a link that stands for a folder on the way to what a step writes

# No recorded path starts with this. In a listing, it marks a step that stands for its results.
STEP_MARK = "./"

_PACKED_AT_ONCE = 1000  # files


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
    return state[9:] if is_file(state) else FOLDER if is_folder(state) else state


def as_input(state: str) -> str:
    """Returns a state with only the executable bit of its mode, which is the same for any umask."""
    if state.startswith(("file 644", "file 755")):
        return state  # and no copy, of which there would be one for each file
    if state.startswith("file "):
        return f"file {'755' if state[5] in '1357' else '644'}{state[8:]}"
    if state.startswith("link ") and state[-74:-68] == " file ":  # a link, and what is behind it
        return state[:-73] + as_input(state[-73:])
    return FOLDER if state.startswith("folder ") and state[7].isdigit() else state


def is_inside(path: str) -> bool:
    """Whether a recorded path is in the workspace."""
    return not path.startswith(("/", "../")) and path != ".."


def inside(files: Files) -> dict[str, str]:
    return {path: state for path, state in files.items() if is_inside(path)}


def child(directory: str, name: str) -> str:
    """Returns the path of a name in a listing, in which a directory's name ends with "/"."""
    return name.rstrip("/") if directory == "." else f"{directory.rstrip('/')}/{name.rstrip('/')}"


def directories_above(paths: Iterable[str]) -> set[str]:
    directories = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in directories:
            directories.add(path)
    return directories


def target_of(state: str) -> str:
    return state.removeprefix("link ")


def first_unreadable(files: Files) -> str | None:
    if UNREADABLE not in files.values():
        return None
    return min(path for path, state in files.items() if state == UNREADABLE)


def regular_files(files: Files) -> list[str]:
    return [path for path, state in files.items() if is_file(state)]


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


def pack(files: Files) -> Iterator[bytes]:
    """Yields the stored form of a listing, in chunks. It is much faster than JSON."""
    paths = sorted(files)
    for start in range(0, len(paths), _PACKED_AT_ONCE):
        part = paths[start : start + _PACKED_AT_ONCE]
        texts = chain.from_iterable(zip(part, map(files.__getitem__, part), strict=True))
        yield "\0".join(texts).encode(errors="surrogatepass") + b"\0"


def unpack(chunks: Iterable[bytes]) -> dict[str, str]:
    """Returns the listing that was packed. The chunks may be cut anywhere."""
    texts: list[str] = []
    rest = b""
    for chunk in chunks:
        whole, end, rest = (rest + chunk).rpartition(b"\0")
        if end:
            texts += whole.decode(errors="surrogatepass").split("\0")
    return dict(zip(texts[::2], texts[1::2], strict=False))


def listing_digest(files: Files) -> str:
    return digest_of_chunks(pack(files))
