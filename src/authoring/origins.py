"""Where a script called the builder."""

import sys
from itertools import islice
from types import CodeType
from typing import NamedTuple


class Origin(NamedTuple):
    """A call in a script. Its source is read only if a diagnostic needs it."""

    code: CodeType
    instruction: int  # an offset in the bytecode
    line: int

    @property
    def end(self) -> tuple[int | None, int | None]:
        """The line and byte column at which the call ends, if Python kept them."""
        _, line, _, column = next(islice(self.code.co_positions(), self.instruction // 2, None))
        return line, column


def caller() -> Origin:
    """Returns the call of the function that calls this one."""
    frame = sys._getframe(2)
    return Origin(frame.f_code, frame.f_lasti, frame.f_lineno)
