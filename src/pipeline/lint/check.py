"""Runs the lint rules on a compiled file."""

from collections.abc import Collection
from itertools import chain

from ...diagnostics import Diagnostic
from ...diagnostics.limits import bounded, within_limit
from ..compilation import Compilation
from ..run import rerun

_SIGNS_OF_A_TYPO = ("suspicious-text", "literal-branch")


def check(compilation: Compilation, ignore: Collection[str] = ()) -> list[Diagnostic]:
    """Returns the diagnostics of a file, and then those of each file that it includes."""
    return [each for file in compilation.files() for each in check_file(file, ignore)]


def check_file(compilation: Compilation, ignore: Collection[str] = ()) -> list[Diagnostic]:
    """Returns one file's findings as they are reported: up to the limit, and masked."""
    return compilation.masked(within_limit(unmasked_findings(compilation, ignore)))


def unmasked_findings(compilation: Compilation, ignore: Collection[str]) -> list[Diagnostic]:
    """Returns all of one file's errors, and the warnings that no comment or `ignore` silences."""
    diagnostics = compilation.distinct(_trace_typos(_with_warnings(compilation), compilation))
    if compilation.result.is_whole and "waveplan:" in compilation.document.source.text:
        from .ignores import apply_ignore_comments  # Imported here because few files need it.

        diagnostics = apply_ignore_comments(diagnostics, compilation)
    return [each for each in diagnostics if each.severity == "error" or each.code not in ignore]


def _with_warnings(compilation: Compilation) -> list[Diagnostic]:
    diagnostics = compilation.unmasked
    warnings = map(bounded, compilation.result.warnings(diagnostics))
    return [*diagnostics, *chain.from_iterable(warnings)]


def _trace_typos(diagnostics: list[Diagnostic], compilation: Compilation) -> list[Diagnostic]:
    signs = [e for e in diagnostics if e.severity == "error" or e.code in _SIGNS_OF_A_TYPO]
    # No typo explains a limit, and each trial would do all the work up to it again.
    signs = [each for each in signs if each.code != "limit-exceeded"]
    if not signs or not (compilation.result.is_whole or signs[0].code == "yaml-syntax"):
        return diagnostics
    from .typos import trace_typos  # Imported here because only errors need it.

    formats = compilation.formats

    def diagnose(text: str) -> list[Diagnostic]:
        return _with_warnings(rerun(compilation, text, formats))

    candidates = [compilation.format] if compilation.result.is_whole else formats
    shapes = [each.outline for each in candidates if each.outline]
    return trace_typos(diagnostics, shapes, diagnose, compilation.format.shape is None)
