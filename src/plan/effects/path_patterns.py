"""Parses the path patterns of `reads`, `writes` and `removes`."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from ...providers.values import Waiting
from . import globs

PatternKind: TypeAlias = Literal["path", "tree", "glob"]

_MAX_EXCLUSIONS = 100

# These are compiled on first use, as a run whose steps are all cached needs few of them.
_GLOB_SYNTAX = r"[*?]|^[^\[]*\[.*\]|^[^{]*\{[^,]*,.*\}|^(?>.*?[@+!]\().*\)"
# A choice of an extglob group that leaves the workspace, as in `@(../a|b)` or `@(a|/etc)`.
_OUTSIDE_IN_GROUP = r"([@?+]\(|\|)\.\.[/|]|[|/]\.\.[|)]|\A[@?+]\(([^()]*\|)?/"


class PathPattern(NamedTuple):
    """An entry of `reads`, `writes` or `removes`."""

    form: PatternKind
    text: str  # normalised, as in the plan
    folders: bool = False  # whether it is a glob that was written with a final `/`
    pending: Waiting | None = None  # the real text, if it is known only at run time


ANYWHERE = PathPattern("glob", "**")


class Region(NamedTuple):
    """The files that match a shape, but none of the exclusions."""

    shape: globs.PathShape
    exclusions: tuple[globs.Exclusion, ...]
    text: str  # the pattern that it comes from

    def overlaps(self, other: "Region") -> bool:
        return self is other or (
            globs.may_overlap(self.shape, other.shape)
            and not any(globs.covers(ours, other.shape) for ours in self.exclusions)
            and not any(globs.covers(theirs, self.shape) for theirs in other.exclusions)
        )


def is_exclusion(text: str) -> bool:
    """Whether the text is a `!` exclusion. `!(a|b)` is an extglob, not an exclusion."""
    return text.startswith("!") and not text.startswith("!(")


def looks_like_glob(text: str) -> bool:
    """Whether the text has a wildcard, a character class, a choice in braces or an extglob."""
    return bool(re.search(_GLOB_SYNTAX, text[:4096]))


@lru_cache(maxsize=256)
def parse_pattern(form: PatternKind, written: str) -> PathPattern | None:
    """Returns the normalised pattern, or None if it may lie outside the workspace."""
    text = unicodedata.normalize("NFC", written).replace("\\", "/")
    if _escapes(form, text):
        return None
    normal = _normalise(text)
    # Without its `./`, the text could come to mean an exclusion or an absolute path.
    becomes_exclusion = is_exclusion(normal) and not is_exclusion(text)
    if normal != text and (becomes_exclusion or _escapes(form, normal)):
        normal = f"./{normal}"
    return PathPattern(form, normal or ".", form == "glob" and text.endswith("/"))


def inside(folder: str, pattern: PathPattern) -> PathPattern:
    """Makes a pattern that is relative to a directory relative to the workspace."""

    def moved(text: str, is_glob: bool) -> str:
        mark = "!" * is_exclusion(text)
        start = re.sub(r"[*?\[{(]", r"[\g<0>]", folder) if is_glob else folder
        return f"{mark}{'./' * start.startswith('!')}{start}/{text.removeprefix(mark)}"

    if pattern.pending:
        first, *rest = pattern.pending.parts
        parts = (moved(first, True),) if isinstance(first, str) else (moved("", True), first)
        return pattern._replace(pending=Waiting((*parts, *rest)))
    parsed = parse_pattern(pattern.form, moved(pattern.text, pattern.form == "glob"))
    return parsed._replace(folders=pattern.folders) if parsed else ANYWHERE


def regions(patterns: Iterable[PathPattern]) -> list[Region]:
    """Returns the regions that a list of patterns covers.

    An exclusion applies to the entries before it. An exclusion at the start of the list applies to
    every entry that it does not cover completely.
    """
    entries: list[tuple[PathPattern, int]] = []  # each with how many exclusions precede it
    exclusions: tuple[globs.Exclusion, ...] = ()
    for pattern in patterns:
        if is_exclusion(pattern.text):
            exclusions = (*exclusions, *_exclusions(pattern))[:_MAX_EXCLUSIONS]
        else:
            entries.append((pattern, len(exclusions)))
    result = []
    for pattern, before in entries:
        opening, later = exclusions[: entries[0][1]], exclusions[before:]
        for shape in _shapes(pattern):
            if not (later and any(globs.covers(each, shape) for each in later)):
                partial = [each for each in opening if not globs.covers(each, shape)]
                result.append(Region(shape, (*partial, *later), pattern.text))
    return result


@lru_cache(maxsize=256)
def _shapes(entry: PathPattern) -> list[globs.PathShape]:
    text = _folded("" if entry.text == "." else entry.text.removeprefix("./"))
    if entry.form == "glob":
        return globs.glob_shapes(text + "/**" * entry.folders)
    return [globs.path_shape(text)]


def _exclusions(entry: PathPattern) -> list[globs.Exclusion]:
    text = _normalise(_folded(entry.text[1:]))
    if not text or _escapes(entry.form, entry.text[1:]):
        return []
    if entry.form == "glob":
        return globs.glob_exclusions(text + "/**" * entry.folders)
    return [globs.path_exclusion(text)]


def _escapes(form: PatternKind, text: str) -> bool:
    return glob_escapes(text) if form == "glob" else path_escapes(text)


def _normalise(text: str) -> str:
    return "/".join(globs.names_of(text))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.casefold())


def path_escapes(path: str) -> bool:
    """Whether the path is absolute, or has a `..`."""
    has_drive = path[1:3] in (":", ":/") and path[0].isascii() and path[0].isalpha()
    return has_drive or path.startswith("/") or "/../" in f"/{path}/"


def glob_escapes(glob: str) -> bool:
    """Whether any alternative of the glob's braces or groups is absolute, or has a `..`.

    There can be too many alternatives to list, so equivalent prefixes are merged.
    """
    if re.search(_OUTSIDE_IN_GROUP, glob):
        return True
    tokens = re.findall(r"[{},]|[^{},]+", glob)
    syntax = _brace_syntax(tokens)
    prefixes = {""}
    groups: list[tuple[set[str], set[str]]] = []  # the prefixes at a `{`, and after its choices
    for index, token in enumerate(tokens):
        if index not in syntax:
            prefixes = {_representative(prefix + token) for prefix in prefixes}
        elif token == "{":
            groups.append((prefixes, set()))
        elif token == ",":
            groups[-1][1].update(prefixes)
            prefixes = groups[-1][0]
        else:
            prefixes = prefixes | groups.pop()[1]
    return any(map(path_escapes, prefixes))


def _brace_syntax(tokens: list[str]) -> set[int]:
    """Returns the indexes of the braces and commas of each closed group that offers a choice."""
    syntax: set[int] = set()
    groups: list[list[int]] = []
    for index, token in enumerate(tokens):
        if token == "{":
            groups.append([index])
        elif token == "," and groups:
            groups[-1].append(index)
        elif token == "}" and groups and len(group := groups.pop()) > 1:
            syntax.update(group, [index])
    return syntax


@lru_cache(maxsize=256)
def _representative(prefix: str) -> str:
    """Maps a prefix to one of seven short texts that escape with the same suffixes."""
    if path_escapes(f"{prefix}_"):  # A final `..` may be the start of a longer name.
        return "/"
    if re.fullmatch("[A-Za-z]:?", prefix):
        return f"c{prefix[1:]}"
    name = prefix.rpartition("/")[2]
    return f"_/{name if name in ('', '.', '..') else '_'}"
