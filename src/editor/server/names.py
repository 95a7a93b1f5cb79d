"""The names of steps, variables, parameters and secrets: where each is declared and used."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...diagnostics import Edit, InputError
from ...manifest.conditions import parse_condition
from ...manifest.model import Step
from ...manifest.placeholders import NAME
from ...pipeline.format import Format
from ...pipeline.stage4_graph import Graph
from ...pipeline.workflow import Workflow
from ...text.source import Span
from ...text.wording import quote
from ...yaml.edits import as_yaml
from ...yaml.nodes import Scalar
from ...yaml.offsets import locate


class Mention(NamedTuple):
    """A declaration or a use of a name."""

    namespace: str  # as in a placeholder
    name: str
    at: Span  # a whole Scalar, or the name inside a placeholder, a key of `when` or `id[item]`
    declares: bool = False
    in_placeholder: bool = False


def mentions(workflow: Workflow, format: Format) -> list[Mention]:
    """Returns every mention in the order of the text, once however many aliases lead to it."""
    by_start: dict[tuple[str, int], Mention] = {}
    for each in (*_declarations(workflow), *_uses(workflow, format)):
        by_start.setdefault((each.namespace, each.at.start), each)
    return sorted(by_start.values(), key=lambda each: each.at.start)


def _declarations(workflow: Workflow) -> Iterator[Mention]:
    manifest = workflow.manifest
    for namespace, fields in manifest.declared.items():
        for name, (key, _) in fields.node.entries.items() if fields.node else ():
            yield Mention(namespace, name, key, declares=True)
    yield from (Mention("steps", s.id.text, s.id, declares=True) for s in manifest.steps if s.id)


def _uses(workflow: Workflow, format: Format) -> Iterator[Mention]:
    graph = workflow.graph
    for step, texts, templates in (graph.templated[index] for index in graph.written()):
        yield from (_step_mention(graph, entry, entry.text, 0) for entry in step.needs)
        if format.engine_rules.conditions == "all":
            yield from _in_conditions(graph, step)
        for node in (node for _, node in texts if node.text in templates):
            for namespace, name, opening, _ in templates[node.text].references:
                if name:
                    start = node.text.index(".", opening) + 1
                    at = locate(node, start, start + len(name))
                    yield Mention(namespace, name, at, in_placeholder=True)


def _in_conditions(graph: Graph, step: Step) -> Iterator[Mention]:
    when = step.fields.within("when").node
    for key, _ in when.entries.values() if when else ():
        condition, start = parse_condition(key.text), key.text.find(".") + 1
        if condition and condition.subject == "parameter":
            yield Mention("parameters", condition.name, locate(key, start, len(key.text)))
        elif condition and condition.subject != "branch":
            yield _step_mention(graph, key, condition.name, start)


def _step_mention(graph: Graph, node: Scalar, name: str, start: int) -> Mention:
    """Returns the mention at `start` of a scalar's text. In `id[item]`, it is the id."""
    if name in graph.indexes:
        name = graph.steps[graph.indexes[name]].step_id or name
    is_whole = name == node.text
    return Mention("steps", name, node if is_whole else locate(node, start, start + len(name)))


def mention_at(all_mentions: list[Mention], offset: int) -> Mention | None:
    """Returns the mention at the offset, or in the placeholder around it, or None."""
    for each in all_mentions:
        if each.at.start <= offset <= each.at.end:
            return each
    return next((each for each in all_mentions if offset in _placeholder_offsets(each)), None)


def _placeholder_offsets(mention: Mention) -> range:
    text, at = mention.at.source.text, mention.at
    if not mention.in_placeholder:
        return range(0)
    return range(text.rfind("${{", 0, at.start), text.find("}}", at.end) + 2)


def occurrences(all_mentions: list[Mention], mention: Mention) -> list[Mention]:
    return [each for each in all_mentions if each[:2] == mention[:2]]


def rename(all_mentions: list[Mention], mention: Mention, new: str) -> list[Edit]:
    """Returns the edits. Raises InputError if the new name would break the manifest."""
    noun, same = mention.namespace.removesuffix("s"), occurrences(all_mentions, mention)
    if not new:
        raise InputError(f"a {noun} needs a name")
    if new != mention.name and any(
        e.declares and e[:2] == (mention.namespace, new) for e in all_mentions
    ):
        raise InputError(f"there is a {noun} {quote(new)} already")
    if not re.fullmatch(NAME, new) and not all(isinstance(each.at, Scalar) for each in same):
        raise InputError(
            f'a reference cannot hold {quote(new)}: use letters, digits, "_" and "-", and begin '
            'with a letter or "_"'
        )
    return [
        Edit(at, as_yaml(new) if isinstance(at, Scalar) else new) for at in (e.at for e in same)
    ]
