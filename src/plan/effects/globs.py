"""Decides whether two globs may match the same file, from their text alone.

Doubtful cases count as overlap: a `PathShape` may match more than its glob, and an `Exclusion` may
match less. All text here is normalised and case-folded. A "name" is one component of a path.
"""

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple, TypeAlias

_MAX_ALTERNATIVES = 64
_MAX_NAMES = 32
_MAX_LENGTH = 1024
_GAP = "\0"  # replaces everything from a name's first wildcard to its last

# These are compiled on first use, as a run whose steps are all cached needs few of them.
BRACKET = r"\[[!^]?+\]?+(?:\[:\w+:\]|[^\]])*+\]"
_TOKEN = rf"{BRACKET}|[@?*+!]?\(|[|)/]"
_BRACES = r"\{([^{},]*,[^{}]*)\}"
_WILDCARDS = r"(?s)(?:[@+!]\(|[*?\[{(])(?:.*[*?\[\]{}()])?"

# A pattern of fnmatch, or `**`, for each name.
Exclusion: TypeAlias = tuple[str, ...]


class PathShape(NamedTuple):
    """What is known of every path that a path or glob matches."""

    names: tuple[str, ...]  # with gaps, or `**`
    root: str  # the prefix of every match, once `/` is appended to the match
    file: str = ""  # the last name if it is like `*.py`; any other may be a directory

    def reaches(self, other: "PathShape") -> bool:
        """Whether a match can have as many names as the other's shortest match."""
        if not self.file or "**" in self.names:
            return True
        return len(self.names) >= len(other.names) - other.names.count("**")


def may_overlap(one: PathShape, other: PathShape) -> bool:
    """Whether a file may match both."""
    if not _either_is_prefix(one.root, other.root):
        return False
    for ours, theirs in zip(one.names, other.names, strict=False):
        if "**" in (ours, theirs):
            break
        if not _may_be_equal(ours, theirs):
            return False
    if _may_be_directory(one.file, other) or _may_be_directory(other.file, one):
        return True
    if one.file and other.file and not _may_be_equal(one.file, other.file):
        return False
    return one.reaches(other) and other.reaches(one)


def _may_be_directory(file: str, shape: PathShape) -> bool:
    """Whether a name such as `*.app` may be one of the shape's directories that have a dot."""
    for directory in shape.names[:-1] if file else ():
        if "." in directory and _may_be_equal(file, directory):
            return True
    return False


def _may_be_equal(one: str, other: str) -> bool:
    if one == other or (_GAP not in one and _GAP not in other):
        return one == other
    starts_agree = _either_is_prefix(known_start(one), known_start(other))
    return starts_agree and _either_is_prefix(known_start(one[::-1]), known_start(other[::-1]))


def known_start(name: str) -> str:
    """Returns a name up to its first wildcard. If it has none, a `/` marks its end."""
    return f"{name}/".partition(_GAP)[0]


def _either_is_prefix(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)


def covers(exclusion: Exclusion, shape: PathShape) -> bool:
    """Whether the exclusion certainly matches every match of the shape, or a parent directory."""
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


def path_shape(path: str) -> PathShape:
    """Returns the shape of a file, or of a directory and its contents."""
    names = path.split("/", _MAX_NAMES)[:_MAX_NAMES] if path else []
    return PathShape(tuple(names), root=path and f"{path}/")


def glob_shapes(glob: str) -> list[PathShape]:
    """Returns a shape for each alternative of the glob's braces."""
    alternatives = _alternatives(glob)
    if alternatives is None:
        literal = "" if ".." in glob else re.split(r"[*?\[{(]", glob, maxsplit=1)[0]
        return [path_shape(literal.rpartition("/")[0])]
    return [_glob_shape(names) for names in alternatives]


def path_exclusion(path: str) -> Exclusion:
    from glob import escape  # Few steps exclude a path, and every run imports this module.

    return tuple(map(escape, path.split("/")))


def glob_exclusions(glob: str) -> list[Exclusion]:
    """Returns the alternatives of the glob that have no wildcards but `*` and `**`."""
    return [
        # `*/**` leaves the files that `*` matches.
        (*names[:-1], "*") if names[-1] == "**" and "*" in "".join(names[-2:-1]) else tuple(names)
        for names in _alternatives(glob) or ()
        if names and not re.search(r"[?\[{(]", "".join(names))
    ]


def _alternatives(glob: str) -> list[list[str]] | None:
    """Expands braces into lists of names. Returns None if the glob is too complex."""
    if len(glob) > _MAX_LENGTH:
        return None
    most = min(len(glob) // 4 + 1, _MAX_ALTERNATIVES)  # keeps the work linear in the input
    pending, expanded = [glob], list[list[str]]()
    while pending:
        if len(pending) + len(expanded) > most:
            return None
        text = pending.pop()
        if "," in text and (match := re.search(_BRACES, text)):
            before, after = text[: match.start()], text[match.end() :]
            pending += [before + choice + after for choice in match[1].split(",")]
            continue
        names = names_of(text)
        if len(names) > _MAX_NAMES or ".." in names or _spans_names(text):
            return None
        expanded.append(names)
    return expanded


def names_of(path: str) -> list[str]:
    """Splits a path at each `/`, and drops the empty names and `.`."""
    return [name for name in path.split("/") if name not in ("", ".")]


def _spans_names(glob: str) -> bool:
    """Whether a bracket, brace or parenthesis is still open at a `/`, or at the end."""
    if "[" not in glob and "(" not in glob and "{" not in glob:
        return False
    for name in glob.split("/"):
        if any(name.rfind(opener) > name.rfind(closer) for opener, closer in ("[]", "{}", "()")):
            return True
    return any("/" in each for each in re.findall(BRACKET, glob)) or bool(group_with_slash(glob))


def _glob_shape(written: list[str]) -> PathShape:
    names: tuple[str, ...] = ()
    for name in written:
        names += _with_gap(name)
    root = "/".join([*names, ""]).partition(_GAP)[0].partition("**")[0]
    return PathShape(names, root, names[-1] if names and _is_file(names[-1]) else "")


@lru_cache(maxsize=256)
def _with_gap(name: str) -> tuple[str, ...]:
    """Replaces a name's wildcards. `**.py` gives two names, as some tools match it at any depth."""
    if name == "**":
        return (name,)
    gapped = re.sub(_WILDCARDS, _GAP, name)
    return ("**", gapped[gapped.find(_GAP) :]) if "**" in name else (gapped,)


@lru_cache(maxsize=256)
def _is_file(name: str) -> bool:
    """Whether the name has an extension after a wildcard."""
    return bool(re.search(r"(?s)\0.*\.[^\W\d]", name))


class ExtglobGroup(NamedTuple):
    """An extglob group, such as `@(a|b)`. The offsets include its operator and parentheses."""

    operator: str
    choices: list[str]
    start: int
    end: int


def group_with_slash(glob: str) -> ExtglobGroup | None:
    """Returns the first extglob group to close that holds a `/` outside brackets."""
    # For each open parenthesis: its token, and the offsets of itself and of its `|` signs.
    opened: list[tuple[re.Match[str], list[int]]] = []
    last_slash = -1
    for token in re.finditer(_TOKEN, glob):
        if token[0] == "/":
            last_slash = token.start()
        elif token[0].endswith("("):
            opened.append((token, [token.end() - 1]))
        elif token[0] == "|" and opened:
            opened[-1][1].append(token.start())
        elif token[0] == ")" and opened:
            opener, marks = opened.pop()
            if opener[0] != "(" and last_slash > opener.start():
                ends = [*marks[1:], token.start()]
                choices = [glob[mark + 1 : end] for mark, end in zip(marks, ends, strict=True)]
                return ExtglobGroup(opener[0][0], choices, opener.start(), token.end())
    return None
