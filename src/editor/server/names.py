"""The names of steps, variables and secrets: where each is declared and used."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...diagnostics import Edit, InputError
from ...manifest.placeholders import NAME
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
    at: Span  # a whole Scalar, or the name inside a placeholder
    declares: bool = False


def mentions(workflow: Workflow) -> list[Mention]:
    """Returns every mention in the order of the text, once however many aliases lead to it."""
    by_start: dict[tuple[str, int], Mention] = {}
    for each in (*_declarations(workflow), *_uses(workflow)):
        by_start.setdefault((each.namespace, each.at.start), each)
    return sorted(by_start.values(), key=lambda each: each.at.start)


def _declarations(workflow: Workflow) -> Iterator[Mention]:
    manifest = workflow.manifest
    for namespace, fields in manifest.declared.items():
        for name, (key, _) in fields.node.entries.items() if fields.node else ():
            yield Mention(namespace, name, key, declares=True)
    yield from (Mention("steps", s.id.text, s.id, declares=True) for s in manifest.steps if s.id)


def _uses(workflow: Workflow) -> Iterator[Mention]:
    for step, texts, templates in workflow.graph.templated:
        yield from (Mention("steps", entry.text, entry) for entry in step.needs)
        for node in (node for _, node in texts if node.text in templates):
            for namespace, name, opening, _ in templates[node.text].references:
                start = node.text.index(".", opening) + 1
                yield Mention(namespace, name, locate(node, start, start + len(name)))


def mention_at(all_mentions: list[Mention], offset: int) -> Mention | None:
    """Returns the mention at the offset, or in the placeholder around it, or None."""
    for each in all_mentions:
        if each.at.start <= offset <= each.at.end:
            return each
    return next((each for each in all_mentions if offset in _placeholder_offsets(each)), None)


def _placeholder_offsets(mention: Mention) -> range:
    text, at = mention.at.source.text, mention.at
    if isinstance(at, Scalar):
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
            f'a placeholder cannot hold {quote(new)}: use letters, digits, "_" and "-", and begin '
            'with a letter or "_"'
        )
    return [Edit(at, as_yaml(new) if isinstance(at, Scalar) else new) for _, _, at, _ in same]
