"""Chooses how a plan's runs are set up."""

from ..plan.model import Plan
from .setup import Engine, StepsEngine


def engine_of(plan: Plan) -> Engine:
    """Raises InputError for a plan that is damaged, or past a limit."""
    if not plan.github:
        return StepsEngine(plan)
    from .jobs import JobsEngine  # Put off: other plans need none of GitHub's code.

    return JobsEngine(plan)
