"""The options that choose a part of a workflow."""

import click

steps_option = click.option(
    "--step",
    "steps",
    metavar="ID",
    multiple=True,
    help="Keep only this step and all that it needs. Repeatable.",
)
branch_option = click.option(
    "--branch", metavar="NAME", help="Mark the steps that this branch skips."
)
