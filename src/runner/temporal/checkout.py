"""One machine's files in a run. It fetches other machines' layers, and publishes its own."""

import os
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import filterfalse
from typing import Any, NamedTuple

from ...diagnostics import InputError
from ...diagnostics.wording import quote
from ...manifest.capabilities import ACCESSES
from ...plan.effects.path_patterns import PathPattern
from ...plan.model import Plan, PlanStep
from ..binding import Bindings
from ..cache import states
from ..cache.area import Area
from ..cache.entry import are_restorable, seal, unseal
from ..cache.fallback import listing_of, written_between
from ..cache.footprints import Footprints, StepAreas
from ..cache.restore import restore
from ..cache.scanner import Listing
from ..cache.states import Files
from ..cache.store import blob_name, chunks_of
from ..cache.tool_caches import is_tool_cache
from ..masking import Secrets
from .store import RunStore
from .tree import WorkspaceFiles, portable


class Layer(NamedTuple):
    """What one attempt changed in its step's `writes` and `removes`."""

    step: str
    parents: Sequence[str]  # digests
    outputs: Mapping[str, str]  # the step outputs that its paths refer to
    work: Files  # what it wrote
    kept: Files  # what an earlier step or run wrote there, and it left alone
    replaced: Files  # as they were before, the files that it wrote or removed
    others: Sequence[str]  # the paths there that are no step's work, such as sources


def put_layer(store: RunStore, layer: Layer) -> str:
    return store.put(seal(layer._asdict()))


def layers_under(
    store: RunStore, tips: Iterable[str], known: Container[str]
) -> Iterator[tuple[str, Layer]]:
    """Yields these layers and their ancestors, parents first. It skips the `known` ones."""
    pending: list[tuple[str, Layer | None]] = [(digest, None) for digest in reversed([*tips])]
    seen = set()
    while pending:
        digest, layer = pending.pop()
        if layer is not None:
            yield digest, layer
        elif digest not in seen and digest not in known:
            seen.add(digest)
            layer = _get(store, digest)
            pending += [(digest, layer), *((parent, None) for parent in layer.parents)]


def _get(store: RunStore, digest: str) -> Layer:
    data: Any = unseal(store.get(digest))
    with suppress(TypeError):
        layer = Layer(**data)
        if are_restorable({**layer.work, **layer.kept}):
            return layer
    raise store.damage(blob_name(digest))


_EVERYTHING = Area((PathPattern("glob", "**"), PathPattern("glob", "!.git")))


class Checkout:
    """One machine's files in one run.

    It is not thread-safe. Its methods raise InputError or OSError.
    """

    def __init__(self, workspace: str, store: RunStore, parameters: Mapping[str, str]) -> None:
        self._workspace, self._store, self._parameters = workspace, store, parameters
        self.tree = WorkspaceFiles(workspace, store.location)
        self._layers: set[str] = set()  # that are in place here
        self._written: dict[str, str | None] = {}  # by those layers; None is a file that went
        self._others: set[str] = set()  # that their steps found, and left alone
        self._footprints: list[StepAreas] = []  # of those layers

    def sources(self, plan: Plan) -> Files:
        """Returns the steps' input files, or all files if they are known only at run time."""
        footprints = Footprints(plan, Bindings({}, self._parameters, {}).value)
        areas = {_EVERYTHING} if any(step.expand for step in plan.steps) else set()
        for step in plan.steps:
            try:
                areas.update(self._read_by(step, footprints))
            except (KeyError, InputError):
                areas.add(_EVERYTHING)
        return {path: state for area in areas for path, state in self._read(area).items()}

    def is_output(self, path: str) -> bool:
        """Whether the path is in the writes or removes of a step whose layer is in place here."""
        return any(footprint.changes(path) for footprint in self._footprints)

    def fetch(self, plan: Plan, tips: Iterable[str]) -> set[str]:
        """Puts layers in place on a worker, where they replace what their steps would have.

        Returns the paths that it has changed.
        """
        changed: set[str] = set()
        for digest, layer in layers_under(self._store, tips, self._layers):
            footprint = self._take_in(plan, layer)
            present = self.listing(footprint).files
            paths = {*layer.work, *layer.kept, *layer.replaced}
            old, new, _ = self._changes(paths, present, forced={*layer.work, *layer.replaced})
            self.replace(old, new)
            self._layers.add(digest)
            changed.update(old, new)
        return changed

    def revert(self, paths: Iterable[str], tracked: Container[str], aside: str) -> None:
        """Undoes a step's undeclared changes, so that no later step takes them for its input.

        Each file moves to the directory `aside`, and what this run had written there comes back.
        A tracked file has no copy to come back, so it stays, and later steps refuse it.
        """
        paths = [path for path in paths if path in self._written or path not in tracked]
        for path in paths:
            file = f"{self._workspace}/{path}"
            if os.path.islink(file) or (os.path.exists(file) and not os.path.isdir(file)):
                os.renames(file, f"{aside}/{path}")
        self.replace({}, {path: state for path in paths if (state := self._written.get(path))})

    def delivery(self, plan: Plan, tips: Iterable[str]) -> tuple[Files, Files, list[str]]:
        """Returns the files to replace at a run's end, their replacements, and those in the way.

        A file may be replaced if waveplan wrote it, or if a step replaced the same content.
        """
        present: dict[str, str] = {}
        replaced: set[tuple[str, str]] = set()
        for _, layer in layers_under(self._store, tips, ()):
            present |= self.listing(self._take_in(plan, layer)).files
            replaced.update((p, states.content_of(s)) for p, s in layer.replaced.items())
        forced = {p for p, state in present.items() if (p, states.content_of(state)) in replaced}
        return self._changes(self._written, present, forced)

    def replace(self, old: Files, new: Files) -> None:
        """Puts the `new` files in place of the `old`."""
        # A directory to be deleted may hold files that are not the run's.
        emptied = [p for p, state in old.items() if states.is_folder(state) and p not in new]
        files = {path: old[path] for path in old.keys() - emptied}
        self.tree.mark_owned({path: state for path, state in new.items() if path not in old})
        restore(self._workspace, new, files, self._store.chunks, self.tree.cache)
        self.tree.mark_owned({path: state for path, state in new.items() if path in old})
        for path in reversed(emptied):
            with suppress(OSError):
                os.rmdir(f"{self._workspace}/{path}")

    def differences(
        self, steps: Iterable[PlanStep], footprints: Footprints, sources: Files
    ) -> list[str]:
        """Returns the files that the steps read, and that are not the run's sources or layers."""
        self.tree.scanner.forget()
        paths: set[str] = set()
        for area in {area for step in steps for area in self._read_by(step, footprints)}:
            ours, prefixes = self._read(area), tuple(area.prefixes())
            expected = (p for each in (sources, self._written) for p in each)
            wanted = {p for p in expected if p.startswith(prefixes) and area.covers(p)}
            wanted = set(filterfalse(is_tool_cache, wanted))
            paths.update(p for p in {*ours, *wanted} if self._differs(p, ours.get(p), sources))
        return sorted(paths)

    def listing(self, footprint: StepAreas) -> Listing:
        """Returns the files that are now in a step's writes and removes."""
        return listing_of(self.tree.scanner, footprint)

    def publish(
        self,
        step: PlanStep,
        footprint: StepAreas,
        before: Listing,
        parents: Sequence[str],
        outputs: Mapping[str, str],
        secrets: Secrets,
    ) -> Sequence[str]:
        """Stores an attempt's outputs, and returns the layers that later steps build on."""
        if not (footprint.writes.places or footprint.removes.places or len(parents) > 1):
            return parents
        after = self.listing(footprint)
        work = written_between(before, after, footprint)
        self.tree.mark_owned(work)
        kept = {p: s for p, s in after.files.items() if p not in work and self.tree.owns(p, s)}
        replaced = {p: s for p, s in before.files.items() if p in work or p not in after.files}
        for path, state in after.files.items():
            if path in work or path in kept or state == states.DETOUR:
                self._upload(path, state, secrets)
        is_open = any("pending" in each for access in ACCESSES for each in step.effects[access])
        others = [p for p in after.files if p not in work and p not in kept]
        names = [*others, *replaced, *filter(states.is_link, replaced.values())]
        if name := secrets.name_in("\0".join(names)):
            raise InputError(f'the name of a file in its "writes" holds the secret {quote(name)}')
        layer = Layer(step.id, parents, outputs if is_open else {}, work, kept, replaced, others)
        self._note(layer, footprint)
        self._layers.add(digest := put_layer(self._store, layer))
        return [digest]

    def _take_in(self, plan: Plan, layer: Layer) -> StepAreas:
        resolve = Bindings(layer.outputs, self._parameters, {}).value
        footprint = Footprints(plan, resolve).of(plan.step(layer.step))
        for path, state in {**layer.work, **layer.kept, **layer.replaced}.items():
            if not footprint.changes(path, states.is_folder(state)):
                raise InputError(f"{quote(path)} is not in the writes of step {quote(layer.step)}")
        self._note(layer, footprint)
        return footprint

    def _note(self, layer: Layer, footprint: StepAreas) -> None:
        for path, state in layer.kept.items():
            self._written.setdefault(path, state)
        self._written |= dict.fromkeys(layer.replaced) | dict(layer.work)
        self._others.update(layer.others)
        if footprint.writes.places or footprint.removes.places:
            self._footprints.append(footprint)

    def _changes(
        self, paths: Iterable[str], present: Files, forced: set[str]
    ) -> tuple[Files, Files, list[str]]:
        """Returns what to replace, with what, and what is in the way. Earlier runs' files go."""
        unknown = present.keys() - self._written.keys() - self._others
        stale = (path for path in unknown if self.tree.owns(path, present[path]))
        old: dict[str, str] = {}
        new: dict[str, str] = {}
        obstacles: list[str] = []
        for path in sorted({*paths, *stale}):
            state, wanted = present.get(path), self._written.get(path)
            if state and wanted and portable(state) == portable(wanted):
                continue
            if state and not (path in forced or self.tree.owns(path, state)):
                obstacles.append(path)
            elif not obstacles or not path.startswith(tuple(f"{each}/" for each in obstacles)):
                old |= {path: state} if state else {}
                new |= {path: wanted} if wanted else {}
        return old, new, obstacles

    def _differs(self, path: str, state: str | None, sources: Files) -> bool:
        """Whether a reader sees something else at this path than it should."""
        if path not in self._written and portable(state) == portable(sources.get(path)):
            return False
        real = os.path.relpath(os.path.realpath(f"{self._workspace}/{path}"), self._workspace)
        if real in self._written or path in self._written:
            wanted = self._written.get(real, self._written.get(path))
            if wanted and not states.is_file(wanted):
                return not os.path.lexists(f"{self._workspace}/{path}")
            return portable(state) != portable(wanted)
        # What the starting machine has in the writes of an earlier step is left from another run.
        return state is not None or not self.is_output(path)

    def _upload(self, path: str, state: str, secrets: Secrets) -> None:
        file = f"{self._workspace}/{path}"
        if state in (states.SPECIAL, states.UNREADABLE, states.DETOUR):
            kind = "a link that its writes go through" if state == states.DETOUR else "unreadable"
            raise InputError(f"{quote(path)} is {kind}, so no other machine can have it")
        name = secrets.name_in(path) or (states.is_link(state) and secrets.name_in(state))
        if name := name or (states.is_file(state) and secrets.name_in_file(chunks_of(file))):
            raise InputError(
                f"it wrote the secret {quote(name)} to {quote(path)}, and what a step writes "
                'goes to the store; take that file out of "writes"'
            )
        if states.is_file(state):
            self._store.put_file(file, states.content_of(state))

    def _read_by(self, step: PlanStep, footprints: Footprints) -> list[Area]:
        areas = (footprints.of(step).reads, *footprints.of_code(step, self._workspace))
        return [area for area in areas if area.places]

    def _read(self, area: Area) -> dict[str, str]:
        """Returns the files of an area. Empty directories and tools' caches do not count."""
        files = self.tree.scanner.read(area).files
        return {p: s for p, s in files.items() if not (states.is_folder(s) or is_tool_cache(p))}
