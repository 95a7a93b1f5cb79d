"""Stage 4: builds the dependency graph from `needs`, and checks references to outputs."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from .. import dag
from ..diagnostics import Diagnostic, Fix, Related
from ..diagnostics.source import Span
from ..diagnostics.spelling import Speller
from ..diagnostics.wording import quote
from ..manifest.capabilities import OUTPUTS, OutputKind
from ..manifest.codes.graph import (
    DuplicateStepIdError,
    InnerNeedError,
    UndeclaredDataReferenceError,
    UnknownNeedsError,
    UnknownStepReferenceError,
    joined_names,
)
from ..manifest.model import Manifest, ManifestStep, written_steps
from ..manifest.placeholders import NAME, Reference, Template, guess_reference
from ..syntax.yaml.edits import add_to_list, guess, split_item
from ..syntax.yaml.nodes import Scalar, scalars_in, value_or_key

_FIELDS_WITH_CHILDREN = ("workflow", "expand")


class Read(NamedTuple):
    """One step's use of another's output."""

    reader: int
    producer: int
    field: str
    node: Scalar
    reference: Reference

    @property
    def span(self) -> Span:
        return self.reference.span(self.node)


class Graph(NamedTuple):
    """The steps and their edges. A node is a step's index in `steps`."""

    steps: list[ManifestStep]
    written: Mapping[int, ManifestStep]  # as `written_steps` gives them
    templates: Mapping[str, Template]  # by text; text that has no placeholder has none
    indexes: dict[str, int]  # by id
    needs: dict[int, dict[int, Scalar]]  # each edge, with the entry that makes it
    reads: list[Read]
    outputs: dict[str, OutputKind]  # each id's kind of output, where that is certain
    incomplete: set[int]  # the steps that may have more edges than these
    groups: dict[str, list[int]]  # the steps of each id that has `each`

    def name(self, index: int) -> str:
        return self.steps[index].name

    def members(self, name: str) -> list[int]:
        """Returns the steps that an id stands for: one, a group's, or none."""
        return [self.indexes[name]] if name in self.indexes else self.groups.get(name, [])

    def references(self, step: ManifestStep) -> Iterator[tuple[str, Scalar, Reference]]:
        """Yields each valid placeholder of a step, with its field and its scalar."""
        for field, node in step.texts:
            if template := self.templates.get(node.text):
                for reference in template.references:
                    yield field, node, reference

    def is_surely_undefined(self, name: str, doubtful_ids: Collection[str] | None) -> bool:
        """Whether an unknown id is really undefined, and not the id of a malformed step or item."""
        stem = name.partition("[")[0]
        if any("each" in self.steps[index].unknown for index in self.members(stem)[:1]):
            return False
        return doubtful_ids is not None and name not in doubtful_ids and stem not in doubtful_ids

    def span(self, index: int) -> Span:
        """Returns what to underline for a step: its id, or else all of it."""
        step = self.steps[index]
        return (step.id or step.node).use


def build_graph(
    manifest: Manifest, templates: Mapping[str, Template]
) -> tuple[Graph, list[Diagnostic]]:
    """Returns the graph of the steps, without the edges that name no step."""
    steps = list(manifest.steps)
    graph = Graph(steps, written_steps(steps), templates, {}, {}, [], {}, set(), {})
    linker = _Linker(graph, manifest.doubtful_ids)
    diagnostics = [*linker.index_steps(), *linker.link_needs(), *linker.link_reads()]
    return graph, [*diagnostics, *_undeclared_reads(graph, linker.meant)]


class _Linker:
    """Fills in a graph. The passes must run in order, and each yields its errors."""

    def __init__(self, graph: Graph, doubtful_ids: Collection[str] | None) -> None:
        self.meant: dict[int, set[int]] = {}  # the edges that misspelt entries would make
        self._graph = graph
        self._doubtful_ids = doubtful_ids
        self._speller = Speller(step.id.text for step in graph.steps if step.id)

    def index_steps(self) -> Iterator[Diagnostic]:
        graph, indexes, groups = self._graph, self._graph.indexes, self._graph.groups
        for index, step in enumerate(graph.steps):
            if (node := step.id) is None:
                continue
            written, own = node.text, step.name
            name = written if written in indexes or written in groups else own
            taken = graph.members(name)
            if taken and graph.steps[taken[0]].fields is not step.fields:
                graph.outputs.pop(name, None)
                related = self._declaration_note(name, "first used here")
                yield DuplicateStepIdError(name, at=node, related=related)
                continue
            indexes.setdefault(own, index)
            if step.item is not None:
                groups.setdefault(written, []).append(index)
            elif capability := step.capability:
                graph.outputs[written] = OUTPUTS[capability.text]

    def link_needs(self) -> Iterator[Diagnostic]:
        graph, indexes = self._graph, self._graph.indexes
        for index, step in enumerate(graph.steps):
            edges = graph.needs[index] = {}
            unknown: dict[str, Scalar] = {}
            for entry in step.needs:
                if entry.text in indexes:
                    edges.setdefault(indexes[entry.text], entry)
                elif entry.text in graph.groups:
                    edges.update(dict.fromkeys(graph.groups[entry.text], entry))
                else:
                    unknown.setdefault(entry.text, entry)
            if unknown or "needs" in step.unknown:
                graph.incomplete.add(index)
                yield from self._unknown_needs(index, unknown.values())

    def _unknown_needs(self, index: int, entries: Iterable[Scalar]) -> Iterator[Diagnostic]:
        step, indexes = self._graph.steps[index], self._graph.indexes
        broken = step.unknown.get("needs")
        guesses = [node.text for node in scalars_in(broken)] if broken else []
        for entry in entries:
            if outer := self._parent_of(entry.text, step):
                guesses.append(outer)
                fix = guess(entry, outer)
                yield InnerNeedError(step.step_id, entry.text, outer, at=entry, fix=fix)
            elif self._graph.is_surely_undefined(entry.text, self._doubtful_ids):
                meant = self._speller.closest(entry.text, other_than=step.step_id)
                names = joined_names(
                    entry.text, meant, lambda n: n in indexes or n in self._graph.groups
                )
                guesses += names or [meant or ""]
                meant = ", ".join(names) or meant
                fix = split_item(entry, names) if names else guess(entry, meant)
                related = () if names else self._declaration_note(meant)
                yield UnknownNeedsError(
                    step.step_id, entry.text, meant, at=entry, related=related, fix=fix
                )
        self.meant[index] = {indexes[name] for name in guesses if name in indexes}

    def link_reads(self) -> Iterator[Diagnostic]:
        graph, doubtful = self._graph, self._doubtful_ids
        for index, step in enumerate(graph.steps):
            for field, node, reference in graph.references(step):
                if reference.namespace != "steps":
                    continue
                name = reference.name
                if name in graph.indexes:
                    graph.reads.append(Read(index, graph.indexes[name], field, node, reference))
                elif name not in graph.groups and graph.is_surely_undefined(name, doubtful):
                    at = reference.span(node)
                    meant = self._speller.closest(name, other_than=step.step_id)
                    meant = meant if meant and re.fullmatch(NAME, meant) else None
                    related = self._declaration_note(meant)
                    fix = guess_reference(at, "steps", meant)
                    yield UnknownStepReferenceError(
                        step.step_id, name, field, meant, at=at, related=related, fix=fix
                    )

    def _parent_of(self, name: str, referrer: ManifestStep) -> str | None:
        """Returns `api` for `api/build`, if `api` is another step with `workflow` or `expand`."""
        outer = name.partition("/")[0]
        for step in (self._graph.steps[index] for index in self._graph.members(outer)[:1]):
            if (
                step.fields is not referrer.fields
                and step.fields.values.keys() & _FIELDS_WITH_CHILDREN
            ):
                return outer
        return None

    def _declaration_note(self, name: str | None, note: str = "") -> tuple[Related, ...]:
        at = self._graph.steps[self._graph.members(name)[0]].id if name else None
        return (Related(note or f"{quote(at.text)} is declared here", at.use),) if at else ()


def _undeclared_reads(graph: Graph, meant: dict[int, set[int]]) -> Iterator[Diagnostic]:
    """Yields an error for each step whose output is read by one that does not need it."""
    missing: dict[tuple[int, int], list[Read]] = {}
    for read in graph.reads:
        if read.producer not in graph.needs[read.reader]:
            missing.setdefault((read.reader, read.producer), []).append(read)
    if not missing:
        return
    # Adding a need is safe if it creates no cycle even after all the other fixes are applied.
    wanted = {index: {*edges, *meant.get(index, ())} for index, edges in graph.needs.items()}
    for reader, producer in missing:
        wanted[reader].add(producer)
    groups = {index: group[0] for group in dag.cyclic_groups(wanted) for index in group}
    for (reader, producer), reads in missing.items():
        if "needs" not in graph.steps[reader].unknown and producer not in meant.get(reader, ()):
            yield _undeclared_read(
                graph.steps[reader], reads, groups.get(reader, -1) == groups.get(producer)
            )


def _undeclared_read(step: ManifestStep, reads: list[Read], closes_cycle: bool) -> Diagnostic:
    first, name = reads[0], reads[0].reference.name
    related = [Related("it is read here too", read.span) for read in reads[1:10]]
    if entry := step.node.entries.get("needs"):
        related.insert(0, Related(f"{quote(name)} is not here", value_or_key(entry).use))
    edit = (
        None if closes_cycle else add_to_list(step.node, "needs", name, first.field.split(".")[0])
    )
    fix = Fix(f"add {quote(name)} to needs", True, (edit,)) if edit else None
    facts = (step.step_id, name, first.field, closes_cycle)
    return UndeclaredDataReferenceError(*facts, at=first.span, related=tuple(related), fix=fix)
