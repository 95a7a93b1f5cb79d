"""`waveplan check`"""

import sys

import click

from ..diagnostics import Diagnostic, InputError, Severity
from ..diagnostics.wording import count
from ..project.tree import CachedTree
from ..project.workspace import Workspace
from ..report.diagnostics import REPORT_FORMATS, ReportFormat
from ..report.diagnostics.text import total
from .checker import Checker
from .console import FINDINGS, UNABLE, say, show
from .inputs import STDIN, format_option, providers_option


@click.command("check")
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@format_option(REPORT_FORMATS)
@click.option(
    "--fail-on",
    type=click.Choice(["warning", "error"]),
    help="The least severity that gives exit status 1.  [default: warning]",
)
@click.option("--ignore", metavar="CODE", multiple=True, help="A warning to silence. Repeatable.")
@click.option("--fix", is_flag=True, help="Apply the fixes that have one right answer.")
@click.option("--diff", is_flag=True, help="Show what --fix would change, and write nothing.")
@click.option(
    "--only-workflows",
    is_flag=True,
    help="Pass over named files that are not workflows, or that the settings exclude.",
)
@click.option(
    "--pre-commit",
    is_flag=True,
    help="As --only-workflows, and also check the manifests whose settings, catalogues or included "
    "workflows are named or staged.",
)
@click.option("--stdin-filename", metavar="PATH", help="The file that standard input stands for.")
@providers_option
def command(
    paths: tuple[str, ...],
    format: ReportFormat,
    fail_on: Severity | None,
    ignore: tuple[str, ...],
    fix: bool,
    diff: bool,
    only_workflows: bool,
    pre_commit: bool,
    stdin_filename: str | None,
    providers: tuple[str, ...],
) -> int:
    """Find the mistakes in manifests and GitHub workflows.

    A PATH is a file, a folder to search for workflows (by default the current one), or - for
    standard input. A catalogue, a scenario or a plan that is named is checked as that.
    """
    workspace = Workspace(providers, CachedTree())
    if pre_commit:
        from ..project.commit import affected_files

        paths, only_workflows = (*paths, *affected_files(paths, workspace)), True
    paths = tuple(dict.fromkeys(paths if paths or pre_commit else ["."]))
    if fix and not diff and STDIN in paths and len(paths) > 1:
        raise click.UsageError("--fix prints the fixed standard input, so it takes no other path")
    codes = [code.strip() for option in ignore for code in option.split(",")]
    if codes:
        from ..formats.codes import require_warnings

        require_warnings(codes)
    checker = Checker(
        workspace, codes, fail_on, "diff" if diff else "fix" if fix else None, only_workflows
    )
    checker.run(paths, stdin_filename)
    if not checker.checked and not checker.failures and not only_workflows:
        raise InputError(
            'no workflow found; name a file to check it whatever it holds, or run "waveplan init"'
        )
    diagnostics = sorted(checker.diagnostics, key=lambda diagnostic: diagnostic.file)
    # Standard output is taken by the diff, or by the fixed manifest.
    stdout_taken = diff or (fix and STDIN in paths)
    if diagnostics or format not in ("text", "concise"):
        show(REPORT_FORMATS[format], diagnostics, sys.stderr if stdout_taken else sys.stdout)
    if format == "text" and checker.checked:
        say(_summary(checker, diagnostics, diff))
    return UNABLE if checker.failures else FINDINGS if checker.failed else 0


def _summary(checker: Checker, diagnostics: list[Diagnostic], diff: bool) -> str:
    checked = f"{count(checker.checked, 'file')} checked"
    findings = total(diagnostics) or "no problems"
    if checker.fixed and diff:
        return f"{checked}: --fix would mend {checker.fixed:,}, and leave {findings}"
    if checker.fixed:
        return f"{checked}: {checker.fixed:,} mended, {findings} left"
    fixable = sum(bool(diagnostic.fix and diagnostic.fix.safe) for diagnostic in diagnostics)
    return f"{checked}: {findings}" + (f"; --fix can mend {fixable:,}" if fixable else "")
