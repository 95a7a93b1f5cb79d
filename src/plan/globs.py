"""Whether two globs may match one file, judged from their text alone.

Doubt always means overlap: a `Shape` matches at least what its glob does, and an `Exclusion` at
most. All text here is tidy and case-folded.
"""

import re
from fnmatch import fnmatchcase
from glob import escape
from typing import NamedTuple, TypeAlias

_MAX_ALTERNATIVES = 64
_MAX_NAMES = 32
_MAX_LENGTH = 1024
_BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}")
_WILDCARDS = re.compile(r"(?:[@+!]\(|[*?\[{(])(?:.*[*?\[\]{}()])?", re.DOTALL)
_EXTENSION = re.compile(r"\0.*\.[^\W\d]", re.DOTALL)
_GAP = "\0"  # stands in a name for all from its first wildcard to its last

# A pattern of fnmatch, or `**`, for each name.
Exclusion: TypeAlias = tuple[str, ...]


class Name(NamedTuple):
    """How a file's name is known to start and, backwards, to end. A `/` closes a whole name."""

    start: str
    end: str


class Shape(NamedTuple):
    names: tuple[str, ...]  # with gaps, or `**`
    root: str  # what the path of each match starts with, given a final `/`
    lead: tuple[Name, ...]  # the names before any `**`
    file: Name | None  # the last name, if it is like `*.py`; any other may be a folder's
    dotted: tuple[Name, ...]  # the folders that are named like files
    depth: int  # the fewest names in a match
    deep: bool  # whether a match can have more


def nested(one: str, other: str) -> bool:
    """Whether one text starts with the other."""
    return one.startswith(other) or other.startswith(one)


def meet(one: Shape, other: Shape) -> bool:
    """Whether a file may match both."""
    if not nested(one.root, other.root) or not all(map(_alike, one.lead, other.lead)):
        return False
    for ours, theirs in ((one, other), (other, one)):
        if ours.file and any(_alike(ours.file, folder) for folder in theirs.dotted):
            return True
    return (
        (not one.file or not other.file or _alike(one.file, other.file))
        and (one.deep or other.depth <= one.depth)
        and (other.deep or one.depth <= other.depth)
    )


def covers(exclusion: Exclusion, shape: Shape) -> bool:
    """Whether the exclusion is sure to match each match of the shape, or a folder above it."""
    names, reached = shape.names, [0]
    for pattern in exclusion:
        if pattern == "**":
            reached = list(range(reached[0], len(names) + 1))
            continue
        reached = [
            index + 1
            for index in reached
            if index < len(names) and names[index] != "**" and fnmatchcase(names[index], pattern)
        ]
        if not reached:
            return False
    return True


def path_shape(path: str) -> Shape:
    """The shape of a file, or of a folder with all that is in it."""
    names = path.split("/", _MAX_NAMES)[:_MAX_NAMES] if path else []
    return _shape(names, root=path and f"{path}/")


def glob_shapes(glob: str) -> list[Shape]:
    """A shape for each alternative of the glob's braces."""
    alternatives = _alternatives(glob)
    if alternatives is None:
        literal = "" if ".." in glob else re.split(r"[*?\[{(]", glob, maxsplit=1)[0]
        return [path_shape(literal.rpartition("/")[0])]
    return [_glob_shape(names) for names in alternatives]


def path_exclusion(path: str) -> Exclusion:
    return tuple(map(escape, path.split("/")))


def glob_exclusions(glob: str) -> list[Exclusion]:
    """The alternatives of the glob that have no wildcards but `*` and `**`."""
    return [
        # `*/**` leaves the files that `*` matches.
        (*names[:-1], "*") if names[-1] == "**" and "*" in "".join(names[-2:-1]) else tuple(names)
        for names in _alternatives(glob) or ()
        if names and not re.search(r"[?\[{(]", "".join(names))
    ]


def _alternatives(glob: str) -> list[list[str]] | None:
    """The names of each alternative. None if there are too many, or one leaves its folder."""
    if len(glob) > _MAX_LENGTH:
        return None
    most = min(len(glob) // 4 + 1, _MAX_ALTERNATIVES)  # so that the work keeps to the input's size
    pending, expanded = [glob], list[list[str]]()
    while pending:
        if len(pending) + len(expanded) > most:
            return None
        text = pending.pop()
        if match := _BRACES.search(text):
            before, after = text[: match.start()], text[match.end() :]
            pending += (before + choice + after for choice in match[1].split(","))
            continue
        names = [name for name in text.split("/") if name not in ("", ".")]
        if len(names) > _MAX_NAMES or ".." in names or not all(map(_balanced, names)):
            return None
        expanded.append(names)
    return expanded


def _balanced(name: str) -> bool:
    """False where a group may go on past the next `/`."""
    return all(name.rfind(opener) <= name.rfind(closer) for opener, closer in ("[]", "{}", "()"))


def _glob_shape(written: list[str]) -> Shape:
    names = []
    for name in written:
        if "**" in name:  # Some tools let `**.py` reach into folders.
            names.append("**")
        if name != "**":
            gapped = _WILDCARDS.sub(_GAP, name)
            names.append(gapped[gapped.find(_GAP) :] if "**" in name else gapped)
    root = re.split(r"\0|\*\*", "".join(f"{name}/" for name in names), maxsplit=1)[0]
    return _shape(names, root)


def _shape(names: list[str], root: str) -> Shape:
    files = bool(names and _EXTENSION.search(names[-1]))
    lead = names[: names.index("**")] if "**" in names else names
    return Shape(
        names=tuple(names),
        root=root,
        lead=tuple(map(_name, lead)),
        file=_name(names[-1]) if files else None,
        dotted=tuple(_name(name) for name in names[:-1] if "." in name),
        depth=len(names) - names.count("**"),
        deep=not files or "**" in names,
    )


def _name(name: str) -> Name:
    return Name(f"{name}/".partition(_GAP)[0], f"{name[::-1]}/".partition(_GAP)[0])


def _alike(one: Name, other: Name) -> bool:
    return nested(one.start, other.start) and nested(one.end, other.end)
