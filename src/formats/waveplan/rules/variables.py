"""The warning for an environment variable that a cached step's script does not get."""

from collections.abc import Iterator

from ....diagnostics import Diagnostic, Fix, Name
from ....diagnostics.wording import quote, step_name
from ....manifest.model import ManifestStep
from ....pipeline.planning.checked import CheckedManifest
from ....providers.command import OUTPUT_VARIABLE
from ....syntax.yaml.edits import add_to_list
from ....syntax.yaml.offsets import locate
from ..environment import MACHINE, PASSED, TEMPORARY, is_keyed
from ..fields import PASS_FIELDS

_ALWAYS_GIVEN = MACHINE | PASSED | {*TEMPORARY, "PWD", OUTPUT_VARIABLE}


class HiddenVariableWarning(Diagnostic):
    """A cached step's script reads an environment variable that it will not get.

    A cached step inherits only a few variables, so that no other can change its result unnoticed.
    Any other is unset there, whatever your shell has, and `${NAME:-default}` always takes the
    default. List the variable in `passEnv` if its value can change the result, and in
    `passThroughEnv` if it cannot, as with a registry's token.

    A script that uses `source`, `.` or `eval` is not checked, since it may set any variable.

    Wrong:
        apiVersion: waveplan/v1
        kind: Workflow
        metadata: {name: site}
        spec:
          steps:
            - id: build
              run: ./build.sh --mode "${MODE:-debug}"
              cache: true

    Right:
        apiVersion: waveplan/v1
        kind: Workflow
        metadata: {name: site}
        spec:
          steps:
            - id: build
              run: ./build.sh --mode "${MODE:-debug}"
              passEnv: [MODE]
              cache: true
    """

    code = "hidden-variable"
    severity = "warning"
    stage = "lint"
    step_id: Name | None
    variable: Name
    secret: Name | None  # the secret that the variable holds

    @property
    def message(self) -> str:
        step, variable = step_name(self.step_id), quote(self.variable)
        return f"{step} is cached, so its script does not get the variable {variable}"

    @property
    def help(self) -> str:
        if self.secret:
            return f'it holds secret {quote(self.secret)}: give that in "env", and do not cache'
        return 'add it to "passEnv", or to "passThroughEnv" if its value cannot change the result'


def hidden_variables(workflow: CheckedManifest, _: list[Diagnostic]) -> Iterator[Diagnostic]:
    for index, step in workflow.graph.written.items():
        command = workflow.commands[index]
        script = step.fields.scalar("run") if command.cache and command.script else None
        if script is None or "$" not in script.text or (given := _given(step)) is None:
            continue
        from .shell import expected_variables  # Imported here because its patterns take time.

        for name, span in expected_variables(script.text).items():
            if name not in given and not is_keyed(name):
                secret = workflow.manifest.secret_in(name)
                at, fix = locate(script, *span), None if secret else _pass(step, name)
                yield HiddenVariableWarning(step.step_id, name, secret, at=at, fix=fix)


def _given(step: ManifestStep) -> frozenset[str] | None:
    """Returns the variables that the step gets, or None if a field that lists them is wrong."""
    fields, env = step.fields, step.fields.within("env")
    if any(map(fields.is_unknown, ("env", *PASS_FIELDS))):
        return None
    passed = (node.text for field in PASS_FIELDS for node in fields.scalars(field))
    return _ALWAYS_GIVEN.union(env.values, env.unknown, passed)


def _pass(step: ManifestStep, name: str) -> Fix | None:
    """Returns a fix, which is unsafe because the name may be a typo or belong in the other list."""
    edit = add_to_list(step.node, "passEnv", name, before="cache")
    return Fix(f'add {quote(name)} to "passEnv"', False, (edit,)) if edit else None
