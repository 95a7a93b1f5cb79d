"""GitHub's entry in the table of formats."""

from ..execution.rules import EngineRules
from ..lint.registry import MANIFEST_CODES, codes_in
from ..pipeline.format import Format
from ..providers.catalogue import Catalogue
from ..shapes.declarations import Record
from . import codes
from .proofs import codes as proof_codes
from .stages.parse import parse
from .workflow_stages import WorkflowStages

GITHUB = Format(
    engine="github",
    shape=Record({}),  # GitHub adds keys often, so no set of them is closed.
    claims=lambda _: True,  # No other format reads its YAML.
    parse=parse,
    stages=WorkflowStages,
    codes={**MANIFEST_CODES, **codes_in(codes, proof_codes)},
    engine_rules=EngineRules("needs", "skipped", "skipped", "all", "main"),
    providers=lambda _: Catalogue([]),
    step_noun="job",
)
