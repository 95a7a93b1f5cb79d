"""Tells a manifest, or a plan, from other files. It may be broken."""

import os
import re
from typing import cast

from ..manifest.shipwright import API_VERSION, KIND, WORKFLOW
from ..shapes.declarations import Record
from ..yaml.reader import decode

_USUAL_PATH = r"[/\\]\.shipwright[/\\]workflow\.ya?ml$"
_OTHER_SYSTEM = r"""apiVersion["']?[ \t]*:[ \t]*["']?(\{\{|(?!shipwright\.dev/)[\w.-]+/v\d)"""
_TEMPLATE = r"""(?m)^(apiVersion:)?[ \t"']*\{\{"""
_SPEC_KEYS = cast(Record, WORKFLOW.fields["spec"]).fields.keys()

_MARKER_OR_COMMENT = r"(?m)^(([<=>|])\2{6}|//).*"
_PLAN_START = '{"formatVersion":'
_PLAN_MARKS = {"formatVersion", "digest", "waves"}
_PLAN_HEAD = 200_000  # bytes, which hold two of the marks in any order of keys


def is_yaml(path: str) -> bool:
    return path.lower().endswith((".yaml", ".yml"))


def is_workflow(path: str, content: bytes) -> bool:
    """Whether the file is meant as one, even if it cannot be read."""
    if re.search(_USUAL_PATH, os.path.normcase(os.path.abspath(path))):
        return True
    # Without its NULs, UTF-16 that lacks its mark is recognised, and can then be refused.
    text = decode(content).replace("\0", "")
    if re.search(r"(?m)^apiVersion: shipwright\.dev/v1\r?$", text):
        return True
    return any(map(_resembles_workflow, re.split(r"(?m)^---(?!\S)", text)))


def _resembles_workflow(document: str) -> bool:
    """Whether its version, its kind and its steps say so, where any one may be wrong."""
    lowered = document.lower()
    unclaimed = "workflow" in lowered and not re.search(_OTHER_SYSTEM, document)
    # One slip leaves a half of the group's name whole. Most YAML is not read further.
    named = "shipw" in lowered or "ight.dev" in lowered
    if not (unclaimed or named or re.search(r"""capability["']?[ \t]*:""", document)):
        return False
    from .outline import ITEM, outline

    entries: set[str] = set()  # the top-level ones, as letters alone
    keys: dict[tuple[str, ...], set[str]] = {(): set(), ("spec",): set()}
    step_keys = keys["spec", "steps", ITEM] = keys["steps", ITEM] = set()
    for path, text, is_key in outline(document):
        if is_key and path in keys:
            keys[path].add(text)
        if len(path) <= 1 and path != (ITEM,):
            if path and not is_key and text == API_VERSION:
                return True
            entries.add(re.sub("[^a-z]", "", "".join((*path, text)).lower())[:40])

    has_kind = _has_close("kind" + KIND.lower(), entries)
    has_steps = bool(step_keys & {"id", "capability", "uses", "needs"})
    if _has_close("apiversionshipwright", {entry[:20] for entry in entries}):
        return has_kind or has_steps or ("kind" not in keys[()] and API_VERSION in document)
    if step_keys >= {"capability", "uses"}:
        return not re.search(_TEMPLATE, document)
    nothing_foreign = keys[()] <= WORKFLOW.fields.keys() and keys["spec",] <= _SPEC_KEYS
    return unclaimed and has_kind and (has_steps or ("metadata" in keys[()] and nothing_foreign))


def _has_close(wanted: str, entries: set[str]) -> bool:
    from difflib import get_close_matches

    return bool(get_close_matches(wanted, entries, cutoff=0.9))


def is_plan(content: bytes) -> bool:
    """Whether the file is one, or was before it was cut off, edited or merged."""
    from .outline import outline

    # A cut may go through a character.
    text = decode(content[:_PLAN_HEAD]).removesuffix("\ufffd")
    text = re.sub(_MARKER_OR_COMMENT, "", text).strip()
    if not text.startswith(("{", '"')):
        return False
    if _PLAN_START.startswith("".join(text.split())):
        return True
    keys = {scalar.text for scalar in outline(text) if scalar.is_key and not scalar.path}
    if keys & {"apiVersion", "spec"}:
        return False
    cut_early = keys - {"name"} == {"formatVersion"} and not _is_json(text)
    return cut_early or len(keys & _PLAN_MARKS) >= 2


def _is_json(text: str) -> bool:
    import json

    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
