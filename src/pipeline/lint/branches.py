"""The warning for a `when` branch that cannot match any real branch."""

import re
from collections.abc import Iterator

from ...diagnostics import Diagnostic, Name
from ...diagnostics.wording import did_you_mean, quote, step_name
from ...manifest.placeholders import looks_interpolated
from ...syntax.yaml.edits import guess
from ..planning.checked import CheckedManifest

_FORBIDDEN = r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|\A-|\.\Z"
_FULL_REF = ("refs/heads/", "refs/tags/", "refs/remotes/", "refs/pull/")


class LiteralBranchWarning(Diagnostic):
    """A branch is written as a pattern, as a full ref, or with what git forbids in a name.

    Branches are compared as exact text, so `release/*`, `!main`, `refs/heads/main` and
    `main develop` match no branch's name. List each branch by its short name.

    Wrong:
        steps:
          - id: unit
            capability: test
            uses: {provider: go-test, version: "1"}
            when: {branch: [main, release/*]}

    Right:
        steps:
          - id: unit
            capability: test
            uses: {provider: go-test, version: "1"}
            when: {branch: [main, release/1.0]}
    """

    code = "literal-branch"
    severity = "warning"
    stage = "lint"
    step_id: Name | None
    branch: Name
    suggestion: Name | None = None

    @property
    def message(self) -> str:
        reason = "git allows no such name"
        if self.branch.startswith("!"):
            reason = 'names are compared exactly, and "!" excludes nothing'
        elif re.search(r"[*?\[^\\]", self.branch):
            reason = "names are compared exactly, not as patterns"
        elif self.branch.startswith(_FULL_REF):
            reason = "it is a full ref, and names are compared exactly"
        return f"{quote(self.branch)} in {step_name(self.step_id)} matches no branch: {reason}"

    @property
    def help(self) -> str:
        otherwise = 'list each branch by its name, or remove "when" to run on all'
        return did_you_mean(self.suggestion, otherwise)


def literal_branches(workflow: CheckedManifest, _: list[Diagnostic]) -> Iterator[Diagnostic]:
    for step in workflow.graph.written.values():
        for node in step.when_nodes("branch"):
            if not is_branch(node.text) and not looks_interpolated(node.text):
                short = node.text.removeprefix("refs/heads/")
                meant = short if is_branch(short) else None
                yield LiteralBranchWarning(
                    step.step_id, node.text, meant, at=node, fix=guess(node, meant)
                )


def is_branch(name: str) -> bool:
    return is_ref_name(name) and not name.startswith(("!", *_FULL_REF))


def is_ref_name(name: str) -> bool:
    """Whether git allows a branch or tag of this name, by the rules of `git check-ref-format`."""
    return not re.search(_FORBIDDEN, name) and all(
        part and not part.startswith(".") and not part.endswith(".lock") for part in name.split("/")
    )
