"""The result of compiling one file."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..diagnostics import Diagnostic
from ..diagnostics.limits import within_limit
from ..syntax.yaml.nodes import Document
from .format import Format, Result
from .loader import Loader, OptionalCatalogue

if TYPE_CHECKING:
    from ..diagnostics.secrecy.sources import Masks


class Compilation(NamedTuple):
    """Everything that the pipeline produced for one file, whether or not it has errors."""

    document: Document
    format: Format
    catalogue: OptionalCatalogue
    result: Result
    unmasked: list[Diagnostic]  # may contain passwords; show `diagnostics()` instead
    formats: Sequence[Format]  # the candidate formats
    loader: Loader | None

    def diagnostics(self) -> list[Diagnostic]:
        """Returns the diagnostics to report: in text order, up to the limit, and masked."""
        return self.masked(within_limit(self.distinct(self.unmasked)))

    def distinct(self, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
        """Returns one diagnostic for each mistake, in text order."""
        if not diagnostics:
            return []
        from ..diagnostics.dedupe import dedupe, drop_cascades  # A clean check does not need it.

        return dedupe(drop_cascades(self.result.explain(diagnostics)), self.document.shared)

    def masked(self, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
        """Returns copies of the diagnostics that show no password."""
        if not diagnostics:
            return []
        from ..diagnostics.secrecy.sources import mask  # A clean check does not need it.

        return mask(diagnostics, self.masks())

    def files(self) -> list["Compilation"]:
        """Returns this file and all the files that it includes, directly or not."""
        files, seen = [self], set[int]()
        for file in files:
            for other in file.result.included:
                if id(other) not in seen:
                    seen.add(id(other))
                    files.append(other)
        return files

    def masks(self) -> "Masks":
        """Returns the text that may be a password."""
        return self.result.masks()
