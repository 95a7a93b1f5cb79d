"""Predicts what a run would do, without starting or writing anything."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from .. import dag
from ..diagnostics.wording import quote, quote_all
from ..execution.run_conditions import ruled_out
from ..execution.state import RunInputs
from ..formats import format_of_engine
from ..plan.model import Plan, PlanStep
from .admission import site_for
from .binding import Bindings
from .cache import Cache, Hit, Miss, states
from .cache.dependencies import WriterIndex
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
    bindings = Bindings(outputs, inputs.parameters, {})
    with open_cache(plan, site, bindings, options, observer, dry_run=True) as cache:
        lookups = _Lookups(plan, cache)
        for step in plan.steps:
            if step.id in skipped:
                yield Forecast(step.id, "skip", skipped[step.id].reason)
                continue
            lookup = lookups.next(step)
            open_points = [key for key in step.when if key.startswith("steps.")]
            if open_points := open_points or [each for each in step.needs if each in uncertain]:
                uncertain.add(step.id)
                yield Forecast(step.id, "may run", f"it depends on {quote_all(open_points)}")
            elif isinstance(lookup, Hit):
                outputs[step.id] = lookup.output
                doubt = lookups.doubt_hit(step)
                yield Forecast(step.id, "may run" if doubt else "cached", doubt)
            else:
                yield Forecast(step.id, "run", lookup and site.secrets.masked(lookup.reason))


class _Lookups:
    """Says for each step, in plan order, what the cache would do once those before it have run."""

    def __init__(self, plan: Plan, cache: Cache) -> None:
        self._plan, self._cache = plan, cache
        self._indexes = indexes = {step.id: index for index, step in enumerate(plan.steps)}
        self._ancestry = dag.Ancestry(
            {indexes[s.id]: [indexes[name] for name in s.needs + s.after] for s in plan.steps}
        )
        self._would_run = 0  # a bit set of steps
        self._expanding = 0  # those that may add steps, which may write anywhere
        self._writing = 0  # those that would run, apart from questions
        self._opaque = 0  # those whose outputs are unknown, and the hits that are in doubt
        self._writers = WriterIndex()  # of the steps that would run

    def next(self, step: PlanStep) -> Hit | Miss | None:
        lookup, own = self._look_up(step) if step.cache else None, self._bits([step.id])
        if step.expand and not (isinstance(lookup, Hit) and lookup.output in ("", "[]")):
            self._expanding |= own
        if not isinstance(lookup, Hit):
            self._would_run |= own
            if not step.ask:
                self._writing |= own
                if not (step.cache or step.effects["writes"] or step.effects["removes"]):
                    self._opaque |= own
            self._writers.add_files(step.id, self._cache.own_files(step))
            if areas := self._cache.footprints.if_known(step):
                self._writers.add_area(step.id, areas.writes)
                self._writers.add_area(step.id, areas.removes)
        return lookup

    def doubt_hit(self, step: PlanStep) -> str | None:
        """Returns why a hit is not certain, or None. The doubt passes on to its dependants."""
        usage = self._cache.used[step.id]
        inputs = *usage.read.values(), *usage.probed.values()
        sees_new_files = states.MISSING in inputs or any(map(states.is_inside, usage.listed))
        suspects = self._before(step, self._writing if sees_new_files else self._opaque)
        if not suspects:
            return None
        self._opaque |= self._bits([step.id])
        return f"it is cached, unless {self._nearest(suspects)} changes what it reads"

    def _look_up(self, step: PlanStep) -> Hit | Miss | None:
        if causes := self._would_run & self._bits([*step.reads, *step.reads_from]):
            return self._miss(causes)
        try:
            verdict = self._cache.begin(
                step, may_lack_inputs=bool(self._before(step, self._writing))
            )
        except KeyError:
            return Miss("it takes in an output that only a run gives")
        if not isinstance(verdict, Hit):
            return verdict
        causes = self._before(step, self._would_run | self._expanding)
        if causes and verdict.is_observed:
            usage, writers = self._cache.used[step.id], self._writers
            inputs = writers.candidates([*usage.read, *usage.probed])
            names = (n for path in inputs for n in (*writers.known(path), *writers.declared(path)))
            causes &= self._expanding | self._bits(names)
        return self._miss(causes) if causes else verdict

    def _miss(self, causes: int) -> Miss:
        return Miss(f"what it reads may change when {self._nearest(causes)} runs")

    def _before(self, step: PlanStep, steps: int) -> int:
        """Returns those of the steps that this one waits for, directly or not."""
        return steps and steps & self._ancestry.of(self._indexes[step.id])

    def _nearest(self, steps: int) -> str:
        return quote(self._plan.steps[next(dag.members(steps))].id)

    def _bits(self, names: Iterable[str]) -> int:
        return dag.bit_set(self._indexes[name] for name in names)
