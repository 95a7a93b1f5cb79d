"""Writes a plan where `compile -o` says, and over nothing but a plan."""

import os
import stat

from ..diagnostics import InputError
from ..plan.model import MAX_PLAN_BYTES
from ..text.wording import printable
from ..yaml.reader import decode
from .files import descriptor_of, read_file, write_file
from .kinds import is_plan
from .paths import identity
from .settings import FILE_NAMES


def write_plan(path: str, content: bytes) -> None:
    """Writes a plan. Raises InputError if the path holds anything else, or OSError."""
    descriptor = descriptor_of(path)
    if descriptor == 0:
        raise InputError(f"{printable(path)}: a plan cannot be written to standard input")
    mode = os.stat(path).st_mode if os.path.exists(path) else 0
    if descriptor or stat.S_ISFIFO(mode) or stat.S_ISCHR(mode):
        # Opening a descriptor's file anew would cut off what `>>` appends to.
        try:
            with open(descriptor or path, "wb", closefd=not descriptor) as stream:
                stream.write(content)
        except OSError as error:
            raise OSError(error.errno, error.strerror, path) from None
        return
    stored = read_file(path, MAX_PLAN_BYTES) if mode else None
    if stored == content:
        return
    if stored is not None and not (is_plan(stored) or _is_unused(path, stored)):
        raise InputError(
            f"{printable(path)}: this is not a plan, so it is left as it is; "
            "name another file, or delete this one"
        )
    write_file(path, content, stored)


def _is_unused(path: str, content: bytes) -> bool:
    """Returns whether the file is empty. Empty settings still hide those above them."""
    return not decode(content).strip() and os.path.basename(identity(path)) not in FILE_NAMES
