"""`waveplan explain`"""

import sys

import click

from ..lint.rules import find_rule
from ..report import manual
from .console import write


@click.command("explain")
@click.argument("code", required=False)
def command(code: str | None) -> None:
    """Explain a code, or list them all."""
    write([manual.index() if code is None else manual.as_text(find_rule(code))], sys.stdout)
