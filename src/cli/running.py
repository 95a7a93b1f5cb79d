"""The options, workspace lookup and exit codes that the commands for runs share."""

import gc
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, suppress
from typing import Any, NamedTuple

import click

from ..execution.state import RunInputs
from ..plan.model import Plan
from ..project.failures import FAILURES
from ..project.paths import up_to_root
from ..project.settings import SettingsFinder
from ..report.terminal import Paint
from ..report.trace import RUN_FORMATS, RunFormat, questions
from ..runner.cache import CacheOptions
from ..runner.home import HOME_NAME
from ..runner.lifecycle import Backend
from ..runner.observer import Observer
from ..runner.options import Options, store_at
from ..runner.stored import RunOrigin, RunOutcome, StoredRun
from .backend import BackendFlags, backend_for, backend_options, cluster_arguments, cluster_for
from .console import FINDINGS, INTERRUPTED, as_output_error, paint_for, report_failure, say, write
from .inputs import combined, format_option, providers_option
from .progress.lines import LineView
from .progress.spool import spooling
from .progress.view import JsonView, View

_EXIT_STATUSES = {"succeeded": 0, "failed": FINDINGS, "waiting": 3, "interrupted": INTERRUPTED}
_OBJECTS_PER_COLLECTION = 100_000  # Python's 700 would cost a run of many hits a tenth of its time.

allow_changes_option = click.option(
    "--allow-changes",
    is_flag=True,
    help="Continue with the stored plan, although git, the manifest or the run's files changed.",
)
workspace_option = click.option(
    "-C",
    "--workspace",
    metavar="FOLDER",
    default=lambda: _nearest_workspace(),
    help="The folder of the manifest that was run.  [default: the nearest that has runs]",
)
jobs_option = click.option(
    "-j", "--jobs", type=click.IntRange(min=1), metavar="N", help="Steps at a time."
)
running_options = combined(
    jobs_option,
    click.option("--no-cache", is_flag=True, help="Run every step, and replace its stored result."),
    backend_options,
    format_option(RUN_FORMATS),
    click.option("-q", "--quiet", is_flag=True, help="Do not show what the steps print."),
    providers_option,
)


class PreparedRun(NamedTuple):
    """The arguments of a backend's `start`."""

    plan: Plan
    inputs: RunInputs
    origin: RunOrigin


class RunFlags(BackendFlags):
    """The values of `running_options`, which `run`, `resume` and `answer` take."""

    jobs: int | None
    no_cache: bool
    format: RunFormat
    quiet: bool
    providers: tuple[str, ...]


def options_for(
    folder: str, jobs: int | None, no_cache: bool, store: str | None, providers: tuple[str, ...]
) -> Options:
    settings = SettingsFinder().settings_in(os.path.realpath(folder))
    store = settings.store if store is None else store_at(store)
    cache = CacheOptions(
        use_hits=not no_cache,
        store=store or None,
        store_read_only=settings.store_read_only,
        workspace_only=settings.store_match == "workspace",
        tool_caches=settings.tool_caches,
    )
    return Options(jobs, cache, providers=(*settings.providers, *providers))


def run_options(folder: str, flags: RunFlags) -> Options:
    return options_for(folder, flags["jobs"], flags["no_cache"], flags["store"], flags["providers"])


def running_backend(
    folder: str, flags: RunFlags, allow_changes: bool = False
) -> AbstractContextManager[Backend[Any]]:
    options = run_options(folder, flags)._replace(allow_changes=allow_changes)
    return backend_for(cluster_for(flags), folder, options)


def reading_backend(folder: str, flags: BackendFlags) -> AbstractContextManager[Backend[Any]]:
    """Returns the backend for `status` and `logs`. The local one needs no settings."""
    cluster, store = cluster_for(flags), flags["store"]
    if store and not cluster:
        raise click.UsageError("--store goes with --temporal")
    options = options_for(folder, None, False, store, ()) if cluster else Options()
    return backend_for(cluster, folder, options)


def _nothing_left(run: StoredRun) -> str:
    return f"run {run.id} has succeeded, so nothing is left to do"


def show_run(
    act: Callable[[Observer], RunOutcome],
    folder: str,
    flags: RunFlags,
    if_idle: Callable[[StoredRun], str] = _nothing_left,
) -> int:
    """Shows a run as it happens. Returns the exit status, which is 2 only if nothing started.

    `if_idle` returns the message to print if this process has nothing to run.
    """
    where = locating_arguments(folder, flags)
    # The garbage collector was paused for compiling, and a run may be long.
    gc.freeze()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    gc.enable()
    signals: Sequence[int] = ()
    # The view is made inside, since it must see the spooled streams.
    with spooling(lambda: bool(signals), on_error=lambda error: view.note_lost_output(error)):
        view = _view(flags)
        try:
            with closing(view):
                run, signals = act(view)
        except FAILURES as error:
            if not view.has_begun:
                raise
            report_failure(error)
            return FINDINGS
        if not view.has_begun:
            say(if_idle(run))
            return 0
        stream = sys.stderr if flags["format"] == "jsonl" else sys.stdout
        with suppress(OSError):
            write(question_lines(run, where, paint_for(stream)), stream)
    status = _EXIT_STATUSES[run.status or "interrupted"]
    if lost := view.write_error:
        with suppress(OSError):
            report_failure(as_output_error(lost))
            say(f'run {run.id} is not shown in full; see "waveplan status" and "waveplan logs"')
        return status or FINDINGS
    return status


def question_lines(run: StoredRun, where: Sequence[str], paint: Paint) -> Iterator[str]:
    """Yields the run's open questions, each with a command that works in the current folder."""
    return questions.render(run.events, ["--run", run.name, *where], paint)


def locating_arguments(folder: str, flags: BackendFlags) -> list[str]:
    """Returns the arguments that another command needs to find these runs."""
    is_default = os.path.realpath(folder) == os.path.realpath(_nearest_workspace())
    return [*([] if is_default else ["-C", folder]), *cluster_arguments(flags)]


def _view(flags: RunFlags) -> View:
    if flags["format"] == "jsonl":
        return JsonView()
    if sys.stdout is None or not sys.stdout.isatty() or os.environ.get("TERM") == "dumb":
        return LineView(flags["quiet"])
    # Imported here because rich is slow to load.
    from .progress.live import LiveView
    from .progress.scrolling import ScrollingView

    return LiveView() if flags["quiet"] else ScrollingView()


def _nearest_workspace() -> str:
    """Returns the first folder with runs, from the current one up to its repository's root."""
    for folder in up_to_root(os.getcwd()):
        if os.path.isdir(os.path.join(folder, HOME_NAME)):
            return folder
    return os.curdir
