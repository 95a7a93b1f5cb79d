"""The port for a runtime of one's own."""

from ..execution.runtime import Runtime
from ..execution.scheduler import Attempt, Ending
from ..runner.binding import Bindings
from ..runner.driving import drive_plan

__all__ = ["Attempt", "Bindings", "Ending", "Runtime", "drive_plan"]
