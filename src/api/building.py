"""Building a workflow in Python."""

from ..authoring.fields import StepFields, TaskFields, WorkflowFields
from ..authoring.placeholders import Placeholder, PlaceholderError, Step, text
from ..authoring.workflow import Workflow

__all__ = [
    "Placeholder",
    "PlaceholderError",
    "Step",
    "StepFields",
    "TaskFields",
    "Workflow",
    "WorkflowFields",
    "text",
]
