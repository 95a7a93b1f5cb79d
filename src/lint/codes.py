"""The diagnostic for a slip that is found by undoing it."""

from ..diagnostics import Diagnostic, Wording


class MisreadLineError(Diagnostic):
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
    problem: Wording
    advice: Wording

    @property
    def message(self) -> str:
        return self.problem

    @property
    def help(self) -> str:
        return self.advice
