"""`waveplan status`"""

import sys
from collections.abc import Iterator
from datetime import datetime
from typing import Any, Unpack

import click

from ..diagnostics import InputError
from ..diagnostics.json_text import dump_json
from ..diagnostics.spelling import require
from ..diagnostics.wording import printable, quote
from ..report.trace import RUN_FORMATS, RunFormat, jsonl, nested
from ..report.trace.rows import colour_of, label
from ..runner.cache.states import MISSING
from ..runner.lifecycle import Backend
from ..runner.stored import StoredRun
from .backend import BackendFlags, backend_options
from .console import paint_for, write, write_bytes
from .inputs import format_option
from .running import locating_arguments, question_lines, reading_backend, workspace_option


@click.command("status")
@click.argument("run", required=False)
@click.option("--list", "as_list", is_flag=True, help="List the runs.")
@click.option("--plan", "as_plan", is_flag=True, help="Print the run's plan.")
@click.option("--files", "step", metavar="STEP", help="List what the step read and wrote.")
@format_option(RUN_FORMATS)
@backend_options
@workspace_option
def command(
    run: str | None,
    as_list: bool,
    as_plan: bool,
    step: str | None,
    format: RunFormat,
    workspace: str,
    **flags: Unpack[BackendFlags],
) -> None:
    """Show a run, by default the last, also while it runs."""
    if as_list and (as_plan or run or step):
        raise click.UsageError("--list shows all runs, so it takes no RUN, --plan or --files")
    with reading_backend(workspace, flags) as backend:
        if as_list:
            write(_listing(backend, format), sys.stdout)
            return
        stored, standing = backend.read_run(run, step)
    if step is not None:
        write(_files(stored, step, format), sys.stdout)
    elif as_plan:
        write_bytes([stored.plan.to_json().encode()], sys.stdout)
    elif format == "jsonl":
        write(jsonl.render(stored.events), sys.stdout)
    elif stored.events:
        write(nested.render(stored.events, paint_for(sys.stdout), standing), sys.stdout)
        where = locating_arguments(workspace, flags)
        write(question_lines(stored, where, paint_for(sys.stdout)), sys.stdout)
    else:
        write([f"run {stored.id} is {standing}, and has started no step\n"], sys.stdout)


def _files(run: StoredRun, step: str, format: RunFormat) -> Iterator[str]:
    """Yields the files of a step's last attempt: those observed, and those that it declares."""
    require("step", step, run.plan.steps_by_id)
    latest = {
        each.access: each.files for each in run.snapshots if each.step == step and not each.question
    }
    if not latest:
        raise InputError(
            f"run {run.id} has no record of the files of {quote(step)}; only a step that has ended "
            "on this machine, and is cached or declares its files, has one"
        )
    inputs = (latest.get(access, ()) for access in ("reads", "opened", "probed", "outside"))
    uses = {path: "read" for files in inputs for path in files}
    for path, state in (latest.get("produced") or latest.get("writes", {})).items():
        uses[path] = "deleted" if state == MISSING else "wrote"
    for path in sorted(uses, key=lambda path: (uses[path] != "read", path.startswith("/"), path)):
        if format == "jsonl":
            yield dump_json({"step": step, "access": uses[path], "path": path}) + "\n"
        else:
            yield f"{uses[path]:<7}  {printable(path)}\n"


def _listing(backend: Backend[Any], format: RunFormat) -> Iterator[str]:
    paint, runs = paint_for(sys.stdout), backend.list_runs()
    for run, standing in runs:
        started = datetime.fromtimestamp(int(run.started)).astimezone()
        if format == "jsonl":
            facts = {"run": run.id, "workflow": run.workflow, "digest": run.digest}
            yield dump_json(facts | {"started": started.isoformat(), "status": standing}) + "\n"
        else:
            number = str(run.id).rjust(len(str(runs[-1][0].id)))
            word = paint(colour_of(standing), standing.ljust(len("interrupted")))
            yield f"{number}  {started:%Y-%m-%d %H:%M:%S}  {word}  {label(run.workflow)}\n"
