"""The ways in which a job can fail that are no fault of ours, and the words for them."""

import errno

from ..diagnostics import InputError, ManifestError
from ..text.wording import printable

FAILURES = (InputError, ManifestError, OSError)

_CAUSES = {errno.ENOENT: "no such file or folder", errno.EISDIR: "this is a folder, not a file"}


def failure_text(error: Exception) -> str:
    if not isinstance(error, OSError):
        return str(error)
    cause = _CAUSES.get(error.errno or 0) or (error.strerror or str(error)).lower()
    return f"{printable(str(error.filename))}: {cause}" if error.filename else cause
