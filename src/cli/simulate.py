"""`waveplan simulate`"""

import sys

import click

from ..diagnostics import Diagnostic, ManifestError
from ..plan.model import Plan
from ..project.paths import report_name
from ..project.workspace import Workspace
from ..report.trace import verdicts
from ..report.trace.formats import RUN_FORMATS, RunFormat
from ..simulate.play import play
from ..simulate.reader import read_scenario
from ..simulate.scenario import Scenario
from .console import FINDINGS, paint_for, print_diagnostics, show, write
from .inputs import STDIN, format_option, providers_option, read_input
from .plan_input import plan_input


@click.command("simulate")
@click.argument("file")
@click.option(
    "--scenario",
    "paths",
    metavar="FILE",
    multiple=True,
    help="How attempts turn out, and what to expect. Repeatable.",
)
@click.option("--branch", metavar="NAME", help="The branch of the run.  [default: develop]")
@click.option("--fail", metavar="ID", multiple=True, help="A step that fails. Repeatable.")
@format_option(RUN_FORMATS)
@providers_option
def command(
    file: str,
    paths: tuple[str, ...],
    branch: str | None,
    fail: tuple[str, ...],
    format: RunFormat,
    providers: tuple[str, ...],
) -> int:
    """Play a run in virtual time. No step is run.

    FILE is a manifest or a plan. --branch and --fail win over a scenario. The exit status is 1
    only if a scenario's expectation fails: a failed run is a result like any other.
    """
    if (file, *paths).count(STDIN) > 1:
        raise click.UsageError("only one file can be standard input")
    plan, warnings = plan_input(file, Workspace(providers))
    print_diagnostics(warnings)
    results = []
    for scenario in _read_scenarios(paths, plan) or [Scenario()]:
        run = play(plan, scenario, branch, fail)
        show(RUN_FORMATS[format], run.events, sys.stdout)
        if paths:
            write(["\n" * (format == "tree")], sys.stdout)
            results.append((scenario, run.unmet))
    stream = sys.stdout if format == "tree" else sys.stderr
    write(verdicts.render(results, paint_for(stream)), stream)
    return FINDINGS if any(unmet for _, unmet in results) else 0


def _read_scenarios(paths: tuple[str, ...], plan: Plan) -> list[Scenario]:
    """Returns the scenarios. Raises ManifestError with the mistakes of them all."""
    scenarios: list[Scenario] = []
    diagnostics: list[Diagnostic] = []
    for path, content in map(read_input, paths):
        try:
            scenarios.append(read_scenario(content, report_name(path), plan))
        except ManifestError as error:
            diagnostics += error.diagnostics
    if diagnostics:
        raise ManifestError(diagnostics)
    return scenarios
