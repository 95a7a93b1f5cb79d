"""Limits on the size of inputs, and the error for exceeding one."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .base import Advised, Diagnostic, Wording, has_errors
from .source import Span


class LimitExceededError(Advised, Diagnostic):
    """The input is larger than waveplan takes.

    A manifest may have 1,048,576 bytes, 100 levels of nesting, 1,000,000 nodes with its aliases
    expanded, and 10,000 steps. Its text may come to 64 MiB with aliases expanded and variables
    substituted, and 250,000 unordered pairs of its steps may have effects that overlap. Applying a
    team's schemas to it may take 5,000,000 operations, and matching their patterns 3 seconds.

    Of a file's findings, 1,000 are listed, and errors have priority. One more with this code says
    that the list was cut. It is only a warning if all that were left out are warnings.

    Wrong:
        variables:
          a: &a [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[x]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]
          b: &b [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[*a]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]
          c: [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[*b]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]

    Right:
        variables: {a: &a x, b: *a}
    """

    code = "limit-exceeded"
    stage = "parse"
    limit: Wording
    maximum: int
    _unit: Wording
    _advice: Wording

    @property
    def message(self) -> str:
        return f"past the limit of {self.maximum:,} {self._unit}"


class _WarningsLeftOut(LimitExceededError):
    severity = "warning"


class Limit(NamedTuple):
    name: str
    maximum: int
    unit: str  # what is counted
    advice: str

    def exceeded(self, at: Span) -> LimitExceededError:
        return LimitExceededError(*self, at=at)


FINDING_LIMIT = Limit(
    "findings",
    1_000,
    "findings in a file; the rest are not listed",
    "fix those that are listed, and check again for the rest",
)
# For one rule. It counts findings that are dropped later, such as those that a comment silences.
SEARCH_LIMIT = FINDING_LIMIT._replace(
    maximum=150_000, unit="findings of one kind; the rest of the file is not checked for it"
)
SIZE_LIMIT = Limit("size", 1_048_576, "bytes in a file", "split the file")
DEPTH_LIMIT = Limit(
    "depth", 100, "levels of nesting", "look for a bracket that is never closed, or nest less"
)
NODE_LIMIT = Limit(
    "nodes", 1_000_000, "nodes with aliases expanded", "use fewer aliases inside anchored values"
)
TEXT_LIMIT = Limit(
    "text",
    64 * 1_048_576,
    "bytes of text with aliases expanded and variables substituted",
    "keep long text in a file of the source, and pass its path",
)


def within_limit(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Cuts the list at the limit, dropping warnings first, and appends a finding that says so."""
    most = FINDING_LIMIT.maximum
    if len(diagnostics) <= most:
        return diagnostics
    ranked = sorted(diagnostics, key=lambda each: each.severity != "error")
    listed, left_out = ranked[:most], ranked[most:]
    kind = LimitExceededError if has_errors(left_out) else _WarningsLeftOut
    return [*sorted(listed, key=lambda e: e.at.start), kind(*FINDING_LIMIT, at=left_out[0].at)]


def bounded(findings: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    """Yields the findings of one rule. If they pass the limit, it ends with an error."""
    for number, finding in enumerate(findings):
        if number == SEARCH_LIMIT.maximum:
            yield SEARCH_LIMIT.exceeded(finding.at)
            return
        yield finding
