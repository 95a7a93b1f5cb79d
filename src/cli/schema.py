"""`waveplan schema`"""

import sys

import click

from ..editor.schema.shapes import as_text
from ..editor.schema.workflow import workflow_schema
from ..project.workspace import Workspace
from .console import write
from .inputs import providers_option


@click.command("schema")
@providers_option
def command(providers: tuple[str, ...]) -> None:
    """Print the manifest's JSON Schema, for an editor.

    It includes the providers of the settings at or above the current folder.
    """
    write([as_text(workflow_schema(Workspace(providers).catalogue_here()))], sys.stdout)
