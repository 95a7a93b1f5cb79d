"""Reads a catalogue file, and reports every error in it."""

import re
from collections.abc import Container, Iterator
from functools import cache

from ..diagnostics import CatalogueError, Diagnostic
from ..diagnostics.limits import FINDING_LIMIT
from ..diagnostics.source import Span
from ..diagnostics.spelling import Speller
from ..manifest.passwords import judge_passwords, written_in
from ..syntax.shapes.loader import load
from ..syntax.shapes.validated import Fields
from ..syntax.yaml.nodes import Document, Mapping, Node, Scalar, scalars_in, walk
from .catalogue import Catalogue, Provider, builtin_catalogue, schema_of
from .entry_checks import check_entry
from .schema.defaults import DefaultChecker
from .schema.mistakes import keyword_speller
from .schema.patterns import Budget, Matcher, OverBudgetError
from .shape import CATALOGUE

_COPIED_TO_PLANS = {"name", "module", "version", "effects", "run", "env"}
_WORD = re.compile(r"[\w-]+")
_KEY_OR_ANCHOR = re.compile(r"""(?:([\w-]++)["']?[ \t]*+[:=]?|&[\w-]++)[ \t]*+""")
_LINE = re.compile(r"([ \t]*+)([^\r\n]*+)(?:\r\n?|\n|\Z)")


def catalogue_from_text(text: bytes | str, *, name: str = "providers.yaml") -> Catalogue:
    """Returns the built-in providers plus those in a catalogue's text. Raises CatalogueError.

    `name` is the file name that diagnostics show.
    """
    return Catalogue([*builtin_catalogue(), *read_catalogue(text, name)])


def read_catalogue(content: bytes | str, name: str) -> list[Provider]:
    """Returns the providers that a catalogue's text declares. Raises CatalogueError."""
    loaded = load(content, name, "catalogue", CATALOGUE)
    document, diagnostics = loaded.document, list[Diagnostic]()
    entries = loaded.fields.records("providers")
    seen: set[tuple[str, ...]] = set()
    defaults, speller = DefaultChecker(Matcher(Budget())), keyword_speller()
    schemas = []
    for entry in entries:
        schemas.append(schema := schema_of(entry))
        try:
            diagnostics += check_entry(entry, schema, seen, defaults, speller)
        except OverBudgetError as error:
            diagnostics.append(error.limit.exceeded(entry.written("with")))
            break
        if len(diagnostics) > FINDING_LIMIT.maximum:
            break
    written = (parts for e in entries for node in _planned_texts(e) for parts in written_in(node))
    passwords, errors = judge_passwords(document, written)
    if loaded.diagnostics or diagnostics or errors:
        hidden = [*_hidden_defaults(document, defaults.public), *(p.parts[0] for p in passwords)]
        raise CatalogueError(loaded.mistakes(diagnostics + errors, hidden))
    return list(map(Provider.from_entry, entries, schemas))


def _planned_texts(entry: Fields) -> Iterator[Scalar]:
    """Yields the scalars of an entry that may be copied into a plan."""
    nodes = [entry.written(name) for name in entry.values.keys() & _COPIED_TO_PLANS]
    for each in walk(entry.written("with")) if "with" in entry.values else ():
        names_fields = each.path and each.path[1] == "properties"
        if isinstance(each, Mapping) and not names_fields and (default := each.get("default")):
            nodes.append(default)
    for node in nodes:
        yield from scalars_in(node)


def _hidden_defaults(document: Document, public: Container[tuple[int, int]]) -> Iterator[Span]:
    """Yields the spans of the defaults, if the catalogue marks any field as secret.

    Typos of `default` and `x-secret` count too. An invalid schema does not reliably say which
    defaults are secret, so all are masked except those in `public`.
    """
    source = document.source
    # It must not give up in a large file, as a typo that it misses would show a secret.
    closest = cache(Speller(("default", "x-secret"), max_words=None).closest)

    def meant(word: str) -> str | None:
        word = word.lower()
        return "x-secret" if "secret" in word else word if word == "default" else closest(word)

    if "x-secret" not in map(meant, set(_WORD.findall(source.text))):
        return
    nodes: Iterator[Node] = walk(document.root) if document.root else iter(())
    for mapping in (node for node in nodes if isinstance(node, Mapping)):
        for key, value in mapping.all_entries():
            word = _WORD.match(key.text)
            if word and meant(word[0]) == "default":
                if (value.start, value.end) not in public:
                    yield value
                if word[0] != key.text:  # as in `{default:hunter2}`
                    yield key.part(key.start + word.end() + 1, key.end)
    end = 0
    for match in _KEY_OR_ANCHOR.finditer(source.text, document.end):
        if match.start() >= end and (not match[1] or meant(match[1]) == "default"):
            for start, end in _value_lines(source.text, match.start(), match.end()):
                yield Span(source, start, end, None, None)


def _value_lines(text: str, key_start: int, start: int) -> Iterator[tuple[int, int]]:
    """Yields the first line and the continuation lines of a value that failed to parse."""
    line_start = max(text.rfind(ending, 0, key_start) for ending in "\r\n") + 1
    lines = _LINE.finditer(text, line_start)
    first = next(lines)
    yield start, first.end(2)
    indent = len(first[1])
    value = text[start : first.end(2)]
    unclosed = sum(map(value.count, "[{")) - sum(map(value.count, "]}"))
    for line in (line for line in lines if line[2]):
        is_inside = len(line[1]) + line[2].startswith("- ") > indent
        if not is_inside and value and unclosed <= 0:
            return
        value = line[2]
        unclosed += sum(map(value.count, "[{")) - sum(map(value.count, "]}"))
        yield line.span(2)
