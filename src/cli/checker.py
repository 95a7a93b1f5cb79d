"""The work of `waveplan check`, file by file. No file stops another."""

import codecs
import os
import sys
import time
from collections.abc import Iterable, Iterator
from typing import Literal

from ..diagnostics import Diagnostic, has_errors
from ..lint.check import check
from ..pipeline.compilation import Compilation
from ..project.discovery import yaml_files
from ..project.failures import FAILURES
from ..project.files import write_file
from ..project.kinds import is_workflow, is_yaml
from ..project.paths import identity
from ..project.workspace import Workspace
from ..report.terminal import fence
from .console import report_failure, write, write_bytes
from .inputs import STDIN, compile_input, read_input

_PATIENCE = 0.5  # seconds before progress is shown


class Checker:
    def __init__(
        self,
        workspace: Workspace,
        ignore: list[str],
        fail_on: str | None,
        action: Literal["fix", "diff"] | None,
        only_workflows: bool,
    ) -> None:
        self.found: list[Diagnostic] = []
        self.failures: set[str] = set()
        self.failed = False
        self.checked = self.fixed = 0
        self._workspace = workspace
        self._ignore, self._fail_on = ignore, fail_on
        self._action, self._only_workflows = action, only_workflows
        self._seen: set[str] = set()
        self._progress = _Progress()

    def run(self, paths: Iterable[str], stdin_filename: str | None) -> None:
        for path, named in self._candidates(paths):
            try:
                self._visit(path, (stdin_filename if path == STDIN else None), named)
            except FAILURES as error:
                self._fail(error)
            self._progress.update(self.checked)
        self._progress.clear()

    def _candidates(self, paths: Iterable[str]) -> Iterator[tuple[str, bool]]:
        for path in paths:
            if path != STDIN and os.path.isdir(path):
                walk = yaml_files(path, self._workspace.excludes, self._fail)
                yield from ((each, False) for each in walk)
            else:
                yield path, True

    def _visit(self, given: str, alias: str | None, named: bool) -> None:
        choosy = self._only_workflows or not named
        name, excludes = alias or given, self._workspace.excludes
        if named and choosy and name != STDIN and (not is_yaml(name) or excludes(name)):
            return
        path, content = read_input(given)
        path = alias or path
        real = identity(path)
        if real in self._seen or (choosy and not is_workflow(path, content)):
            return
        self._seen.add(real)
        settings = self._workspace.settings_for(path)
        ignore = {*settings.ignore, *self._ignore}
        compilation = compile_input(self._workspace, path, content)
        found = judged = check(compilation, ignore)
        if self._action:
            found = self._fix(given, content, compilation, ignore, found)
            judged = found if self._action == "fix" else judged
        self.checked += 1
        self.found += found
        only_errors = (self._fail_on or settings.fail_on) == "error"
        self.failed |= has_errors(judged) if only_errors else bool(judged)

    def _fix(
        self,
        path: str,
        content: bytes,
        compilation: Compilation,
        ignore: set[str],
        found: list[Diagnostic],
    ) -> list[Diagnostic]:
        from ..lint.fixes import Fixed, fix

        result = fix(Fixed(content, compilation, found, 0), ignore)
        if self._action == "fix" and path == STDIN:
            if any(
                each.code == "limit-exceeded" and each.data["limit"] == "size" for each in found
            ):
                return found  # Only a part of it was read.
            write_bytes([result.content], sys.stdout)
        elif result.applied and self._action == "diff":
            from ..report import patch

            self._progress.clear()
            marked = content.startswith(codecs.BOM_UTF8)
            text = "".join(patch.render(compilation, result.compilation, marked))
            write([fence(text)], sys.stdout, exact=True)
        elif result.applied:
            try:
                write_file(path, result.content, replaces=content)
            except OSError as error:
                self._fail(error)
                return found
        self.fixed += result.applied
        return result.diagnostics

    def _fail(self, error: Exception) -> None:
        if str(error) not in self.failures:
            self.failures.add(str(error))
            self._progress.clear()
            report_failure(error)


class _Progress:
    """A count on standard error, for a long run on a terminal."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _PATIENCE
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
