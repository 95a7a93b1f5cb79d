"""Expected errors, such as bad input or a missing file, and their messages."""

import errno
import os
import re

from ..diagnostics import FileError, InputError, ManifestError
from ..diagnostics.secrecy import MASK
from ..diagnostics.secrecy.urls import without_passwords
from ..diagnostics.wording import printable

FAILURES = (InputError, ManifestError, OSError)

# A single letter is a Windows drive. A URL that was normalised as a path may have lost a slash.
_SCHEME = r"(?<![^/\\])[A-Za-z][\w+.:-]+:[/\\]{1,2}"


class _NotFoundError(FileError, FileNotFoundError): ...


class _PermissionError(FileError, PermissionError): ...


class _IsADirectoryError(FileError, IsADirectoryError): ...


class _NotADirectoryError(FileError, NotADirectoryError): ...


_FILE_ERRORS: dict[type[OSError], type[FileError]] = {
    FileNotFoundError: _NotFoundError,
    PermissionError: _PermissionError,
    IsADirectoryError: _IsADirectoryError,
    NotADirectoryError: _NotADirectoryError,
}


def require_extra(extra: str, package: str, feature: str) -> None:
    """Raises InputError unless the package of an optional feature is installed."""
    from importlib.util import find_spec  # Most commands need no extra.

    if not find_spec(package):
        install = f'run pip install ".[{extra}]" in a clone of waveplan'
        raise InputError(f'{feature} needs the extra "{extra}": {install}')


def as_file_error(error: OSError) -> FileError:
    """Returns a FileError that is also the original subclass, such as FileNotFoundError."""
    kind = _FILE_ERRORS.get(type(error), FileError)
    if error.filename is None:
        return kind(*error.args)
    return kind(error.errno, error.strerror, _without_credentials(str(error.filename)))


def failure_text(error: Exception) -> str:
    """Returns the message for one of FAILURES, with passwords masked."""
    if not isinstance(error, OSError):
        return without_passwords(str(error))
    if not error.filename:
        return _cause(error)
    return f"{printable(_without_credentials(str(error.filename)))}: {_cause(error)}"


def _cause(error: OSError) -> str:
    path = str(error.filename)
    if error.errno == errno.EISDIR:
        return "this is a folder, not a file"
    if error.errno != errno.ENOENT:
        return (error.strerror or str(error)).lower()
    if os.path.islink(path):
        return "this is a link to something that does not exist"
    if re.match(_SCHEME, path):
        return "this is a URL, and waveplan reads only files; download it first"
    return "no such file or folder"


def _without_credentials(path: str) -> str:
    """Returns the path with the user, password and query masked, if it holds a URL."""
    scheme = re.search(_SCHEME, path)
    if scheme is None:
        return re.sub(r"(?<![^/\\])([^/\\:@]+:)[^/\\]+@", rf"\1{MASK}@", path)
    _, at, address = path[scheme.end() :].rpartition("@")
    return (
        path[: scheme.end()] + (at and MASK + at) + re.sub(r"(?s)([?#]).+", rf"\1{MASK}", address)
    )
