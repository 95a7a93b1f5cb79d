"""Runs the stages in order."""

from collections.abc import Collection, Sequence
from typing import TypeVar

from ..diagnostics import Diagnostic
from ..providers.catalogue import Catalogue
from .compilation import Compilation
from .format import Format
from .planning.passwords import find_passwords
from .planning.selection import schedule
from .stage1_parse import parse
from .stage3_interpolation import interpolate
from .stage4_graph import build_graph
from .stage5_cycles import find_waves
from .stage6_providers import resolve_providers
from .stage7_with import bind
from .workflow import Workflow

T = TypeVar("T")


def run(
    content: bytes | str,
    name: str,
    formats: Sequence[Format],
    catalogue: Catalogue,
    steps: Collection[str] = (),
    branch: str | None = None,
) -> Compilation:
    """Returns the compilation of a file, as a pure function of the arguments.

    Raises InputError if `steps` has an unknown id.
    """
    diagnostics: list[Diagnostic] = []

    def stage(outcome: tuple[T, list[Diagnostic]]) -> T:
        result, reported = outcome
        diagnostics.extend(reported)
        return result

    document = stage(parse(content, name))
    root = document.root
    file_format = next((known for known in formats if known.claims(document)), formats[0])
    if root is None and file_format is not formats[0]:
        diagnostics = parse(content, name, file_format.dialect)[1]
    manifest = stage(file_format.structure(root)) if root else None
    if manifest is None:
        return Compilation(document, file_format, catalogue, None, diagnostics, formats=formats)
    templated = stage(interpolate(manifest))
    graph = stage(build_graph(templated, manifest.doubtful_ids))
    if file_format.check_links:
        diagnostics += file_format.check_links(manifest, graph)
    waves = stage(find_waves(graph))
    providers = stage(
        resolve_providers(manifest.steps, file_format.providers(catalogue), catalogue)
    )
    arguments, commands = stage(bind(graph, providers, manifest, file_format.bind_command))
    rules = file_format.engine_rules
    order = stage(schedule(graph, waves, providers, arguments, commands, rules, steps, branch))
    passwords = stage(find_passwords(document, manifest, providers))
    workflow = Workflow(manifest, graph, waves, providers, arguments, order, commands)
    if any(step.item is not None for step in manifest.steps):
        from .expansion import once_for_all_items  # Put off: only one format has `each`.

        diagnostics = list(once_for_all_items(diagnostics))
    return Compilation(
        document, file_format, catalogue, workflow, diagnostics, passwords, formats=formats
    )
