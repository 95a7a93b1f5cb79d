"""The options and inputs that commands share."""

import sys
from collections.abc import Callable, Collection, Iterable
from typing import TypeVar

import click

from ..diagnostics import Diagnostic, InputError
from ..lint.check import check
from ..pipeline.compilation import Compilation
from ..project.files import read_file
from ..project.workspace import Workspace
from ..yaml.limits import SIZE_LIMIT

STDIN = "-"
STDIN_NAME = "<stdin>"

_Command = TypeVar("_Command", bound=Callable[..., object])

providers_option = click.option(
    "--providers",
    metavar="FILE",
    multiple=True,
    help="A catalogue of your own providers, added to those of the settings. Repeatable.",
)


def format_option(formats: Iterable[str]) -> Callable[[_Command], _Command]:
    """Returns the option `--format` for a table of formats, whose first is the default."""
    names = list(formats)
    return click.option("--format", type=click.Choice(names), default=names[0], show_default=True)


def read_input(path: str, limit: int = SIZE_LIMIT.maximum) -> tuple[str, bytes]:
    """Returns the name and the content of a file, or of standard input."""
    if path != STDIN:
        return path, read_file(path, limit)
    if sys.stdin is None:
        raise InputError("standard input is closed")
    return STDIN_NAME, sys.stdin.buffer.read(limit + 1)


def lint_input(
    path: str, providers: Collection[str], steps: Collection[str] = (), branch: str | None = None
) -> tuple[Compilation, list[Diagnostic]]:
    """Returns a manifest's compilation, and the diagnostics that its settings leave."""
    workspace, (path, content) = Workspace(providers), read_input(path)
    compilation = workspace.compile(path, content, steps, branch)
    return compilation, check(compilation, workspace.settings_for(path).ignore)
