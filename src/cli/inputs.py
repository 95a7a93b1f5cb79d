"""The options and inputs that commands share."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

import click

from ..diagnostics import Diagnostic, InputError, ManifestError, has_errors
from ..pipeline.assembly import assemble
from ..pipeline.compilation import Compilation
from ..plan.model import MAX_PLAN_BYTES
from ..project.files import read_file
from ..project.kinds import is_plan, is_workflow
from ..project.paths import report_name
from ..project.workspace import Workspace
from ..yaml.limits import SIZE_LIMIT
from ..yaml.reader import decode

if TYPE_CHECKING:
    from ..plan.model import Plan

STDIN = "-"
STDIN_NAME = "<stdin>"

# A cycle, which nothing collects. Freeing the last file's nodes would take 6% of a large check.
_spared: list[object] = []
_spared.append(_spared)

providers_option = click.option(
    "--providers",
    metavar="FILE",
    multiple=True,
    help="A catalogue of your own providers, added to those of the settings. Repeatable.",
)


def format_option(*formats: str) -> Callable[[Any], Any]:
    choice = click.Choice(formats)
    return click.option("--format", "form", type=choice, default=formats[0], show_default=True)


def read_input(path: str, limit: int = SIZE_LIMIT.maximum) -> tuple[str, bytes]:
    """The path that it goes by, and its content."""
    if path != STDIN:
        return path, read_file(path, limit)
    if sys.stdin is None:
        raise InputError("standard input is closed")
    return STDIN_NAME, sys.stdin.buffer.read(limit + 1)


def compile_input(
    workspace: Workspace,
    path: str,
    content: bytes,
    steps: Collection[str] = (),
    branch: str | None = None,
) -> Compilation:
    del _spared[1:]
    _spared.append(compilation := workspace.compile(path, content, steps, branch))
    return compilation


def lint_input(
    path: str, providers: Collection[str], steps: Collection[str] = (), branch: str | None = None
) -> tuple[Compilation, list[Diagnostic]]:
    from ..lint.check import check

    workspace, (path, content) = Workspace(providers), read_input(path)
    compilation = compile_input(workspace, path, content, steps, branch)
    return compilation, check(compilation, workspace.settings_for(path).ignore)


def plan_input(
    path: str, workspace: Workspace, ignore: Collection[str] = ()
) -> tuple[Plan, list[Diagnostic]]:
    """Reads a stored plan, or compiles a manifest. Returns the plan, and any warnings."""
    path, content = read_input(path, MAX_PLAN_BYTES)
    start = content[: SIZE_LIMIT.maximum + 1]
    # A manifest may be JSON too. Other JSON is best explained as a broken plan.
    if is_plan(start) or (decode(start).lstrip().startswith("{") and not is_workflow(path, start)):
        from ..plan.stored import read_plan

        return read_plan(content, report_name(path)), []
    from ..lint.check import check

    compilation = workspace.compile(path, start)
    diagnostics = check(compilation, {*workspace.settings_for(path).ignore, *ignore})
    if has_errors(diagnostics):
        raise ManifestError(diagnostics)
    return assemble(compilation), diagnostics
