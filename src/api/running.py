"""Running a plan."""

from ..runner.library import answer, resume_run, run_plan

__all__ = ["answer", "resume_run", "run_plan"]
