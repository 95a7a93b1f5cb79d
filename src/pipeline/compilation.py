"""What a run of the pipeline leaves: diagnostics that are fit to show, and perhaps a Plan."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ..manifest.diagnostics import Diagnostic, ManifestError, has_errors
from ..manifest.diagnostics.parse import LimitExceededError
from ..manifest.limits import MAX_FINDINGS
from ..manifest.model import Manifest
from ..manifest.nodes import Document
from ..manifest.passwords import Password
from ..providers.catalogue import Catalogue, Provider
from .scheduling import Schedule
from .stage4_graph import Graph

if TYPE_CHECKING:
    from ..manifest.masks import Masks
    from ..plan.model import Plan


class Workflow(NamedTuple):
    """The stages' results. Lists follow the manifest's steps, and numbers are places in it."""

    manifest: Manifest
    graph: Graph
    waves: list[list[int]]  # by `needs` alone
    providers: list[Provider | None]
    arguments: list[dict[str, Any]]
    schedule: Schedule


class Compilation(NamedTuple):
    """Its methods import what they need, as a clean check calls for none of it."""

    document: Document
    catalogue: Catalogue
    workflow: Workflow | None  # None if the file stopped at stage 1 or 2
    unmasked: list[Diagnostic]  # as the stages found them: not for showing
    passwords: Sequence[Password] = ()  # those in URLs that reach the plan

    def diagnostics(self, more: Iterable[Diagnostic] = ()) -> list[Diagnostic]:
        """One for each mistake, in the order of the text, with passwords masked."""
        found = [*self.unmasked, *more]
        if not found:
            return []
        from ..manifest.masks import mask
        from ..manifest.settle import settle
        from .hindsight import in_hindsight

        if workflow := self.workflow:
            pairs = zip(workflow.manifest.steps, workflow.providers, strict=True)
            found = in_hindsight(found, {step.step_id: each for step, each in pairs if each})
        settled = settle(found, self.document)
        if excess := settled[MAX_FINDINGS:]:
            settled[MAX_FINDINGS:] = [LimitExceededError("findings", MAX_FINDINGS, at=excess[0].at)]
        return mask(settled, self.hidden())

    def hidden(self) -> Masks:
        """The text that may be a password."""
        from .secrecy import find_masks

        return find_masks(self.document, self.catalogue, self._providers(), self.passwords)

    def _providers(self) -> dict[int, Provider]:
        if self.workflow is None:
            return {}
        pairs = zip(self.workflow.manifest.steps, self.workflow.providers, strict=True)
        return {id(step.node): provider for step, provider in pairs if provider}

    def plan(self) -> Plan:
        """Raises ManifestError if there is an error."""
        from .assembly import assemble

        if self.workflow is None or has_errors(self.unmasked):
            raise ManifestError(self.diagnostics())
        return assemble(self.workflow)
