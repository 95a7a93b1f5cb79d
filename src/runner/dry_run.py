"""Predicts what a run would do, without starting or writing anything."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from .. import dag
from ..diagnostics.wording import quote, quote_all
from ..execution.run_conditions import ruled_out
from ..execution.state import RunInputs
from ..formats import format_of_engine
from ..plan.model import Plan, PlanStep
from .admission import site_for
from .binding import Bindings
from .cache import Cache, Hit, Miss
from .home import Home
from .observer import Observer
from .options import Options, open_cache


class Forecast(NamedTuple):
    step: str
    action: Literal["run", "may run", "cached", "skip"]
    reason: str | None


def forecast(
    plan: Plan, inputs: RunInputs, workspace: str, options: Options, observer: Observer
) -> Iterator[Forecast]:
    """Yields a forecast for each step, in plan order. Raises the same errors as a real run."""
    site = site_for(plan, inputs, Home(workspace).workspace, options.python)
    skipped = ruled_out(plan, format_of_engine(plan.engine).engine_rules, inputs)
    outputs: dict[str, str] = {}
    uncertain: set[str] = set()
    would_run: set[str] = set()
    expanding: list[str] = []  # the steps that may add others
    bindings = Bindings(outputs, inputs.parameters, {})
    with open_cache(plan, site, bindings, options, observer, dry_run=True) as cache:
        for step in plan.steps:
            if step.id in skipped:
                yield Forecast(step.id, "skip", skipped[step.id].reason)
                continue
            lookup = _look_up(step, cache, plan, would_run, expanding)
            if not isinstance(lookup, Hit):
                would_run.add(step.id)
            if step.expand and not (isinstance(lookup, Hit) and lookup.output in ("", "[]")):
                expanding.append(step.id)
            open_points = [key for key in step.when if key.startswith("steps.")]
            if open_points := open_points or [each for each in step.needs if each in uncertain]:
                uncertain.add(step.id)
                yield Forecast(step.id, "may run", f"it depends on {quote_all(open_points)}")
            elif isinstance(lookup, Hit):
                outputs[step.id] = lookup.output
                yield Forecast(step.id, "cached", None)
            else:
                yield Forecast(step.id, "run", lookup and site.secrets.masked(lookup.reason))


def _look_up(
    step: PlanStep, cache: Cache, plan: Plan, would_run: set[str], expanding: list[str]
) -> Hit | Miss | None:
    """Returns what the cache would do once the steps before this one have run."""

    def waits_of(name: str) -> tuple[str, ...]:
        return *plan.step(name).needs, *plan.step(name).after

    if not step.cache:
        return None
    causes = [name for name in (*step.reads, *step.reads_from) if name in would_run]
    if not causes:
        try:
            verdict = cache.begin(step)
        except KeyError:
            return Miss("it takes in an output that only a run gives")
        if not isinstance(verdict, Hit):
            return verdict
        earlier = dag.reachable(waits_of(step.id), waits_of, set()) if would_run else ()
        # Added steps may write anywhere.
        causes = [
            name
            for name in sorted(would_run.intersection(earlier))
            if name in expanding or cache.may_change(step, plan.step(name))
        ]
    return Miss(f"what it reads may change when {quote(causes[0])} runs") if causes else verdict
