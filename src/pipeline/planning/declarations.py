"""Works out the paths that a step reads, writes and removes, from its provider and `with`."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, product
from math import prod
from typing import NamedTuple, cast

from ...diagnostics import Diagnostic, Excerpt
from ...diagnostics.source import Span
from ...manifest.capabilities import ACCESSES, Access
from ...manifest.codes.planning import InvalidEffectsError
from ...manifest.model import ManifestStep
from ...plan.effects.path_patterns import (
    ANYWHERE,
    PathPattern,
    PatternKind,
    inside,
    is_exclusion,
    looks_like_glob,
    parse_pattern,
)
from ...plan.json_types import OnOverlap
from ...providers.actions import Command
from ...providers.catalogue import EffectForm, Provider
from ...providers.filling import WITH_PLACEHOLDER, as_text, fill
from ...providers.values import Pending, Secret, Value, Waiting
from ...syntax.yaml.nodes import Scalar, descend

_MAX_COMBINATIONS = 1_000


class _Declaration(NamedTuple):
    """A path pattern after substitution, before it is normalised and checked."""

    form: PatternKind
    text: str | None  # None if it is not known before the run
    at: Span | None = None  # the value in the step that it comes from
    quoted: str | None = None  # for messages: the text with only that value substituted
    pending: Waiting | None = None


def on_overlap(step: ManifestStep, provider: Provider | None) -> OnOverlap:
    inherited = provider.effects.get("onOverlap") if provider else None
    return cast(OnOverlap, step.fields.text("onOverlap") or inherited or "serialize")


def path_patterns_of(
    step: ManifestStep,
    provider: Provider | None,
    values: Mapping[str, Value],
    command: Command | None,
) -> tuple[dict[Access, list[PathPattern]], list[Diagnostic]]:
    """Returns the step's path patterns by access. One outside the workspace is an error."""
    diagnostics: list[Diagnostic] = []
    places: dict[Access, list[PathPattern]] = {access: [] for access in ACCESSES}
    written: dict[tuple[str, bool], Span | None] = {}
    folder = command.origin.folder if command and command.origin else "."
    # An error in a path that comes from the provider alone points at the provider's name.
    default_at = step.uses.name if step.uses else step.node
    for access in ACCESSES:
        listed: set[tuple[PatternKind, str, Waiting | None]] = set()
        inherited = _inherited(provider.effects.get(access, ()) if provider else (), step, values)
        own = _own(command.paths.get(access, ()) if command else ())
        was_exclusion = False
        for form, text, origin, quoted, pending in chain(inherited, own):
            place = ANYWHERE if text is None else parse_pattern(form, text)
            if pending and command:  # Only a step with a command resolves paths at run time.
                is_inside = parse_pattern("glob", pending.sketch)
                place = ANYWHERE._replace(pending=pending) if is_inside else None
                quoted = quoted or pending.sketch
            if place is None:
                at = origin or default_at
                facts = (step.step_id, Excerpt(quoted or text or "", at))
                diagnostics.append(InvalidEffectsError(*facts, "outside", at=at))
                continue
            identity = (place.text.casefold(), place.form == "glob")
            if text is not None and not is_exclusion(text):
                if access == "writes":
                    written[identity] = origin
                elif access == "removes" and identity in written:
                    at = origin or written[identity] or default_at
                    facts = (step.step_id, Excerpt(quoted or place.text, at))
                    diagnostics.append(InvalidEffectsError(*facts, "contradiction", at=at))
            # After an exclusion, a repeated entry matters again. A pending path may be one.
            if is_exclusion(place.text) != was_exclusion or place.pending:
                listed.clear()
            was_exclusion = is_exclusion(place.text)
            if (key := (place.form, place.text, place.pending)) not in listed:
                listed.add(key)
                places[access].append(place if folder == "." else inside(folder, place))
    return places, diagnostics


def _own(entries: Iterable[tuple[Scalar, Value]]) -> Iterator[_Declaration]:
    """Yields the paths in the step's own `reads`, `writes` or `removes`."""
    for node, value in entries:
        if isinstance(value, Waiting):
            yield _Declaration("glob", None, node, node.text, value)
        elif value and isinstance(value, str):
            yield _Declaration("glob" if looks_like_glob(value) else "path", value, node)


def _inherited(
    entries: Iterable[Mapping[EffectForm, str]], step: ManifestStep, values: Mapping[str, Value]
) -> Iterator[_Declaration]:
    """Yields the paths that the step's provider declares, given the step's `with`."""
    for entry in entries:
        [(form, text)] = entry.items()
        if form != "field":
            names = WITH_PLACEHOLDER.findall(text)
            yield from _filled(form, text, {name: _items(step, values, name) for name in names})
            continue
        for at, item in _items(step, values, text):
            if isinstance(item, Pending):
                yield _Declaration(
                    "glob", None, at, pending=item if isinstance(item, Waiting) else None
                )
            elif item and isinstance(item, str):
                yield _Declaration("glob" if looks_like_glob(item) else "path", item, at)


def _items(step: ManifestStep, values: Mapping[str, Value], name: str) -> list[tuple[Span, Value]]:
    """Returns the sound scalars of a field of `with`. A default stands at the provider's name."""
    assert step.uses is not None
    value, is_given = values.get(name), name in step.arguments
    return [
        (descend(step.node, ["with", name, index]) if is_given else step.uses.name, item)
        for index, item in enumerate(value if isinstance(value, list) else [value])
        if isinstance(item, str | int | float | Secret | Waiting)
    ]


def _filled(
    form: PatternKind, template: str, fields: Mapping[str, list[tuple[Span, Value]]]
) -> Iterator[_Declaration]:
    """Yields the template with each combination of its fields' values: none if one is absent."""
    sizes = list(map(len, fields.values()))
    unknown = any(isinstance(item, Pending) for items in fields.values() for _, item in items)
    is_too_many = prod(sizes) > max([_MAX_COMBINATIONS, *sizes])
    if (unknown or is_too_many) and is_exclusion(template):
        return
    if is_too_many:
        yield _Declaration("glob", None)
        return
    for combination in product(*fields.values()):
        chosen = dict(zip(fields, combination, strict=True))
        if unknown:
            text = fill(template, {name: item for name, (_, item) in chosen.items()})[0]
            pending = Waiting((text,)) if isinstance(text, str) else text  # It may be fully known.
            yield _Declaration(
                "glob", None, pending=pending if isinstance(pending, Waiting) else None
            )
        elif (declaration := _substituted(form, template, chosen)).text:
            yield declaration


def _substituted(
    form: PatternKind, template: str, chosen: Mapping[str, tuple[Span, Value]]
) -> _Declaration:
    """Returns the template filled in with one value for each of its fields."""
    texts = {name: as_text(item) for name, (_, item) in chosen.items()}
    text = WITH_PLACEHOLDER.sub(lambda match: texts[match[1]], template)
    if not texts:
        return _Declaration(form, text)
    # As in a `field`, a value can bring a glob or a `!`. Inside other text, a `!` is literal.
    if is_exclusion(text) and not is_exclusion(template) and text not in texts.values():
        text = f"./{text}"
    if form != "glob" and any(map(looks_like_glob, texts.values())):
        text += "/**" if form == "tree" else ""
        form = "glob"
    suspects = (name for name, value in texts.items() if parse_pattern(form, value) is None)
    blamed = next(chain(suspects, texts))
    # Only the value that a diagnostic points at can be masked.
    quoted = WITH_PLACEHOLDER.sub(lambda m: texts[blamed] if m[1] == blamed else m[0], template)
    return _Declaration(form, text, chosen[blamed][0], quoted if len(texts) > 1 else None)
