"""Detects whether a file is a workflow, a catalogue, a scenario, a plan, or another tool's.

Detection must work on broken files, or a typo would hide a file from `check`. Cheap tests of the
path and the text come first. Only if they do not decide is the file parsed, with the tolerant
reader.
"""

import os
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Literal, TypeAlias, cast

from ..diagnostics.limits import SIZE_LIMIT
from ..diagnostics.source import decode
from ..formats import FORMATS, MANIFEST_FORMATS, USUAL_NAMES
from ..manifest.fields import KIND
from ..syntax.shapes.declarations import Record
from .paths import identity, repository_root

if TYPE_CHECKING:
    from ..syntax.yaml.tolerant import RoughNode

OtherKind: TypeAlias = Literal["catalogue", "scenario", "plan"]
FileKind: TypeAlias = Literal["manifest"] | OtherKind


_VERSIONS = [each.api_version for each in MANIFEST_FORMATS]
_USUAL_ENDINGS = tuple(os.path.normcase(f"/{name}") for name in USUAL_NAMES)
_OUR_HEADER = rf"\napiVersion: (?:{'|'.join(map(re.escape, _VERSIONS))})\r?(?:\n|$)"
_OUR_GROUPS = "|".join(re.escape(version.rpartition("/")[0]) for version in _VERSIONS)
_FOREIGN_VERSION = (
    rf"""apiVersion["']?[ \t]*:[ \t]*["']?(\{{\{{|(?!(?:{_OUR_GROUPS})/)[\w.-]+/v\d)"""
)
_TEMPLATE = r"""(?m)^(apiVersion:)?[ \t"']*\{\{"""
_WORKFLOW_KEYS = {"apiVersion", "kind", "metadata", "spec", "jobs"}
_HEAD_BYTES = SIZE_LIMIT.maximum // 16  # enough to recognise a catalogue or a scenario
_STEP_KEYS = ("id", "capability", "uses", "needs")

_CONFLICT_OR_COMMENT = r"(?m)^(([<=>|])\2{6}|//).*"
_PLAN_START = '{"formatVersion":'
_PLAN_KEYS = {"formatVersion", "digest", "waves"}
_PLAN_HEAD_BYTES = 200_000  # enough to hold two of those keys, in any order


def file_kind(path: str, content: bytes, named: bool = False) -> FileKind | None:
    """Returns the file's kind, or None for another tool's file.

    `named` means that the user passed the file explicitly, so a weak resemblance is enough.
    """
    if not _has_api_version(content) and is_plan(content):
        return "plan"
    return "manifest" if is_workflow(path, content) else _kind_by_keys(content, named)


def other_kind(
    path: str, content: bytes, catalogues: Callable[[str], Iterable[str]] = lambda _: ()
) -> OtherKind | None:
    """Returns the kind of a file that the user named, or None to check it as a manifest.

    `catalogues` returns the catalogue paths configured for a path. A file listed there is one.
    """
    if _has_api_version(content):
        return None
    kind = file_kind(path, content, named=True)
    if kind is None and identity(path) in map(identity, catalogues(path)):
        return "catalogue"
    return None if kind == "manifest" else kind


def _has_api_version(content: bytes) -> bool:
    """Whether the file has an `apiVersion:` line, which our other kinds of file never have."""
    return b"\napiVersion:" in b"\n" + content


def is_workflow(path: str, content: bytes) -> bool:
    """Whether the file is meant as a workflow of any format, even if it cannot be read."""
    absolute = os.path.abspath(path)
    if os.path.normcase(absolute).endswith(_USUAL_ENDINGS):
        return True
    # Only workflows at a repository's root are run. Nested ones are templates, fixtures or copies.
    roots = (each.repository_of(absolute) for each in FORMATS)
    if any(root is not None and repository_root(root) in (root, None) for root in roots):
        return True
    # Dropping NULs lets us recognise UTF-16 without a byte order mark, and report it later.
    text = decode(content).replace("\0", "")
    # A pattern that begins with plain text is searched far faster than one that begins with "^".
    text = "\n" + text
    if re.search(_OUR_HEADER, text):
        return True
    return any(map(_resembles_workflow, re.split(r"\n---(?!\S)", text)))


def is_named_workflow(path: str, content: bytes) -> bool:
    """Whether a file that the user named is meant as a workflow, by its path or its keys."""
    return is_workflow(path, content) or any(
        each.claims_file("", decode(content)) for each in FORMATS
    )


def is_plan(content: bytes) -> bool:
    """Whether the file is a plan, even one that is truncated, edited or has a merge conflict."""
    # Truncation may split a character.
    text = decode(content[:_PLAN_HEAD_BYTES]).removesuffix("\ufffd")
    if text.lstrip()[:1].isalnum() or text.startswith(("#", "-")):  # as nearly all YAML begins
        return False
    text = re.sub(_CONFLICT_OR_COMMENT, "", text).strip()
    if not text.startswith(("{", '"')):
        return False
    if _PLAN_START.startswith("".join(text.split())):
        return True
    keys = _keys(_read_roughly(text))
    if keys & {"apiVersion", "spec"}:
        return False
    is_truncated = keys - {"name"} == {"formatVersion"} and not _is_json(text)
    return is_truncated or len(keys & _PLAN_KEYS) >= 2


def _is_json(text: str) -> bool:
    import json  # Imported here because it is slow to import and seldom needed.

    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _resembles_workflow(document: str) -> bool:
    """Whether the version, kind and steps look like a manifest's. Any one of them may be wrong."""
    lowered = document.lower()
    may_be_ours = "workflow" in lowered and not re.search(_FOREIGN_VERSION, document)
    # Rule out most YAML without parsing. One typo leaves one half of the API group's name intact.
    named = any(half in lowered for version in _VERSIONS for half in (version[:5], version[6:14]))
    if not (may_be_ours or named or re.search(r"""capability["']?[ \t]*:""", document)):
        return False

    root = _read_roughly(document)
    if any(each in value.lines for value in root.children.values() for each in _VERSIONS):
        return True
    spec, entries = root.get("spec"), _entry_letters(root)
    items = [*spec.get("steps").children.items(), *root.get("steps").children.items()]
    steps = [step for index, step in items if isinstance(index, int)]
    step_keys = {key for step in steps for key in _STEP_KEYS if key in step.children}
    has_kind = bool(_closest("kind" + KIND.lower(), entries))
    has_steps = bool(step_keys)
    prefixes = [f"apiversion{each.engine}" for each in MANIFEST_FORMATS]
    if any(_closest(prefix, {entry[: len(prefix)] for entry in entries}) for prefix in prefixes):
        has_version = any(version in document for version in _VERSIONS)
        return has_kind or has_steps or ("kind" not in root.children and has_version)
    if step_keys >= {"capability", "uses"}:
        return not re.search(_TEMPLATE, document)
    shapes = [each.shape for each in MANIFEST_FORMATS]
    spec_keys = {key for each in shapes for key in cast(Record, each.fields["spec"]).fields}
    nothing_foreign = _keys(root) <= shapes[0].fields.keys() and _keys(spec) <= spec_keys
    return (
        may_be_ours
        and has_kind
        and (has_steps or ("metadata" in root.children and nothing_foreign))
    )


def _entry_letters(root: "RoughNode") -> set[str]:
    """Returns the top-level entries as letters only, so that typos in punctuation do not matter."""
    entries = list(root.lines)
    for key in _keys(root):
        value = root.children[key]
        entries += [
            key + text for text in ("", *value.lines[:1], str(next(iter(value.children), "")))
        ]
    return {re.sub("[^a-z]", "", entry.lower())[:40] for entry in entries}


def _kind_by_keys(content: bytes, named: bool) -> Literal["catalogue", "scenario"] | None:
    """Recognises a catalogue or a scenario by its nested keys.

    If the user `named` the file, its top-level keys are enough.
    """
    from ..execution.simulation.shape import SCENARIO
    from ..providers.shape import CATALOGUE

    root = _read_roughly(decode(content[:_HEAD_BYTES]).replace("\0", "").removeprefix("\ufeff"))
    keys = _key_words(root)
    if keys & _WORKFLOW_KEYS:
        return None
    known = [*CATALOGUE.fields, *SCENARIO.fields]
    top = {match for key in keys for match in _closest(key[:40], known, 0.8)} - {"name"}
    # A missing parent key or dash moves the entries up a level.
    inner = [_key_words(node) for node in _nodes(root, depth=2)]
    has_entry = any("version" in each and each & {"capability", "run", "call"} for each in inner)
    if has_entry and (named or "providers" in top):
        return "catalogue"
    has_rule = any({"match", "outcomes"} <= each for each in inner)
    expects = _key_words(root.get("expect")) & {"run", "steps"} and keys <= SCENARIO.fields.keys()
    if (has_rule and (named or "rules" in top)) or expects or "failEach" in keys:
        return "scenario"
    if not named or not top:
        return None
    return "catalogue" if "providers" in top else "scenario"


def _key_words(node: "RoughNode") -> set[str]:
    """Returns the keys, and the first word of each line, which may be a key without its colon."""
    words = (word for line in node.lines for word in line.replace(":", " ").split()[:1])
    return {*words, *_keys(node)}


def _nodes(root: "RoughNode", depth: int) -> list["RoughNode"]:
    """Returns the nodes down to a depth. A node shared through aliases appears once."""
    nodes = {id(root.children): root}
    for _ in range(depth):
        for node in list(nodes.values()):
            nodes |= {id(child.children): child for child in node.children.values()}
    return list(nodes.values())


def _keys(node: "RoughNode") -> set[str]:
    return {key for key in node.children if isinstance(key, str)}


def _closest(word: str, candidates: Iterable[str], cutoff: float = 0.9) -> list[str]:
    from difflib import get_close_matches  # Imported here because valid files do not need it.

    return get_close_matches(word, candidates, 1, cutoff)


def _read_roughly(text: str) -> "RoughNode":
    from ..syntax.yaml.tolerant import read_roughly  # Valid files do not need it.

    return read_roughly(text)
