"""The `exclude` setting, whose patterns are those of a .gitignore file."""

import os
import re
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from .paths import ancestors, relative_to

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# Ends both pattern and name. Or pathspec's match of a folder would also be one of all that is in
# it, and `!vendor` would bring back files that another pattern excludes.
_END = "\0"


class Exclusion(NamedTuple):
    folder: str  # that of its settings
    pattern: str


def is_excluded(path: str, exclusions: tuple[Exclusion, ...]) -> bool:
    """Returns whether the patterns exclude an absolute path, whose links to folders are resolved.

    As in git, the last match decides, and nothing returns from an excluded folder.
    """
    if not exclusions:
        return False
    is_folder, ignore_case = os.path.isdir(path), os.path.normcase("A") == "a"
    return any(
        _matches(ancestor, is_folder or ancestor != path, exclusions, ignore_case)
        for ancestor in ancestors(path)
    )


@lru_cache(maxsize=256)
def _matches(
    path: str, is_folder: bool, exclusions: tuple[Exclusion, ...], ignore_case: bool
) -> bool:
    for folder, pattern in reversed(exclusions):
        name = relative_to(path, folder)
        if name and (is_folder or not pattern.rstrip().endswith("/")):
            if ignore_case:
                name, pattern = name.lower(), pattern.lower()
            if (verdict := _compiled(pattern).check_file(name + _END).include) is not None:
                return verdict
    return False


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> "GitIgnoreSpec":
    """Returns what matches a name with _END after it. As in git, a broken pattern matches none."""
    from pathspec import GitIgnoreSpec

    # `./a` and `a\b` mean nothing in git, and are how people write paths.
    pattern = re.sub(r"^(!?)\./", r"\1/", re.sub(r"(?<!\\)\\(?=\w|$)", "/", pattern))
    pattern = re.sub(r"/?(?<!\\) *$", "", pattern)
    try:
        return GitIgnoreSpec.from_lines([pattern + "/*" * pattern.endswith("/**") + _END])
    except (ValueError, re.error):
        return GitIgnoreSpec.from_lines([])
