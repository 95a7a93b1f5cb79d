"""`waveplan logs`"""

import sys

import click

from ..runner.home import Home
from ..runner.logs import read_log
from ..runner.records import log_of, read_run
from .console import write_bytes
from .running import RUN_NUMBER, workspace_option


@click.command("logs")
@click.argument("step")
@click.option("--run", type=RUN_NUMBER, metavar="RUN", help="[default: the last]")
@click.option("--attempt", type=click.IntRange(min=1), metavar="N", help="[default: the last]")
@workspace_option
def command(step: str, run: int | None, attempt: int | None, workspace: str) -> None:
    """Print what a step printed, byte for byte but for its secrets."""
    home = Home(workspace)
    write_bytes(read_log(log_of(home, read_run(home, run)[0], step, attempt)), sys.stdout)
