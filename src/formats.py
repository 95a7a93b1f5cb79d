"""The table of formats. No other code asks which format it has."""

from collections.abc import Collection

from .execution.rules import EngineRules
from .lint.registry import MANIFEST_CODES
from .lint.rules import RULES
from .manifest import shipwright
from .manifest.conditions import DEFAULT_BRANCH
from .pipeline.compilation import Compilation
from .pipeline.format import Format
from .pipeline.run import run
from .pipeline.stage2_structure import is_shipwright, structure
from .providers.catalogue import Catalogue

SHIPWRIGHT = Format(
    engine="shipwright",
    shape=shipwright.WORKFLOW,
    claims=is_shipwright,
    structure=structure,
    finders=tuple(rule.find for rule in RULES),
    codes=MANIFEST_CODES,
    engine_rules=EngineRules("wave", "runs", "runs", "branch", DEFAULT_BRANCH),
)

# A file that none of them claims is read as the first, which says what is wrong with it.
FORMATS = (SHIPWRIGHT,)


def compile_manifest(
    content: bytes | str,
    name: str,
    catalogue: Catalogue,
    steps: Collection[str] = (),
    branch: str | None = None,
) -> Compilation:
    """Takes a file of any format through the pipeline."""
    return run(content, name, FORMATS, catalogue, steps, branch)


def format_of_engine(engine: str) -> Format:
    return next(each for each in FORMATS if each.engine == engine)
