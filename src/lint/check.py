"""Runs every rule over a compiled manifest."""

from collections.abc import Callable, Collection, Iterable
from itertools import chain, islice

from ..manifest.diagnostics import Diagnostic
from ..manifest.limits import MAX_FINDINGS
from ..pipeline.compilation import Compilation, Workflow
from . import conditions, controls, inputs, literals, needs, refs, releases, unused

# A rule also gets the pipeline's diagnostics, to keep quiet where they already speak.
Rule = Callable[[Workflow, list[Diagnostic]], Iterable[Diagnostic]]

RULES: tuple[Rule, ...] = (
    controls.unenforced_controls,
    controls.not_implemented,
    refs.bad_refs,
    literals.not_interpolated,
    conditions.never_runs,
    conditions.literal_branches,
    conditions.skipped_producers,
    releases.ungated_releases,
    inputs.missing_inputs,
    inputs.binaries_for_source,
    inputs.binary_name_mismatches,
    unused.unused_names,
    needs.duplicate_needs,
    needs.no_steps,
)


def check(compilation: Compilation, ignore: Collection[str] = ()) -> list[Diagnostic]:
    """All errors, and the warnings that neither a comment nor `ignore` silences."""
    workflow = compilation.workflow
    if workflow is None:
        return compilation.diagnostics()
    warnings = (islice(rule(workflow, compilation.unmasked), MAX_FINDINGS + 1) for rule in RULES)
    found = compilation.diagnostics(chain.from_iterable(warnings))
    if "waveplan:" in compilation.document.source.text:
        from .ignores import apply_ignore_comments

        found = apply_ignore_comments(found, compilation)
    return [each for each in found if each.severity == "error" or each.code not in ignore]
