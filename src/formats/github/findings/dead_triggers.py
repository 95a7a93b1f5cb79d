"""`dead-trigger`: finds the entries under `on` that nothing can match."""

import re
import shlex
from collections.abc import Iterator

from ....diagnostics import Diagnostic, Fix
from ....diagnostics.spelling import Speller
from ....diagnostics.wording import did_you_mean, printable, quote
from ....syntax.yaml.edits import guess
from ....syntax.yaml.nodes import Mapping, Scalar, scalars_in, text_of
from ..model import ParsedWorkflow
from ..stages.repository import WORKFLOWS, Repository
from ..triggers.filters import PATH_EVENTS
from ..triggers.globs import parse_pattern
from ..triggers.kinds import kind_of
from .codes import DeadTriggerWarning

_PLACEHOLDERS = ("$default-branch", "$protected-branches")
_WORKFLOW_FILE = rf"{re.escape(WORKFLOWS)}/[^/]+\.ya?ml"
# GitHub runs these itself, without a file in the repository.
_BUILT_IN = r"(?i)pages.build.deployment|.*codeql.*|.*dependabot.*|.*copilot.*|.*dependency.*"


def dead_triggers(workflow: ParsedWorkflow, repository: Repository) -> Iterator[Diagnostic]:
    """Yields the warnings. Outside a repository, there are none about other files."""
    on = workflow.root.get("on")
    if not workflow.triggers or not isinstance(on, Mapping):
        return
    is_template = "workflow-templates" in workflow.root.source.name
    for event, (key, settings) in on.entries.items():
        if isinstance(settings, Mapping):
            trigger = _Trigger(event, key, settings)
            yield from trigger.closed_filters()
            yield from trigger.misspelt_types()
            yield from trigger.impossible_refs(is_template)
            if event in PATH_EVENTS:
                yield from trigger.impossible_paths(repository)
            if event == "workflow_run":
                yield from trigger.missing_workflows(repository)


def _exact_path(text: str) -> str | None:
    """Returns the only path that a pattern matches, or None if it is no such relative path."""
    pattern = None if "*" in text or text.startswith("/") else parse_pattern(text)
    return pattern.prefix if pattern and pattern.exact else None


class _Trigger:
    def __init__(self, event: str, key: Scalar, settings: Mapping) -> None:
        self._event, self._key, self._settings = event, key, settings

    def _entries(self, *filters: str) -> list[Scalar]:
        values = filter(None, map(self._settings.get, filters))
        return [entry for value in values for entry in scalars_in(value) if text_of(entry)]

    def _warning(self, at: Scalar, case: str, advice: str, fix: Fix | None = None) -> Diagnostic:
        return DeadTriggerWarning(self._event, _case=case, _advice=advice, at=at, fix=fix)

    def _replay(self, name: str) -> str:
        """Returns a sentence with the command that shows that a filter lets nothing through."""
        flags = {"tags": ["--tag", "v1"], "paths": ["--changed", "README.md"]}.get(name, [])
        words = ["waveplan", "simulate", self._key.source.name, "--event", self._event, *flags]
        return f". To see it: {printable(shlex.join(words))}"

    def closed_filters(self) -> Iterator[Diagnostic]:
        """Yields a warning if the filters as a whole let nothing through."""
        names = self._settings.entries
        has_branches = "branches" in names or "branches-ignore" in names
        has_tags = self._event == "push" and ("tags" in names or "tags-ignore" in names)
        # Shutting out all branches is a usual way to take only tags, and the reverse.
        for name, is_needed in (
            ("branches", not has_tags),
            ("tags", has_tags and not has_branches),
            ("paths", self._event in PATH_EVENTS and not has_tags),
        ):
            entries = self._entries(name) if is_needed and name in names else []
            if entries and all(entry.text.startswith("!") for entry in entries):
                case = f'never starts the workflow: {quote(name)} has only patterns with "!"'
                advice = f'put "**" first in the list, or use "{name}-ignore"'
                yield self._warning(names[name][0], case, advice + self._replay(name))
        ignored = {entry.text for entry in self._entries("tags-ignore")}
        if has_tags and not has_branches and ignored & {"*", "**"}:
            tags = "every tag" if "**" in ignored else 'every tag without a "/"'
            case = f"takes no branch, because it filters only tags, and it ignores {tags}"
            advice = 'to take every branch and no tag, write branches: ["**"] instead'
            yield self._warning(names["tags-ignore"][0], case, advice + self._replay("branches"))

    def misspelt_types(self) -> Iterator[Diagnostic]:
        """Yields a warning for each typo in `types`. Any other type may be a new one."""
        known = kind_of(self._event).types
        for entry in self._entries("types"):
            if entry.text not in known and (meant := Speller(known).closest(entry.text)):
                advice, fix = did_you_mean(meant, ""), guess(entry, meant)
                yield self._warning(entry, "has no such activity type", advice, fix)

    def impossible_refs(self, is_template: bool) -> Iterator[Diagnostic]:
        for entry in self._entries("branches", "branches-ignore", "tags", "tags-ignore"):
            if entry.text in _PLACEHOLDERS and not is_template:
                case = f"filters on {quote(entry.text)}, which GitHub replaces only in a template"
                yield self._warning(entry, case, "write the name of the branch")
            elif re.search(r"[ ~^:]", entry.text) and parse_pattern(entry.text):
                case = 'has a pattern that matches nothing: no ref has a space, "~", "^" or ":"'
                advice = "write one glob in each entry; a filter takes no regex or expression"
                yield self._warning(entry, case, advice)

    def impossible_paths(self, repository: Repository) -> Iterator[Diagnostic]:
        for name in ("paths", "paths-ignore"):
            entries = self._entries(name)
            texts = {entry.text for entry in entries}
            for entry in entries:
                path = entry.text.removeprefix("!")
                sign = entry.text.removesuffix(path)
                if path.startswith("./"):
                    case = 'has a path that matches no file: a changed path never begins with "./"'
                    meant = sign + path[2:]
                elif not (exact := _exact_path(path)):
                    continue
                elif re.fullmatch(_WORKFLOW_FILE, exact):
                    if name == "paths" and not sign:
                        yield from self._missing_file(entry, exact, repository)
                    continue
                elif repository.is_directory(exact):
                    case = "has a path that matches no file, because it is a directory"
                    meant = f"{entry.text.rstrip('/')}/**"
                else:
                    continue
                if meant not in texts:
                    yield self._warning(entry, case, f"write {quote(meant)}", guess(entry, meant))

    def _missing_file(
        self, entry: Scalar, path: str, repository: Repository
    ) -> Iterator[Diagnostic]:
        file = path.rpartition("/")[2]
        if file not in repository.workflow_files and repository.is_missing(path):
            name = Speller(repository.workflow_files).closest(file)
            meant = name and f"{WORKFLOWS}/{name}"
            advice = did_you_mean(meant, "write the file's present name, or remove the entry")
            case = "waits for changes to a workflow file that does not exist"
            yield self._warning(entry, case, advice, guess(entry, meant))

    def missing_workflows(self, repository: Repository) -> Iterator[Diagnostic]:
        for entry in self._entries("workflows"):
            is_pattern = re.search(r"[*?+\[!\\]", entry.text)
            if is_pattern or re.fullmatch(_BUILT_IN, entry.text):
                continue
            if repository.may_have_workflow(entry.text):
                continue
            meant = Speller(filter(None, repository.workflow_names)).closest(entry.text)
            case = f"waits for {quote(entry.text)}, but no workflow here has that name"
            advice = did_you_mean(meant, 'write the "name" of a workflow of this repository')
            yield self._warning(entry, case, advice, guess(entry, meant))
