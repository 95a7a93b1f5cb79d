"""The part of a workflow that findings analyse, and the wording of their example runs."""

import shlex
from functools import cached_property

from .... import dag
from ....diagnostics.wording import printable
from ....syntax.yaml.nodes import text_of
from ..job_rules import JobData
from ..model import Job
from ..planning.extraction import job_data
from ..stages.graph import CheckedWorkflow
from ..triggers.events import TriggerEvent, examples
from ..triggers.filters import filtered_branch, has_own_branch
from ..triggers.settings import input_name, write_setting

_MAX_JOBS = 1_000  # Listing every job's ancestors takes quadratic time.


class ValidJobs:
    """The jobs that have no error in themselves or in an ancestor, in wave order."""

    def __init__(self, checked: CheckedWorkflow) -> None:
        self.workflow, self.expressions, self.graph, waves = checked
        self.triggers = self.workflow.triggers or {}
        self.written: dict[str, Job] = {}
        self.jobs: dict[str, JobData] = {}  # with only their needs, conditions and outputs
        self._ranks: dict[int, int] = {}
        self._ancestry = dag.Ancestry(self.graph.needs)
        self._ancestors: dict[str, list[str]] = {}
        self._extracted: dict[str, JobData] = {}
        doubtful = self.expressions.broken | self.graph.incomplete
        for index in [index for wave in waves for index in wave][:_MAX_JOBS]:
            job, needs = self.graph.jobs[index], self.graph.needs[index]
            if index not in doubtful and not job.unknown and needs.keys() <= self._ranks.keys():
                self._ranks[index] = len(self._ranks)
                self.written[job.id] = job
                names, condition = tuple(map(self.graph.name, needs)), text_of(job.condition) or ""
                self.jobs[job.id] = JobData(job.id, names, condition, outputs=job.outputs)

    @cached_property
    def events(self) -> list[TriggerEvent]:
        return list(examples(self.triggers))

    def extract(self, name: str) -> JobData:
        """Returns all of a job's data. It is slow to extract, because a gate's script is read."""
        if name not in self._extracted:
            self._extracted[name] = job_data(self.graph, self.graph.indexes[name.lower()])
        return self._extracted[name]

    def ancestors(self, name: str) -> list[str]:
        """Returns a job's direct and indirect dependencies, in wave order."""
        if not self.jobs[name].needs:
            return []
        if name not in self._ancestors:
            bits = self._ancestry.of(self.graph.indexes[name.lower()])
            indexes = sorted(dag.members(bits), key=self._ranks.__getitem__)
            self._ancestors[name] = list(map(self.graph.name, indexes))
        return self._ancestors[name]

    def replay(self, event: TriggerEvent, failed: str | None = None, flag: str = "--fail") -> str:
        """Returns the `waveplan simulate` command that reproduces a run."""
        words = ["waveplan", "simulate", self.workflow.root.source.name, "--event", event.name]
        default = event.default_branch or filtered_branch(self.triggers, event.name) or "main"
        if event.tag is not None:
            words += ["--tag", event.tag]
        elif has_own_branch(event.name) and event.branch != default:
            words += ["--branch", event.branch]
        if event.default_branch is not None:
            words += ["--default-branch", event.default_branch]
        for path in event.changed or ():
            words += ["--changed", path]
        for path, value in event.values.items():
            # Setting an input also sets its text in `github.event.inputs`.
            if path.startswith("inputs.") or f"inputs.{input_name(path)}" not in event.values:
                words += ["--set", f"{path}={write_setting(path, value)}"]
        return printable(shlex.join(words if failed is None else [*words, flag, failed]))
