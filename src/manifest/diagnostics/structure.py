"""What stage 2 finds."""

from ..wording import describe, did_you_mean, field_name, join, kind_name, quote, step_name
from .base import Diagnostic, Excerpt, Name, Wording


class UnsupportedApiVersionError(Diagnostic):
    """The file is not in the `shipwright.dev/v1` format.

    Nothing else is checked, as the rest follows another format's rules.

    Wrong:
        apiVersion: shipwright.dev/v2
        kind: Workflow
        metadata: {name: release}

    Right:
        apiVersion: shipwright.dev/v1
        kind: Workflow
        metadata: {name: release}
    """

    code = "unsupported-api-version"
    stage = "structure"
    help = 'a workflow has "apiVersion: shipwright.dev/v1"'
    found: Excerpt

    @property
    def message(self) -> str:
        return f"apiVersion {quote(self.found)} is not supported"


class UnsupportedKindError(Diagnostic):
    """The file is not a `Workflow`.

    The format has no other kind, and the name is case-sensitive. Nothing else is checked.

    Wrong:
        apiVersion: shipwright.dev/v1
        kind: Pipeline
        metadata: {name: release}

    Right:
        apiVersion: shipwright.dev/v1
        kind: Workflow
        metadata: {name: release}
    """

    code = "unsupported-kind"
    stage = "structure"
    help = 'a workflow has "kind: Workflow"'
    found: Excerpt

    @property
    def message(self) -> str:
        return f"kind {quote(self.found)} is not supported"


class MissingFieldError(Diagnostic):
    """A required field is absent or null.

    A manifest needs `apiVersion`, `kind` and `metadata.name`; a step needs `id`, `capability`
    and `uses`; `uses` needs `version` and one of `provider` and `module`; a secret needs
    `fromEnv`.

    Wrong:
        steps:
          - id: unit
            capability: test
            uses: {provider: go-test}

    Right:
        steps:
          - id: unit
            capability: test
            uses: {provider: go-test, version: "1"}
    """

    code = "missing-field"
    stage = "structure"
    field: Name
    parent: Name
    step_id: Name | None
    example: Wording

    @property
    def message(self) -> str:
        return f"{_place(self.parent, self.step_id)} has no {quote(self.field)}"

    @property
    def help(self) -> str:
        return f"add {quote(self.field)}" + (
            f", as in {self.field}: {self.example}" if self.example else ""
        )


class UnknownFieldError(Diagnostic):
    """The format has no such field at this place.

    The engine refuses every field that it does not know, and names are case-sensitive. A field
    that exists elsewhere is often indented wrongly.

    Wrong:
        execution:
          failfast: true

    Right:
        execution:
          failFast: true
    """

    code = "unknown-field"
    stage = "structure"
    field: Name
    parent: Name
    step_id: Name | None
    suggestion: Name | None
    belongs_in: Wording | None
    known: tuple[Name, ...]

    @property
    def message(self) -> str:
        return f"unknown field {quote(self.field)} in {_place(self.parent, self.step_id)}"

    @property
    def help(self) -> str:
        if self.field.partition(":")[0] == self.suggestion:
            return "put a space after the colon"
        if self.belongs_in is not None:
            return f"{quote(self.field)} belongs {self.belongs_in}"
        fields = "the fields here are" if len(self.known) > 1 else "the only field here is"
        return did_you_mean(self.suggestion, f"remove it; {fields} {join(self.known)}")


class WrongTypeError(Diagnostic):
    """A value is not of the type that its field takes.

    `needs` and the branches of `when` are lists even with one item, and `--fix` adds the
    brackets. A number or a boolean in quotes is text.

    Wrong:
        steps:
          - id: unit
            capability: test
            uses: {provider: go-test, version: "1"}
            when: {branch: main}

    Right:
        steps:
          - id: unit
            capability: test
            uses: {provider: go-test, version: "1"}
            when: {branch: [main]}
    """

    code = "wrong-type"
    stage = "structure"
    field: Name
    step_id: Name | None
    expected: Wording
    actual: Wording
    found: Excerpt | None
    advice: Wording

    @property
    def message(self) -> str:
        subject, found = field_name(self.field, self.step_id), describe(self.actual, self.found)
        return f"{subject} must be {kind_name(self.expected)}, not {found}"

    @property
    def help(self) -> str:
        return self.advice


class InvalidValueError(Diagnostic):
    """A value has the right type, but is not one that its field takes.

    Examples are an unknown capability, an empty name, a negative `maxParallel`, a `uses` with
    both `provider` and `module`, a `timeout` without a unit, and a `fromEnv` that is not the name
    of an environment variable.

    Wrong:
        execution: {timeout: 30}

    Right:
        execution: {timeout: 30m}
    """

    code = "invalid-value"
    stage = "structure"
    field: Name
    step_id: Name | None
    problem: Wording
    found: Excerpt | None
    advice: Wording

    @property
    def message(self) -> str:
        found = "" if self.found is None else f", not {quote(self.found)}"
        return f"{field_name(self.field, self.step_id)} {self.problem}{found}"

    @property
    def help(self) -> str:
        return self.advice


class InvalidSourceError(Diagnostic):
    """`source.repo` lacks a `ref`, comes with `authSecretRef`, or holds a password.

    The engine refuses the first two. It would take a password in the URL, but that password
    would then stand in every plan and log. An access token in the user's place, or in the query,
    counts as one.

    Wrong:
        source: {repo: "https://example.com/api.git"}

    Right:
        source: {repo: "https://example.com/api.git", ref: main}
    """

    code = "invalid-source"
    stage = "structure"
    field: Name

    @property
    def message(self) -> str:
        return _SOURCE_PROBLEMS[self.field][0]

    @property
    def help(self) -> str:
        return _SOURCE_PROBLEMS[self.field][1]


_SOURCE_PROBLEMS = {
    "ref": ('the source has a "repo" but no "ref"', "name a branch or tag, as in ref: main"),
    "authSecretRef": (
        'the engine refuses "authSecretRef" beside "repo"',
        'remove it; for a private repository, use an SSH URL, or a checkout and "path"',
    ),
    "repo": (
        'the URL in "repo" holds a password',
        "take the password out of the URL, and change it if it was ever committed",
    ),
}


class NumberTruncatedWarning(Diagnostic):
    """A number with a fraction fills an integer field.

    The engine cuts the fraction off without rounding, so 85.9 acts as 85.

    Wrong:
        execution:
          concurrency: {maxParallel: 2.5}

    Right:
        execution:
          concurrency: {maxParallel: 2}
    """

    code = "number-truncated"
    severity = "warning"
    stage = "structure"
    field: Name
    step_id: Name | None
    found: Excerpt

    @property
    def message(self) -> str:
        subject = field_name(self.field, self.step_id)
        return f"{subject} takes a whole number, so {describe('number', self.found)} is cut short"

    @property
    def help(self) -> str:
        return "write the whole number that you mean; the fraction is dropped, not rounded"


class IgnoredFieldWarning(Diagnostic):
    """A field has no effect.

    In `source`, `path` is ignored beside `repo`, and `ref` and `authSecretRef` are ignored
    without it. `attempts` below 1 acts as 1.

    Wrong:
        source: {path: ., ref: main}

    Right:
        source: {path: .}
    """

    code = "ignored-field"
    severity = "warning"
    stage = "structure"
    field: Name
    step_id: Name | None

    @property
    def message(self) -> str:
        reasons = {"attempts": "below 1: the step runs once", "path": 'beside "repo"'}
        reason = reasons.get(self.field, 'without "repo"')
        return f"{field_name(self.field, self.step_id)} has no effect {reason}"

    @property
    def help(self) -> str:
        if self.field == "attempts":
            return '"attempts" counts all tries, the first too: write 1 or more, or remove it'
        return 'remove it, or add "repo"' if self.field == "ref" else "remove it"


def _place(parent: str, step_id: str | None) -> str:
    return step_name(step_id) if parent == "steps[]" else field_name(parent, step_id)
