"""The typed manifest. Its text is held as scalars, which know where they are written."""

from collections.abc import Mapping as Table
from typing import Literal, NamedTuple

from ..shapes.validated import Fields
from ..yaml.nodes import Entry, Mapping, Node, Scalar
from .conditions import Branches


class Uses(NamedTuple):
    by: Literal["provider", "module"]
    name: Scalar
    version: Scalar | None


class Step(NamedTuple):
    """One step. A required field that is None was broken, and has been reported."""

    node: Mapping
    id: Scalar | None
    step_id: str | None
    capability: Scalar | None
    uses: Uses | None
    needs: tuple[Scalar, ...]
    input: Scalar | None
    arguments: Table[str, Entry]  # `with`
    when: Table[str, tuple[Scalar, ...]]
    branches: Branches
    attempts: int
    unknown: Table[str, Node | None]  # as in Fields


class Execution(NamedTuple):
    max_parallel: int
    fail_fast: bool | None  # None if that is unknown
    timeout_ns: int  # 0 is no limit


class Manifest(NamedTuple):
    name: str
    metadata: Fields
    source: Table[str, str]  # `path`, or `repo` and `ref`
    variables: Fields
    secrets: Fields
    steps: tuple[Step, ...]
    doubtful_ids: frozenset[str] | None  # what broken steps may be called; None if anything
    execution: Execution
    spec: Fields
    heading: Scalar | None  # what to underline for the list of steps, or for the lack of one
    placeholders: tuple[Scalar, ...]  # text with "${{" in it, in fields that are not interpolated

    @property
    def declared(self) -> dict[str, Fields]:
        """The variables and the secrets, by their namespace in placeholders."""
        return {"variables": self.variables, "secrets": self.secrets}
