"""`waveplan diff`"""

import sys

import click

from ..plan.diff import diff
from ..project.workspace import Workspace
from .console import FINDINGS, show
from .inputs import STDIN, format_option, plan_input, providers_option


@click.command("diff")
@click.argument("old")
@click.argument("new")
@format_option("text", "json", "markdown")
@providers_option
def command(old: str, new: str, form: str, providers: tuple[str, ...]) -> int:
    """Say what a change does to a plan.

    OLD and NEW are manifests or plans, and one may be - for standard input. A manifest at OLD is
    compiled with the providers of NEW if no settings apply to it. The exit status is 1 if they
    differ.
    """
    if old == new == STDIN:
        raise click.UsageError("only one of OLD and NEW can be standard input")
    # An old version often comes from a pipe or a temporary file, far from the project's settings.
    workspace = Workspace(providers)
    homeless = not workspace.settings_for(old).folder
    borrowed = Workspace([*workspace.settings_for(new).providers, *providers])
    changes = diff(plan_input(old, borrowed if homeless else workspace), plan_input(new, workspace))
    show("diff", form, changes, sys.stdout)
    return FINDINGS if changes else 0
