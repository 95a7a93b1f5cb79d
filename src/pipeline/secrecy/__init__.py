"""Finds the text to mask in reports. Any text not known to be harmless may be a password.

In parsed YAML the search goes by key, even if the key is misplaced.
"""

import re
from collections.abc import Iterable, Iterator
from collections.abc import Mapping as Table
from functools import cache

from ... import dag
from ...diagnostics.secrecy import MASK
from ...diagnostics.secrecy.names import sounds_secret
from ...diagnostics.secrecy.sources import Masks
from ...diagnostics.secrecy.urls import password_spans
from ...diagnostics.source import Path, Regions, Source
from ...diagnostics.spelling import Speller
from ...manifest.conditions import parse_condition
from ...manifest.fields import ENVIRONMENT_NAME
from ...manifest.passwords import Password, written_in
from ...manifest.placeholders import PLACEHOLDER
from ...providers.catalogue import Catalogue, Provider
from ...providers.schema.field import Field
from ...syntax.shapes.declarations import Record
from ...syntax.yaml.comments import IGNORE_COMMENT
from ...syntax.yaml.nodes import Document, Entry, Mapping, Node, Scalar, Sequence, is_null, walk
from ...syntax.yaml.offsets import locate
from ...syntax.yaml.scalars import BOOLEAN_WORDS
from .keys import Vocabulary, hidden_in_unparsed, vocabulary_of

_FREE_NAMES = ("labels", "matrix", "permissions")  # user-chosen keys, with no secret values
_SECTIONS = ("spec", "variables", "secrets", "execution", "steps", "environments", "policies")
_FIRST_WORD = re.compile(r"\s*([\w.-]*)[\s:=]*")
_COLON = re.compile(r"[ \t]*(:?)(?:[ \t]+\*[\w-]+(?=[\s,\]}]|$))?")
_LAST_COMMENT = re.compile(r"[ \t,\]}]*#[^\r\n]*")
_COMMENT_LINE = re.compile(r"[ \t]*(?:\r?\n|\r)+([ \t]*)#[^\r\n]*")
_FLAG = "|".join([*BOOLEAN_WORDS, "[Tt]rue|TRUE|[Ff]alse|FALSE|null|~"])
# These cannot be passwords, so they stay visible inside a masked region.
_VISIBLE = rf"{PLACEHOLDER.pattern}|{IGNORE_COMMENT}|[\r\n]+"
_LEADING_FLAG = rf"[ \t]*(?:{_FLAG})(?=[ \t]+#|[ \t,\]}}]*\Z)"
_MARGIN = " \t\"',{}[]"


def find_masks(
    document: Document,
    catalogue: Catalogue,
    providers: Table[int, Provider],
    passwords: Iterable[Password],
    shape: Record,
) -> Masks:
    """Returns the parts of the text to mask. `providers` is keyed by `id(step.node)`."""
    source, vocabulary = document.source, vocabulary_of(catalogue, shape)
    search = _MaskSearch(source, vocabulary, providers)
    if document.root:
        search.run(document.root, passwords)
    entries = Regions([*search.entries, *hidden_in_unparsed(source.text, document.end, vocabulary)])
    pieces = [piece for span in entries.spans for piece in _pieces(source.text, *span)]
    return Masks(source, [*pieces, *search.passwords], search.readers, search.names, search.paths)


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yields the pieces of a region to mask, without the quotes and spaces around each."""
    if flag := re.compile(_LEADING_FLAG).match(text, start, end):
        start = flag.end()
    in_view = (each.span() for each in re.compile(_VISIBLE).finditer(text, start, end))
    for stop, restart in (*in_view, (end, end)):
        piece = text[start:stop]
        if piece.strip(_MARGIN + "|>-"):
            yield stop - len(piece.lstrip(_MARGIN)), start + len(piece.rstrip(_MARGIN))
        start = restart


class _MaskSearch:
    """One walk through a document. The attributes are its results, as `Masks` describes them."""

    def __init__(
        self, source: Source, vocabulary: Vocabulary, providers: Table[int, Provider]
    ) -> None:
        self.entries: list[tuple[int, int]] = []  # masked, except for placeholders and flags
        self.passwords: list[tuple[int, int]] = []  # hidden whole
        self.readers: list[tuple[int, int]] = []
        self.names: dict[str, str] = {}
        self.paths: set[Path] = set()
        self._source, self._vocabulary, self._providers = source, vocabulary, providers
        self._meant, self._speller = cache(vocabulary.meant), cache(Speller)
        self._variables: list[Entry] = []
        self._shown_texts: dict[int, Scalar] = {}  # those with a placeholder, by their start
        self._read_in_secret: set[str] = set()
        self._hidden_nodes: set[tuple[int, int]] = set()
        secret = "|".join(map(re.escape, sorted(vocabulary.secret)))
        self._secret_key = re.compile(rf"""(?<![\w./-])(?:{secret})["']?:[ \t]([^\r\n]*)""")

    def run(self, root: Node, passwords: Iterable[Password]) -> None:
        self.passwords += [(part.start, part.end) for each in passwords for part in each.parts]
        self._show(root)
        for comment in re.finditer(r"(?<!\S)#[^\r\n]*", self._source.text):
            self._hide_after_secret_keys(*comment.span())
        self._mask_secret_variables()

    def _show(self, node: Node, name: str = "") -> None:
        """Searches a harmless value for nested entries that must be masked."""
        if isinstance(node, Scalar):
            self._show_text(node, bare=name in ("repo", "module"))
        elif isinstance(node, Sequence):
            for item in node.items:
                self._show(item)
        elif name == "when":
            for key, value in node.all_entries():
                # A word alone is the rest of a list, as in `{branch: main, next}`.
                if not (is_null(value) and re.fullmatch(r"[\w./-]+", key.text)):
                    is_condition = isinstance(value, Sequence) or bool(parse_condition(key.text))
                    self._entry((key, value), node, is_free=is_condition)
        else:
            for entry in node.all_entries():
                self._entry(entry, node, is_free=name in _FREE_NAMES)

    def _show_text(self, node: Scalar, bare: bool = False) -> None:
        if "${{" in node.text:
            self._shown_texts[node.start] = node
            self._read_in_secret.update(_read_as_passwords(node.text))
        self.passwords += [(at.start, at.end) for (at,) in written_in(node, bare=bare)]
        if ": " in node.text:  # A lost quote or a wrong indent makes an entry a part of some text.
            self._hide_after_secret_keys(node.start, node.end)

    def _entry(self, entry: Entry, parent: Mapping, is_free: bool = False) -> None:
        name, value = self._key(entry), entry[1]
        if name in self._vocabulary.secret or (
            name == "environment" and isinstance(value, Sequence)
        ):
            self._hide(entry)
        elif name in self._vocabulary.harmless or is_free:
            self._show(value, name or "")
        elif name == "fromEnv":
            if not isinstance(value, Scalar) or not re.fullmatch(
                ENVIRONMENT_NAME.regex, value.text
            ):
                self._hide(entry)
        elif not isinstance(value, Mapping):
            self._hide(entry)
        elif name == "with" and (provider := self._providers.get(id(parent))):
            self._arguments(value, provider.arguments, is_open=False)
        elif (name in ("env", "parameters") and name in self._vocabulary.guarded) or (
            name == "with" and "call" in parent.entries and "call" in self._vocabulary.harmless
        ):
            self._named_values(value)
        elif name == "variables":
            self._variables += self._without_sections(value)
        elif name == "secrets" and not (parent.path and parent.path[1] == "policies"):
            self._declarations(value)
        else:
            self._show(value)

    def _key(self, entry: Entry) -> str | None:
        """Returns the known key that is meant, and hides what may be a value in the key itself.

        A key holds a value if a colon is missing (`{creds hunter2}`) or a password has a comma.
        """
        key, value = entry
        name = self._meant(key.text)
        if name == key.text:
            return name
        self._show_text(key)
        first = _FIRST_WORD.match(key.text)
        assert first is not None
        lead = self._meant(first[1])
        rest = self._source.text[key.end : value.end]
        has_colon = value.start != value.end or value.via or ":" in rest
        if lead in self._vocabulary.harmless or (has_colon and lead not in self._vocabulary.secret):
            return name
        shown = first.end() if lead or first.end() > first.end(1) else 0
        if shown < len(key.text):
            at = locate(key, shown, len(key.text))
            self.passwords.append((at.start, at.end))
            self.names[key.text] = key.text[:shown] + MASK
        return lead

    def _without_sections(self, declared: Mapping) -> list[Entry]:
        """Returns the declarations. A section that a wrong indent put among them is searched."""
        declarations = []
        for entry in declared.all_entries():
            if entry[0].text in _SECTIONS and not isinstance(entry[1], Scalar):
                self._entry(entry, declared)
            else:
                declarations.append(entry)
        return declarations

    def _named_values(self, node: Mapping) -> None:
        """Searches a mapping with user-chosen keys, and masks values whose key sounds secret."""
        for entry in self._without_sections(node):
            name = entry[0].text
            if self._key(entry) in self._vocabulary.secret or sounds_secret(name):
                self._hide(entry)
            else:
                self._show(entry[1])

    def _declarations(self, secrets: Mapping) -> None:
        for entry in self._without_sections(secrets):
            self._key(entry)
            if not isinstance(declaration := entry[1], Mapping):
                self._hide(entry)
                continue
            for inner in declaration.all_entries():
                if self._key(inner) == "fromEnv":
                    self._entry(inner, declaration)
                else:
                    self._hide(inner)

    def _arguments(self, node: Mapping, parent: Field | None, is_open: bool) -> None:
        """`is_open` says that the provider takes any key here."""
        for entry in node.all_entries():
            name = entry[0].text
            field = parent and parent.child(name)
            if parent and not field and not is_open:
                meant = self._speller(parent.names).one_slip_from(name)
                if meant is None or self._key(entry) in self._vocabulary.secret:
                    self._entry(entry, node)
                    continue
                field = parent.child(meant)
            self._show_text(entry[0])
            if field.secret if field else name in self._vocabulary.secret:
                self._hide(entry)
            else:
                self._argument(entry[1], field)

    def _argument(self, node: Node, field: Field | None) -> None:
        if field and (field.secret or (_is_misshapen(node, field) and _has_secret_inside(field))):
            self._hide_node(node)
            self._hide_comments(node.start, node.end)
        elif isinstance(node, Scalar):
            self._show_text(node)
        elif field and node.kind not in field.kinds:
            self._show(node)
        elif isinstance(node, Mapping):
            self._arguments(node, field, is_open=not (field and field.names))
        else:
            for index, item in enumerate(node.items):
                self._argument(item, field and field.child(index))

    def _mask_secret_variables(self) -> None:
        """A variable is harmless if a field that is shown reads it, and none that is hidden."""
        reads = [
            (match[2], node)
            for node in self._shown_texts.values()
            for match in PLACEHOLDER.finditer(node.text)
            if match[1] == "variables"
        ]
        harmless = {name for name, _ in reads} - self._read_in_secret
        for entry in self._variables:
            self._key(entry)
            if entry[0].text in harmless:
                self._show(entry[1])
            else:
                self._hide(entry)
        hidden = Regions([*self.entries, *self.passwords])
        secret = {
            key.text for key, value in self._variables if hidden.overlap(value.start, value.end)
        }
        self.readers += [(node.start, node.end) for name, node in reads if name in secret]

    def _hide(self, entry: Entry) -> None:
        """Hides from the key's colon to the end of the entry, with tags, anchors and comments."""
        key, value = entry
        self._hide_node(value)
        colon = _COLON.match(self._source.text, key.end)
        assert colon is not None
        is_alias = value.start < key.start
        start = colon.end() if is_alias else colon.end(1)
        self.entries.append((start, end := max(start, value.end)))
        self._hide_comments(key.start, end)

    def _hide_node(self, root: Node) -> None:
        """Hides a value where it is written, which for an alias is at its anchor."""
        if root.start == root.end or (root.start, root.end) in self._hidden_nodes:
            return
        self._hidden_nodes.add((root.start, root.end))
        for node in walk(root):
            self.entries.append((node.start, node.end))
            if isinstance(node, Mapping):
                self.paths.update(key.path for key, _ in node.all_entries())
            elif isinstance(node, Scalar) and "${{" in node.text:
                self._read_in_secret.update(each[2] for each in PLACEHOLDER.finditer(node.text))

    def _hide_comments(self, start: int, end: int) -> None:
        """Hides the comment after an entry, and those below it that are indented further."""
        text = self._source.text
        comment = _LAST_COMMENT.match(text, end)
        stop = comment.end() if comment else end
        while comment := _COMMENT_LINE.match(text, stop):
            if len(comment[1]) < self._source.position(start)[1]:
                break
            stop = comment.end()
        if stop > end:
            self.entries.append((end, stop))

    def _hide_after_secret_keys(self, start: int, end: int) -> None:
        matches = self._secret_key.finditer(self._source.text, start, end)
        self.entries += [each.span(1) for each in matches]


def _is_misshapen(node: Node, field: Field) -> bool:
    return node.kind not in field.kinds or (isinstance(node, Scalar) and bool(field.names))


def _has_secret_inside(outer: Field) -> bool:
    def children(field: Field) -> Iterator[Field]:
        parts: list[str | int] = [*field.names, 0, ""]  # with any item, and any other key
        return filter(None, map(field.child, parts))

    return any(field.secret for field in dag.reachable([outer], children, set()))


def _read_as_passwords(text: str) -> Iterator[str]:
    """Yields the names of the placeholders that stand where a URL has its password."""
    passwords = Regions(password_spans(PLACEHOLDER.sub(lambda match: "x" * len(match[0]), text)))
    return (each[2] for each in PLACEHOLDER.finditer(text) if passwords.overlap(*each.span()))
