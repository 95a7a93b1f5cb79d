"""`waveplan verify`"""

import sys

import click

from ..plan.model import MAX_PLAN_BYTES
from ..plan.stored import PlanMismatchError, read_plan
from ..project.paths import report_name
from ..text.wording import count, printable
from .console import FINDINGS, write
from .inputs import read_input


@click.command("verify")
@click.argument("plan")
def command(plan: str) -> int:
    """Recompute a stored plan's keys, waves and digest.

    This shows that the plan is consistent, not who made it.
    """
    path, content = read_input(plan, MAX_PLAN_BYTES)
    name = report_name(path)
    try:
        stored = read_plan(content, name)
    except PlanMismatchError as error:
        write([f"{error}\n"], sys.stdout)
        return FINDINGS
    size = f"{count(sum(map(len, stored.waves)), 'step')} in {count(len(stored.waves), 'wave')}"
    write([f"{printable(name)}: consistent, {size}, {stored.digest}\n"], sys.stdout)
    return 0
