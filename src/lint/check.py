"""Runs every rule over a compiled manifest."""

from collections.abc import Collection
from itertools import chain, islice

from ..diagnostics import Diagnostic
from ..diagnostics.limits import FINDING_LIMIT
from ..pipeline.compilation import Compilation
from .ignores import apply_ignore_comments


def check(compilation: Compilation, ignore: Collection[str] = ()) -> list[Diagnostic]:
    """Returns all errors, and the warnings that neither a comment nor `ignore` silences."""
    workflow = compilation.workflow
    if workflow is None:
        return compilation.diagnostics()
    warnings = (
        islice(find(workflow, compilation.unmasked), FINDING_LIMIT.maximum + 1)
        for find in compilation.format.finders
    )
    diagnostics = compilation.diagnostics(chain.from_iterable(warnings))
    if "waveplan:" in compilation.document.source.text:
        diagnostics = apply_ignore_comments(diagnostics, compilation)
    return [each for each in diagnostics if each.severity == "error" or each.code not in ignore]
