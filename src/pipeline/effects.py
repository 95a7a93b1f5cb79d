"""After the stages: turns providers' declared effects into edges, conflicts and errors."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

from .. import dag
from ..manifest.conditions import companions
from ..manifest.diagnostics import Diagnostic, Related
from ..manifest.diagnostics.parse import LimitExceededError
from ..manifest.diagnostics.plan import (
    EffectsCycleError,
    InvalidEffectsError,
    OverlapForbiddenError,
)
from ..manifest.limits import MAX_OVERLAPS, MAX_TEXT_BYTES
from ..manifest.model import Step
from ..manifest.nodes import descend
from ..manifest.source import Span
from ..manifest.wording import quote
from ..plan.ordering import Ordering, order
from ..plan.places import ANYWHERE, Footprint, Place, place, shared_place
from ..providers.catalogue import Provider
from ..providers.fields import ACCESSES
from ..providers.values import Pending, Waiting
from .scheduling import Schedule
from .stage4_graph import Graph

_place = lru_cache(maxsize=256)(place)


def apply_effects(
    schedule: Schedule,
    graph: Graph,
    providers: Sequence[Provider | None],
    arguments: Sequence[dict[str, Any]],
    found: list[Diagnostic],
) -> Schedule:
    """Adds its diagnostics to `found`."""
    effects, footprints = {}, {}
    for index, (step, provider) in enumerate(zip(graph.steps, providers, strict=True)):
        if provider and provider.effects:
            places = _places(step, provider, arguments[index], found)
            policy = provider.effects["onOverlap"]
            effects[index] = {
                access: [{each.form: each.text} for each in places[access]] for access in ACCESSES
            } | {"onOverlap": policy}
            footprints[index] = Footprint(
                places["reads"], places["writes"] + places["removes"], policy
            )
    needs = {i: graph.needs[i] for i in sorted(i for wave in schedule.waves for i in wave)}
    # Where edges or conditions are unknown, an overlap may not be one.
    unsure = dag.ancestors(dag.reverse(graph.needs), graph.incomplete)
    unsure.update(i for i, step in enumerate(graph.steps) if not step.id or "when" in step.unknown)
    footprints = {i: each for i, each in footprints.items() if i in needs and i not in unsure}
    ordering = order(needs, footprints, companions([step.branches for step in graph.steps]))
    if ordering is None or _text_added(graph, ordering) > MAX_TEXT_BYTES:
        limit = ("overlaps", MAX_OVERLAPS) if ordering is None else ("text", MAX_TEXT_BYTES)
        found.append(LimitExceededError(*limit, at=_name(graph.steps[max(footprints)])))
        return schedule
    after = _grouped(ordering.serialized + ordering.reads)
    conflicts = ordering.serialized + ordering.side_by_side
    edges = {index: [*needs[index], *after.get(index, ())] for index in needs}
    waves = dag.waves(edges) if after else schedule.waves
    found += _forbidden(graph, ordering, footprints)
    if sum(map(len, waves)) < len(edges):
        found += _cycles(graph, edges, ordering, footprints)
    both_ways = _grouped(conflicts + [(other, one) for one, other in conflicts])
    return Schedule(schedule.branch, waves, effects, after, both_ways)


def _text_added(graph: Graph, ordering: Ordering) -> int:
    """Each pair puts its steps' ids into the plan once more."""
    sizes = [len(graph.name(index)) for index in graph.needs]
    return sum(sizes[one] + sizes[other] for pairs in ordering for one, other in pairs)


def _places(
    step: Step, provider: Provider, values: dict[str, Any], found: list[Diagnostic]
) -> dict[str, list[Place]]:
    places: dict[str, list[Place]] = {}
    written: dict[tuple[str, bool], list[str | int] | None] = {}
    for access in ACCESSES:
        distinct: dict[Place, None] = {}
        for form, text, origin in _declarations(provider.effects[access], values):
            each = ANYWHERE if isinstance(text, Waiting) else _place(form, text)
            if each is None:
                at = _origin(step, origin)
                found.append(InvalidEffectsError(step.step_id, text, "outside", at=at))
                continue
            identity = (each.text.casefold(), each.form == "glob")
            if access == "writes" and each is not ANYWHERE:
                written[identity] = origin
            elif access == "removes" and each is not ANYWHERE and identity in written:
                at = _origin(step, origin or written[identity])
                found.append(InvalidEffectsError(step.step_id, each.text, "contradiction", at=at))
            distinct[each] = None
        places[access] = list(distinct)
    return places


def _declarations(
    declared: list[dict[str, str]], values: dict[str, Any]
) -> Iterator[tuple[str, str, list[str | int] | None]]:
    """Each form and text, with the path in `with` that it comes from, if any."""
    for each in declared:
        [(form, text)] = each.items()
        if form != "field":
            yield form, text, None
            continue
        value = values.get(text)
        for index, item in enumerate(value if isinstance(value, list) else [value]):
            if isinstance(item, Waiting) or (
                type(item) is not Pending and item and isinstance(item, str)
            ):
                yield form, item, [text, index]


def _origin(step: Step, path: list[str | int] | None) -> Span:
    assert step.uses is not None
    given = path and path[0] in step.arguments
    return descend(step.node, ["with", *(path or ())]) if given else step.uses.name


def _name(step: Step) -> Span:
    return (step.id or step.node).use


def _grouped(pairs: list[tuple[int, int]]) -> dict[int, list[int]]:
    grouped: dict[int, list[int]] = {}
    for one, other in sorted(pairs):
        grouped.setdefault(one, []).append(other)
    return grouped


def _forbidden(
    graph: Graph, ordering: Ordering, footprints: dict[int, Footprint]
) -> Iterator[Diagnostic]:
    for later, earlier in ordering.forbidden:
        path = shared_place(footprints[later].writes, footprints[earlier].writes)
        related = (Related("this step writes it too", _name(graph.steps[earlier])),)
        at = _name(graph.steps[later])
        yield OverlapForbiddenError(
            graph.name(later), graph.name(earlier), path, at=at, related=related
        )


def _cycles(
    graph: Graph, edges: dict[int, list[int]], ordering: Ordering, footprints: dict[int, Footprint]
) -> Iterator[Diagnostic]:
    groups = dag.cyclic_groups(edges)
    group_of = {index: group[0] for group in groups for index in group}
    closing = {
        group_of[reader]: (reader, writer)
        for reader, writer in reversed(ordering.reads)
        if group_of.get(reader, -1) == group_of.get(writer)
    }
    for group, blocked in zip(groups, dag.blocked_by(edges, groups), strict=True):
        reader, writer = closing[group[0]]
        chain = [reader, *dag.shortest_path(edges, writer, reader, within=group)]
        path = shared_place(footprints[reader].reads, footprints[writer].writes)
        related = tuple(_link(graph, *edge) for edge in pairwise(chain[1:]))
        steps, waiting, names = (tuple(map(graph.name, each)) for each in (group, blocked, chain))
        at = _name(graph.steps[reader])
        yield EffectsCycleError(steps, waiting, names, path, at=at, related=related)


def _link(graph: Graph, one: int, other: int) -> Related:
    first, second = quote(graph.name(one)), quote(graph.name(other))
    if other in graph.needs[one]:
        return Related(f"{first} needs {second}", graph.needs[one][other].use)
    return Related(f"{first} goes after {second}, as their paths overlap", _name(graph.steps[one]))
