"""The table of formats. No other code asks which format it has."""

from collections.abc import Collection, Sequence
from functools import cache, partial

from .execution.rules import EngineRules
from .lint.registry import MANIFEST_CODES, codes_in
from .lint.rules import RULES
from .manifest import shipwright
from .manifest.conditions import DEFAULT_BRANCH
from .manifest.placeholders import SHIPWRIGHT_SYNTAX
from .pipeline.compilation import Compilation
from .pipeline.format import Format
from .pipeline.loader import Loader
from .pipeline.manifests import Variant
from .pipeline.run import run
from .pipeline.stage1_parse import parse
from .pipeline.stage2_structure import is_shipwright, structure
from .pipeline.stage6_providers import with_capability, with_command
from .providers.catalogue import Catalogue

SHIPWRIGHT = Format(
    engine="shipwright",
    shape=shipwright.WORKFLOW,
    claims=is_shipwright,
    parse=parse,
    stages=Variant(structure, tuple(rule.find for rule in RULES)).stages,
    codes=MANIFEST_CODES,
    engine_rules=EngineRules("wave", "runs", "runs", "branch", DEFAULT_BRANCH),
    providers=with_capability,
    syntax=SHIPWRIGHT_SYNTAX,
)


@cache
def _waveplan() -> Format:
    from .lint.rules import running, running_texts
    from .manifest import waveplan
    from .manifest.codes import commands
    from .pipeline import stage2_waveplan
    from .pipeline.stage4_conditions import check_links
    from .pipeline.stage7_with.commands import bind_command

    return Format(
        engine="waveplan",
        shape=waveplan.WORKFLOW,
        claims=stage2_waveplan.is_waveplan,
        parse=partial(parse, dialect=waveplan.DIALECT),
        stages=Variant(
            stage2_waveplan.structure, running.FINDERS, check_links, bind_command
        ).stages,
        codes={**MANIFEST_CODES, **codes_in(commands, running_texts)},
        engine_rules=EngineRules("needs", "not-run", "skipped", "all", "main"),
        providers=with_command,
        syntax=waveplan.SYNTAX,
    )


class _Formats(Sequence[Format]):
    """Loads a format when it comes to it, so that a file of the first pays for no other."""

    _LOADERS = (lambda: SHIPWRIGHT, _waveplan)

    def __len__(self) -> int:
        return len(self._LOADERS)

    def __getitem__(self, index: int) -> Format:  # type: ignore[override]
        return self._LOADERS[index]()


# A file that none of them claims is read as the first, which says what is wrong with it.
FORMATS = _Formats()


def compile_manifest(
    content: bytes | str,
    name: str,
    catalogue: Catalogue,
    steps: Collection[str] = (),
    branch: str | None = None,
    loader: Loader | None = None,
) -> Compilation:
    """Takes a file of any format through the pipeline."""
    return run(content, name, FORMATS, catalogue, steps, branch, loader)


def format_of_engine(engine: str) -> Format:
    return next(each for each in FORMATS if each.engine == engine)
