"""`waveplan providers`"""

import sys

import click

from ..diagnostics.lookup import require
from ..project.workspace import Workspace
from ..report.providers import details, listing
from .console import paint_for, write
from .inputs import providers_option


@click.command("providers")
@click.argument("name", required=False)
@providers_option
def command(name: str | None, providers: tuple[str, ...]) -> None:
    """List the providers, or show one's fields."""
    catalogue, paint = Workspace(providers).catalogue_here(), paint_for(sys.stdout)
    if name is None:
        write(listing(catalogue, paint), sys.stdout)
    else:
        require("provider", name, catalogue.names(), '"waveplan providers" lists them')
        pages = ("".join(details(each, paint)) for each in catalogue if each.name == name)
        write(["\n".join(pages)], sys.stdout)
