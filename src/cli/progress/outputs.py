"""Splits the output of steps that run side by side into whole lines."""

from collections.abc import Callable, Iterator, Sequence

from ...report.trace.output import OutputLines


class RunningOutputs:
    """The output of each running step. `show` is called with a step and one or more new lines."""

    def __init__(self, in_colour: bool, show: Callable[[str, Sequence[str]], None]) -> None:
        self._in_colour, self._show = in_colour, show
        self._outputs: dict[str, OutputLines] = {}  # by step

    def feed(self, step: str, chunk: bytes) -> None:
        if step not in self._outputs:
            self._outputs[step] = OutputLines(self._in_colour)
        if lines := self._outputs[step].feed(chunk):
            self._show(step, lines)

    def end(self, step: str) -> None:
        """Shows the rest of a step's output, even if its last line is unfinished."""
        if (output := self._outputs.pop(step, None)) and (lines := output.end()):
            self._show(step, lines)

    def end_all(self) -> None:
        for step in list(self._outputs):
            self.end(step)

    def unfinished(self) -> Iterator[tuple[str, str]]:
        """Yields each line that may still change, with its step."""
        for step, output in self._outputs.items():
            yield from ((step, line) for line in (*output.held, output.unfinished()) if line)
