"""Finds where a name is declared and used, and renames it."""

import os
import re
from collections.abc import Iterator

from ..diagnostics import Edit, InputError
from ..diagnostics.source import Span, decode
from ..diagnostics.wording import quote
from ..manifest.placeholders import NAME
from ..pipeline.names import Mention, Names
from ..project.files import read_file
from ..providers import catalogue
from ..providers.catalogue import Provider
from ..providers.shape import CATALOGUE
from ..syntax.shapes.loader import load
from ..syntax.yaml.edits import as_yaml
from ..syntax.yaml.nodes import Scalar
from .analysis import DocumentContext

_BUILTIN_PATH = os.path.join(os.path.dirname(catalogue.__file__), "builtin.yaml")


def mention_at(names: Names, offset: int) -> Mention | None:
    """Returns the mention at the offset, or in the placeholder around it, or None."""
    for each in names.mentions:
        if each.at.start <= offset <= each.at.end:
            return each
    for each in (each for each in names.mentions if each.in_placeholder):
        text, at = each.at.source.text, each.at
        if text.rfind("${{", 0, at.start) <= offset < text.find("}}", at.end) + 2:
            return each
    return None


def occurrences(names: Names, namespace: str, name: str) -> list[Mention]:
    """Returns the declarations and uses of one name."""
    return [each for each in names.mentions if (each.namespace, each.name) == (namespace, name)]


def rename(names: Names, mention: Mention, new: str) -> list[Edit]:
    """Returns the edits. Raises InputError if the new name would break the manifest."""
    namespace, old, noun = mention.namespace, mention.name, mention.namespace.removesuffix("s")
    names.require_renamable(old, new)
    spans = [each.at for each in occurrences(names, namespace, old)]
    if not new:
        raise InputError(f"a {noun} needs a name")
    if new != old and any(each.declares for each in occurrences(names, namespace, new)):
        raise InputError(f"there is a {noun} {quote(new)} already")
    if not re.fullmatch(NAME, new) and not all(isinstance(at, Scalar) for at in spans):
        raise InputError(
            f'a reference cannot hold {quote(new)}: use letters, digits, "_" and "-", and begin '
            'with a letter or "_"'
        )
    return [Edit(at, as_yaml(new) if isinstance(at, Scalar) else new) for at in spans]


def provider_targets(
    names: Names, context: DocumentContext, offset: int
) -> Iterator[tuple[str, Span]]:
    """Yields where the provider at the offset is declared, or all its versions if none matches."""
    for step, provider in names.providers:
        if (uses := step.uses) and uses.name.start <= offset <= uses.name.end:
            versions = [provider] if provider else context.catalogue.named(uses.by, uses.name.text)
            for each in versions:
                yield from _declaration(each, context)
            return


def _declaration(provider: Provider, context: DocumentContext) -> Iterator[tuple[str, Span]]:
    """Yields the path of the provider's catalogue, and the span of its name there."""
    if provider.builtin:
        path, text = _BUILTIN_PATH, decode(read_file(_BUILTIN_PATH))
    else:
        path, text, *_ = next(f for f in reversed(context.files) if provider in f.providers)
    key = "name" if provider.by == "provider" else "module"
    wanted = [provider.name, provider.version, provider.capability or ""]
    for entry in load(text, path, "catalogue", CATALOGUE).fields.records("providers"):
        if [entry.text(key), entry.text("version"), entry.text("capability")] == wanted:
            yield path, entry.written(key)
