"""Validates and records answers to a run's questions, from any process."""

import os
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import TypeAlias

from ..diagnostics import InputError
from ..diagnostics.frozen import FrozenMap
from ..diagnostics.secrecy.urls import password_spans
from ..diagnostics.spelling import require
from ..diagnostics.wording import printable, quote, quote_all
from ..execution.answers import accepted, choices_of
from ..execution.events import Details, Event, details, merged
from ..execution.history import open_questions
from ..syntax.shapes.durations import SECOND
from .masking import Secrets
from .stored import RunRecords, RunReference, StoredRun, read_referenced

# Gets a run and the question that is being answered. It raises InputError to refuse the answer,
# and returns the changes that the user has allowed.
Admit: TypeAlias = Callable[[StoredRun, str], Mapping[str, str]]


def seconds_left(question: Event) -> float | None:
    """Returns the seconds until a question's deadline, which may be negative, or None."""
    deadline = question.details.get("deadline")
    return (
        (datetime.fromisoformat(deadline) - datetime.now(UTC)).total_seconds() if deadline else None
    )


def deadlines(run: StoredRun) -> dict[str, int | None]:
    """Returns the open questions' deadlines on the run's clock, which pauses between processes."""
    lefts = {name: seconds_left(each) for name, each in open_questions(run.events).items()}
    return {
        name: None if left is None else run.events[-1].time_ns + max(round(left * SECOND), 0)
        for name, left in lefts.items()
    }


def submit(
    journal: RunRecords, reference: RunReference | None, step: str, text: str, admit: Admit
) -> StoredRun:
    """Records an answer, and returns the run before it. Raises InputError if it is refused.

    A live runner takes the same journal lock to decide. So it either sees the answer, or has
    already closed the question.
    """
    run = read_referenced(journal, reference)
    attempt = _open_attempt(run, step)
    if name := Secrets.of(run.plan).name_in(text):
        raise InputError(f"the answer holds the secret {quote(name)}, and answers are stored")
    if password_spans(text) and text not in choices_of(run.plan.step(step)):
        raise InputError(
            "the answer holds a URL with a password or token, and answers are stored; "
            "declare a secret for it"
        )
    output = accepted(run.plan.step(step), text)
    allowed = admit(run, step)
    with journal.exclusive():
        if _open_attempt(run := journal.read(run.id), step) != attempt:
            raise InputError(f"{quote(step)} has been asked anew meanwhile; answer again")
        record = details(
            answer=output,
            answeredBy=_user(),
            answeredAt=timestamp(datetime.now(UTC)),
            baseDigest=run.plan.base_digest,
            parameters=FrozenMap(run.inputs.parameters),
        )
        journal.add_answer(run.id, step, attempt, with_allowed(record, allowed))
    return run


def with_allowed(facts: Details, allowed: Mapping[str, str]) -> Details:
    return merged(facts, details(allowedChanges=allowed)) if allowed else facts


def verdict(record: Details, secrets: Secrets) -> tuple[str | None, Details]:
    """Returns why an answer fails its question, if it does, and the details of that step's end.

    Secrets are checked again, because the process that recorded the answer may have lacked them.
    """
    if name := secrets.name_in(record["answer"]):
        return f"the answer holds the secret {quote(name)}", masked(record, secrets)
    return None, merged(details(output=record["answer"]), record)


def masked(record: Details, secrets: Secrets) -> Details:
    return merged(record, details(answer=secrets.masked(record["answer"])))


def open_attempts(events: Sequence[Event]) -> list[tuple[str, int]]:
    """Returns the step and attempt of each open question, by which its answer is stored."""
    return [(step, each.attempt or 0) for step, each in open_questions(events).items()]


def answered_questions(run: StoredRun) -> list[str]:
    """Returns the open questions that have an answer, which the run has not taken yet."""
    return [step for step, attempt in open_attempts(run.events) if (step, attempt) in run.answers]


def with_answers(run: StoredRun) -> StoredRun:
    """Returns the run with its pending answers added to the events of its open questions."""
    untaken = run.answers.keys() & open_attempts(run.events)
    secrets = Secrets.of(run.plan)
    events = [
        each.with_details(masked(run.answers[str(each.step), each.attempt or 0], secrets))
        if (each.step, each.attempt) in untaken
        else each
        for each in run.events
    ]
    return run._replace(events=events)


def _open_attempt(run: StoredRun, step: str) -> int:
    require("step", step, {**run.plan.groups, **run.plan.steps_by_id})
    if reason := _why_closed(run, step):
        others = [name for name in open_questions(run.events) if not _why_closed(run, name)]
        hint = f"; it waits for {quote_all(others)}" if others else ""
        raise InputError(f"run {run.id} takes no answer to {quote(step)}: {reason}{hint}")
    return open_questions(run.events)[step].attempt or 0


def _why_closed(run: StoredRun, step: str) -> str | None:
    if step not in run.plan.steps_by_id or not run.plan.step(step).ask:
        return "that step is no question"
    if not (events := [each for each in run.events if each.step == step]):
        return "it has not been asked yet"
    question = open_questions(events).get(step)
    record = run.answers.get((step, question.attempt or 0)) if question else events[-1].details
    if record and "answer" in record:
        who, when = printable(record["answeredBy"]), record["answeredAt"]
        return f"it was already answered with {quote(record['answer'])}, by {who} at {when}"
    if question is None:
        return f"it has ended as {events[-1].status} ({printable(events[-1].reason or '')})"
    if (left := seconds_left(question)) is not None and left <= 0:
        return f"it timed out at {question.details['deadline']}"
    return None


def timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _user() -> str:
    import getpass  # Only an answer needs it.

    try:
        return getpass.getuser()
    except (KeyError, OSError):  # as in a container, whose user may have no name
        return f"user {os.getuid()}"
