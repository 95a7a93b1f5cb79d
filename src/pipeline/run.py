"""The pipeline."""

from collections.abc import Collection
from typing import TypeVar

from ..manifest.diagnostics import Diagnostic
from ..providers.catalogue import Catalogue
from .compilation import Compilation, Workflow
from .passwords import find_passwords
from .scheduling import schedule
from .stage1_parse import parse
from .stage2_structure import structure
from .stage3_interpolation import interpolate
from .stage4_graph import build_graph
from .stage5_cycles import find_waves
from .stage6_providers import resolve_providers
from .stage7_with import bind

T = TypeVar("T")


def run(
    content: bytes | str,
    name: str,
    catalogue: Catalogue,
    steps: Collection[str] = (),
    branch: str | None = None,
) -> Compilation:
    """A pure function of its arguments. Raises InputError if `steps` has an unknown id."""
    found: list[Diagnostic] = []

    def stage(outcome: tuple[T, list[Diagnostic]]) -> T:
        found.extend(outcome[1])
        return outcome[0]

    document = stage(parse(content, name))
    manifest = stage(structure(document.root)) if document.root else None
    if manifest is None:
        return Compilation(document, catalogue, None, found)
    templated = stage(interpolate(manifest))
    graph = stage(build_graph(templated, manifest.doubtful_ids))
    waves = stage(find_waves(graph))
    providers = stage(resolve_providers(manifest.steps, catalogue))
    arguments = stage(bind(graph, providers, manifest.variables))
    order = stage(schedule(graph, waves, providers, arguments, steps, branch))
    passwords = stage(find_passwords(document, manifest, providers))
    workflow = Workflow(manifest, graph, waves, providers, arguments, order)
    return Compilation(document, catalogue, workflow, found, passwords)
