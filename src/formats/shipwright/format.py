"""Shipwright's entry in the table of formats."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache
from types import ModuleType
from typing import TYPE_CHECKING

from ...execution.rules import EngineRules
from ...pipeline.format import ManifestFormat, Request, Stages
from . import API_VERSION, DEFAULT_BRANCH

if TYPE_CHECKING:
    from ...diagnostics import Diagnostic
    from ...execution.simulation.setup import Simulator
    from ...manifest.placeholders import Syntax
    from ...pipeline.habits.advice import Advice
    from ...plan.model import Plan
    from ...providers.catalogue import Catalogue
    from ...syntax.shapes.declarations import Record
    from ...syntax.shapes.json_schema import Draft7
    from ...syntax.yaml.nodes import Document

_STARTER = """\
apiVersion: shipwright.dev/v1
kind: Workflow
metadata:
  name: ci
spec:
  execution:
    # Without this, later steps still run after a failed test.
    failFast: true
  steps:
    - id: build
      capability: build
      uses: {{provider: {language}, version: "1"}}

    - id: unit
      capability: test
      uses: {{provider: {language}-test, version: "1"}}
      needs: [build]
"""


class ShipwrightFormat(ManifestFormat):
    engine = "shipwright"
    plan_version = 1
    engine_rules = EngineRules("wave", "runs", "runs", "branch", default_branch=DEFAULT_BRANCH)
    not_runnable = (
        "a Shipwright workflow, which Shipwright's own engine runs; "
        'waveplan runs those with "apiVersion: waveplan/v1", and "waveplan simulate" plays both'
    )
    api_version = API_VERSION
    usual_path = ".shipwright/workflow"
    schema_name = "workflow"
    condition_subjects = ("branch",)

    def claims_document(self, document: Document) -> bool:
        from ...syntax.yaml.nodes import Mapping, text_of

        root = document.root
        return isinstance(root, Mapping) and text_of(root.get("apiVersion")) == self.api_version

    def parse(self, content: bytes | str, name: str) -> tuple[Document, list[Diagnostic]]:
        from ...pipeline.stage1_parse import parse
        from .fields import DIALECT

        return parse(content, name, DIALECT)

    def stages(self, request: Request) -> Stages:
        from .stages import ShipwrightStages

        return ShipwrightStages(request, self)

    def code_modules(self) -> Iterable[ModuleType]:
        from . import stages
        from .rules import controls, inputs, releases

        return stages, controls, inputs, releases

    @property
    def shape(self) -> Record:
        from .fields import WORKFLOW

        return WORKFLOW

    @property
    def syntax(self) -> Syntax:
        from ...manifest.placeholders import BASIC_SYNTAX

        return BASIC_SYNTAX

    @property
    def habit_advice(self) -> dict[str, Advice]:
        from .habits import ADVICE

        return ADVICE

    def providers(self, catalogue: Catalogue) -> Catalogue:
        return _with_capability(catalogue)

    def editor_schema(self, catalogue: Catalogue) -> Draft7:
        from .schema import workflow_schema

        return workflow_schema(catalogue)

    def starter(self, has_file: Callable[[str], bool]) -> str:
        return _STARTER.format(language="rust" if has_file("Cargo.toml") else "go")

    def simulator(self, plan: Plan) -> Simulator:
        from ...execution.simulation.setup import StepSimulator
        from ...manifest.capabilities import OUTPUTS

        return StepSimulator(plan, self.engine_rules, capabilities=OUTPUTS)


@lru_cache(maxsize=8)
def _with_capability(catalogue: Catalogue) -> Catalogue:
    """Returns the providers that Shipwright can find."""
    return type(catalogue)(provider for provider in catalogue if provider.capability)


FORMAT = ShipwrightFormat()
