"""The diagnostics that come from no rule: a slip, and a bad ignore comment."""

from typing import Literal

from ..diagnostics import Diagnostic, Name, Wording
from ..text.wording import did_you_mean, quote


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
