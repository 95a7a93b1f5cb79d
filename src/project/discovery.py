"""Finds the workflows among a project's YAML files."""

import os
import re
from collections.abc import Callable, Iterator

from ..manifest.fields import API_VERSION, KIND
from ..manifest.nodes import Mapping, text_of
from ..manifest.reader import decode, read

_GROUP = "shipwright.dev/"
_SKIPPED = frozenset([".git", "node_modules", ".venv", "venv"])
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_VALUE = r"""["']?[ \t]*:[ \t]*["']?([\w./-]+)["']?[ \t]*(?=[,}#\r\n]|\Z)"""


def is_yaml(path: str) -> bool:
    return path.lower().endswith((".yaml", ".yml"))


def yaml_files(
    folder: str, excluded: Callable[[str], bool], on_error: Callable[[OSError], None]
) -> Iterator[str]:
    """Links to folders are not followed, so they cannot loop."""
    for parent, folders, files in os.walk(folder, onerror=on_error):
        if parent != folder and any(
            mark in files or mark in folders for mark in _ENVIRONMENT_MARKS
        ):
            folders.clear()
            continue
        folders[:] = sorted(
            name
            for name in folders
            if name not in _SKIPPED and not excluded(os.path.join(parent, name))
        )
        for path in (os.path.join(parent, name) for name in sorted(files) if is_yaml(name)):
            if os.path.isfile(path) and not excluded(path):
                yield path


def is_workflow(path: str, content: bytes) -> bool:
    """Whether the file is meant as one, even if it cannot be read."""
    if re.search(r"[/\\]\.shipwright[/\\]workflow\.ya?ml$", os.path.abspath(path)):
        return True
    # Without its NULs, UTF-16 that lacks its mark is recognised, and can then be refused.
    text = decode(content).replace("\0", "")
    if _GROUP not in text:
        return False
    if re.search(r"(?m)^apiVersion: shipwright\.dev/v1\r?$", text):
        return True
    document = read(content, path)[0]
    values = _top_level(text) if document.end < len(text) else {}
    if isinstance(document.root, Mapping):
        values |= {key.text: text_of(value) or "" for key, value in document.root.all_entries()}
    other_version = values.get("apiVersion", "").startswith(_GROUP) and values.get("kind") == KIND
    return other_version or API_VERSION in values.values()


def _top_level(text: str) -> dict[str, str]:
    """For text that does not parse: the least indented entries, or a JSON file's first ones."""
    lines = [line for line in text.splitlines() if re.match(r"""\s*+\{?\s*+["']?\w""", line)]
    least = min((len(line) - len(line.lstrip(" ")) for line in lines), default=0)
    values: dict[str, str] = {}
    for line in lines:
        if line[least] == "{":
            values |= re.findall(rf"\b([\w-]{{1,64}}){_VALUE}", line[least + 1 :].partition("{")[0])
        elif found := re.match(rf"""\t?["']?([\w-]+){_VALUE}""", line[least:]):
            values[found[1]] = found[2]
    return values
