"""The cache as a run uses it. It is told when each attempt begins and ends."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, Self

from ...diagnostics.wording import quote
from ...plan.model import Plan, PlanStep
from ..binding import Bindings
from ..masking import Secrets
from . import states
from .area import Area
from .attempt import Lookup, Work
from .dependencies import missing_dependencies
from .entry import Usage
from .fallback import Fallback, listing_of
from .footprints import Footprints, StepAreas
from .index import Index, LastRun
from .keys import Keys, digest_of
from .matching import Comparison, Difference, differences_between, summary
from .ownership import InTheWayError, changes_for, own_after
from .pruning import cache_folder, cache_lock, prune, size_of
from .results import Found, Results
from .scanner import Scanner
from .shared import SharedStore, cause
from .states import Files, listing_digest
from .store import MAX_BYTES, MAX_ENTRIES_PER_KEY, DamagedError
from .tool_caches import tool_cache_test

if TYPE_CHECKING:
    from .recording import Recorder


class CacheOptions(NamedTuple):
    use_hits: bool = True  # False for `--no-cache`, under which results replace the stored ones
    store: str | None = None  # a team's directory or `s3://` URL
    store_read_only: bool = False
    workspace_only: bool = False  # whether the team's entries match on the workspace alone
    tool_caches: Sequence[str] = ()  # beside the built-in ones
    max_bytes: int = MAX_BYTES


class Hit(NamedTuple):
    output: str
    is_observed: bool  # whether its entry lists all that the step used
    log: BinaryIO | None  # what the step printed; the caller closes it


class Miss(NamedTuple):
    reason: str


class Cache:
    """Serves one run, from one thread at a time. Leaving its context saves what it has learned.

    The constructor raises InputError if the store's location is malformed.
    """

    def __init__(
        self,
        workspace: str,
        plan: Plan,
        bindings: Bindings,
        environ: Mapping[str, str],
        options: CacheOptions,
        *,
        warn: Callable[[str], None],
        secrets: Secrets,
        python: str = "python3",
        dry_run: bool = False,
    ) -> None:
        self._workspace, self._options, self._python = workspace, options, python
        self._warn, self._secrets, self._dry_run = warn, secrets, dry_run
        self.mask = secrets.path_mask()
        shared = (
            SharedStore(options.store, options.store_read_only, warn) if options.store else None
        )
        self._results = Results(workspace, shared, dry_run)
        self._index = Index(cache_folder(workspace))
        self.scanner = Scanner(workspace, self._index.digests, tool_cache_test(options.tool_caches))
        self.footprints = Footprints(plan, bindings.value)
        self._keys = Keys(self.scanner, bindings.value, environ)
        self._fallback = Fallback(self.scanner, self.footprints, bindings, self._last)
        self._recorder: Recorder | None = None
        self._running: dict[str, Lookup | None] = {}
        self.used: dict[str, Usage] = {}  # by cached step, the files of its latest attempt or hit
        self._declared_writes: dict[str, Area] = {}  # of the other steps that have started
        self._started_ns = time.time_ns()
        self._warnings: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._dry_run:
            return
        facts = self.used, self._declared_writes, self._workspace, self._started_ns
        for warning in missing_dependencies(self.footprints.plan, *facts):
            self._warn(warning)
        limit = self._options.max_bytes
        if self._results.has_grown and size_of(cache_folder(self._workspace)) > limit:
            prune(self._workspace, limit)
        if self.scanner.has_learned:
            with self._in_use(), self._warning_if_unwritable():
                self._index.save_digests(self.scanner.current_digests(self.mask))

    def grow(self, plan: Plan) -> None:
        self.footprints.grow(plan)

    def environment(self, step: PlanStep) -> dict[str, str]:
        return self._keys.environment(step)

    def begin(
        self,
        step: PlanStep,
        before_restoring: Callable[[], object] = lambda: None,
        may_lack_inputs: bool = False,
    ) -> Hit | Miss | None:
        """Comes before each attempt of any step. It returns None if the step is not cached.

        A hit has restored the step's files. Raises InputError for a declared path outside the
        workspace. `may_lack_inputs` is for a dry run, in which earlier steps have made nothing.
        """
        areas = self.footprints.of(step)
        concurrent = self._running.keys() & step.conflicts
        for other in filter(None, map(self._running.get, concurrent)):
            other.concurrent_writers.add(step.id)
        if not step.cache:
            self._load_recorder()
            self._running[step.id] = None
            self._declared_writes |= {step.id: areas.writes} if areas.writes.places else {}
            return None
        if areas.reads.places and not may_lack_inputs:
            self._warn_of_unmatched(step, areas.reads)
        lookup = self._prepare(step, areas)
        verdict = self._look_up(lookup, before_restoring)
        if isinstance(verdict, Miss) and not self._dry_run:
            self._load_recorder()
            lookup.written, lookup.concurrent_writers = listing_of(self.scanner, areas), concurrent
            lookup.started_ns = time.time_ns()
            self._running[step.id] = lookup
        return verdict

    def will_not_observe(self, step: PlanStep, refusal: str | None) -> None:
        """Comes before a cached step starts untraced: by its own choice, or for this `refusal`."""
        lookup = self._running[step.id]
        assert lookup
        lookup.gap = "it cannot be observed here" if refusal else 'it has "observe: false"'
        lookup.possible_inputs = self._fallback.listing(step, ())
        if refusal:
            self._warn_once(
                f"cached steps cannot be observed, because {refusal}; "
                'the cache goes by their "reads" and "writes"'
            )

    def end(self, step: PlanStep, work: Work) -> str | None:
        """Comes after each attempt that started. Returns why a success was not stored, or None."""
        self.scanner.forget()
        if (lookup := self._running.pop(step.id, None)) is None:
            return None
        if work.output is None:
            lookup.last = self._without(lookup.last, lookup.matching)
        assert self._recorder
        with self._in_use():
            usage, entry_id, fallback, problem = self._recorder.record(lookup, work)
            self.used[step.id], problem = usage, problem and self._secrets.masked(problem)
            self._remember(lookup, usage, entry_id, fallback and listing_digest(fallback), problem)
        return None if work.output is None else problem

    def own_files(self, step: PlanStep) -> Files:
        """Returns the files that a step made in its earlier runs."""
        return self._last(step).own

    def _load_recorder(self) -> None:
        """Comes before any step runs, as one may replace waveplan. A run of hits needs none."""
        from .recording import Recorder

        self._recorder = self._recorder or Recorder(
            self.scanner,
            self._keys,
            self._fallback,
            self._results,
            self._secrets,
            self._python,
            self._options.max_bytes,
        )

    def _prepare(self, step: PlanStep, areas: StepAreas) -> Lookup:
        last = self._last(step, reload=not self._dry_run)  # Another run may have executed it.
        own = self.scanner.unchanged_outputs(last.own)
        declared, digest = self._keys.declared_inputs(areas.reads, own)
        fields = self._keys.fields(step, areas)
        if last.cleared and last.fields != fields | self._keys.machine_fields:
            last = last._replace(cleared=())  # They were learned from another command.
        return Lookup(step, areas, last, own, fields, declared, digest)

    def _warn_of_unmatched(self, step: PlanStep, reads: Area) -> None:
        hint = '; paths start at the workspace, not at "dir"' if step.dir else ""
        for text in reads.unmatched(self.scanner.read(reads).files):
            self._warn_once(
                f'{quote(text)} in "reads" of step {quote(step.id)} matches no file{hint}'
            )

    def _look_up(self, lookup: Lookup, before_restoring: Callable[[], object]) -> Hit | Miss:
        if not self._options.use_hits:
            overruled = [found for found, _, _ in self._matching(lookup)]
            for found in () if self._dry_run else overruled:
                with self._in_use():
                    self._results.withdraw(lookup.key, found)
            lookup.last = self._without(lookup.last, overruled)
            return Miss("the cache is off")
        if path := states.first_unreadable(lookup.declared):
            return Miss(f"{quote(path)} cannot be read")
        obstacles = []
        for found, leftovers, fallback in self._matching(lookup):
            lookup.matching.append(found)
            try:
                log = self._restore(lookup, found, leftovers, fallback, before_restoring)
                return Hit(found.entry.output, fallback is None, log)
            except InTheWayError as error:
                obstacles.append(str(error))
            except DamagedError:
                obstacles.append("its entry in the cache is damaged")
            except OSError as error:
                obstacles.append(f"its files cannot be restored ({cause(error)})")
        return Miss(obstacles[0] if obstacles else self._explain(lookup))

    def _matching(self, lookup: Lookup) -> Iterator[tuple[Found, list[str], Files | None]]:
        """Yields each entry whose inputs match, with its leftovers and its fallback inputs."""
        for found in self._results.candidates(lookup.key, lookup.areas.writes, lookup.last.entry):
            entry, loosely = found.entry, found.is_shared and self._options.workspace_only
            if found.id in lookup.last.rejected or entry.workspace not in (None, self._workspace):
                continue
            if entry.machine != self._keys.machine and not loosely:
                continue
            comparison = Comparison(entry.usage, self.scanner, lookup.last.cleared, loosely)
            if any(comparison.differences(lookup.declared)):
                continue
            fallback = None
            if entry.fallback:
                fallback = self._fallback.listing(lookup.step, entry.usage.outputs)
            if fallback is None or listing_digest(fallback) == entry.fallback:
                yield found, comparison.leftovers, fallback

    def _restore(
        self,
        lookup: Lookup,
        found: Found,
        leftovers: list[str],
        fallback: Files | None,
        before_restoring: Callable[[], object],
    ) -> BinaryIO | None:
        """Puts an entry's files in place, and returns its log."""
        entry, last = found.entry, lookup.last
        old, new = changes_for(entry.usage, leftovers, lookup.own, self.scanner)
        for path, state in old.items() if found.is_shared else ():
            if not lookup.areas.changes(path, states.is_folder(state)):
                raise InTheWayError(f'{quote(path)} would have to go, and is not in its "writes"')
        if old or new:
            before_restoring()
            self.scanner.forget()
        log = None
        if old or new or entry.log:
            with self._in_use():
                log = self._results.bring_back(found, old, new)
        self._results.mark_used(found)
        self.used[lookup.step.id] = entry.usage
        is_as_before = (found.id, None, lookup.own) == (last.entry, last.not_stored, last.own)
        if is_as_before and not (old or new or found.is_shared):
            return log
        with self._in_use():
            if self._dry_run:
                self.scanner.pretend(dict.fromkeys(old, states.MISSING) | dict(new))
            elif found.is_shared:
                with suppress(DamagedError, OSError):
                    self._results.keep(entry, None, [lookup.declared, fallback or {}])
            self._remember(lookup, entry.usage, found.id, entry.fallback, None)
        return log

    def _explain(self, lookup: Lookup) -> str:
        """Returns why no entry matches, by comparing with the step's last one."""
        last = lookup.last
        if not last.fields:
            return "it has not run here before"
        if last.not_stored:
            return f"its last run was not stored, as {last.not_stored}"
        fields = states.differences(last.fields, lookup.fields | self._keys.machine_fields)
        differences: list[Difference] = []
        if entry := self._results.entry(last.entry):
            differences += Comparison(entry.usage, self.scanner, last.cleared).differences()
            if (declared := self._results.listing(entry.declared)) is not None:
                differences += differences_between(declared, lookup.declared)
            if entry.fallback and (old := self._results.listing(entry.fallback)) is not None:
                new = self._fallback.listing(lookup.step, entry.usage.outputs)
                differences += differences_between(old, new)
            if entry.workspace not in (None, self._workspace):
                fields.append("the workspace's path, which its results hold,")
        return summary(fields, differences) or "its entry is no longer in the cache"

    def _remember(
        self,
        lookup: Lookup,
        usage: Usage,
        entry_id: str | None,
        fallback: object,
        not_stored: str | None,
    ) -> None:
        last, mask = lookup.last, self.mask
        own = own_after(lookup.own, usage, self.scanner)
        fingerprint = last.fingerprint
        if entry_id != last.entry or not_stored or last.not_stored:
            inputs = {**usage.read, **usage.probed}
            fingerprint = digest_of([lookup.key, inputs, fallback])
        record = LastRun(
            fields=lookup.fields | self._keys.machine_fields,
            entry=entry_id,
            not_stored=not_stored,
            fingerprint=fingerprint,
            own={path: state for path, state in own.items() if mask(path + state) == path + state},
            cleared=sorted(d for d in {*last.cleared, *usage.cleared} if mask(d) == d),
            rejected=[each for each in last.rejected if not_stored or each != entry_id],
            unsettled={path: each for path, each in last.unsettled.items() if mask(path) == path},
        )
        with self._warning_if_unwritable():
            self._index.update(self._name(lookup.step), record, not self._dry_run)
        self._fallback.note_outputs(lookup.step)

    def _last(self, step: PlanStep, reload: bool = False) -> LastRun:
        return self._index.last_run(self._name(step), reload)

    def _name(self, step: PlanStep) -> str:
        return f"{self.footprints.plan.name} {step.id}"

    def _in_use(self) -> AbstractContextManager[None]:
        """Keeps `prune` waiting."""
        return nullcontext() if self._dry_run else cache_lock(self._workspace, shared=True)

    @contextmanager
    def _warning_if_unwritable(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._warn_once(f"the cache cannot be written ({cause(error)})")

    def _without(self, last: LastRun, overruled: Sequence[Found]) -> LastRun:
        rejected = [*(found.id for found in overruled), *last.rejected]
        return last._replace(rejected=rejected[:MAX_ENTRIES_PER_KEY])

    def _warn_once(self, message: str) -> None:
        if message not in self._warnings:
            self._warnings.add(message)
            self._warn(message)
