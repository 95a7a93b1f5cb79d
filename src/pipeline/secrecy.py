"""Finds the text of a manifest that may be a password. When in doubt, it is."""

import re
from collections.abc import Iterator

from ..manifest.diagnostics.structure import UnknownFieldError
from ..manifest.fields import URL_PASSWORD
from ..manifest.nodes import Entry, Mapping, Node, Scalar, Sequence, scalars_in
from ..manifest.offsets import body_start, locate
from ..manifest.placeholders import PLACEHOLDER
from ..manifest.source import Regions, Source
from ..providers.field import Field
from .compilation import Compilation
from .secrecy_unread import Stretch, in_unread_text


def find_hidden(compilation: Compilation) -> Regions:
    document = compilation.document
    hidden = list(in_unread_text(document.source, document.end, compilation.catalogue))
    if document.root:
        hidden += _Search(compilation).through(document.root)
    whole = Regions(hidden)
    if "${{" not in document.source.text:
        return whole
    return Regions(part for span in whole.spans for part in _literal(document.source, *span))


def _literal(source: Source, start: int, end: int) -> Iterator[Stretch]:
    """A placeholder is no password, so it stays in view."""
    for found in PLACEHOLDER.finditer(source.text, start, end):
        yield start, found.start()
        start = found.end()
    yield start, end


class _Search:
    def __init__(self, compilation: Compilation) -> None:
        self._secret_names = compilation.catalogue.secret_names
        self._public: set[int] = set()  # the ids of nodes in declared fields that are not secret
        self._hidden: list[Stretch] = []
        self._seen: set[tuple[int, int]] = set()
        # A key that the format does not know may hold anything, unless it is a harmless slip.
        self._strange = {
            each.at.start
            for each in compilation.unmasked
            if isinstance(each, UnknownFieldError)
            and each.belongs_in is None
            and each.suggestion in (None, "with", "secrets", "fromEnv")
        }
        self._variables: dict[str, Node] = {}
        if workflow := compilation.workflow:
            self._variables = dict(workflow.manifest.variables.values)
            for step, provider in zip(workflow.manifest.steps, workflow.providers, strict=True):
                if provider:
                    for name, (_, value) in step.arguments.items():
                        self._clear(value, provider.arguments.child(name), name)

    def _clear(self, node: Node, field: Field | None, name: str, free: bool = False) -> None:
        """`free` says that the schema takes any content here."""
        if field and field.secret:
            for found in (m for each in scalars_in(node) for m in PLACEHOLDER.finditer(each.text)):
                if found[1] == "variables" and found[2] in self._variables:
                    self._hide(self._variables[found[2]])
        elif field or (free and name not in self._secret_names):
            self._public.add(id(node))
            if isinstance(node, Sequence):
                for index, item in enumerate(node.items):
                    self._clear(item, field and field.child(index), "", free=True)
            elif isinstance(node, Mapping):
                for key, (_, value) in node.entries.items():
                    self._clear(value, field and field.child(key), key, not (field and field.names))

    def through(self, node: Node, in_with: bool = False) -> list[Stretch]:
        if in_with and id(node) not in self._public:
            self._hide(node)
        elif isinstance(node, Sequence):
            for item in node.items:
                self.through(item, in_with)
        elif isinstance(node, Mapping):
            for entry in node.all_entries():
                self._entry(entry, node, in_with)
        elif "@" in node.text:
            self._hide_url_password(node)
        return self._hidden

    def _hide_url_password(self, node: Scalar) -> None:
        url = re.search(URL_PASSWORD, node.text)
        if url and ("//" in url.group() or (node.path and node.path[1] == "repo")):
            at = locate(node, *url.span(1))
            self._hidden.append((at.start, at.end))

    def _entry(self, entry: Entry, parent: Mapping, in_with: bool) -> None:
        key, value = entry
        if in_with:
            self._hide_bare_key(entry)
            self.through(value, in_with)
        elif key.text == "with" and isinstance(value, Mapping):
            self._public.add(id(value))
            self.through(value, in_with=True)
        elif key.text == "secrets" and not (parent.path and parent.path[1] == "policies"):
            self._declarations(value)
        elif key.text == "with" or key.text in self._secret_names or key.start in self._strange:
            self._hide_bare_key(entry)
            self._hide(value)
        else:
            self.through(value)

    def _declarations(self, secrets: Node) -> None:
        if not isinstance(secrets, Mapping):
            return self._hide(secrets)
        for _, declaration in secrets.all_entries():
            if not isinstance(declaration, Mapping):
                self._hide(declaration)
                continue
            for entry in declaration.all_entries():
                if entry[0].text != "fromEnv" or not isinstance(entry[1], Scalar):
                    self._hide_bare_key(entry)
                    self._hide(entry[1])
        return None

    def _hide(self, node: Node) -> None:
        if isinstance(node, Scalar):
            closing = node.style in ("'", '"')
            self._hidden.append((body_start(node), node.end - closing))
        elif (node.start, node.end) not in self._seen:
            self._seen.add((node.start, node.end))
            for item in node.items if isinstance(node, Sequence) else ():
                self._hide(item)
            for entry in node.all_entries() if isinstance(node, Mapping) else ():
                self._hide_bare_key(entry)
                self._hide(entry[1])

    def _hide_bare_key(self, entry: Entry) -> None:
        """A key without a colon may be `creds:hunter2`, or what follows a comma in a password."""
        key, value = entry
        text = key.source.text
        if value.start == value.end and not value.via and ":" not in text[key.end : value.end]:
            self._hidden.append((max(key.start, text.find(":", key.start, key.end) + 1), key.end))
