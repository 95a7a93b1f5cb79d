"""The entry of `waveplan/v1` in the table of formats."""

from functools import partial

from ..execution.rules import EngineRules
from ..lint.rules import running, running_questions, running_texts
from ..manifest import waveplan
from ..manifest.codes import commands
from ..pipeline.format import Format
from ..pipeline.manifests import Variant
from ..pipeline.stage1_parse import parse
from ..pipeline.stage2_structure.waveplan import is_waveplan, structure
from ..pipeline.stage4_graph.conditions import check_links
from ..pipeline.stage6_providers import with_command
from ..pipeline.stage7_with.commands import bind_command

FORMAT = Format(
    engine="waveplan",
    shape=waveplan.WORKFLOW,
    claims=is_waveplan,
    parse=partial(parse, dialect=waveplan.DIALECT),
    stages=Variant(structure, running.FINDERS, check_links, bind_command).stages,
    code_modules=(commands, running_questions, running_texts),
    engine_rules=EngineRules("needs", "not-run", "skipped", "all", "main"),
    providers=with_command,
    syntax=waveplan.SYNTAX,
)
