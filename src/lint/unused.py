"""Variables and secrets that nothing reads."""

from collections.abc import Iterator

from ..manifest.diagnostics import Diagnostic, Name
from ..manifest.placeholders import placeholder_for
from ..manifest.wording import quote
from ..pipeline.compilation import Workflow
from .literals import shell_expansions, unread_references


class UnusedVariableWarning(Diagnostic):
    """No step reads this variable.

    Variables are not exported to a step's environment. A step gets one only through a
    placeholder in its `with`.

    Wrong:
        variables: {go: "1.26"}
        steps:
          - {id: build, capability: build, uses: {provider: go, version: "1"}}

    Right:
        variables: {go: "1.26"}
        steps:
          - id: build
            capability: build
            uses: {provider: go, version: "1"}
            with: {goVersion: "${{ variables.go }}"}
    """

    code = "unused-variable"
    severity = "warning"
    stage = "lint"
    help = 'read it in a step\'s "with", or remove it'
    name: Name

    @property
    def message(self) -> str:
        return f"variable {quote(self.name)} is never used"


class UnusedSecretWarning(Diagnostic):
    """No step reads this secret.

    Its environment variable must still be set for every run, or the run fails at its start.

    Wrong:
        secrets:
          registry: {fromEnv: REGISTRY_PASSWORD}
        steps:
          - {id: build, capability: build, uses: {provider: go, version: "1"}}

    Right:
        steps:
          - {id: build, capability: build, uses: {provider: go, version: "1"}}
    """

    code = "unused-secret"
    severity = "warning"
    stage = "lint"
    help = "pass it to a secret field, or remove it: every run still demands that it be set"
    name: Name

    @property
    def message(self) -> str:
        return f"secret {quote(self.name)} is never used"


def unused_names(workflow: Workflow, found: list[Diagnostic]) -> Iterator[Diagnostic]:
    manifest, steps = workflow.manifest, workflow.graph.templated
    if manifest.spec.doubts("steps") or any(map(_may_hide_a_use, found)):
        return
    templates = steps[0].templates.values() if steps else ()
    used = {(each.namespace, each.name) for template in templates for each in template.references}
    unused = {(space, name) for space, each in manifest.declared.items() for name in each.values}
    if not (unused := unused - used):
        return
    # A use that does not work has a diagnostic of its own.
    unused -= {(each.namespace, each.name) for _, _, each in unread_references(workflow)}
    meant = {warning.placeholder for warning in shell_expansions(workflow)}
    unused = {each for each in unused if placeholder_for(*each) not in meant}
    unused.discard(("secrets", manifest.spec.within("source").text("authSecretRef")))
    for namespace, name in sorted(unused):
        if namespace == "variables":
            yield UnusedVariableWarning(name, at=manifest.variables.key(name))
        else:
            yield UnusedSecretWarning(name, at=manifest.secrets.key(name))


def _may_hide_a_use(diagnostic: Diagnostic) -> bool:
    if diagnostic.code in ("bad-placeholder", "undefined-variable", "undefined-secret"):
        return True
    unread = diagnostic.code in ("unknown-field", "wrong-type", "duplicate-key")
    return unread and diagnostic.pointer.startswith("/spec/steps")
