"""Whether each scenario's expectations were met."""

from collections.abc import Iterable, Iterator

from ...simulate.play import Unmet
from ...simulate.scenario import Scenario
from ...text.wording import printable, shorten, step_name
from ..terminal import Paint


def render(results: Iterable[tuple[Scenario, tuple[Unmet, ...]]], paint: Paint) -> Iterator[str]:
    for scenario, unmet in results:
        verdict = paint("red", "FAIL") if unmet else paint("green", "pass")
        note = "" if scenario.expected_run or scenario.expected_steps else " (it expects nothing)"
        yield f"{verdict}  {printable(scenario.name or '')}{note}\n"
        for step, expected, actual, reason in unmet:
            subject = "the run" if step is None else step_name(step)
            why = f" ({printable(shorten(reason, 200))})" if reason else ""
            yield f"      {subject}: expected {expected}, got {actual}{why}\n"
