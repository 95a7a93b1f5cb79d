"""The diagnostics about gates. A class's docstring is its page in the manual."""

from ....diagnostics import Diagnostic, Name, Wording
from ....diagnostics.base import Advised
from ....diagnostics.wording import quote, quote_all


class GateSkippedWarning(Advised, Diagnostic):
    """A gate in a GitHub workflow is skipped when a job that it needs fails.

    A gate is a job that only sums up its needs, so that a branch can require one check. Without a
    status function in its `if` it is skipped when a need fails, and GitHub takes a skipped job for
    a passed check. Below, a pull request can be merged although `test` failed.

    Wrong:
        on: pull_request
        jobs:
          test:
            runs-on: ubuntu-latest
            steps: [{run: ./test}]
          passed:
            needs: test
            runs-on: ubuntu-latest
            steps: [{run: exit 0}]

    Right:
        on: pull_request
        jobs:
          test:
            runs-on: ubuntu-latest
            steps: [{run: ./test}]
          passed:
            needs: test
            if: always()
            runs-on: ubuntu-latest
            steps: [{if: needs.test.result != 'success', run: exit 1}]
    """

    code = "gate-skipped"
    severity = "warning"
    stage = "lint"
    step_id: Name
    _case: Wording
    _advice: Wording

    @property
    def message(self) -> str:
        skipped = f"gate {quote(self.step_id)} is skipped, which satisfies a required check"
        return f"{self._case}, {skipped}"


class GatePassesWarning(Advised, Diagnostic):
    """A gate in a GitHub workflow succeeds although a job before it failed or was cancelled.

    The gate accepts `skipped`, and sees only the jobs that it needs itself. Below, if `build` fails
    then `test` is skipped, and the gate passes though nothing was tested. A gate that looks only
    for `failure` gets this warning too, because it passes if a job is cancelled, as by a timeout.

    Wrong:
        on: pull_request
        jobs:
          build:
            runs-on: ubuntu-latest
            steps: [{run: ./build}]
          test:
            needs: build
            runs-on: ubuntu-latest
            steps: [{run: ./test}]
          passed:
            needs: [test]
            if: always()
            runs-on: ubuntu-latest
            steps:
              - if: contains(needs.*.result, 'failure') || contains(needs.*.result, 'cancelled')
                run: exit 1

    Right:
        on: pull_request
        jobs:
          build:
            runs-on: ubuntu-latest
            steps: [{run: ./build}]
          test:
            needs: build
            runs-on: ubuntu-latest
            steps: [{run: ./test}]
          passed:
            needs: [build, test]
            if: always()
            runs-on: ubuntu-latest
            steps:
              - if: contains(needs.*.result, 'failure') || contains(needs.*.result, 'cancelled')
                run: exit 1
    """

    code = "gate-passes"
    severity = "warning"
    stage = "lint"
    step_id: Name
    failed: tuple[Name, ...]
    _case: Wording
    _advice: Wording
    _ending: Wording = "failed"

    @property
    def message(self) -> str:
        gate, failed = quote(self.step_id), quote_all(self.failed, "or")
        return f"gate {gate} passes although {failed} {self._ending}: {self._case}"
