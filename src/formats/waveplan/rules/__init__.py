"""The lint rules of `waveplan/v1`."""

from ....pipeline.lint import branches, characters, needs
from ....pipeline.manifests import LintRule
from . import conditions, pipefail, questions, texts, variables

RULES: tuple[LintRule, ...] = (
    texts.not_interpolated,
    conditions.never_runs,
    questions.impossible_answers,
    questions.ignored_answers,
    branches.literal_branches,
    conditions.skipped_producers,
    texts.unused_declarations,
    needs.duplicate_needs,
    needs.no_steps,
    texts.unsplit_commands,
    variables.hidden_variables,
    pipefail.pipefail_in_sh,
    characters.suspicious_text,
)
