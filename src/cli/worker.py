"""`waveplan worker`"""

import gc
import os

import click

from .backend import cluster_for, temporal_options
from .console import say
from .inputs import providers_option
from .running import jobs_option, options_for, store_option


@click.command("worker")
@temporal_options
@store_option
@jobs_option
@providers_option
def command(
    temporal: str | None,
    queue: str | None,
    store: str | None,
    jobs: int | None,
    providers: tuple[str, ...],
) -> None:
    """Serve the steps of runs on Temporal, in the current folder.

    That folder is this machine's checkout of the workspace. Whoever can reach the namespace can
    run commands here.
    """
    if (cluster := cluster_for(temporal, queue)) is None:
        raise click.UsageError("name the server with --temporal ADDRESS")
    from ..runner.temporal.worker import serve  # needs the extra

    gc.enable()
    serve(cluster, os.curdir, options_for(os.curdir, jobs, False, store, providers), say)
