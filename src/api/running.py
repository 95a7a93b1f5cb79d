"""Running a plan."""

from ..runner.library import resume_run, run_plan

__all__ = ["resume_run", "run_plan"]
