"""`waveplan answer`"""

import shlex
import sys
from functools import partial

import click

from ..report.trace.formats import RunFormat
from ..runner.home import Home
from ..runner.journal import StoredRun
from ..runner.runs import answer, has_untaken_answer
from ..text.wording import printable, quote
from .running import (
    RUN_NUMBER,
    folder_option,
    options_for,
    perform,
    running_options,
    workspace_option,
)


# A value such as -5 is no option.
@click.command("answer", context_settings={"ignore_unknown_options": True})
@click.argument("step")
@click.argument("value")
@click.option("--run", type=RUN_NUMBER, metavar="RUN", help="[default: the one that is asking]")
@click.option("--no-resume", is_flag=True, help="Record the answer, and run nothing.")
@running_options
@workspace_option
def command(
    step: str,
    value: str,
    run: int | None,
    no_resume: bool,
    jobs: int | None,
    no_cache: bool,
    store: str | None,
    format: RunFormat,
    providers: tuple[str, ...],
    workspace: str,
) -> int:
    """Answer a question, and go on with its run.

    The exit status is 2 if the answer is refused, 0 if it is recorded and this command runs
    nothing, and otherwise that of "run".
    """
    if value.startswith("--") and "--" not in sys.argv:
        raise click.UsageError(f'{quote(value)} is no option; put "--" before such an answer')

    def recorded(stored: StoredRun) -> str:
        if Home(workspace).live_run() == stored.id or not has_untaken_answer(stored):
            return f"the answer is recorded; another process goes on with run {stored.id}"
        resume = shlex.join(["waveplan", "resume", str(stored.id), *folder_option(workspace)])
        return f"the answer is recorded; go on with: {printable(resume)}"

    options = options_for(workspace, jobs, no_cache, store, providers)
    act = partial(answer, step, value, run, not no_resume, workspace, options)
    return perform(act, format, workspace, recorded)
