"""The lint diagnostics that several rules or formats share."""

import re
from typing import Literal

from ...diagnostics import Diagnostic, Excerpt, FreeTextDiagnostic, Name
from ...diagnostics.wording import did_you_mean, quote, step_name
from ...manifest.codes.planning import SkippedOutputError
from ...manifest.placeholders import BASIC_SYNTAX, placeholder_for, reference_in
from ...syntax.yaml.edits import guess
from ...syntax.yaml.nodes import Scalar


class NeverRunsWarning(Diagnostic):
    """A condition can never hold, so a step or a job is always skipped.

    Every key of `when` must match, and the only key that the engine supplies is `branch`. An empty
    list matches nothing.

    In a GitHub workflow, a job runs under none of the triggers, whatever the other jobs do, or its
    `if` names an event on which a job that it needs is always skipped. One skipped ancestor, direct
    or not, skips every job whose `if` calls no status function: in the last example, a push skips
    `lint`, and so `release`. To mend that, begin its `if` with `!failure() && !cancelled()`. A
    literal `false` is taken for deliberate.

    A part of an `if` is reported if it tests for the event `workflow_call`, which a called workflow
    never sees, or for an activity type that no trigger has. A step is reported if it tests a matrix
    key that no leg has, or compares one with a value of the wrong type.

    Wrong:
        steps:
          - {id: unit, capability: test, uses: {provider: go-test, version: "1"}, when: {tag: [v1]}}

    Right:
        steps:
          - id: unit
            capability: test
            uses: {provider: go-test, version: "1"}
            when: {branch: [main]}

    On GitHub:
        on: [push, pull_request]
        jobs:
          lint:
            if: github.event_name == 'pull_request'
            runs-on: ubuntu-latest
            steps: [{run: ./lint}]
          release:
            needs: lint
            if: github.event_name == 'push'
            runs-on: ubuntu-latest
            steps: [{run: ./release}]
    """

    code = "never-runs"
    severity = "warning"
    stage = "lint"
    step_id: Name | None
    key: Name
    suggestion: Name | None = None

    @property
    def message(self) -> str:
        reason = f"the engine never supplies {quote(self.key)}"
        if self.key == "branch":
            reason = "its list of branches is empty"
        return f"{step_name(self.step_id)} never runs: {reason}"

    @property
    def help(self) -> str:
        if self.key == "branch":
            return 'name a branch, or remove "when" to run on all'
        return did_you_mean(self.suggestion, '"branch" is the only key that can match')


class MisreadLineError(FreeTextDiagnostic):
    """A slip makes YAML read a line otherwise than it was meant.

    The line is indented wrongly, or has lost a character or its heading. The file is still YAML,
    but has errors elsewhere that go away when the slip is undone. This one stands for them all.

    Wrong:
        secrets:
          concurrency: {maxParallel: 4}
          failFast: true
          timeout: 30m

    Right:
        execution:
          concurrency: {maxParallel: 4}
          failFast: true
          timeout: 30m
    """

    code = "misread-line"
    stage = "structure"


class BadIgnoreWarning(Diagnostic):
    """An ignore comment has no effect.

    It is malformed, names an unknown code or an error, or covers nothing that gives that
    warning. No error can be silenced but `password-in-text`, on its entry. Whether a comment is
    idle is judged only in a file without errors, and before `--ignore` and the settings apply.

    Wrong:
        variables:
          spare: x  # waveplan: ignore[unused-variable, unused-secret]

    Right:
        variables:
          spare: x  # waveplan: ignore[unused-variable]
    """

    code = "bad-ignore"
    severity = "warning"
    stage = "lint"
    ignored: Name
    reason: Literal["malformed", "unknown", "error", "whole-file", "idle"]
    suggestion: Name | None = None

    @property
    def message(self) -> str:
        return _REASONS[self.reason][0].format(quote(self.ignored))

    @property
    def help(self) -> str:
        return did_you_mean(self.suggestion, _REASONS[self.reason][1])


_REASONS = {
    "malformed": (
        "this comment names no code to ignore",
        'write "# waveplan: ignore[CODE]" or "# waveplan: ignore-file[CODE]"',
    ),
    "unknown": ("there is no code {}", '"waveplan explain" lists the codes'),
    "error": ("{} is an error, which cannot be silenced", "remove it, and mend the error"),
    "whole-file": ("{} cannot be lifted for a whole file", 'write "ignore" on the one entry'),
    "idle": ("there is no {} here to silence", "remove it, or move it to the line that it is for"),
}


class NotInterpolatedWarning(Diagnostic):
    """A placeholder stands where none is read, or is not quite a placeholder.

    Only `input` and the text in `with` are interpolated. A variable's value is literal, and
    substituted text is not scanned again. Forms such as `${variables.x}` are plain text.

    The engine reads no environment variable in a field either. `$CI_COMMIT_SHA`, `${TAG}` and
    `$(date)` stay as they are, unless a shell reads the field, as it does the `command` of
    `go-integration-test`.

    Wrong:
        variables:
          name: api
          binary: ${{ variables.name }}-v2
        steps:
          - id: build
            capability: build
            uses: {provider: go, version: "1"}
            with: {binaryName: "${{ variables.binary }}"}

    Right:
        variables:
          name: api
        steps:
          - id: build
            capability: build
            uses: {provider: go, version: "1"}
            with: {binaryName: "${{ variables.name }}-v2"}
    """

    code = "not-interpolated"
    severity = "warning"
    stage = "lint"
    step_id: Name | None
    found: Excerpt
    placeholder: Excerpt | None  # None for a shell's syntax
    near_miss: bool

    @property
    def message(self) -> str:
        if self.placeholder is None:
            return f"{quote(self.found)} stays as it is written: no shell reads this field"
        if self.near_miss:
            return f"{quote(self.found)} is no placeholder, and stays as it is written"
        return f"{quote(self.placeholder)} is not read here, and stays as it is written"

    @property
    def help(self) -> str:
        if self.placeholder is None:
            return "write the value itself, or fill it in before the engine reads the manifest"
        if self.near_miss:
            return f"did you mean {quote(self.placeholder)}?"
        return f"{BASIC_SYNTAX.advice}; write the value itself"


def unread_placeholder(
    kind: type[NotInterpolatedWarning], step_id: str | None, node: Scalar, match: re.Match[str]
) -> NotInterpolatedWarning:
    """Returns the warning for a placeholder that stays text, or for a near miss of one."""
    reference = reference_in(match)
    at, meant = reference.span(node), placeholder_for(reference.namespace, reference.name)
    near_miss = not (match[0].startswith("${{") and match[0].endswith("}}"))
    fix = guess(at.part(at.start, at.end), meant) if near_miss else None
    return kind(step_id, Excerpt(match[0], at), Excerpt(meant, at), near_miss, at=at, fix=fix)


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


class SkippedProducerWarning(Diagnostic):
    """On some branch, a step runs while a step whose output it reads is skipped.

    A skip does not spread to the steps behind it. The reader starts, finds no output, and fails.

    Wrong:
        steps:
          - id: build
            capability: build
            uses: {provider: go, version: "1"}
            when: {branch: [main]}
          - id: image
            capability: artifact
            uses: {provider: container, version: "1"}
            needs: [build]
            input: ${{ steps.build.output }}
            with: {ref: ghcr.io/acme/api}

    Right:
        steps:
          - id: build
            capability: build
            uses: {provider: go, version: "1"}
            when: {branch: [main]}
          - id: image
            capability: artifact
            uses: {provider: container, version: "1"}
            needs: [build]
            input: ${{ steps.build.output }}
            with: {ref: ghcr.io/acme/api}
            when: {branch: [main]}
    """

    code = "skipped-producer"
    severity = "warning"
    stage = "lint"
    step_id: Name | None
    referenced_step_id: Name
    branch: Name

    message = SkippedOutputError.message
    help = SkippedOutputError.help
