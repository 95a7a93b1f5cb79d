"""Minimal edits of YAML text, which preserve its comments and formatting."""

import re
from collections.abc import Iterable

from ...diagnostics import Edit, Fix
from ...diagnostics.source import Span, splice
from ...diagnostics.wording import printable, quote
from .nodes import Mapping, Node, Scalar, Sequence, is_null
from .scalars import read_plain

_GAP = r"(?:\s|#.*+)*+"  # white space and comments
_FLOW_SCALAR = (
    r""""(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'"""
    r"|(?:\$\{\{[^{}]*\}\}|[^\s,:\[\]{}]|:(?=[^\s,\[\]{}])|\s++(?=[^,:#\[\]{}]))++"
)
_LONE_KEY = rf"{_GAP},{_GAP}(?:{_FLOW_SCALAR})(?={_GAP}[,}}])"


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Returns the edited text. Edits may not overlap; insertions at one offset keep their order."""
    in_order = sorted(edits, key=lambda edit: (edit.at.start, edit.at.end))
    return splice(text, ((at.start, at.end, new) for at, new in in_order))


def as_yaml(text: str) -> str:
    """Returns the text as a scalar that means the same in any context, and to any YAML reader."""
    plain = re.fullmatch(r"[A-Za-z_][\w./-]*", text, re.ASCII) and read_plain(text) == text
    if plain:
        return text
    escaped = printable(text.replace("\\", "\\\\").replace('"', '\\"'))
    return f'"{escaped}"'


def put_in_quotes(plain: Span) -> Edit:
    text = plain.written
    if '"' in text or "\\" in text:
        return Edit(plain, "'" + text.replace("'", "''") + "'")
    return Edit(plain, f'"{text}"')


def guess(at: Span, suggestion: str | None) -> Fix | None:
    """Returns an unsafe fix that replaces a scalar, or part of one, with the suggestion."""
    if suggestion is None:
        return None
    text = as_yaml(suggestion) if isinstance(at, Scalar) else suggestion
    return Fix(f"replace with {quote(suggestion)}", False, (Edit(at, text),))


def uncut_end(value: Span) -> int:
    """Returns the end of a mapping's value, including any items that commas split off.

    In `{branch: main, dev}`, YAML reads `dev` as a key without a value.
    """
    match = re.compile(f"(?:{_LONE_KEY})*+").match(value.source.text, value.end)
    return match.end() if match else value.end


def make_list(node: Node) -> Fix | None:
    """Returns a fix that wraps a value in a list. It is unsafe if the text may be several items."""
    if not isinstance(node, Scalar) or not node.text or node.style in ("|", ">") or node.tag:
        return None
    if node.path and isinstance(node.path[1], str) and (end := uncut_end(node)) > node.end:
        items = node.part(node.start, end)
        return Fix("make it a list", False, (Edit(items, f"[{items.written}]"),))
    item, words = node.written, re.split(r"[\s,]+", node.text.strip(" ,"))
    if "," in node.text or (len(words) > 1 and not node.style and "${{" not in node.text):
        return Fix("make it a list", False, (Edit(node, f"[{', '.join(map(as_yaml, words))}]"),))
    if not node.style and re.search(r"[\[\]{}?:]", item):
        item = put_in_quotes(node).text
    return Fix("make it a list", item[0] != "-", (Edit(node, f"[{item}]"),))


def split_item(item: Scalar, names: list[str]) -> Fix | None:
    """Returns an unsafe fix that splits a list item, or None if the layout is unusual."""
    if item.via or item.style in ("|", ">"):
        return None
    texts, prefix = list(map(as_yaml, names)), _line_prefix(item)
    following = item.source.text[item.end : item.end + 99]
    if item.path and isinstance(item.path[1], str):
        text = f"[{', '.join(texts)}]"
    elif prefix.strip() == "-":
        text = f"{item.source.newline}{prefix}".join(texts)
    elif prefix.rstrip()[-1:] in ("[", ",") or re.match(r"\s*[,\]]", following):
        text = ", ".join(texts)
    else:
        return None
    return Fix("make each name an entry", False, (Edit(item, text),))


def add_to_list(owner: Mapping, name: str, item: str, before: str) -> Edit | None:
    """Adds an item to the list under `name`. A new entry goes in front of the key `before`."""
    text = as_yaml(item)
    if name not in owner.entries:
        return add_entry(owner, f"{name}: [{text}]", before)
    key, value = owner.entries[name]
    if key.via or value.via:
        return None
    if isinstance(value, Sequence):
        return _append(value, text)
    if not is_null(value) or (isinstance(value, Scalar) and value.tag):
        return None
    if value.end > value.start:
        return Edit(value, f"[{text}]")
    # Replacing the colon, not inserting after it, keeps two such edits from both applying.
    colon = key.part(key.end, value.end)
    return Edit(colon, f"{colon.written} [{text}]") if colon.written.strip() == ":" else None


def add_entry(owner: Mapping, entry: str, before: str) -> Edit | None:
    own = [key for key, _ in owner.entries.values() if not key.via]
    if owner.via or not own:
        return None
    key = next((key for key in own if key.text == before), own[-1])
    if owner.flow:
        return Edit(key, f"{entry}, {key.written}")
    prefix = _line_prefix(key)
    if prefix.strip(" -"):
        return None
    return Edit(key, f"{entry}{key.source.newline}{' ' * len(prefix)}{key.written}")


def _append(items: Sequence, text: str) -> Edit:
    if not items.items:
        return Edit(items.part(items.start, items.start + 1), f"[{text}")
    end = items.items[-1].use.end
    if items.flow:
        return Edit(items.part(end, end), f", {text}")
    end = items.source.line_around(end)[1]
    indent = " " * len(_line_prefix(items))
    return Edit(items.part(end, end), f"{items.source.newline}{indent}- {text}")


def remove_item(items: Sequence, index: int) -> tuple[Edit, ...]:
    """Removes any item but the first, and keeps comments. Empty if the layout is unusual."""
    previous, item = items.items[index - 1].use, items.items[index].use
    text = items.source.text
    if items.flow:
        gap = text[previous.end : item.start]
        if gap.strip() == ",":
            return (Edit(items.part(previous.end, item.end), ""),)
        comma = re.fullmatch(f"{_GAP}(,){_GAP}", gap)
        if comma is None:
            return ()
        at = previous.end + comma.start(1)
        return Edit(items.part(at, at + 1), ""), Edit(items.part(item.start, item.end), "")
    start, end = items.source.line_around(item.start)
    if text[start : item.start].strip() != "-" or item.end > end:
        return ()
    if comment := text[item.end : end].lstrip():
        return (Edit(items.part(text.index("-", start), end - len(comment)), ""),)
    return (Edit(items.part(items.source.line_around(start - 1)[1], end), ""),)


def _line_prefix(at: Span) -> str:
    """Returns the text before the span on its line."""
    return at.source.text[at.source.line_around(at.start)[0] : at.start]
