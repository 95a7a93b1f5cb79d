"""The parsed form of a workflow, as stage 2 produces it. Every part keeps its source position."""

import posixpath
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from ...diagnostics import Diagnostic
from ...syntax.yaml import nodes
from ...syntax.yaml.nodes import Scalar, text_of
from .matrix import Leg, Matrix

Filters: TypeAlias = Mapping[str, tuple[str, ...]]  # such as `branches` and `types`
Triggers: TypeAlias = Mapping[str, Filters]  # by the event's name
BOOLEAN_INPUTS = "boolean-inputs"  # a key among those filters, for the names of boolean inputs
RESULTS = ("success", "failure", "cancelled", "skipped")  # of a job or a step, in GitHub's words


class JobStep(NamedTuple):
    node: nodes.Mapping
    condition: Scalar | None
    uses: Scalar | None
    run: Scalar | None
    unknown: frozenset[str]  # the fields that are broken or misspelt


class Job(NamedTuple):
    key: Scalar
    node: nodes.Mapping
    needs: tuple[Scalar, ...]
    condition: Scalar | None
    matrix: Matrix | None
    outputs: tuple[str, ...] | None  # None if they cannot be known
    uses: Scalar | None
    steps: tuple[JobStep, ...]
    unknown: frozenset[str]  # the fields that are broken or misspelt

    @property
    def id(self) -> str:
        return self.key.text

    @property
    def legs(self) -> tuple[Leg, ...] | None:
        """The legs: empty without a matrix, and None if they cannot be known."""
        return (self.matrix.legs or None) if self.matrix else ()


class DeclaredInput(NamedTuple):
    """An input or a secret that a workflow or an action declares."""

    name: str
    required: bool = False  # A default does not make up for a required input.
    type: str | None = None


class Interface(NamedTuple):
    """The inputs, secrets and outputs of a reusable workflow.

    Inputs and secrets are keyed by lower-case name. A field is None if it could not be read.
    """

    inputs: Mapping[str, DeclaredInput] | None
    secrets: Mapping[str, DeclaredInput] | None
    outputs: tuple[str, ...] | None = None


class ParsedWorkflow(NamedTuple):
    document: nodes.Document
    root: nodes.Mapping
    triggers: Triggers | None  # None if `on` is broken
    interface: Interface | None  # None if the workflow certainly has no `workflow_call` trigger
    jobs: tuple[Job, ...]
    diagnostics: tuple[Diagnostic, ...]  # of stage 2

    @property
    def name(self) -> str:
        return text_of(self.root.get("name")) or posixpath.basename(self.root.source.name)


def entries_of(owner: nodes.Mapping, field: str) -> dict[str, nodes.Entry]:
    """Returns the entries of a field such as `with`. There are none unless it is a mapping."""
    table = owner.get(field)
    return table.entries if isinstance(table, nodes.Mapping) else {}


def values_by_name(node: nodes.Node | None) -> dict[str, nodes.Node]:
    """Returns a mapping's values by lower-case key. Any other node has none."""
    entries = node.entries if isinstance(node, nodes.Mapping) else {}
    return {name.lower(): value for name, (_, value) in entries.items()}


def concurrency_group(owner: nodes.Mapping) -> Scalar | None:
    """Returns the name of a workflow's or a job's concurrency group, as it is written."""
    node = owner.get("concurrency")
    node = node.get("group") if isinstance(node, nodes.Mapping) else node
    return node if isinstance(node, Scalar) and text_of(node) else None
