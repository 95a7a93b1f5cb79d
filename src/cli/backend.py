"""Chooses a command's backend: this machine, or Temporal."""

import re
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypedDict

import click

from ..project.failures import require_extra
from ..runner.lifecycle import Backend
from ..runner.local.backend import LocalBackend
from ..runner.options import DEFAULT_QUEUE, Cluster, Options
from .inputs import combined

backend_options = combined(
    click.option(
        "--temporal",
        metavar="[ADDRESS]",
        is_flag=False,
        flag_value="",
        help="Use the Temporal server at HOST:PORT, or that of the SDK's settings.",
    ),
    click.option(
        "--queue", metavar="NAME", help=f"The workers' task queue.  [default: {DEFAULT_QUEUE}]"
    ),
    click.option(
        "--store", metavar="FOLDER|URL", help="A cache that a team shares. Temporal needs one."
    ),
)


class BackendFlags(TypedDict):
    """The values of `backend_options`."""

    temporal: str | None
    queue: str | None
    store: str | None


def backend_for(
    cluster: Cluster | None, workspace: str, options: Options
) -> AbstractContextManager[Backend[Any]]:
    if cluster is None:
        return nullcontext(LocalBackend(workspace, options))
    from ..runner.temporal.backend import connected  # slow to import, and needs the extra

    return connected(cluster, workspace, options)


def cluster_for(flags: BackendFlags) -> Cluster | None:
    temporal, queue = flags["temporal"], flags["queue"]
    if temporal is None:
        if queue is not None:
            raise click.UsageError("--queue goes with --temporal")
        return None
    if queue is not None and not re.fullmatch(r"(?a)\w[\w.-]{0,99}", queue):
        raise click.UsageError('a queue\'s name is up to 100 letters, digits, "_", "." and "-"')
    require_extra("temporal", "temporalio", "running on Temporal")
    return Cluster(temporal, queue or DEFAULT_QUEUE)


def cluster_arguments(flags: BackendFlags) -> list[str]:
    """Returns the arguments that another command needs to find the same queue."""
    if (cluster := cluster_for(flags)) is None:
        return []
    queue = [] if cluster.queue == DEFAULT_QUEUE else ["--queue", cluster.queue]
    address = ["--temporal", cluster.address] if cluster.address else ["--temporal="]
    return [*address, *queue, *(["--store", flags["store"]] if flags["store"] else [])]
