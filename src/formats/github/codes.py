"""The diagnostics that the stages report. Most reword a shared code for jobs and workflows."""

from typing import Literal, TypeAlias

from ...diagnostics import Diagnostic, Name, Wording
from ...diagnostics.base import Advised
from ...diagnostics.wording import arrows, did_you_mean, quote, step_name
from ...manifest.codes import binding, graph, interpolation, providers, structure
from ...syntax.shapes import codes as shapes

# What an empty reference does not find.
Missing: TypeAlias = Literal[
    "job", "need", "property", "output", "step", "earlier-step", "input", "matrix-key"
]


class _JobWording:
    """Makes the message of a shared code say "job" where it says "step"."""

    step_id: Name | None

    @property
    def message(self) -> str:
        message: str = super().message  # type: ignore[misc]
        step = step_name(self.step_id)
        return message.replace(step, step.replace("step", "job", 1), 1)


class UnknownWorkflowFieldError(_JobWording, shapes.UnknownFieldError):
    pass


class MissingWorkflowFieldError(_JobWording, shapes.MissingFieldError):
    pass


class ForbiddenFieldError(shapes.UnknownFieldError):
    _here: Wording = ""

    @property
    def message(self) -> str:
        field = f"{quote(self.field)} in job {quote(self.step_id or '')}"
        return f"{field} is not allowed {self._here}"


class NotAWorkflowError(structure.UnsupportedKindError):
    help = (
        'name a workflow in ".github/workflows"; '
        "waveplan checks the inputs that its steps give to this action"
    )
    message = "this file defines a GitHub action, not a workflow"


class WrongWorkflowTypeError(_JobWording, shapes.WrongTypeError):
    pass


class InvalidWorkflowValueError(_JobWording, shapes.InvalidValueError):
    pass


class BadExpressionError(interpolation.BadPlaceholderError):
    _problem: Wording = ""

    @property
    def message(self) -> str:
        job = "" if self.step_id is None else f" of job {quote(self.step_id)}"
        return f"bad expression in {quote(self.field)}{job}: {self._problem}"

    @property
    def help(self) -> str:
        return did_you_mean(self.suggestion, self._advice)


class DuplicateJobIdError(graph.DuplicateStepIdError):
    help = "give each job an id of its own; GitHub ignores their case"

    @property
    def message(self) -> str:
        return f"another job already has the id {quote(self.step_id)}"


class UnknownJobNeedsError(_JobWording, graph.UnknownNeedsError):
    @property
    def help(self) -> str:
        if self.lacks_comma:
            return super().help
        return did_you_mean(self.suggestion, "add a job with that id, or remove the entry")


class JobCycleError(graph.CycleError):
    @property
    def message(self) -> str:
        return super().message.replace("step", "job", 1)


class CallCycleError(graph.CycleError):
    help = "remove one of these calls"

    @property
    def message(self) -> str:
        return f"workflows call each other in a cycle: {arrows(map(quote, self.chain))}"


class UnknownWorkflowError(providers.UnknownProviderError):
    _exists: bool = False

    @property
    def message(self) -> str:
        problem = 'has no "workflow_call" trigger' if self._exists else "does not exist"
        return f"job {quote(self.step_id or '')} calls {quote(self.provider)}, which {problem}"

    @property
    def help(self) -> str:
        if self._exists:
            return 'add "workflow_call" under "on" in that file'
        return "write the path from the repository's root, as in ./.github/workflows/test.yml"


class CallInputMissingError(_JobWording, binding.WithMissingError):
    _section: Wording = "with"

    @property
    def help(self) -> str:
        return f"add {quote(self.field)} under {quote(self._section)}"


class CallInputTypeError(_JobWording, binding.WithKindMismatchError):
    pass


class CallInputUnknownError(_JobWording, binding.WithInvalidError):
    @property
    def help(self) -> str:
        return did_you_mean(self.suggestion, f"remove it, or declare it in {quote(self.provider)}")


class ActionInputUnknownWarning(_JobWording, binding.WithUnknownWarning):
    @property
    def message(self) -> str:
        given = f"job {quote(self.step_id or '')} sets {quote(self.field)}"
        return f"{given}, which {quote(self.provider)} does not declare"

    @property
    def help(self) -> str:
        return did_you_mean(self.suggestion, 'remove it, or declare it in the action\'s "inputs"')


class CallRefusedError(Advised, Diagnostic):
    """GitHub refuses to run a job's call of a local workflow.

    A called workflow can keep or reduce the `permissions` that its caller sets, but not add to
    them. Below, the called workflow needs `contents: write`, so the whole run fails at its start.
    Where the caller sets no permissions, the repository's settings decide, and nothing is reported.

    A call also fails if both workflows have the same `concurrency` group: the called one waits for
    its caller, and GitHub cancels the run as a deadlock. In a called workflow `github.workflow` is
    the caller's name, so it does not tell the two apart.

    Called workflow:
        on: workflow_call
        permissions: {contents: write}
        jobs:
          publish:
            runs-on: ubuntu-latest
            steps: [{run: ./publish}]

    Wrong:
        on: push
        permissions: {contents: read}
        jobs:
          release:
            uses: ./.github/workflows/release.yml

    Right:
        on: push
        permissions: {contents: read}
        jobs:
          release:
            permissions: {contents: write}
            uses: ./.github/workflows/release.yml
    """

    code = "call-refused"
    stage = "with"
    step_id: Name
    provider: Name
    reason: Literal["permissions", "concurrency"]
    _case: Wording
    _advice: Wording

    @property
    def message(self) -> str:
        return f"GitHub refuses the call in job {quote(self.step_id)}: {self._case}"


class AlwaysTrueWarning(Diagnostic):
    """An `if` in a GitHub workflow always has the same answer, or one of its tests has.

    With text beside `${{ }}`, GitHub puts the value into the text, and any text that is not empty
    is true. Below, a pull request gives `pull_request == 'push'`, which is such a text, and
    `deploy` runs. `waveplan simulate FILE --event pull_request` shows it. The newline at the end of
    a `|` or `>` block may have the same effect, so write `|-` or `>-`.

    The text `'false'` is true as well. So these are always true: `x && 'true' || 'false'`,
    `x == 'a' || 'b'`, and a boolean that is read from `env`, an output or `github.event.inputs`.

    No boolean equals a text. So these never change: `a == b == 'x'`, `!x != 'y'`, and
    `inputs.flag == 'true'` for a boolean input. Nor does a comparison with a result, an event or a
    ref that cannot exist, such as `needs.test.result == 'failed'` or `github.ref == 'main'`.

    Wrong:
        on: [push, pull_request]
        jobs:
          deploy:
            if: ${{ github.event_name }} == 'push'
            runs-on: ubuntu-latest
            steps: [{run: ./deploy}]

    Right:
        on: [push, pull_request]
        jobs:
          deploy:
            if: github.event_name == 'push'
            runs-on: ubuntu-latest
            steps: [{run: ./deploy}]
    """

    code = "always-true"
    severity = "warning"
    stage = "interpolation"
    step_id: Name

    @property
    def help(self) -> str:
        return 'write the whole condition as one expression, with no "${{ }}" around a part of it'

    @property
    def message(self) -> str:
        subject = f'this "if" in job {quote(self.step_id)}'
        return f'{subject} is always true: with text beside "${{{{ }}}}" it is text, not a test'


class TrailingNewlineWarning(AlwaysTrueWarning):
    help = 'begin the block with "|-" or ">-", or leave out "${{" and "}}"'

    @property
    def message(self) -> str:
        subject = f'this "if" in job {quote(self.step_id)}'
        return f'{subject} may be always true: the newline after "}}}}" makes it text, not a test'


class EmptyReferenceWarning(Diagnostic):
    """A job in a GitHub workflow reads a job, step, output or input that is not there.

    `needs` holds the jobs that this one lists itself, each with its `result` and the `outputs` that
    it declares. For anything else GitHub gives null, and no error: below, `./publish` gets no
    version. A job's own `if` may also see the jobs further up, so naming one there is no finding.

    Likewise, `steps` holds only the earlier steps of the same job that have an `id`. A misspelt
    input or matrix key is reported too, and so is an output of `workflow_call` that no job gives.

    Wrong:
        on: push
        jobs:
          build:
            runs-on: ubuntu-latest
            steps: [{id: make, run: ./build}]
          publish:
            needs: build
            runs-on: ubuntu-latest
            steps: [{run: "./publish ${{ needs.build.outputs.version }}"}]

    Right:
        on: push
        jobs:
          build:
            outputs: {version: "${{ steps.make.outputs.version }}"}
            runs-on: ubuntu-latest
            steps: [{id: make, run: ./build}]
          publish:
            needs: build
            runs-on: ubuntu-latest
            steps: [{run: "./publish ${{ needs.build.outputs.version }}"}]
    """

    code = "empty-reference"
    severity = "warning"
    stage = "graph"
    step_id: Name | None  # None for an output of `workflow_call`
    referenced_step_id: Name  # the job, step or input that it reads
    missing: Missing
    name: Name | None = None  # of the property or the output
    suggestion: Name | None = None
    _would_cycle: bool = False  # whether the job that it reads cannot run before it

    @property
    def message(self) -> str:
        other, name = quote(self.referenced_step_id), quote(self.name or "")
        read = {
            "job": f"{other}, which does not exist",
            "need": f"{other}, which is not in its needs",
            "property": f'{name} of {other}, which has only "result" and "outputs"',
            "output": f"the output {name}, which {other} does not declare",
            "step": f"the step {other}, but none of its steps has that id",
            "earlier-step": f"the step {other} before that step has run",
            "input": f"the input {other}, which no trigger declares",
            "matrix-key": f"the matrix key {other}, which none of its legs has",
        }
        reader = "this output" if self.step_id is None else f"job {quote(self.step_id)}"
        return f"{reader} reads {read[self.missing]}"

    @property
    def help(self) -> str:
        other = quote(self.referenced_step_id)
        if self._would_cycle:
            return f"{other} cannot end before this job starts, so read it in a later job"
        advice = {
            "job": "name a job that this one needs" if self.step_id else "name a job of this file",
            "need": f"add {other} to needs",
            "property": 'write "result", or "outputs.NAME"',
            "output": f'declare it under "outputs" of {other}',
            "step": f"give a step of this job the id {other}",
            "earlier-step": "read it in a later step",
            "input": 'declare it under "inputs"',
            "matrix-key": "add it to the matrix, or remove the reference",
        }
        return did_you_mean(self.suggestion, advice[self.missing])
