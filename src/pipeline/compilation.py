"""The result of the pipeline, and its diagnostics as they may be shown."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..diagnostics import Diagnostic
from ..diagnostics.cascades import drop_cascades
from ..diagnostics.dedupe import dedupe
from ..diagnostics.limits import within_limit
from ..diagnostics.masks import Masks, mask
from ..manifest.model import Step
from ..manifest.passwords import Password
from ..providers.catalogue import Catalogue, Provider
from ..yaml.nodes import Document
from .format import Format
from .workflow import Workflow


class Compilation(NamedTuple):
    """All that the pipeline made of one file, whether or not it has errors."""

    document: Document
    format: Format
    catalogue: Catalogue
    workflow: Workflow | None  # None if the file stopped at stage 1 or 2
    unmasked: list[Diagnostic]  # as the stages found them: not for showing
    passwords: Sequence[Password] = ()  # those in URLs that reach the plan
    formats: Sequence[Format] = ()  # all that it might have been read as

    def diagnostics(self, more: Iterable[Diagnostic] = ()) -> list[Diagnostic]:
        """Returns a diagnostic for each mistake, in text order, with passwords masked."""
        diagnostics = [*self.unmasked, *more]
        if not diagnostics:
            return []
        # Put off: a clean check needs neither.
        from .habits import explain_habits
        from .misplaced import explain_misplaced

        if self.document.root:
            diagnostics = explain_habits(diagnostics, self.document.root, self.format.engine)
        by_id = {step.step_id: provider for step, provider in self._providers()}
        diagnostics = drop_cascades(explain_misplaced(diagnostics, by_id))
        return mask(within_limit(dedupe(diagnostics, self.document.shared)), self.masks())

    def masks(self) -> Masks:
        """Returns the text that may be a password."""
        # Put off, with the effects in `schedule`: the two would add 7% to a clean check.
        from .secrecy import find_masks

        by_node = {id(step.node): provider for step, provider in self._providers()}
        return find_masks(self.document, self.catalogue, by_node, self.passwords, self.format.shape)

    def _providers(self) -> list[tuple[Step, Provider]]:
        if self.workflow is None:
            return []
        pairs = zip(self.workflow.manifest.steps, self.workflow.providers, strict=True)
        return [(step, provider) for step, provider in pairs if provider]
