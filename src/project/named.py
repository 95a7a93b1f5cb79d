"""Tells what a file that a user named is to be checked as."""

from collections.abc import Callable, Iterable
from typing import Literal, TypeAlias

from .paths import identity

OtherKind: TypeAlias = Literal["catalogue", "scenario", "plan"]


def other_kind(
    path: str, content: bytes, catalogues: Callable[[str], Iterable[str]] = lambda _: ()
) -> OtherKind | None:
    """Returns the file's kind, or None to check it as a manifest.

    `catalogues` gives those that apply to a path, of which the file may be one.
    """
    if b"\napiVersion:" in b"\n" + content:
        return None
    from .file_kind import file_kind  # Put off: nearly every manifest has that line.

    kind = file_kind(path, content, named=True)
    if kind is None and identity(path) in map(identity, catalogues(path)):
        return "catalogue"
    return None if kind == "manifest" else kind
