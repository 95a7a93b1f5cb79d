"""Takes a `waveplan/v1` manifest through the stages."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ...diagnostics import Diagnostic
from ...manifest.model import Manifest
from ...pipeline.manifests import ManifestStages
from ...pipeline.planning.checked import CheckedManifest
from ...syntax.yaml.nodes import Node
from .rules import RULES
from .stages.commands import bind_command
from .stages.conditions import check_links
from .stages.structure import structure

if TYPE_CHECKING:
    from ...plan.model import Plan


class WaveplanStages(ManifestStages):
    rules = RULES

    def structure(self, root: Node) -> tuple[Manifest | None, list[Diagnostic]]:
        return structure(root, self.format)

    def build_graph(self) -> None:
        super().build_graph()
        self.diagnostics += check_links(self._manifest, self._graph)

    def _bind_commands(self) -> None:
        for index, step in enumerate(self._manifest.steps):
            provider, arguments = self._providers[index], self._arguments[index]
            self._commands[index] = bind_command(
                self._binder, self._manifest, step, provider, arguments
            )

    def schedule(self) -> None:
        if any(command.workflow is not None for command in self._commands.values()):
            self._include()
        else:
            super().schedule()
        if any(step.item is not None for step in self._manifest.steps):
            self.diagnostics = list(_once_for_all_items(self.diagnostics))

    def complete_plan(self, plan: "Plan", workflow: CheckedManifest) -> "Plan":
        from .plan import complete_plan  # Imported here because `check` does not need it.

        return complete_plan(plan, workflow)

    def _include(self) -> None:
        from .includes import include  # Imported here because few manifests have includes.

        # Steps are selected only once those of all the files have been spliced in.
        self._schedule((), None if self.request.steps else self.request.branch)
        self.diagnostics += include(self, self.diagnostics)


def _once_for_all_items(diagnostics: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    """Drops the duplicate diagnostics that the items of one `each` produce."""
    seen = set()
    for diagnostic in diagnostics:
        # Each item may include another file.
        field = getattr(diagnostic, "field", getattr(diagnostic, "workflow", None))
        at = diagnostic.at
        if (key := (diagnostic.code, at.start, at.end, at.use.start, field)) not in seen:
            seen.add(key)
            yield diagnostic
