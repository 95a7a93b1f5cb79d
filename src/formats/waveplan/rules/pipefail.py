"""The warning for `set -o pipefail` in a script that `sh` runs."""

from collections.abc import Iterator

from ....diagnostics import Diagnostic, Name
from ....diagnostics.wording import step_name
from ....pipeline.planning.checked import CheckedManifest
from ....syntax.yaml.nodes import Scalar
from ....syntax.yaml.offsets import locate
from ..fields import COMMAND_FIELDS


class PipefailInShWarning(Diagnostic):
    """A script has `set -o pipefail`, and its shell is `sh`.

    The `sh` of some systems lacks that option, so the step fails there at once. With
    `shell: bash`, on the step or under `execution`, the option is already on.

    Wrong:
        apiVersion: waveplan/v1
        kind: Workflow
        metadata: {name: site}
        spec:
          steps:
            - id: test
              run: set -o pipefail; make test | tee test.log

    Right:
        apiVersion: waveplan/v1
        kind: Workflow
        metadata: {name: site}
        spec:
          steps:
            - id: test
              shell: bash
              run: make test | tee test.log
    """

    code = "pipefail-in-sh"
    severity = "warning"
    stage = "lint"
    help = 'write "shell: bash" on the step, or under "execution" for all steps'
    step_id: Name | None

    @property
    def message(self) -> str:
        return f'{step_name(self.step_id)} sets "pipefail", which "sh" may not have'


def pipefail_in_sh(workflow: CheckedManifest, _: list[Diagnostic]) -> Iterator[Diagnostic]:
    is_unsure = workflow.manifest.execution.is_unknown("shell")
    for index, step in workflow.graph.written.items():
        command = workflow.commands[index]
        if command.shell != "sh" or is_unsure or step.fields.is_unknown("shell"):
            continue
        for script in map(step.fields.values.get, COMMAND_FIELDS):
            if isinstance(script, Scalar) and "pipefail" in script.text:
                from .shell import pipefail_span  # Imported here because its patterns take time.

                if span := pipefail_span(script.text):
                    yield PipefailInShWarning(step.step_id, at=locate(script, *span))
