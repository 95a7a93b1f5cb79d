"""The fixes for habits. Each one preserves the entry's meaning, or else no fix is offered."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from ...diagnostics import Edit, Fix
from ...diagnostics.wording import quote
from ...syntax.yaml.edits import as_yaml, uncut_end
from ...syntax.yaml.nodes import Entry, Mapping, Node, Scalar, Sequence, text_of, to_data

PROVIDER_AT_VERSION = r"([\w.-]+)@([\w.-]+)"
_SUCCEEDED = {"condition": "service_completed_successfully"}
_BRANCH = r"\w[\w./-]*"
# In `only`, these name kinds of pipeline.
_GITLAB_KEYWORDS = """
    api branches chat external external_pull_requests merge_requests pipelines pushes schedules
    tags triggers web
"""
_FULL_REF = r"github\.ref"
_SHORT_REF = r"github\.ref_name|\$CI_COMMIT_BRANCH|\$CI_COMMIT_REF_NAME"
_COMPARISONS = [
    pattern
    for subject, prefix in ((_FULL_REF, "refs/heads/"), (_SHORT_REF, ""))
    for name in [rf"""(['"]){prefix}(?P<branch>{_BRANCH})\1"""]
    for pattern in (rf"(?:{subject})\s*==\s*{name}", rf"{name}\s*==\s*(?:{subject})")
]


class Use(NamedTuple):
    """An entry that may be a habit, with the mapping that has it."""

    parent: Mapping
    key: Scalar
    value: Node


# Returns a fix that rewrites the entry with the named field, or None if that is impossible.
Rewrite: TypeAlias = Callable[[Use, str], Fix | None]


def renamed(*kinds: type[Node], safe: bool = False) -> Rewrite:
    """Returns a rewrite of the key alone, for a value of these kinds. The value may be masked."""

    def rewrite(use: Use, field: str) -> Fix | None:
        if not isinstance(use.value, kinds) or field in use.parent.entries:
            return None
        return Fix(f"replace with {quote(field)}", safe, (Edit(use.key, field),))

    return rewrite


def removed(use: Use, field: str) -> Fix | None:
    """Returns an unsafe fix that deletes the entry."""
    edit = _removal(use)
    return edit and Fix("remove it", False, (edit,))


def to_when(read: Callable[[Node], list[str] | None]) -> Rewrite:
    """Returns a rewrite to the branches that `read` finds in the value."""

    def rewrite(use: Use, field: str) -> Fix | None:
        branches = read(use.value)
        if not branches:
            return None
        may_be_tag = any(re.match(r"v\d", name) for name in branches)  # as other systems allow
        return _replaced(use, field, f"{{branch: {_list(branches)}}}", safe=not may_be_tag)

    return rewrite


def to_attempts(use: Use, field: str) -> Fix | None:
    """Converts retries to attempts. Dropping GitLab's `when` or `exit_codes` is unsafe."""
    value = use.value
    retries = _whole_number(value.get("max") if isinstance(value, Mapping) else value)
    safe = not isinstance(value, Mapping) or len(value.entries) == 1
    return None if retries is None else _replaced(use, field, str(retries + 1), safe)


def to_timeout(use: Use, field: str) -> Fix | None:
    minutes = _whole_number(use.value)
    return _replaced(use, field, f"{minutes}m") if minutes else None


def to_optional(use: Use, field: str) -> Fix | None:
    is_flag = use.value.kind == "boolean"
    return renamed(Scalar, safe=True)(use, field) if is_flag else None


def to_run(use: Use, field: str) -> Fix | None:
    """Renames the key to `run`, unless it lists commands: those would become arguments."""
    if use.parent.entries.keys() & {"uses", "call"}:
        return None
    kinds = (Scalar, Sequence) if use.key.text == "command" else (Scalar,)
    return renamed(*kinds, safe=use.key.text == "script")(use, field)


def to_each(use: Use, field: str) -> Fix | None:
    """Rewrites a matrix that has one list of texts, and nothing else."""
    node = use.value
    while isinstance(node, Mapping) and len(node.entries) == 1:
        ((_, node),) = node.entries.values()
    items = _texts(node.items) if isinstance(node, Sequence) else None
    return _replaced(use, field, _list(items), safe=False) if items else None


def to_metadata(use: Use, field: str) -> Fix | None:
    name = text_of(use.value)
    return _replaced(use, field, f"{{name: {as_yaml(name)}}}") if name else None


def to_uses(use: Use, field: str) -> Fix | None:
    """Rewrites `go@1`. A version is compared as text, so to drop the `v` of `v1` is a guess."""
    match = re.fullmatch(PROVIDER_AT_VERSION, text_of(use.value) or "")
    assert match is not None
    version = re.sub(r"^v(?=\d)", "", match[2])
    text = f'{{provider: {as_yaml(match[1])}, version: "{version}"}}'
    return _replaced(use, field, text, safe=version == match[2])


def to_needs(use: Use, field: str) -> Fix | None:
    """Rewrites ids, GitLab's `{job: id}` and Compose's mapping, and merges them into `needs`."""
    names, safe = _needed(use.value)
    if not names:
        return None
    safe = safe and use.key.text not in ("dependencies", "requires")  # They have other meanings.
    if field == use.key.text or field not in use.parent.entries:
        return _replaced(use, field, _list(names), safe)
    needs, removal = use.parent.entries[field][1], _removal(use)
    if not isinstance(needs, Sequence) or needs.via or removal is None:
        return None
    present = _texts(needs.items)
    if present is None:
        return None
    merged = _replaced(
        Use(use.parent, *use.parent.entries[field]), field, _list([*present, *names]), safe
    )
    if merged is None:
        return None
    safe = merged.safe and "#" not in removal.at.written
    return Fix(f"merge it into {quote(field)}", safe, (*merged.edits, removal))


def to_steps(use: Use, field: str) -> Fix | None:
    """Converts a mapping of steps by id into a list. No edit touches a step's values."""
    steps, is_ours = use.value, use.key.text == field
    if not is_ours and field in use.parent.entries:
        return None
    edits = [] if is_ours else [Edit(use.key, field)]
    if isinstance(steps, Mapping) and not steps.via and not steps.merge:
        for entry in steps.all_entries():
            if (edit := _as_item(entry, steps.flow)) is None:
                return None
            edits.append(edit)
        if steps.flow:
            if not steps.written.startswith("{"):
                return None
            edits.append(Edit(steps.part(steps.start, steps.start + 1), "["))
            edits.append(Edit(steps.part(steps.end - 1, steps.end), "]"))
    elif not isinstance(steps, Sequence):
        return None
    return Fix(f"write {quote(field)} as a list", is_ours, tuple(edits))


def _as_item(entry: Entry, in_flow: bool) -> Edit | None:
    """Returns the edit that turns a step's key into its `id`, or None if the layout is unusual."""
    key, step = entry
    if not isinstance(step, Mapping) or step.via or "id" in step.entries or not step.entries:
        return None
    text, id_entry = key.source.text, f"id: {as_yaml(key.text)}"
    if step.flow:
        opener = re.compile(r" *:\s*\{").match(text, key.end)
        dash = "" if in_flow else "- "
        return opener and Edit(key.part(key.start, opener.end()), f"{dash}{{{id_entry}, ")
    colon = re.compile(r" *:(?=[ \t]*[#\r\n])").match(text, key.end)
    indent = key.source.position(step.start)[1] - key.source.position(key.start)[1]
    if colon is None or indent < 2:
        return None
    return Edit(key.part(key.start, colon.end()), "-".ljust(indent) + id_entry)


def _needed(node: Node) -> tuple[list[str] | None, bool]:
    """Returns the step ids in a value, and whether `needs` can express all of the value."""
    if isinstance(node, Mapping):
        options = [to_data(value) for _, value in node.entries.values()]
        if not all(isinstance(each, dict) for each in options):
            return None, False
        return list(node.entries), all(each == _SUCCEEDED for each in options)
    if isinstance(node, Scalar):
        return re.findall(r"[^\s,]+", text_of(node) or ""), not re.search(r"[\s,]", node.text)
    jobs = [item for item in node.items if isinstance(item, Mapping)]
    if any(job.entries.keys() - {"job", "artifacts", "optional"} for job in jobs):
        return None, False  # such as a job of another project
    names = _texts(item.get("job") if isinstance(item, Mapping) else item for item in node.items)
    return names, all(len(job.entries) == 1 for job in jobs)


def _replaced(use: Use, field: str, text: str, safe: bool = True) -> Fix | None:
    """Returns a fix that replaces the entry. It is unsafe if a comment would be lost."""
    parent, key, value = use
    if not _is_replaceable(use) or (field != key.text and field in parent.entries):
        return None
    entry = key.part(key.start, value.end)
    title = f"replace with {quote(field)}" if field != key.text else f"rewrite {quote(field)}"
    return Fix(title, safe and "#" not in entry.written, (Edit(entry, f"{field}: {text}"),))


def _removal(use: Use) -> Edit | None:
    """Returns the edit that deletes an entry that has a neighbour."""
    parent, key, value = use
    if not _is_replaceable(use) or parent.merge or parent.repeated:
        return None
    entries = list(parent.entries.values())
    index = list(parent.entries).index(key.text)
    if index == 0:
        return Edit(key.part(key.start, entries[1][0].start), "")
    if parent.flow:
        return Edit(key.part(entries[index - 1][1].use.end, value.end), "")
    source = key.source
    above = source.line_around(source.line_around(key.start)[0] - 1)[1]
    return Edit(key.part(above, source.line_around(value.end - 1)[1]), "")


def _is_replaceable(use: Use) -> bool:
    """Whether the entry is one contiguous piece of text, with no alias or anchor in it."""
    parent, key, value = use
    if value.via or (parent.flow and uncut_end(value) > value.end):  # as in `{only: a, b}`
        return False
    rest = key.part(key.end, value.end).written
    return rest.lstrip(" ").startswith(":") and not re.search(r"[\s\[{,]&[^\s&]", rest)


def _texts(nodes: Iterable[Node | None]) -> list[str] | None:
    """Returns the nodes' texts, or None if any node is not text or is an alias."""
    texts = [(node and not node.via and text_of(node)) or "" for node in nodes]
    return texts if all(texts) else None


def _whole_number(node: Node | None) -> int | None:
    text = text_of(node) or ""
    return int(text) if re.fullmatch(r"0|[1-9][0-9]{0,8}", text) else None


def _list(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(as_yaml, dict.fromkeys(texts)))}]"


def listed_branches(only: Node) -> list[str] | None:
    """Returns the branches of GitLab's `only`, or None if it has a keyword, pattern or filter."""
    if isinstance(only, Mapping) and list(only.entries) == ["refs"]:
        only = only.entries["refs"][1]
    names = [text_of(item) or "" for item in (only.items if isinstance(only, Sequence) else [only])]
    keywords = _GITLAB_KEYWORDS.split()
    plain = all(re.fullmatch(_BRANCH, name) and name not in keywords for name in names)
    return names if plain and names else None


def compared_branches(condition: Node | None) -> list[str] | None:
    """Returns the branches of an `if`, or None unless it is comparisons joined by `||`."""
    text = (text_of(condition) or "").strip()
    if text.startswith("${{") and text.endswith("}}"):
        text = text[3:-2]
    names = []
    for term in map(str.strip, text.split("||")):
        match = next(filter(None, (re.fullmatch(each, term) for each in _COMPARISONS)), None)
        if match is None:
            return None
        names.append(match["branch"])
    return names


def ruled_branches(rules: Node) -> list[str] | None:
    """Returns the branches of GitLab's `rules`, or None if a rule does more than allow some."""
    items = rules.items if isinstance(rules, Sequence) else []
    names = []
    for rule in items:
        if not isinstance(rule, Mapping):
            return None
        others = {key: text_of(value) for key, (_, value) in rule.entries.items() if key != "if"}
        if rule is items[-1] and others == {"when": "never"} and "if" not in rule.entries:
            break  # That is what happens anyway when no rule matches.
        branches = compared_branches(rule.get("if"))
        if branches is None or others not in ({}, {"when": "on_success"}):
            return None
        names += branches
    return names or None
