"""The entry of `waveplan/v1` in the table of formats."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache
from types import ModuleType
from typing import TYPE_CHECKING

from ...execution.rules import EngineRules
from ...pipeline.format import ManifestFormat, Request, Stages
from . import API_VERSION

if TYPE_CHECKING:
    from ...diagnostics import Diagnostic
    from ...execution.simulation.setup import Simulator
    from ...manifest.placeholders import Syntax
    from ...pipeline.habits.advice import Advice
    from ...plan.model import Plan, PlanStep
    from ...providers.catalogue import Catalogue
    from ...syntax.shapes.declarations import Record
    from ...syntax.shapes.json_schema import Draft7
    from ...syntax.yaml.nodes import Document

_STARTER = """\
apiVersion: waveplan/v1
kind: Workflow
metadata:
  name: ci
spec:
  execution:
    shell: bash
  parameters:
    # waveplan run --set name=you
    name: {default: world}
  steps:
    - id: greet
      # Text is a script for bash. Values reach it through env.
      run: echo "Hello, $NAME" > "$WAVEPLAN_OUTPUT"
      env:
        NAME: ${{ parameters.name }}

    - id: show
      needs: [greet]
      # A list is a program and its arguments, with no shell.
      run: [echo, "${{ steps.greet.output }}"]
"""


class WaveplanFormat(ManifestFormat):
    engine = "waveplan"
    engine_rules = EngineRules("needs", "not-run", "skipped", "all", default_branch="main")
    api_version = API_VERSION
    usual_path = "waveplan"
    schema_name = "waveplan"
    condition_subjects = ("branch", "parameter", "status", "output")

    def may_name_files(self, path: str, text: str) -> bool:
        return self.api_version in text and "workflow" in text

    def claims_document(self, document: Document) -> bool:
        from .stages.structure import is_waveplan

        return is_waveplan(document)

    def parse(self, content: bytes | str, name: str) -> tuple[Document, list[Diagnostic]]:
        from ...pipeline.stage1_parse import parse
        from .fields import DIALECT

        return parse(content, name, DIALECT)

    def stages(self, request: Request) -> Stages:
        from .manifest_stages import WaveplanStages

        return WaveplanStages(request, self)

    def code_modules(self) -> Iterable[ModuleType]:
        from . import codes
        from .rules import pipefail, questions, texts, variables

        return codes, pipefail, questions, texts, variables

    @property
    def shape(self) -> Record:
        from .fields import WORKFLOW

        return WORKFLOW

    @property
    def syntax(self) -> Syntax:
        from .fields import SYNTAX

        return SYNTAX

    @property
    def habit_advice(self) -> dict[str, Advice]:
        from .habits import ADVICE

        return ADVICE

    def providers(self, catalogue: Catalogue) -> Catalogue:
        return _with_command(catalogue)

    def editor_schema(self, catalogue: Catalogue) -> Draft7:
        from .schema import waveplan_schema

        return waveplan_schema(self.providers(catalogue))

    def starter(self, has_file: Callable[[str], bool]) -> str:
        return _STARTER

    def simulator(self, plan: Plan) -> Simulator:
        from ...execution.simulation.setup import StepSimulator

        return StepSimulator(plan, self.engine_rules)

    def grow(self, plan: Plan, step: PlanStep, output: str, catalogue: Catalogue) -> Plan:
        from .generations import grow

        return grow(plan, step, output, catalogue, self)


@lru_cache(maxsize=8)
def _with_command(catalogue: Catalogue) -> Catalogue:
    """Returns the providers that waveplan can run. It finds them by name and version alone."""
    return type(catalogue)(each._replace(capability=None) for each in catalogue if each.command)


FORMAT = WaveplanFormat()
