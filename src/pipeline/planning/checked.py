"""A manifest together with the results of all stages."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ...manifest.capabilities import Access
from ...manifest.model import Manifest, ManifestStep
from ...providers.actions import Command
from ...providers.catalogue import Provider
from ...providers.values import Value
from ..stage4_graph import Graph

if TYPE_CHECKING:  # Many manifests declare no effects.
    from ...plan.effects.overlaps import Footprint
    from ...plan.effects.path_patterns import PathPattern


class Schedule(NamedTuple):
    """The selected steps in their final order. The mappings leave out steps with no entries."""

    waves: Sequence[list[int]] = ()
    branch: str | None = None
    # The steps that were asked for. False if only their included workflow was named.
    named: Mapping[int, bool] = {}
    notes: Sequence[str] = ()  # one for each step that is selected for the files that it writes
    places: Mapping[int, Mapping[Access, list["PathPattern"]]] = {}  # the declared effects
    footprints: Mapping[int, "Footprint"] = {}  # the effects that take part in ordering
    after: Mapping[int, list[int]] = {}
    conflicts: Mapping[int, list[int]] = {}


class CheckedManifest(NamedTuple):
    """The stages' results. Lists are in step order, and each int is a step's index."""

    manifest: Manifest
    graph: Graph
    waves: list[list[int]]  # by `needs` alone
    providers: list[Provider | None]
    arguments: list[dict[str, Value]]
    commands: dict[int, Command]  # empty in a format that cannot say what to run
    schedule: Schedule = Schedule()


def parents_of(step: ManifestStep, command: Command) -> tuple[str, ...]:
    """Returns the groups that a step is in, outermost first."""
    own = () if step.item is None else (step.step_id or "",)
    return (*command.origin.groups, *own) if command.origin else own


def secrets_of(workflow: CheckedManifest) -> dict[str, str]:
    """Returns the environment variable of each secret, by its name in the plan."""
    own = workflow.manifest.secrets
    variables = {name: own.within(name).text("fromEnv") for name in own.values}
    origins = {c.origin.prefix: c.origin for c in workflow.commands.values() if c.origin}
    for origin in origins.values():
        for name, planned in origin.secrets.items():
            variables[planned] = origin.manifest.secrets.within(name).text("fromEnv")
    return variables
