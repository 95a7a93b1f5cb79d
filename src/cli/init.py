"""`waveplan init`"""

import os

import click

from ..editor.schema.shapes import as_text
from ..editor.schema.workflow import workflow_schema
from ..project.starter import SCHEMA_NAME, manifest_path, write_starter
from ..project.workspace import Workspace
from ..text.wording import printable
from .console import say
from .inputs import providers_option


@click.command("init")
@click.argument("path", default=".")
@providers_option
def command(path: str, providers: tuple[str, ...]) -> None:
    """Write a first manifest, and its editor schema beside it.

    PATH is the manifest's file, or a project's folder (by default the current one), where it
    becomes .shipwright/workflow.yaml. A manifest is never overwritten.
    """
    manifest = manifest_path(path)
    schema = as_text(workflow_schema(Workspace(providers).catalogue_for(manifest)))
    kept = write_starter(manifest, schema)
    say(f"wrote {printable(manifest)}")
    beside = printable(os.path.join(os.path.dirname(manifest), SCHEMA_NAME))
    say(f'kept {beside}; "waveplan schema" prints the current one' if kept else f"wrote {beside}")
