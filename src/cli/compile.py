"""`waveplan compile`"""

import os
import sys

import click

from ..manifest.diagnostics import InputError, has_errors
from ..manifest.limits import MAX_PLAN_BYTES
from ..manifest.wording import printable
from ..plan.model import Plan
from ..project.files import read_file, write_file
from .console import FINDINGS, complain, say, show, write, write_bytes
from .inputs import STDIN, lint_input, providers_option


@click.command("compile")
@click.argument("file")
@click.option("-o", "--output", metavar="PLAN", help="Write the plan to this file, atomically.")
@click.option("--check", is_flag=True, help="Write nothing, and say whether PLAN is current.")
@click.option(
    "--step",
    "steps",
    metavar="ID",
    multiple=True,
    help="Keep only this step and all that it needs. Repeatable.",
)
@click.option("--branch", metavar="NAME", help="Mark the steps that this branch skips.")
@providers_option
def command(
    file: str,
    output: str | None,
    check: bool,
    steps: tuple[str, ...],
    branch: str | None,
    providers: tuple[str, ...],
) -> int:
    """Compile a manifest, and print its plan as JSON."""
    if check and output in (None, STDIN):
        raise click.UsageError("--check needs the stored plan: -o PLAN")
    if output and any(_same_file(output, each) for each in (file, *providers)):
        raise InputError(f"{printable(output)}: the plan would replace its own input")
    compilation, found = lint_input(file, providers, steps, branch)
    complain(found)
    if has_errors(found):
        return FINDINGS
    plan = compilation.plan()
    content = plan.to_json().encode()
    if len(content) > MAX_PLAN_BYTES:
        raise InputError(f"the plan would be past the limit of {MAX_PLAN_BYTES:,} bytes in a plan")
    if output is None or output == STDIN:
        write_bytes([content], sys.stdout)
        return 0
    stored = read_file(output, MAX_PLAN_BYTES) if os.path.isfile(output) else None
    if stored != content and check:
        return _compare(output, stored, plan)
    if stored != content:
        write_file(output, content)
    return 0


def _same_file(one: str, other: str) -> bool:
    return os.path.isfile(one) and os.path.isfile(other) and os.path.samefile(one, other)


def _compare(path: str, stored: bytes | None, plan: Plan) -> int:
    from ..plan.diff import diff
    from ..plan.stored import PlanMismatchError, read_plan

    state = "does not exist"
    if stored is not None:
        try:
            changes = diff(read_plan(stored, path), plan)
            if not changes:
                return 0
            state = "is stale"
            show("diff", "text", changes, sys.stdout)
        except PlanMismatchError as error:
            state = "was edited"
            write([f"{error}\n"], sys.stdout)
    say(f"{printable(path)} {state}; run this again without --check to write it")
    return FINDINGS
