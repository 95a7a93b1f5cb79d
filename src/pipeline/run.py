"""Runs the stages in order."""

from collections.abc import Collection, Sequence

from ..diagnostics import Diagnostic
from .compilation import Compilation
from .format import Format, Request, Stages
from .loader import Loader, OptionalCatalogue


def run(
    content: bytes | str,
    name: str,
    formats: Sequence[Format],
    catalogue: OptionalCatalogue,
    steps: Collection[str] = (),
    branch: str | None = None,
    loader: Loader | None = None,
) -> Compilation:
    """Returns the compilation of a file, as a pure function of the arguments.

    All candidate `formats` share one parser. A file that none of them claims gets the first
    one. Raises InputError if `steps` has an unknown id.
    """
    document, diagnostics = formats[0].parse(content, name)  # 1
    format = next((known for known in formats if known.claims_document(document)), formats[0])
    if document.root is None and format is not formats[0]:
        # That format words its errors differently, and may accept more YAML.
        own = format.parse(content, name)
        if format.claims_document(own[0]):
            document, diagnostics = own
    request = Request(document, format, formats, catalogue, loader, steps, branch)
    return run_stages(format.stages(request), diagnostics)


def run_stages(stages: Stages, from_parsing: list[Diagnostic]) -> Compilation:
    """Takes a parsed file through the other six stages."""
    stages.diagnostics += from_parsing
    if stages.read_structure():  # 2
        stages.interpolate()  # 3
        stages.build_graph()  # 4
        stages.find_waves()  # 5
        stages.resolve_providers()  # 6
        stages.bind()  # 7
        stages.schedule()
    document, format, formats, catalogue, loader, *_ = stages.request
    result = stages.result()
    return Compilation(document, format, catalogue, result, stages.diagnostics, formats, loader)


def rerun(earlier: Compilation, content: bytes | str, formats: Sequence[Format]) -> Compilation:
    """Returns the compilation of another text of the same file."""
    name = earlier.document.source.name
    return run(content, name, formats, earlier.catalogue, loader=earlier.loader)
