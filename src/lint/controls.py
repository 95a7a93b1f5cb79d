"""Approvals and policies."""

from collections.abc import Iterator

from ..manifest.diagnostics import Diagnostic
from ..manifest.wording import quote
from ..pipeline.compilation import Workflow


class UnenforcedControlWarning(Diagnostic):
    """`approvals` or a policy flag is given, though no engine enforces it.

    Current engines refuse to run such a manifest, even for `approvals: {}` or a flag set to
    `false`. Older ones ignore it, so nobody is asked to approve. Cycles, missing versions and
    secrets in text are refused whatever the flags say.

    Wrong:
        environments:
          production:
            approvals: {required: [platform-team]}

    Right:
        environments:
          production: {}
    """

    code = "unenforced-control"
    severity = "warning"
    stage = "lint"
    environment: str | None

    @property
    def message(self) -> str:
        what = "policies"
        if self.environment is not None:
            what = f"the approvals of {quote(self.environment)}"
        return f"{what} are not enforced, and the run may fail: current engines refuse them"

    @property
    def help(self) -> str:
        if self.environment is None:
            return 'remove "policies"'
        return 'remove "approvals", and ask for approval in the CI system that starts the run'


def unenforced_controls(workflow: Workflow, _: list[Diagnostic]) -> Iterator[Diagnostic]:
    spec = workflow.manifest.spec
    for name, environment in spec.within("environments").values.items():
        if environment.get("approvals"):
            yield UnenforcedControlWarning(name, at=environment.key("approvals"))
    if any(group.values for group in spec.within("policies").values.values()):
        yield UnenforcedControlWarning(None, at=spec.key("policies"))
