"""The `waveplan` command, which loads subcommands lazily and turns errors into exit codes."""

import os
from importlib import import_module
from typing import NoReturn

import click

from .. import __version__
from ..diagnostics.ci_logs import defuse
from ..diagnostics.secrecy.urls import without_passwords
from ..project.failures import FAILURES
from .console import INTERRUPTED, UNABLE, as_output_error, report_failure

# With the first line of each command's docstring, so that `--help` imports none of them.
COMMANDS = {
    "check": "Find the mistakes in manifests and GitHub workflows.",
    "compile": "Compile a workflow, and print its plan as JSON.",
    "graph": "Show a workflow's waves.",
    "diff": "Say what a change does to what runs, and to the plan.",
    "verify": "Recompute a stored plan's keys, waves and digest.",
    "simulate": "Play a run in virtual time. No step is run.",
    "run": "Run a waveplan/v1 manifest or a plan.",
    "status": "Show a run, by default the last, also while it runs.",
    "logs": "Print what a step printed, byte for byte but for its secrets.",
    "resume": "Go on with a run, by default the last.",
    "answer": "Answer a question, and go on with its run.",
    "worker": "Serve the steps of runs on Temporal, in the current folder.",
    "prune": "Delete old runs, and shrink the cache.",
    "schema": "Print a JSON Schema, for an editor or a program.",
    "providers": "List the providers, or show one's fields.",
    "explain": "Explain a code, or list them all.",
    "init": "Write a first manifest, and its editor schema beside it.",
    "lsp": "Run the language server, on standard input and output.",
}


def _is_dashed_file(argument: str) -> bool:
    """Returns whether it is a file whose name starts with a dash. No option has a dot."""
    return argument.startswith("-") and "." in argument and os.path.isfile(argument)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f".{cmd_name}", __package__).command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Treats a file name with a leading dash as a path, as pre-commit passes no `--`."""
        paths = [os.path.join(os.curdir, each) if _is_dashed_file(each) else each for each in args]
        try:
            return super().parse_args(ctx, paths)
        except BrokenPipeError:  # click ends quietly, as `--help | head` should.
            raise
        except OSError as error:  # from printing the help or the version
            report_failure(as_output_error(error))
            ctx.exit(UNABLE)

    def invoke(self, ctx: click.Context) -> NoReturn:
        """Runs a command and exits. A command returns its exit status, or nothing for 0."""
        try:
            status = super().invoke(ctx)
        except FAILURES as error:
            report_failure(error)
            status = UNABLE
        except click.UsageError as error:
            message = defuse(without_passwords(error.format_message()))
            raise click.UsageError(message, error.ctx) from None
        except KeyboardInterrupt:
            status = INTERRUPTED
        ctx.exit(status or 0)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="waveplan %(version)s")
def waveplan() -> None:
    """Check, compile and simulate Shipwright, GitHub and waveplan/v1 workflows, and run the last.

    The exit status is 0 if all is well, 1 for findings, and 2 if the job could not be done.
    """
