"""What a client, the workflow and the workers send each other. A `Digest` names a blob."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ... import __version__
from ...diagnostics import InputError
from ...diagnostics.wording import quote
from ...plan.model import Plan

Digest: TypeAlias = str
JsonText: TypeAlias = str

# The names of the workflows and activities.
RUN, GREET = "waveplan-run", "waveplan-greet"
ATTEMPT, GROW, RECORD, FIND = "attempt", "grow", "record", "find"


def runs_queue(queue: str) -> str:
    """Returns the task queue of workflows.

    It has the version in its name, so a worker of another version never gets a part of a run.
    """
    return f"{queue}/{__version__}"


def steps_queue(queue: str) -> str:
    """Returns the task queue of attempts, from that of workflows, which they must not block."""
    return f"{queue}/steps"


@dataclass(frozen=True)
class RunContext:
    """What all attempts of a run share."""

    book: str  # the name of the run's journal in the store
    run: int
    token: str  # differs each time that the run starts or is resumed
    plan: Digest  # as it has grown so far
    sources: Digest
    snapshot: Digest  # of the starting machine's tracked files
    branch: str | None
    parameters: dict[str, str]
    cache: bool


@dataclass(frozen=True)
class Answer:
    run: int
    step: str
    attempt: int
    details: JsonText  # for the step's last event
    failure: str | None = None


@dataclass
class WorkflowInput:
    """The input of the workflow: a run and its progress so far."""

    context: RunContext
    plan: JsonText
    slots: int
    history: JsonText
    tips: dict[str, list[Digest]]  # by step, the layers that it leaves
    page: int  # the next one of the journal
    clock_ns: int  # where the run's clock resumes
    asked: dict[str, JsonText]  # by open question, the details that it was asked with
    answers: list[Answer]
    is_attended: bool  # a person can answer, so the workflow waits for answers
    allowed_changes: dict[str, str]  # by `--allow-changes`, for this start
    epoch_ns: int | None = None  # when the clock stood at 0, if it is already going
    is_interrupted: bool = False


@dataclass(frozen=True)
class AttemptRequest:
    """An attempt for a worker to execute."""

    context: RunContext
    step: str
    number: int
    outputs: dict[str, str]  # the outputs of other steps that it uses
    layers: list[Digest]


@dataclass(frozen=True)
class Report:
    """How an attempt ended."""

    failure: str | None
    details: dict[str, Any]
    layers: list[Digest]
    log: Digest | None = None
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Growth:
    """A grown plan, or a report that now says why the step failed."""

    report: Report
    plan: JsonText | None = None
    blob: Digest | None = None


def require_supported(plan: Plan) -> None:
    """Raises InputError if the plan has a step that cannot be sent to a worker."""
    for step in plan.steps:
        if step.service or step.interactive:
            kind = "a service" if step.service else "interactive"
            raise InputError(
                f"step {quote(step.id)} is {kind}, which Temporal's workers cannot run; "
                'run it without "--temporal"'
            )
