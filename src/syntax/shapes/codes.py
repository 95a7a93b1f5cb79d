"""The diagnostics of validating a file of any shape."""

from typing import ClassVar

from ...diagnostics import Diagnostic, Excerpt, Name, Premise, Stage, Wording
from ...diagnostics.wording import (
    describe,
    did_you_mean,
    field_name,
    join,
    kind_name,
    quote,
    step_name,
)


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
    _in_step: bool = False  # whether the parent is the step itself
    _advice: Wording | None = None  # replaces the default help

    @property
    def message(self) -> str:
        return f"{_parent_name(self)} has no {quote(self.field)}"

    @property
    def help(self) -> str:
        example = f", as in {self.field}: {self.example}" if self.example else ""
        return self._advice or f"add {quote(self.field)}{example}"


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
    _in_step: bool = False
    _advice: Wording | None = None  # replaces the default help

    @property
    def invalidates(self) -> Premise | None:
        return None if self.suggestion else ("absent", self.parent, self.field)

    @property
    def message(self) -> str:
        return f"unknown field {quote(self.field)} in {_parent_name(self)}"

    @property
    def help(self) -> str:
        if self._advice:
            return self._advice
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
    stage: ClassVar[Stage] = "structure"
    field: Name
    step_id: Name | None
    found: Excerpt
    help = "write the whole number that you mean; the fraction is dropped, not rounded"

    @property
    def message(self) -> str:
        subject = field_name(self.field, self.step_id)
        return f"{subject} takes a whole number, so {describe('number', self.found)} is cut short"


def _parent_name(error: MissingFieldError | UnknownFieldError) -> str:
    return step_name(error.step_id) if error._in_step else field_name(error.parent, error.step_id)
