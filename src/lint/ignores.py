"""Comments that silence warnings."""

from bisect import bisect_left
from typing import Literal

from ..diagnostics import Diagnostic, Name, has_errors
from ..diagnostics.masks import mask
from ..manifest.codes.passwords import PasswordInTextError
from ..pipeline.compilation import Compilation
from ..text.source import Regions
from ..text.spelling import Speller
from ..text.wording import did_you_mean, quote
from ..yaml.comments import Ignore, ignores_in
from ..yaml.edits import guess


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


def apply_ignore_comments(found: list[Diagnostic], compilation: Compilation) -> list[Diagnostic]:
    """`found` is in the order of the text, and so is the result."""
    codes = compilation.format.codes
    ignores, bad, speller = [], [], Speller(codes)
    for each in ignores_in(compilation.document):
        code = each.at.written
        if code.startswith("#"):
            bad.append(BadIgnoreWarning("", "malformed", at=each.at))
        elif code not in codes:
            meant = speller.closest(code)
            bad.append(
                BadIgnoreWarning(code, "unknown", meant, at=each.at, fix=guess(each.at, meant))
            )
        elif code == PasswordInTextError.code:
            if each.whole_file:
                bad.append(BadIgnoreWarning(code, "whole-file", at=each.at))
            else:
                ignores.append(each)
        elif codes[code].severity == "error":
            bad.append(BadIgnoreWarning(code, "error", at=each.at))
        else:
            ignores.append(each)
    judged = not has_errors(found)
    own = [each for each in ignores if each.at.written == BadIgnoreWarning.code]
    others = [each for each in ignores if each.at.written != BadIgnoreWarning.code]
    # The pipeline has lifted these already. They are here to show which comments are at work.
    lifted = [
        PasswordInTextError(at=each.parts[0]) for each in compilation.passwords if each.lifted
    ]
    found, idle = _silence(sorted([*found, *lifted], key=_start), others)
    remaining, own_idle = _silence(sorted([*bad, *idle * judged], key=_start), own)
    remaining += own_idle * judged
    shown = mask(remaining, compilation.masks()) if remaining else []
    return sorted([*found, *shown], key=_start)


def _start(diagnostic: Diagnostic) -> int:
    return diagnostic.at.start


def _silence(
    found: list[Diagnostic], ignores: list[Ignore]
) -> tuple[list[Diagnostic], list[Diagnostic]]:
    """What is left, and a warning for each ignore that silenced nothing."""
    starts: dict[str, list[int]] = {each.at.written: [] for each in ignores}
    covers: dict[str, list[tuple[int, int]]] = {code: [] for code in starts}
    for diagnostic in found:
        starts.get(diagnostic.code, []).append(diagnostic.at.start)
    idle: list[Diagnostic] = []
    for at, start, end, _ in ignores:
        covers[at.written].append((start, end))
        if bisect_left(starts[at.written], start) == bisect_left(starts[at.written], end):
            idle.append(BadIgnoreWarning(at.written, "idle", at=at))
    regions = {code: Regions(spans) for code, spans in covers.items()}
    left = [
        d for d in found if not (d.code in regions and regions[d.code].overlap(*[d.at.start] * 2))
    ]
    return left, idle
