"""`waveplan diff`"""

import sys

import click

from ..plan.diff import diff
from ..project.settings import Settings
from ..project.workspace import Workspace
from ..report.diff.formats import DIFF_FORMATS, DiffFormat
from .console import FINDINGS, print_diagnostics, show
from .inputs import STDIN, format_option, providers_option
from .plan_input import plan_input


@click.command("diff")
@click.argument("old")
@click.argument("new")
@format_option(DIFF_FORMATS)
@providers_option
def command(old: str, new: str, format: DiffFormat, providers: tuple[str, ...]) -> int:
    """Say what a change does to a plan.

    OLD and NEW are manifests or plans, and one may be - for standard input. A manifest at OLD is
    compiled with the settings of NEW if none apply to it. The exit status is 1 if they
    differ.
    """
    if old == new == STDIN:
        raise click.UsageError("only one of OLD and NEW can be standard input")
    # An old version often comes from a pipe or a temporary file, far from the project's settings.
    workspace = Workspace(providers)
    borrowed = Settings() if workspace.settings_for(old).folder else workspace.settings_for(new)
    old_workspace = Workspace([*borrowed.providers, *providers])
    old_plan, old_warnings = plan_input(old, old_workspace, borrowed.ignore)
    new_plan, new_warnings = plan_input(new, workspace)
    kept = {(warning.code, warning.message) for warning in new_warnings}
    print_diagnostics(
        [warning for warning in old_warnings if (warning.code, warning.message) not in kept]
        + new_warnings
    )
    changes = diff(old_plan, new_plan)
    show(DIFF_FORMATS[format], changes, sys.stdout)
    return FINDINGS if changes else 0
