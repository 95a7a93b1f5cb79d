"""Works out what a finished attempt used, and stores its result if that is safe."""

import os
from typing import NamedTuple

from ...diagnostics.wording import quote, quote_all
from ..masking import Secrets
from . import states, storing
from .attempt import Lookup, Work
from .entry import CacheEntry, Usage
from .fallback import Fallback, with_declared_outputs, without_outputs
from .keys import Keys, key_of
from .matching import Comparison
from .observed import TraceReader, with_earlier_work
from .ownership import own_after
from .results import Results
from .scanner import Scanner, digest_of_file
from .shared import cause
from .states import STEP_MARK, Files
from .store import DamagedError

# With these, pytest's own cache, which is otherwise ignored, decides which tests run.
_RERUN_OPTIONS = {"--lf", "--last-failed", "--sw", "--stepwise", "--sw-skip", "--stepwise-skip"}


class Recording(NamedTuple):
    usage: Usage
    entry: str | None  # the id of the new entry, or of the step's last one if none was stored
    fallback: Files | None  # all that it may have used, if it was not wholly observed
    problem: str | None  # why it was not stored


class Recorder:
    """Records the attempts of one run. `python` is the interpreter for `call` steps."""

    def __init__(
        self,
        scanner: Scanner,
        keys: Keys,
        fallback: Fallback,
        results: Results,
        secrets: Secrets,
        python: str,
        max_bytes: int,
    ) -> None:
        self._scanner, self._keys, self._fallback, self._results = scanner, keys, fallback, results
        self._secrets, self._python, self._max_bytes = secrets, python, max_bytes
        self._traces = TraceReader(scanner)

    def record(self, lookup: Lookup, work: Work) -> Recording:
        usage, problem = self._usage_of(lookup, work)
        entry_id, fallback = lookup.last.entry, None
        if work.output is None:
            problem = "it did not succeed"
        else:
            try:
                usage, fallback, unsafe = self._completed(lookup, usage, work)
                problem = work.problem or problem or unsafe
                entry_id = entry_id if problem else self._store(lookup, usage, fallback, work)
            except _NotStoredError as error:
                problem = str(error)
            except DamagedError:
                problem = "what it wrote changed while it was being stored"
            except OSError as error:
                problem = f"the cache cannot be written ({cause(error)})"
        return Recording(usage, entry_id, fallback, problem)

    def _usage_of(self, lookup: Lookup, work: Work) -> tuple[Usage, str | None]:
        """Returns the files that an attempt used, and any reason not to store it."""
        usage, problem = Usage(), None
        if trace := work.trace:
            seen = self._traces.read(trace, work.scratch, lookup.areas, lookup.own)
            earlier, changed = Usage(), set[str]()
            if seen.is_incremental and (entry := self._results.entry(lookup.last.entry)):
                earlier = entry.usage
                changed = self._changed_since(entry, lookup)
            usage = with_earlier_work(
                seen, lookup.own, earlier, changed - seen.usage.outputs.keys()
            )
            known = lookup.last.unsettled, self._scanner.workspace, lookup.started_ns
            unsettled, missed = storing.unsettled_after(trace, seen.usage, *known)
            lookup.last = lookup.last._replace(unsettled=unsettled)
            lookup.gap, problem = trace.gap, seen.problem or missed
            problem = "it left a background process running" if trace.has_daemon else problem
        if lookup.gap and lookup.written:
            usage = with_declared_outputs(
                usage, lookup.written, self._scanner, lookup.areas, lookup.own
            )
        return usage, problem

    def _changed_since(self, entry: CacheEntry, lookup: Lookup) -> set[str]:
        """Returns the inputs that differ from an entry's, and STEP_MARK if the step does."""
        differences = Comparison(entry.usage, self._scanner).differences()
        changed = {each.directory or each.path for each in differences}
        changed.update(
            states.differences(self._results.listing(entry.declared) or {}, lookup.declared)
        )
        is_same = (entry.key, entry.machine) == (
            key_of(lookup.fields, entry.declared),
            self._keys.machine,
        )
        return changed if is_same else {*changed, STEP_MARK}

    def _completed(
        self, lookup: Lookup, usage: Usage, work: Work
    ) -> tuple[Usage, Files | None, str | None]:
        """Returns the whole usage, any fallback inputs, and any reason not to store the result."""
        step, areas, fallback = lookup.step, lookup.areas, None
        own = own_after(lookup.own, usage, self._scanner)
        before = {path: state for path, state in lookup.declared.items() if path in own}
        after = self._keys.declared_inputs(areas.reads, own)[0]
        changed = [*before, *states.differences(lookup.declared, after)]
        problem = None
        if lookup.gap:
            fallback = self._fallback.listing(step, usage.outputs)
            if (at_start := lookup.possible_inputs) is not None:
                # An empty directory that has appeared is the step's scratch space, and no input.
                known = at_start.keys() | states.directories_above(at_start)
                fallback = {p: s for p, s in fallback.items() if s != states.FOLDER or p in known}
            programs = self._fallback.programs(step, self._keys.environment(step), self._python)
            inside = {p: s for p, s in states.inside(programs).items() if p not in usage.outputs}
            outside = {p: s for p, s in programs.items() if not states.is_inside(p)}
            usage = usage._replace(
                probed={**inside, **usage.probed}, outside={**outside, **usage.outside}
            )
            changed += self._changed_meanwhile(lookup, usage, fallback)
            problem = storing.problem_with_declarations(step, lookup.gap, areas, self._scanner)
        if option := min(self._fallback.words(step) & _RERUN_OPTIONS, default=None):
            problem = f"{quote(option)} makes it depend on an earlier run"
        elif path := states.first_unreadable(after):
            problem = f"{quote(path)} cannot be read"
        elif changed and not problem:
            is_its_work = changed[0] in usage.outputs
            doer = f"it changed {quote(changed[0])}, which it also reads"
            problem = doer if is_its_work else f"{quote(changed[0])} changed while it ran"
        elif lookup.concurrent_writers:
            others = quote_all(sorted(lookup.concurrent_writers))
            problem = f"it ran beside {others}, whose writes overlap"
        return usage, fallback, problem

    def _changed_meanwhile(self, lookup: Lookup, usage: Usage, after: Files) -> list[str]:
        """Nothing was listed at the start if the gap in the trace came as a surprise."""
        before = after if lookup.possible_inputs is None else lookup.possible_inputs
        changed = states.differences(without_outputs(before, usage.outputs), after)
        for path, state in {**after, **lookup.declared}.items():
            is_file = not (path.startswith(STEP_MARK) or states.is_folder(state))
            if is_file and self._scanner.changed_since(path, lookup.started_ns):
                changed.append(path)
        return [path for path in changed if path not in usage.outputs]

    def _store(self, lookup: Lookup, usage: Usage, fallback: Files | None, work: Work) -> str:
        """Stores a result, and returns its id. Raises _NotStoredError, DamagedError or OSError."""
        workspace, output = self._scanner.workspace, work.output or ""
        listings = [lookup.declared, fallback or {}]
        named = usage._replace(probed={**usage.probed, **lookup.declared, **listings[1]})
        if problem := storing.problem_with_outputs(named, workspace, self._secrets):
            raise _NotStoredError(problem)
        if work.scratch in output:
            raise _NotStoredError("its output names a file in its temporary directory")
        files = [f"{workspace}/{path}" for path in states.regular_files(usage.outputs)]
        log_size = os.path.getsize(work.log) if os.path.exists(work.log) else 0
        if log_size + sum(map(os.path.getsize, files)) > self._max_bytes:
            raise _NotStoredError("what it wrote is larger than the whole cache")
        is_tied_to_path = storing.holds_workspace_path(usage, output, workspace)
        entry = CacheEntry(
            key=lookup.key,
            machine=self._keys.machine,
            workspace=workspace if is_tied_to_path else None,
            usage=usage,
            declared=lookup.declared_digest,
            fallback=None if fallback is None else states.listing_digest(fallback),
            output=output,
            log=digest_of_file(work.log) if log_size else None,
        )
        entry_id = self._results.keep(entry, work.log, listings)
        self._results.publish(entry, lookup.areas.writes)
        return entry_id


class _NotStoredError(Exception):
    """Its message says why a result is not stored."""
