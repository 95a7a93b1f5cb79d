"""The port for a runtime of one's own."""

from ..execution.decisions import Attempt, Ending
from ..execution.runtime import Runtime
from ..runner.binding import Bindings
from ..runner.driving import drive_plan

__all__ = ["Attempt", "Bindings", "Ending", "Runtime", "drive_plan"]
