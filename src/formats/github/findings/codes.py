"""The diagnostics of the lint findings. A class's docstring is its page in the manual."""

from ....diagnostics import Diagnostic, Name, Wording
from ....diagnostics.base import Advised
from ....diagnostics.wording import printable, quote
from ....pipeline.lint.codes import NeverRunsWarning
from ..codes import AlwaysTrueWarning


class JobNeverRunsWarning(Advised, NeverRunsWarning):
    _case: Wording = ""
    _advice: Wording = ""
    _subject: Wording = ""  # the part of the job that never runs, if not all of it
    _event: Name = ""  # the event on which it never runs, if not all of them

    @property
    def message(self) -> str:
        when = f" on {printable(self._event)}" if self._event else ""
        return f"{self._subject}job {quote(self.step_id or '')} never runs{when}: {self._case}"


class ConstantTestWarning(Advised, AlwaysTrueWarning):
    _case: Wording = ""
    _advice: Wording = ""

    @property
    def message(self) -> str:
        return f"this test in job {quote(self.step_id)} {self._case}"


class DeadTriggerWarning(Advised, Diagnostic):
    """A trigger of a GitHub workflow, or an entry in one of its filters, can never match.

    GitHub gives no error: the workflow just does not start. These are reported:

    - `workflow_run` waits for a name that no workflow of the repository has.
    - A path is a directory without `/**`, begins with `./`, or is a missing workflow file.
    - A filter has only patterns with `!`, or `push` filters only tags and ignores them all.
    - A branch is `$default-branch`, left from a template, or has a character that no ref can have.
    - An activity type is misspelt.
    - Every job is skipped on the event. For a pull request or a merge queue that is no finding,
      since skipped jobs satisfy required checks.

    Below, no push starts the workflow. `waveplan simulate FILE --branch main` shows it.

    Wrong:
        on:
          push:
            branches: ["!gh-pages"]
        jobs:
          test:
            runs-on: ubuntu-latest
            steps: [{run: ./test}]

    Right:
        on:
          push:
            branches: ["**", "!gh-pages"]
        jobs:
          test:
            runs-on: ubuntu-latest
            steps: [{run: ./test}]
    """

    code = "dead-trigger"
    severity = "warning"
    stage = "lint"
    event: Name
    _case: Wording
    _advice: Wording

    @property
    def message(self) -> str:
        return f"the trigger {quote(self.event)} {self._case}"


class SharedConcurrencyWarning(Diagnostic):
    """All pull requests share one concurrency group of a GitHub workflow, and cancel each other.

    With `cancel-in-progress`, a new run cancels the one that holds its group. So the group needs a
    value that differs between pull requests. `github.ref` is such a value on `pull_request`, but on
    `pull_request_target`, `issue_comment` and `workflow_run` it is always the default branch.
    Below, a push to one pull request cancels the check of another.

    Wrong:
        on: pull_request_target
        concurrency:
          group: ${{ github.workflow }}-${{ github.ref }}
          cancel-in-progress: true
        jobs:
          title:
            runs-on: ubuntu-latest
            steps: [{run: ./check-title}]

    Right:
        on: pull_request_target
        concurrency:
          group: ${{ github.workflow }}-${{ github.event.pull_request.number }}
          cancel-in-progress: true
        jobs:
          title:
            runs-on: ubuntu-latest
            steps: [{run: ./check-title}]
    """

    code = "shared-concurrency"
    severity = "warning"
    stage = "lint"
    step_id: Name | None
    event: Name
    suggestion: Name  # a value that tells the runs apart

    @property
    def message(self) -> str:
        return (
            f"on {self.event} this group is the same for all pull requests, "
            "so a run for one cancels the run for another"
        )

    @property
    def help(self) -> str:
        return f'add "${{{{ {self.suggestion} }}}}" to the group'
