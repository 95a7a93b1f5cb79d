"""Runs the stages in order."""

from collections.abc import Collection, Sequence

from ..providers.catalogue import Catalogue
from .compilation import Compilation
from .format import Format, Request
from .loader import Loader


def run(
    content: bytes | str,
    name: str,
    formats: Sequence[Format],
    catalogue: Catalogue,
    steps: Collection[str] = (),
    branch: str | None = None,
    loader: Loader | None = None,
) -> Compilation:
    """Returns the compilation of a file, as a pure function of the arguments.

    What the first of the `formats` reads, the others read alike. A file that none of them claims
    has the first. Raises InputError if `steps` has an unknown id.
    """
    document, diagnostics = formats[0].parse(content, name)  # 1
    format = next((known for known in formats if known.claims(document)), formats[0])
    if document.root is None and format is not formats[0]:
        # That format has its own words, and may take more.
        own = format.parse(content, name)
        if format.claims(own[0]):
            document, diagnostics = own
    stages = format.stages(Request(document, format, formats, catalogue, loader, steps, branch))
    if stages.read_structure():  # 2
        stages.interpolate()  # 3
        stages.build_graph()  # 4
        stages.find_waves()  # 5
        stages.resolve_providers()  # 6
        stages.bind()  # 7
        stages.schedule()
    diagnostics += stages.diagnostics
    return Compilation(document, format, catalogue, stages.result(), diagnostics, formats, loader)


def rerun(earlier: Compilation, content: bytes | str, formats: Sequence[Format]) -> Compilation:
    """Returns the compilation of another text of the same file."""
    name = earlier.document.source.name
    return run(content, name, formats, earlier.catalogue, loader=earlier.loader)
