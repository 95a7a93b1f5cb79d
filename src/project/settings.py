"""Reads the settings from `waveplan.toml`, or from `[tool.waveplan]` in `pyproject.toml`."""

import os
import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal, NamedTuple, TypeAlias

from ..diagnostics import InputError, Severity
from ..diagnostics.ci_logs import defuse
from ..diagnostics.limits import SIZE_LIMIT
from ..diagnostics.secrecy.urls import without_passwords
from ..diagnostics.source import decode, encoding_of
from ..diagnostics.spelling import Speller
from ..diagnostics.wording import did_you_mean, join, printable, quote
from .exclusions import Exclusion, is_excluded
from .failures import FAILURES
from .paths import located, report_name, up_to_root
from .tree import WORKING_TREE, Tree

StoreMatch: TypeAlias = Literal["all", "workspace"]

FILE_NAMES = ("waveplan.toml", "pyproject.toml")
# Tells whether a broken pyproject.toml has our settings, in any of TOML's ways to write a table.
_OUR_TABLE = (
    r"""(?<![^\r\n])[^\S\r\n]*+(\[?[ \t"']*+tool[ .\t"']+waveplan\b|["']?waveplan["' \t]*[.=]"""
    r"""|["']?tool["' \t]*=[^\r\n]*\bwaveplan\b)"""
)
# Advice for the character at which the TOML parser stops, where its own message does not help.
_ADVICE = {
    "\r": "save the file with LF or CRLF line endings",
    "\xa0": "write a plain space in place of the no-break space",
    "`": "remove the Markdown code fence",
    **dict.fromkeys("\u2018\u201c", "write straight quotes in place of the curly ones"),
}


class SettingsError(InputError):
    """A settings file has a mistake."""

    def __init__(self, path: str, problem: str) -> None:
        super().__init__(path, problem)
        self.path, self.problem = path, without_passwords(problem)

    def __str__(self) -> str:
        return defuse(f"{printable(report_name(self.path))}: {self.problem}")


class Settings(NamedTuple):
    directory: str = ""
    providers: tuple[str, ...] = ()  # absolute paths
    ignore: tuple[str, ...] = ()
    exclude: tuple[Exclusion, ...] = ()  # a Workspace adds those of parent directories
    fail_on: Severity = "warning"
    store: str | None = None  # an absolute path, or a URL
    store_read_only: bool = False
    store_match: StoreMatch = "all"  # which observed files must match for a store's entry to hit
    tool_caches: tuple[str, ...] = ()  # directory names or relative paths, normalised

    def excludes(self, path: str) -> bool:
        return is_excluded(located(path), self.exclude)


class SettingsFinder:
    """Finds the settings that apply to a path. It reads each settings file once."""

    def __init__(self, tree: Tree = WORKING_TREE) -> None:
        self.tree = tree
        self._settings: dict[str, Settings | None] = {}
        self._nearest: dict[str, Settings] = {}
        self._excluded: dict[str, tuple[Exclusion, ...]] = {}

    def settings_in(self, directory: str) -> Settings:
        """Returns the nearest settings at or above a real path. Raises SettingsError."""
        if directory not in self._nearest:
            found = filter(None, map(self._own_settings, up_to_root(directory)))
            nearest = next(found, Settings())
            self._nearest[directory] = nearest._replace(exclude=self._exclusions(directory))
        return self._nearest[directory]

    def settings_for(self, path: str) -> Settings:
        """Returns the settings of the real file or, if it has none, of the link to it."""
        settings = self.settings_in(os.path.dirname(self.tree.real(path)))
        if not settings.directory and self.tree.is_link(path):
            return self.settings_in(os.path.dirname(located(path)))
        return settings

    def excludes(self, path: str) -> bool:
        """Returns whether any settings above the path exclude it. Broken settings are skipped."""
        path = located(path, self.tree.real)
        return is_excluded(path, self._exclusions(os.path.dirname(path)))

    def _own_settings(self, directory: str) -> Settings | None:
        if directory not in self._settings:
            self._settings[directory] = read_settings(directory, self.tree)
        return self._settings[directory]

    def _exclusions(self, directory: str) -> tuple[Exclusion, ...]:
        """Returns all exclusions above, outermost first, so that nearer ones overrule them."""
        if directory not in self._excluded:
            exclusions: tuple[Exclusion, ...] = ()
            for each in up_to_root(directory):
                if each in self._excluded:
                    exclusions = self._excluded[each] + exclusions
                    break
                with suppress(*FAILURES):
                    if settings := self._own_settings(each):
                        exclusions = settings.exclude + exclusions
            self._excluded[directory] = exclusions
        return self._excluded[directory]


def read_settings(directory: str, tree: Tree = WORKING_TREE) -> Settings | None:
    """Returns the directory's own settings, or None. Raises SettingsError or OSError."""
    for name in FILE_NAMES:
        path = os.path.join(directory, name)
        if not (tree.is_file(path) or (name == "waveplan.toml" and tree.is_link(path))):
            continue
        content = tree.read(path)
        if name == "waveplan.toml":
            return _settings(path, _parse(path, content))
        if "waveplan" not in (text := decode(content)):
            continue
        try:
            tools = _parse(path, content).get("tool")
        except SettingsError:
            if re.search(_OUR_TABLE, text):
                raise
            continue  # Other tools' mistakes in this file are not ours to report.
        if isinstance(tools, dict) and "waveplan" in tools:
            return _settings(path, tools["waveplan"])
    return None


def _parse(path: str, content: bytes) -> dict[str, object]:
    import tomllib

    if len(content) > SIZE_LIMIT.maximum:
        raise SettingsError(path, f"past the limit of {SIZE_LIMIT.maximum:,} bytes in a file")
    try:
        text = content.decode(encoding_of(content)).removeprefix("\ufeff")
        return tomllib.loads(text)
    except UnicodeDecodeError:
        raise SettingsError(path, "this is not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        problem = f"this is not valid TOML: {printable(str(error))}"
    if position := re.search(r"line (\d+), column (\d+)\)$", problem):
        line = text.replace("\r\n", "\n").split("\n")[int(position[1]) - 1]
        if advice := _ADVICE.get(line[int(position[2]) - 1 :][:1]):
            problem += f"; {advice}"
    raise SettingsError(path, problem)


def _settings(path: str, data: object) -> Settings:
    try:
        table = _validated(data)
    except InputError as error:
        raise SettingsError(path, str(error)) from None
    directory = os.path.dirname(path)
    return Settings(
        directory,
        tuple(_absolute(directory, entry) for entry in table.get("providers", ())),
        tuple(table.get("ignore", ())),
        tuple(Exclusion(directory, pattern) for pattern in table.get("exclude", ())),
        table.get("fail-on", "warning"),
        _absolute(directory, table["store"]) if "store" in table else None,
        table.get("store-read-only", False),
        table.get("store-match", "all"),
        tuple(map(posixpath.normpath, table.get("tool-caches", ()))),
    )


def _absolute(directory: str, entry: str) -> str:
    """Returns an absolute path. A URL stays as it is."""
    return entry if "://" in entry else os.path.normpath(os.path.join(directory, entry))


def _is_text(value: object) -> bool:
    return isinstance(value, str) and value != "" and "\0" not in value


def _is_text_list(value: object) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


_LIST_RULE = (_is_text_list, 'a list of text, as in {name} = ["a", "b"]')
# For each setting, the test of its value and the words that complete "it must be".
_RULES: dict[str, tuple[Callable[[object], bool], str]] = {
    **dict.fromkeys(("providers", "ignore", "exclude", "tool-caches"), _LIST_RULE),
    "fail-on": (lambda value: value in ("warning", "error"), '"warning" or "error"'),
    "store": (_is_text, "a folder or an s3:// URL, in quotes"),
    "store-read-only": (lambda value: isinstance(value, bool), "true or false"),
    "store-match": (lambda value: value in ("all", "workspace"), '"all" or "workspace"'),
}


def _validated(table: object) -> dict[str, Any]:
    """Returns the table. Raises InputError for its first mistake."""
    if not isinstance(table, dict):
        raise InputError("the settings must be a table, [tool.waveplan]")
    for name, value in table.items():
        if name in ("tool", "waveplan"):
            raise InputError("in waveplan.toml, settings stand under no [heading]; remove it")
        if name not in _RULES:
            advice = did_you_mean(Speller(_RULES).closest(name), f"the settings are {join(_RULES)}")
            raise InputError(f"unknown setting {quote(name)}; {advice}")
        is_valid, wanted = _RULES[name]
        if not is_valid(value):
            raise InputError(f"{quote(name)} must be {wanted.format(name=name)}")
    for entry in table.get("tool-caches", ()):
        if not _is_plain_relative_path(entry):
            raise InputError(
                f'{quote(entry)} in "tool-caches" must be a directory\'s name or a relative path, '
                'with no ".." or wildcard, such as ".tox" or "node_modules/.cache"'
            )
    if table.get("ignore"):
        from ..formats.codes import require_warnings

        require_warnings(table["ignore"])
    return table


def _is_plain_relative_path(path: str) -> bool:
    leaves = path.startswith(("/", "~")) or ".." in path.split("/")
    return not leaves and posixpath.normpath(path) != "." and set(path).isdisjoint("*?")
