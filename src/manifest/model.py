"""The typed manifest. Text is kept as YAML scalars, so that errors can point at it."""

from collections.abc import Collection, Sequence
from collections.abc import Mapping as Table
from typing import Literal, NamedTuple

from ..syntax.shapes.validated import Fields
from ..syntax.yaml.nodes import Entry, Mapping, Node, Scalar
from .conditions import Branches
from .placeholders import Syntax


class Uses(NamedTuple):
    by: Literal["provider", "module"]
    name: Scalar
    version: Scalar | None


class ManifestStep(NamedTuple):
    """One step. A required field that is None was broken, and has been reported."""

    node: Mapping
    id: Scalar | None
    step_id: str | None
    capability: Scalar | None
    uses: Uses | None
    needs: tuple[Scalar, ...]
    arguments: Table[str, Entry]  # `with`
    when: Table[str, tuple[str, ...]]
    branches: Branches
    unknown: Table[str, Node | None]  # as in Fields
    fields: Fields  # all fields, including format-specific ones
    texts: list[tuple[str, Scalar]]  # every interpolated scalar, with its field, such as `with.ref`
    item: str | None = None  # this step's item of `each`

    @property
    def name(self) -> str:
        """The id in the plan, such as `test[api]`. Diagnostics use `step_id` instead."""
        return (self.step_id or "") + ("" if self.item is None else f"[{self.item}]")

    def when_nodes(self, key: str) -> tuple[Scalar, ...]:
        """Returns the values of a key of `when`, as they are written."""
        return self.fields.within("when").scalars(key) if key in self.when else ()


def written_steps(steps: Sequence[ManifestStep]) -> dict[int, ManifestStep]:
    """Returns the steps of the source, by index. The first item of an `each` stands for all."""
    return {i: s for i, s in enumerate(steps) if not i or s.fields is not steps[i - 1].fields}


class Manifest(NamedTuple):
    top: Fields
    spec: Fields
    steps: tuple[ManifestStep, ...]
    doubtful_ids: frozenset[str] | None  # possible ids of malformed steps; None means any id
    placeholders: list[Scalar]  # text with "${{" in it, in fields that are not interpolated
    step_fields: Collection[str]  # the names that its format declares for a step
    syntax: Syntax

    @property
    def name(self) -> str:
        return self.top.within("metadata").text("name")

    @property
    def variables(self) -> Fields:
        return self.spec.within("variables")

    @property
    def secrets(self) -> Fields:
        return self.spec.within("secrets")

    @property
    def parameters(self) -> Fields:
        return self.spec.within("parameters")

    @property
    def execution(self) -> Fields:
        return self.spec.within("execution")

    @property
    def timeout_ns(self) -> int:
        """The time limit of each attempt, or 0 for none."""
        return max(self.execution.integer("timeout") or 0, 0)

    @property
    def declared(self) -> dict[str, Fields]:
        """The variables, secrets and any parameters, by their namespace in placeholders."""
        return {name: self.spec.within(name) for name in self.syntax.namespaces if name != "steps"}

    def secret_in(self, variable: str) -> str | None:
        """Returns the name of the secret that an environment variable holds, or None."""
        secrets = self.secrets
        return next(
            (n for n in secrets.values if secrets.within(n).text("fromEnv") == variable), None
        )
