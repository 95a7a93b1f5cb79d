"""The journal of runs on Temporal. It is in the store, so reading it takes no worker.

A run is a header, numbered pages and answers. Each is written once. Any of them may have expired
from the store, so a run with a missing part is refused, and a number may have no run.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, NamedTuple, cast
from urllib.parse import quote as escape

from ...diagnostics import InputError
from ...diagnostics.frozen import FrozenMap, freeze
from ...diagnostics.wording import quote
from ...execution.events import Details, Event
from ...execution.state import RunInputs
from ...plan.model import Plan, decode
from ..cache.entry import seal, unseal
from ..cache.keys import digest_of
from ..questions import open_attempts
from ..stored import RunOrigin, StoredRun, Summary, decode_events, end_status, no_such_run
from .messages import Digest, JsonText
from .store import LostError, RunStore

_HEADER = "cover"  # its name in the store
_END = ".end"  # marks a page that ends the run, so that the loss of a last page shows too


class RunHeader(NamedTuple):
    workflow: str
    digest: str  # the plan's own
    started: float  # in seconds since 1970
    origin: str  # the machine and workspace that started it
    plan: Digest
    sources: Digest
    branch: str | None
    parameters: Mapping[str, str]
    slots: int | None
    snapshot: Digest | None = None  # of the tracked files; release 0.2 took none
    source: Sequence[Any] = ()  # the fields of a `RunOrigin`
    commit: str | None = None


class PageContent(NamedTuple):
    """What a page adds to the journal."""

    events: list[Event]
    logs: dict[str, Digest]  # by the id of an attempt
    tips: dict[str, list[Digest]]  # by step, the layers that it leaves
    warnings: list[str]
    plan: Digest


def write_page(store: RunStore, book: str, number: int, text: JsonText) -> bool:
    """Adds a page to the journal `book`. Returns False if it has another page of that number."""
    # A worker with another store must leave the page to one whose store has the run.
    if not store.has(header := f"{book}/{_HEADER}"):
        raise store.damage(header)
    name, content = f"{book}/{number}", json.loads(text)
    if not store.create(name, seal(content)):
        return False
    return not end_status(decode_events(content[0])) or store.create(name + _END, b"end")


class RunJournal:
    """One run's journal, as far as it has been read."""

    def __init__(self, store: RunStore, name: str, number: int, plan: Plan | None = None) -> None:
        self._store, self.name, self.number = store, name, number
        if (header := self._read(_HEADER)) is None:
            raise store.damage(f"{name}/{_HEADER}")
        self.header = RunHeader(*header)
        self.pages = 0
        self.events: list[Event] = []
        self.logs: dict[str, Digest] = {}
        self.tips: dict[str, list[Digest]] = {}
        self.plan_blob = self.header.plan
        self._plans = {self.plan_blob: plan} if plan else {}

    @property
    def plan(self) -> Plan:
        if self.plan_blob not in self._plans:
            self._plans = {self.plan_blob: decode(self._store.get_json(self.plan_blob))}
        return self._plans[self.plan_blob]

    @property
    def run(self) -> StoredRun:
        """The run as read so far, with the answers to its open questions alone."""
        header = self.header
        inputs = RunInputs(header.branch, FrozenMap(header.parameters), header.slots)
        asked = open_attempts(self.events)
        answers = {key: record for key in asked if (record := self._read(_answer_name(*key)))}
        frozen = {key: cast(Details, freeze(record)) for key, record in answers.items()}
        return StoredRun(
            self.number,
            self.plan,
            inputs,
            tuple(self.events),
            answers=frozen,
            started=header.started,
            origin=RunOrigin(*header.source),
        )

    def read_page(self) -> PageContent | None:
        """Returns the next page, or None if it is not written yet."""
        if not (data := self._read(str(self.pages))):
            return None
        content = PageContent(decode_events(data[0]), *data[1:])
        self.pages += 1
        self.events += content.events
        self.logs |= content.logs
        self.tips |= content.tips
        self.plan_blob = content.plan
        return content

    def read_on(self) -> None:
        """Reads the remaining pages. Raises LostError if one is missing."""
        # The listing comes first, because a live run adds pages meanwhile.
        written = _numbers(name.removesuffix(_END) for name in self._store.names(self.name))
        while self.read_page():
            pass
        if written and self.pages <= written[-1]:
            raise self._store.damage(f"{self.name}/{self.pages}")

    def layers(self) -> list[Digest]:
        return [digest for each in self.tips.values() for digest in each]

    def log(self, attempt: str) -> Iterator[bytes]:
        return self._store.chunks(self.logs[attempt]) if attempt in self.logs else iter(())

    def _read(self, page: str) -> Any:
        if (content := self._store.read(name := f"{self.name}/{page}")) is None:
            return None
        if (data := unseal(content)) is None:
            raise self._store.damage(name)
        return data


class QueueRuns:
    """The runs of one task queue, numbered from 1."""

    def __init__(self, store: RunStore, namespace: str, queue: str) -> None:
        self._store, self._queue = store, queue
        self._name = f"runs/{escape(namespace, safe='')}/{queue}"
        self.opened: dict[int, RunJournal] = {}  # the journal that each run was last read from

    def add(self, header: RunHeader, plan: Plan) -> RunJournal:
        number = max(self._numbers(), default=0) + 1
        while not self._store.create(f"{self._name}/{number}/{_HEADER}", seal(header)):
            number += 1
        return RunJournal(self._store, f"{self._name}/{number}", number, plan)

    def open(self, number: int | None) -> RunJournal:
        """Returns a run, by default the last, with all its pages read."""
        if not (number := number or max(self._numbers(), default=0)):
            raise InputError(
                f"the store {quote(self._store.location)} has no run of the queue "
                f'{quote(self._queue)}; start with "waveplan run --temporal"'
            )
        if not self._store.names(f"{self._name}/{number}"):
            raise no_such_run(number)
        journal = self.opened[number] = RunJournal(self._store, f"{self._name}/{number}", number)
        journal.read_on()
        return journal

    def read(self, run: int | None) -> StoredRun:
        return self.open(run).run

    def summaries(self) -> list[Summary]:
        """Returns the runs whose record is whole."""
        summaries = []
        for number in self._numbers():
            with suppress(LostError):
                journal = RunJournal(self._store, f"{self._name}/{number}", number)
                journal.read_on()
                head, status = journal.header, end_status(journal.events)
                summaries.append(Summary(number, head.workflow, head.digest, head.started, status))
        return summaries

    def exclusive(self) -> AbstractContextManager[None]:
        """Takes no lock, since only one answer can be created."""
        return nullcontext()

    def add_answer(self, run: int, step: str, attempt: int, record: Details) -> None:
        name = f"{self._name}/{run}/{_answer_name(step, attempt)}"
        if not self._store.create(name, seal(record)):
            raise InputError(f"{quote(step)} has been answered meanwhile")

    def _numbers(self) -> list[int]:
        """Returns each number of which the store has anything, even a damaged run."""
        return _numbers(self._store.names(self._name))


def _numbers(names: Iterable[str]) -> list[int]:
    return sorted(int(name) for name in names if name.isdecimal())


def _answer_name(step: str, attempt: int) -> str:
    return f"answer-{digest_of([step, attempt])}"
