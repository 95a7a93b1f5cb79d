"""The files that a list of paths and globs selects, by the rules of `plan/effects`.

A path is matched one segment at a time, so a walk can skip directories that cannot match.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property, lru_cache
from hashlib import sha256
from itertools import filterfalse
from typing import NamedTuple, TypeAlias
from unicodedata import normalize

from ...diagnostics.errors import InputError
from ...diagnostics.wording import quote
from ...plan.effects.globs import BRACKET, group_with_slash
from ...plan.effects.path_patterns import (
    PathPattern,
    PatternKind,
    is_exclusion,
    looks_like_glob,
    parse_pattern,
    regions,
)
from ...plan.json_types import Bound, PlanPlace
from ..home import HOME_NAME

# The state of a match: for each rule that may still match, how many segments have matched.
Cursor: TypeAlias = frozenset[tuple[int, int]]
EVERYTHING: Cursor = frozenset([(-1, 0)])
NOTHING: Cursor = frozenset()

_MAX_ALTERNATIVES = 10_000
# These are compiled on first use, as most steps have no glob.
_NOT_PLAIN = rf"\A!|\A\.(/|\Z)|{re.escape(HOME_NAME)}"
_SPACED_ALTERNATIVE = r"\{[^}]*(, | ,)|\{ | \}"
_WILDCARD = r"[*?\[(]"
_NAME = rf"(?:{BRACKET}|[^/])+"
_PLAIN_PARENTHESES = rf"({BRACKET})|\(([^()|]*)\)"


class _Name(NamedTuple):
    text: str
    matches: Callable[[str], object] | None = None  # None if it has no wildcard


_ANY_FOLDERS = _Name("**", bool)


class _Rule(NamedTuple):
    names: tuple[_Name, ...]
    exclusions: tuple[int, ...] | None  # the rules that hold for it; None if it is an exclusion


class Area:
    """The files that a list of places selects.

    A place is a path or a glob. It selects each match, and everything in a matching directory.
    """

    def __init__(self, places: tuple[PathPattern, ...]) -> None:
        self.places = places
        named = [(place.form, place.text + "/" * place.folders) for place in places]
        self.digest = sha256(ascii(named).encode()).hexdigest()
        self.is_plain = all(
            form != "glob" and text.isascii() and not re.search(_NOT_PLAIN, text)
            for form, text in named
        )

    def roots(self) -> list[tuple[str, Cursor]]:
        """Returns where a walk starts. The workspace is the empty path."""
        if self.is_plain:
            return [(place.text, EVERYTHING) for place in self.places]
        return [("", self._start)]

    def prefixes(self) -> list[str]:
        """Returns paths such that each selected file is one of them, or is in one."""
        if self.is_plain:
            return [place.text for place in self.places]
        return ["/".join(_literal_lead(r.names)) for r in self._rules if r.exclusions is not None]

    def may_meet(self, other: "Area") -> bool:
        """Whether two areas may overlap, judged by their prefixes alone."""
        ours, theirs = self.prefixes(), other.prefixes()
        return any(one.startswith(two) or two.startswith(one) for one in ours for two in theirs)

    def unmatched(self, paths: Collection[str]) -> list[str]:
        """Returns the entries that match nothing. `paths` has all the files of the area."""
        if self.is_plain and len(self.places) == 1:
            return [] if paths else [self.places[0].text]
        texts = []
        for place in self.places:
            if place.form != "glob" and place.text in paths:
                continue
            # An alternative may match nothing, but one with a leading space is likely a typo.
            spaced = place.form == "glob" and re.search(_SPACED_ALTERNATIVE, place.text)
            for text in _expanded(place.text)[:-1] if spaced else [place.text]:
                area = Area((place._replace(text=text),))
                if not is_exclusion(text) and not any(area.covers(p, True) for p in paths):
                    texts.append(text)
        return texts

    def covers(self, path: str, is_folder: bool = False) -> bool:
        names = path.split("/")
        if HOME_NAME in names:
            return False
        if self.is_plain:
            return any(f"{path}/".startswith(f"{place.text}/") for place in self.places)
        cursor = self._start
        for name in names[:-1]:
            cursor = self.enter(cursor, name, True)
        return self.selects(self.enter(cursor, names[-1], is_folder))

    def enter(self, cursor: Cursor, name: str, is_folder: bool) -> Cursor:
        """Returns the cursor of a directory entry, which is empty if nothing there is selected."""
        if name == HOME_NAME:
            return NOTHING
        if cursor is EVERYTHING:
            return cursor
        name = normalize("NFC", name)
        moved = []
        for index, position in cursor:
            names = self._rules[index].names
            if position == len(names):
                moved.append((index, position))
            elif names[position] is _ANY_FOLDERS:
                moved.append((index, position + (position + 1 == len(names))))
            elif self._fits(index, position, name):
                moved.append((index, position + 1))
        return self._cursor(moved, is_folder)

    def selects(self, cursor: Cursor) -> bool:
        return cursor is EVERYTHING or any(
            position == len(self._rules[index].names) and self._rules[index].exclusions is not None
            for index, position in cursor
        )

    def only_names(self, cursor: Cursor) -> list[str] | None:
        """Returns the only entries of a directory that can match, or None if it must be listed."""
        if cursor is EVERYTHING:
            return None
        names = set()
        for index, position in cursor:
            rule = self._rules[index]
            if rule.exclusions is not None:
                name = rule.names[position] if position < len(rule.names) else _ANY_FOLDERS
                if name.matches or not name.text.isascii():
                    return None
                names.add(name.text)
        return sorted(names)

    def likely_files(self, cursor: Cursor, names: list[str]) -> Collection[str]:
        """Returns those of a directory's file names that may be selected.

        It is much quicker than `enter`, which then has the last word.
        The cursor is not EVERYTHING.
        """
        likely = set(filterfalse(str.isascii, names))  # These have yet to be normalised.
        for index, position in cursor:
            rest = self._rules[index].names[position:]
            if all(each is _ANY_FOLDERS for each in rest):
                return names
            if len(rest) == 1:
                text, matches = rest[0]
                likely.update({text}.intersection(names), filter(matches, names) if matches else ())
        return likely

    def leads_through(self, cursor: Cursor, name: str) -> bool:
        """Whether a glob has this entry as a parent directory. A `**` does not count."""
        return bool(self.enter(cursor, name, True)) and any(
            self._rules[index].exclusions is not None
            and position + 1 < len(self._rules[index].names)
            and self._rules[index].names[position] is not _ANY_FOLDERS
            and self._fits(index, position, normalize("NFC", name))
            for index, position in cursor
        )

    def _fits(self, index: int, position: int, name: str) -> bool:
        text, matches = self._rules[index].names[position]
        return name == text or bool(matches and matches(name))

    def _cursor(self, positions: Iterable[tuple[int, int]], is_folder: bool) -> Cursor:
        """Returns the cursor for these positions in the rules.

        It lets each `**` match no name, and drops the rules that an exclusion has ended.
        """
        rules, reached = self._rules, set()
        for index, position in positions:
            names = rules[index].names
            reached.add((index, position))
            while is_folder and position < len(names) and names[position] is _ANY_FOLDERS:
                position += 1
                reached.add((index, position))
        matched = {index for index, position in reached if position == len(rules[index].names)}
        alive = {index for index, _ in reached}
        ended, is_open = set(), False
        for index in alive:
            if (exclusions := rules[index].exclusions) is None:
                continue
            if not matched.isdisjoint(exclusions):
                ended.add(index)
            elif index in matched and alive.isdisjoint(exclusions):
                return EVERYTHING
            else:
                is_open = True
        return frozenset(each for each in reached if each[0] not in ended) if is_open else NOTHING

    @cached_property
    def _start(self) -> Cursor:
        return self._cursor(((index, 0) for index in range(len(self._rules))), True)

    @cached_property
    def _rules(self) -> list[_Rule]:
        listed = [(place, names) for place in self.places for names in _alternatives(place)]
        excluding = [index for index, (place, _) in enumerate(listed) if is_exclusion(place.text)]

        def exclusions(own: int, place: PathPattern) -> Iterator[int]:
            for rank, index in enumerate(excluding):
                exclusion, names = listed[index]
                opens_the_list = rank == index and not _spells_out(listed[own][1], names)
                if index > own or (opens_the_list and regions([place, exclusion])):
                    yield index

        return [
            _Rule(names, None if is_exclusion(place.text) else tuple(exclusions(index, place)))
            for index, (place, names) in enumerate(listed)
        ]


def places_in(
    entries: Iterable[PlanPlace], resolve: Callable[[Bound], object]
) -> tuple[PathPattern, ...]:
    """Returns a plan's paths and globs, with the run's values filled in.

    Raises InputError for one that lies outside the workspace, or has too many alternatives.
    """
    places = []
    for entry in entries:
        form: PatternKind
        if "pending" in entry:
            text = str(resolve(entry["pending"]))
            form = "glob" if looks_like_glob(text) else "path"
        else:
            form = "glob" if "glob" in entry else "path"
            text = entry.get("glob") or entry.get("path") or entry.get("tree", "")
        place = parse_pattern(form, text)
        if place is None or "\0" in text:
            raise InputError(f"{quote(text)} is not a place inside the workspace")
        if form == "glob":
            _choices(place.text)  # Once the step has run, it is too late to refuse it.
        if text:
            places.append(place)
    return tuple(places)


def _alternatives(place: PathPattern) -> Iterator[tuple[_Name, ...]]:
    excludes = is_exclusion(place.text)
    text = place.text[excludes:] + "/**" * place.folders
    if text.startswith("/") or (excludes and text in ("", ".")):
        return
    for choice in _choices(text, excludes) if place.form == "glob" else [tuple(text.split("/"))]:
        written = [name for name in choice if name not in ("", ".")]
        if ".." in written:
            continue
        if place.form != "glob":
            yield tuple(map(_Name, written))
            continue
        yield tuple(map(_pattern, written))
        if not excludes and any("**" in name and name != "**" for name in written):
            # Some tools let `**.py` reach into folders.
            deep = re.sub(r"\*\*+", "*/**/*", "/".join(written).replace("**/", "\0"))
            yield tuple(map(_pattern, deep.replace("\0", "**/").split("/")))


@lru_cache(maxsize=256)
def _choices(glob: str, excludes: bool = False) -> tuple[tuple[str, ...], ...]:
    """Returns the names of each alternative of a glob's braces and of its groups with a `/`.

    A repeated or negated group with a `/` stands for any text, or in an exclusion for none.
    """
    pending = list(_expanded(glob) if "{" in glob else [glob])
    choices: dict[tuple[str, ...], None] = {}
    count = len(pending)
    for text in pending:  # The list grows meanwhile.
        if not (group := group_with_slash(text)):
            # A `/` in brackets may be in a class, as in `[^/]`, or between two literal brackets.
            for names in (re.findall(_NAME, text), filter(None, text.split("/"))):
                choices[tuple(names)] = None
            continue
        if group.operator in "@?":
            middles = group.choices + [""] * (group.operator == "?")
        else:
            middles = [] if excludes else ["*", "*/**/*"]
        if (count := count + max(len(middles) - 1, 0)) > _MAX_ALTERNATIVES:
            raise _too_many(glob)
        pending += (text[: group.start] + each + text[group.end :] for each in middles)
    return tuple(choices)


@lru_cache(maxsize=64)
def _expanded(text: str) -> tuple[str, ...]:
    import bracex

    try:
        return tuple(dict.fromkeys([*bracex.expand(text, limit=_MAX_ALTERNATIVES), text]))
    except bracex.ExpansionLimitException:
        raise _too_many(text) from None


def _too_many(glob: str) -> InputError:
    return InputError(f"{quote(glob)} has over {_MAX_ALTERNATIVES:,} alternatives")


@lru_cache(maxsize=1024)
def _pattern(text: str) -> _Name:
    if text == "**":
        return _ANY_FOLDERS
    if not re.search(_WILDCARD, text):
        return _Name(text)
    from wcmatch import fnmatch

    def literal_too(bracket: re.Match[str]) -> str:
        literal = fnmatch.escape(bracket[0])
        # `[...slug]` is no class: it would match the "l" of `layout.ts`.
        return literal if "[..." in bracket[0] else f"@({bracket[0]}|{literal})"

    # Brackets and parentheses may be meant as they are written, as in `[id]*.ts` and `*(1).png`.
    plain = re.sub(_PLAIN_PARENTHESES, lambda match: match[1] or rf"\({match[2]}\)", text)
    readings = [re.sub(BRACKET, literal_too, each) for each in dict.fromkeys([text, plain])]
    flags = fnmatch.DOTMATCH | fnmatch.EXTMATCH | fnmatch.CASE | fnmatch.FORCEUNIX
    expressions, _ = fnmatch.translate(readings, flags=flags)
    return _Name(text, re.compile("|".join(expressions)).fullmatch)


def _spells_out(names: tuple[_Name, ...], exclusion: tuple[_Name, ...]) -> bool:
    """Whether the names start with the text of an exclusion, and so undo it.

    The plan's rules cannot tell that for a name such as `[id]` or `(shop)`.
    """
    lead = "/".join(name.text for name in exclusion).removesuffix("/**") + "/"
    return "*" not in lead and "".join(f"{name.text}/" for name in names).startswith(lead)


def _literal_lead(names: tuple[_Name, ...]) -> Iterator[str]:
    for name in names:
        if name.matches or not name.text.isascii():
            return
        yield name.text
