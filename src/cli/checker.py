"""Checks the files of `waveplan check` one by one. An error in one does not stop the rest."""

import codecs
import os
import sys
import time
from collections.abc import Iterable, Iterator
from typing import Literal

from ..diagnostics import Diagnostic, Severity, has_errors
from ..diagnostics.ci_logs import fence
from ..diagnostics.limits import SIZE_LIMIT
from ..pipeline.compilation import Compilation
from ..pipeline.lint.check import check_file
from ..pipeline.run import rerun
from ..project.failures import FAILURES
from ..project.files import read_file, write_file
from ..project.kinds import OtherKind, is_workflow, other_kind
from ..project.paths import is_yaml
from ..project.workspace import Workspace
from .console import report_failure, write, write_bytes, write_verbatim
from .inputs import STDIN, read_input

_PROGRESS_DELAY = 0.5  # seconds before progress is shown


class Checker:
    """Checks files, and gathers their diagnostics and the failures to read them."""

    def __init__(
        self,
        workspace: Workspace,
        ignore: list[str],
        fail_on: Severity | None,
        action: Literal["fix", "diff"] | None,
        only_workflows: bool,
    ) -> None:
        self.failures: set[str] = set()
        self.fixed = 0
        self._results: dict[str, tuple[list[Diagnostic], bool]] = {}  # with whether each fails
        self._workspace = workspace
        self._ignore, self._fail_on = ignore, fail_on
        self._action, self._only_workflows = action, only_workflows
        self._progress = _Progress()

    @property
    def checked(self) -> int:
        return len(self._results)

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return [each for diagnostics, _ in self._results.values() for each in diagnostics]

    @property
    def failed(self) -> bool:
        return any(failed for _, failed in self._results.values())

    def run(self, paths: Iterable[str], stdin_filename: str | None) -> None:
        for path, named in self._candidates(paths):
            try:
                self._check_file(path, (stdin_filename if path == STDIN else None), named)
            except FAILURES as error:
                self._fail(error)
            self._progress.update(self.checked)
        self._progress.clear()

    def _candidates(self, paths: Iterable[str]) -> Iterator[tuple[str, bool]]:
        """Yields each file, and whether the user named it (True) or a search found it (False)."""
        for path in paths:
            if path != STDIN and os.path.isdir(path):
                from ..project.discovery import yaml_files

                walk = yaml_files(path, self._workspace.excludes, self._fail)
                yield from ((file, False) for file in walk)
            else:
                yield path, True

    def _check_file(self, argument: str, stdin_filename: str | None, named: bool) -> None:
        only_workflows = self._only_workflows or not named
        name, excludes = stdin_filename or argument, self._workspace.excludes
        if named and only_workflows and name != STDIN and (not is_yaml(name) or excludes(name)):
            return
        path, content = read_input(argument)
        path = stdin_filename or path
        if only_workflows and not is_workflow(path, content):
            return
        if self._identity(path) in self._results:
            return
        kind = None if only_workflows else other_kind(path, content, self._workspace.catalogues)
        if kind:
            self._check_other(kind, argument, path, content)
        else:
            self._check_manifest(argument, path, content)

    def _check_other(self, kind: OtherKind, argument: str, path: str, content: bytes) -> None:
        from ..plan.model import MAX_PLAN_BYTES
        from ..project.other_files import check_other

        if kind == "plan" and len(content) > SIZE_LIMIT.maximum:
            rest = read_input(argument, MAX_PLAN_BYTES)[1]
            content = content + rest if argument == STDIN else rest
        diagnostics = check_other(kind, content, self._workspace.tree.name(path))
        is_whole = kind == "plan" or len(content) <= SIZE_LIMIT.maximum
        if self._action == "fix" and argument == STDIN and is_whole:
            write_bytes([content], sys.stdout)
        # Any diagnostic, even a warning, makes such a file unusable.
        self._results[self._identity(path)] = diagnostics, bool(diagnostics)

    def _check_manifest(self, argument: str, path: str, content: bytes) -> None:
        compilation = self._workspace.compile(path, content)
        fixes_before = self.fixed
        self._report(argument, path, content, compilation)
        if self._action == "fix" and argument != STDIN and self.fixed > fixes_before:
            compilation = self._workspace.compile(path, read_file(path))  # Fixes may add includes.
        for file in compilation.files()[1:]:
            self._check_included(file, may_fix=argument != STDIN)

    def _check_included(self, file: Compilation, may_fix: bool) -> None:
        assert file.loader is not None
        path = file.loader.identity
        # Check it again only if an include was outside its own workspace, since this one is larger.
        previous = self._results[path][0] if path in self._results else None
        if previous is not None and not any(
            each.code == "invalid-workflow" and each.data["reason"] == "outside"
            for each in previous
        ):
            return
        if self._action and may_fix and not self._workspace.excludes(path):
            content = read_file(path)
            self._report(os.path.relpath(path), path, content, rerun(file, content, file.formats))
        else:
            self._report(path, path, None, file)

    def _report(
        self, argument: str, path: str, content: bytes | None, compilation: Compilation
    ) -> None:
        """Records a manifest's own diagnostics. Without its `content`, it is not fixed."""
        settings = self._workspace.settings_for(path)
        ignore = {*settings.ignore, *self._ignore}
        diagnostics = counted = check_file(compilation, ignore)
        if self._action and content is not None:
            diagnostics = self._fix(argument, content, compilation, ignore, diagnostics)
            counted = diagnostics if self._action == "fix" else counted
        only_errors = (self._fail_on or settings.fail_on) == "error"
        failed = has_errors(counted) if only_errors else bool(counted)
        self._results[self._identity(path)] = diagnostics, failed

    def _fix(
        self,
        path: str,
        content: bytes,
        compilation: Compilation,
        ignore: set[str],
        diagnostics: list[Diagnostic],
    ) -> list[Diagnostic]:
        """Writes or shows the fixed file, and returns the diagnostics that remain."""
        from ..pipeline.lint.fixes import Fixed, fix

        result = fix(Fixed(content, compilation, diagnostics, 0), ignore)
        if self._action == "fix" and path == STDIN:
            if len(content) <= SIZE_LIMIT.maximum:  # Otherwise only a part of it was read.
                write_bytes([result.content], sys.stdout)
        elif result.applied and self._action == "diff":
            from ..report import patch

            self._progress.clear()
            has_bom = content.startswith(codecs.BOM_UTF8)
            text = "".join(patch.render(compilation, result.compilation, has_bom))
            write_verbatim([fence(text)], sys.stdout)
        elif result.applied:
            try:
                write_file(path, result.content, replaces=content)
            except OSError as error:
                self._fail(error)
                return diagnostics
        self.fixed += result.applied
        return result.diagnostics

    def _identity(self, path: str) -> str:
        return self._workspace.loader(path).identity

    def _fail(self, error: Exception) -> None:
        if str(error) not in self.failures:
            self.failures.add(str(error))
            self._progress.clear()
            report_failure(error)


class _Progress:
    """A count on standard error, for a long run on a terminal."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _PROGRESS_DELAY
        self._shown = ""

    def update(self, checked: int) -> None:
        if time.monotonic() >= self._due and sys.stderr and sys.stderr.isatty():
            self._due = time.monotonic() + 0.1
            self._shown = f"checking: {checked:,} done"
            write([f"\r{self._shown}"], sys.stderr)

    def clear(self) -> None:
        if self._shown:
            write([f"\r{' ' * len(self._shown)}\r"], sys.stderr)
            self._shown = ""
