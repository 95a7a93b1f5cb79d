"""`waveplan run`"""

import os
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Unpack

import click

from ..diagnostics import InputError
from ..diagnostics.json_text import dump_json
from ..diagnostics.wording import printable, quote
from ..execution.state import parse_assignments
from ..plan.model import Plan
from ..project.discovery import usual_manifest
from ..project.tree import WORKING_TREE, Tree
from ..report.diagnostics import REPORT_FORMATS
from ..report.terminal import pad, plain, width
from ..report.trace.rows import label
from ..runner.admission import as_invoked, inputs_for, require_runnable
from ..runner.plan_cache import Compiled, PlanCache
from ..runner.stored import RunOrigin
from .backend import cluster_for
from .console import paint_for, write
from .inputs import STDIN
from .progress.view import View
from .running import PreparedRun, RunFlags, run_options, running_backend, running_options, show_run
from .startup import import_yaml
from .step_names import complete_steps, file_and_steps, step_records, step_table

if TYPE_CHECKING:
    from ..runner.dry_run import Forecast

_ARGUMENTS = "waveplan.arguments"  # the key in click's `meta`


class RunRequest(NamedTuple):
    """What the command line asks to run."""

    file: str
    steps: Sequence[str]
    arguments: Sequence[str]
    interactive: bool
    values: Sequence[str]  # each is NAME=VALUE
    branch: str | None
    digest: str | None
    providers: Sequence[str]

    @property
    def folder(self) -> str:
        """Where the steps run. Standard input and pipes have no folder of their own."""
        return (os.path.isfile(self.file) and os.path.dirname(self.file)) or os.curdir


class _RunCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Sets aside the arguments after `--`, which click would take for more steps."""
        if "--" in args:
            split = args.index("--")
            args, ctx.meta[_ARGUMENTS] = args[:split], tuple(args[split + 1 :])
        return super().parse_args(ctx, args)


@click.command("run", cls=_RunCommand)
@click.argument(
    "words", nargs=-1, metavar="[FILE] [STEP]... [-- ARG...]", shell_complete=complete_steps
)
@click.option(
    "--step",
    "steps",
    metavar="ID",
    multiple=True,
    shell_complete=complete_steps,
    help="The same as naming a STEP. Repeatable.",
)
@click.option("--list", "lists_steps", is_flag=True, help="List the steps, and run nothing.")
@click.option("--watch", is_flag=True, help="Run again whenever an input changes.")
@click.option("--interactive", is_flag=True, help="Give the terminal to STEP, as for a debugger.")
@click.option(
    "--set", "values", metavar="NAME=VALUE", multiple=True, help="A parameter. Repeatable."
)
@click.option("--branch", metavar="NAME", help="The branch of the run.  [default: git's]")
@click.option("--dry-run", is_flag=True, help="Say what would run, and why. Write nothing.")
@click.option("--digest", metavar="SHA", help="Refuse a plan that has any other digest.")
@running_options
def command(
    words: tuple[str, ...],
    steps: tuple[str, ...],
    lists_steps: bool,
    watch: bool,
    interactive: bool,
    values: tuple[str, ...],
    branch: str | None,
    dry_run: bool,
    digest: str | None,
    **flags: Unpack[RunFlags],
) -> int:
    """Run a waveplan/v1 manifest or a plan.

    FILE is by default the usual manifest. It is checked first, and its steps run in its folder.

    If STEPs are named, only they and the steps that they need run. The ARGs after "--" are added
    to the command of the one named STEP.

    The exit status is 0 if the run succeeded, 1 if it failed, 2 if nothing was started, 3 if it
    waits for an answer, and 130 if it was interrupted.
    """
    if cluster_for(flags) and dry_run:
        raise click.UsageError("--dry-run speaks of this machine, so it takes no --temporal")
    format, providers = flags["format"], flags["providers"]
    arguments = click.get_current_context().meta.get(_ARGUMENTS, ())
    if not words and len(arguments) == 1 and not steps and os.path.isfile(arguments[0]):
        words, arguments = arguments, ()  # `run -- FILE`
    file, named = file_and_steps(words, providers)
    file = usual_manifest() if file is None else file
    steps = tuple(dict.fromkeys([*named, *steps]))
    request = RunRequest(file, steps, arguments, interactive, values, branch, digest, providers)
    folder = request.folder
    key = file, steps, providers, paint_for(sys.stderr) is plain  # Warnings are stored as text.
    plans = PlanCache(folder, key) if os.path.isfile(file) else None
    if lists_steps:
        plan, _ = _plan(request, WORKING_TREE, plans)
        require_runnable(plan)
        lines = step_records(plan) if format == "jsonl" else step_table(plan, paint_for(sys.stdout))
        write(lines, sys.stdout)
        return 0
    if watch:
        if dry_run or flags["temporal"] is not None or file == STDIN:
            raise click.UsageError("--watch needs a file, and takes no --dry-run or --temporal")
        from .watch import run_on_changes  # watchfiles is slow to import.

        return run_on_changes(partial(prepare, request), folder, flags)
    plan, inputs, origin = prepare(request, plans=plans)
    if not dry_run:
        with running_backend(folder, flags) as backend:
            status = show_run(partial(backend.start, plan, inputs, origin), folder, flags)
        if plans:
            plans.save()
        return status
    from ..runner.dry_run import forecast

    forecasts = list(forecast(plan, inputs, folder, run_options(folder, flags), View()))
    as_json = (f"{dump_json(each._asdict())}\n" for each in forecasts)
    write(as_json if format == "jsonl" else _table(forecasts), sys.stdout)
    return 0


def prepare(
    request: RunRequest, tree: Tree = WORKING_TREE, plans: PlanCache | None = None
) -> PreparedRun:
    """Returns what to run, and prints any warnings. Raises one of FAILURES."""
    file = request.file
    plan, is_manifest = _plan(request, tree, plans)
    origin = RunOrigin(
        manifest=os.path.basename(file) if is_manifest and os.path.isfile(file) else None,
        providers=tuple(map(os.path.abspath, request.providers)),
        steps=request.steps,
        arguments=request.arguments,
        interactive=request.interactive,
    )
    plan = as_invoked(plan, origin)
    _require_digest(plan, request.digest)
    inputs = inputs_for(plan, request.folder, parse_assignments(request.values), request.branch)
    return PreparedRun(plan, inputs, origin)


def _plan(request: RunRequest, tree: Tree, plans: PlanCache | None) -> tuple[Plan, bool]:
    """Returns the plan to run, and whether the file is a manifest. Prints any warnings."""
    if not (compiled := plans and plans.load()):
        import_yaml()
        from .plan_input import plan_to_run  # The compiler takes longer to import than to run.

        workspace = request.providers, plans.tree if plans else tree
        plan, notes, diagnostics = plan_to_run(request.file, request.steps, *workspace)
        if notes is None:
            return plan, False
        warnings = REPORT_FORMATS["text"](diagnostics, paint_for(sys.stderr))
        compiled = Compiled(plan, [*warnings, *(f"{note}\n" for note in notes)])
        if plans:
            plans.keep(compiled)
    write(compiled.messages, sys.stderr)
    return compiled.plan, True


def _require_digest(plan: Plan, digest: str | None) -> None:
    own = plan.base_digest
    if digest is not None and digest.strip().lower() not in (own, own[-64:]):
        raise InputError(f"the plan's digest is {own}, not {quote(digest)}; nothing was run")


def _table(forecasts: "list[Forecast]") -> Iterator[str]:
    columns = max((width(label(each.step)) for each in forecasts), default=0)
    for step, action, reason in forecasts:
        yield f"{pad(label(step), columns)}  {action:<7}  {printable(reason or '')}".rstrip() + "\n"
