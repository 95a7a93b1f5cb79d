"""The table of formats, through which other code reaches what differs between them."""

import re
from collections.abc import Callable, Collection, Sequence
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
from .yaml.reader import decode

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
    capabilities=shipwright.CAPABILITY.choices,
    not_runnable="a Shipwright workflow, which Shipwright's own engine runs; "
    'waveplan runs those with "apiVersion: waveplan/v1", and "waveplan simulate" plays both',
)


@cache
def _waveplan() -> Format:
    from .lint.rules import running, running_questions, running_texts
    from .manifest import waveplan
    from .manifest.codes import commands
    from .pipeline.stage2_structure import waveplan as stage2
    from .pipeline.stage4_graph.conditions import check_links
    from .pipeline.stage7_with.commands import bind_command

    return Format(
        engine="waveplan",
        shape=waveplan.WORKFLOW,
        claims=stage2.is_waveplan,
        parse=partial(parse, dialect=waveplan.DIALECT),
        stages=Variant(stage2.structure, running.FINDERS, check_links, bind_command).stages,
        codes={**MANIFEST_CODES, **codes_in(commands, running_questions, running_texts)},
        engine_rules=EngineRules("needs", "not-run", "skipped", "all", "main"),
        providers=with_command,
        syntax=waveplan.SYNTAX,
    )


def _github() -> Format:
    from .github.format import GITHUB

    return GITHUB


class _Formats(Sequence[Format]):
    """Loads a format when it comes to it, so that a file of the first pays for no other."""

    def __init__(self, *loaders: Callable[[], Format]) -> None:
        self._loaders = loaders

    def __len__(self) -> int:
        return len(self._loaders)

    def __getitem__(self, index: int) -> Format:  # type: ignore[override]
        return self._loaders[index]()


FORMATS = _Formats(lambda: SHIPWRIGHT, _waveplan, _github)
# Those that read the same YAML. The first says what is wrong with a file that neither claims.
_MANIFESTS = _Formats(lambda: SHIPWRIGHT, _waveplan)

# What tells GitHub's files is spelt out here, so that no other file has to load that format.
_GITHUB_PATH = r"(?s)(?:(.*)[/\\:])?\.github[/\\]workflows[/\\][^/\\]*\.ya?ml"
_TOP_KEY = r"""(?:[\r\n]|[{{,]\s*)["']?{}["']?[ \t]*:"""


def workflows_root(path: str) -> str | None:
    """Returns the folder whose `.github/workflows` holds the file, or None."""
    match = re.fullmatch(_GITHUB_PATH, path) if ".github" in path else None
    return match and (match[1] or "")


def has_workflow_keys(text: str) -> bool:
    """Whether the text has GitHub's `on` and `jobs`, and is no manifest."""
    return "jobs" in text and all(
        bool(re.search(_TOP_KEY.format(key), "\n" + text)) == is_wanted
        for key, is_wanted in (("jobs", True), ("on", True), ("(?:apiVersion|spec)", False))
    )


def formats_for(content: bytes | str, path: str) -> Sequence[Format]:
    """Returns the formats that a file may have, by its path and the keys in its text."""
    text = "\n" + (content if isinstance(content, str) else decode(content))
    if workflows_root(path) is not None:
        is_github = not re.search(r"""\napiVersion:[ \t"']*(?:shipwright\.dev|waveplan)/""", text)
    else:
        is_github = has_workflow_keys(text)
    return [_github()] if is_github else _MANIFESTS


def compile_manifest(
    content: bytes | str,
    name: str,
    catalogue: Catalogue,
    steps: Collection[str] = (),
    branch: str | None = None,
    loader: Loader | None = None,
) -> Compilation:
    """Takes a file of any format through the pipeline."""
    # A name from outside any repository may have lost the folders that tell.
    path = loader.identity if loader and workflows_root(name) is None else name
    formats = formats_for(content, path)
    return run(content, name, formats, catalogue, steps, branch, loader)


def format_of_engine(engine: str) -> Format:
    return next(each for each in FORMATS if each.engine == engine)
