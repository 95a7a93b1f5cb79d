"""The journal of runs on Temporal. It is in the store, so reading it takes no worker.

A run is a cover, numbered pages and answers. Each is written once.
"""

import json
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple, cast
from urllib.parse import quote as escape

from ...diagnostics import InputError
from ...execution.events import Details, Event
from ...execution.state import RunInputs
from ...plan.model import Plan, decode
from ...text.frozen import FrozenMap, freeze
from ...text.wording import quote
from ..cache.entry import seal, unseal
from ..cache.keys import digest_of
from ..cache.states import Files
from ..questions import open_attempts
from ..stored import StoredRun, Summary, decode_events, end_status, no_such_run
from .depot import Depot
from .messages import Digest, Page


class Cover(NamedTuple):
    workflow: str
    digest: str  # the plan's own
    started: float  # in seconds since 1970
    origin: str  # the machine and workspace that started it
    plan: Digest
    sources: Digest
    branch: str | None
    parameters: Mapping[str, str]
    slots: int | None


class Entry(NamedTuple):
    """The content of a page."""

    events: list[Event]
    logs: dict[str, Digest]  # by the id of an attempt
    tips: dict[str, list[Digest]]  # by step, the layers that it leaves
    warnings: list[str]
    plan: Digest


def write_page(depot: Depot, page: Page) -> bool:
    """Returns False if the book has another page of that name."""
    # A worker with another store must leave the page to one whose store has the run.
    if not depot.has(cover := f"{page.name.rpartition('/')[0]}/cover"):
        raise depot.damage(cover)
    return depot.create(page.name, seal(json.loads(page.content)))


class Book:
    """One run, as far as it has been read."""

    def __init__(self, depot: Depot, name: str, number: int, plan: Plan | None = None) -> None:
        self._depot, self.name, self.number = depot, name, number
        self.cover = Cover(*self._read("cover"))
        self.pages = 0
        self.events: list[Event] = []
        self.logs: dict[str, Digest] = {}
        self.tips: dict[str, list[Digest]] = {}
        self.plan_blob = self.cover.plan
        self._plans = {self.plan_blob: plan} if plan else {}

    @property
    def plan(self) -> Plan:
        if self.plan_blob not in self._plans:
            self._plans = {self.plan_blob: decode(self._depot.get_json(self.plan_blob))}
        return self._plans[self.plan_blob]

    @property
    def run(self) -> StoredRun:
        """The run as read so far, with the answers to its open questions alone."""
        cover = self.cover
        inputs = RunInputs(cover.branch, FrozenMap(cover.parameters), cover.slots)
        asked = open_attempts(self.events)
        answers = {key: record for key in asked if (record := self._read(_answer_name(*key)))}
        frozen = {key: cast(Details, freeze(record)) for key, record in answers.items()}
        return StoredRun(self.number, self.plan, inputs, tuple(self.events), answers=frozen)

    def summary(self) -> Summary:
        cover, status = self.cover, end_status(self.events)
        return Summary(self.number, cover.workflow, cover.digest, cover.started, status)

    def read_page(self) -> Entry | None:
        """Returns the next page, or None if it is not written yet."""
        if not (data := self._read(str(self.pages))):
            return None
        entry = _entry(data)
        self.pages += 1
        self.events += entry.events
        self.logs |= entry.logs
        self.tips |= entry.tips
        self.plan_blob = entry.plan
        return entry

    def read_on(self) -> None:
        while self.read_page():
            pass

    def layers(self) -> list[Digest]:
        return [digest for each in self.tips.values() for digest in each]

    def sources(self) -> Files:
        return cast(Files, self._depot.get_json(self.cover.sources))

    def log(self, attempt: str) -> Iterator[bytes]:
        return self._depot.chunks(self.logs[attempt]) if attempt in self.logs else iter(())

    def _read(self, page: str) -> Any:
        if (content := self._depot.read(name := f"{self.name}/{page}")) is None:
            return None
        if (data := unseal(content)) is None:
            raise self._depot.damage(name)
        return data


class Shelf:
    """The runs of one task queue, numbered from 1."""

    def __init__(self, depot: Depot, namespace: str, queue: str) -> None:
        self._depot, self._queue = depot, queue
        self._name = f"runs/{escape(namespace, safe='')}/{queue}"

    def count(self) -> int:
        bound = 1
        while self._has(bound):
            bound *= 2
        return bisect_left(range(1, bound), True, key=lambda number: not self._has(number))

    def add(self, cover: Cover, plan: Plan) -> Book:
        number = self.count() + 1
        while not self._depot.create(f"{self._name}/{number}/cover", seal(cover)):
            number += 1
        return Book(self._depot, f"{self._name}/{number}", number, plan)

    def open(self, number: int | None) -> Book:
        """Returns a run, by default the last, with all its pages read."""
        if not (number := number or self.count()):
            raise InputError(
                f"the store {quote(self._depot.location)} has no run of the queue "
                f'{quote(self._queue)}; start with "waveplan run --temporal"'
            )
        if not self._has(number):
            raise no_such_run(number)
        book = Book(self._depot, f"{self._name}/{number}", number)
        book.read_on()
        return book

    def read(self, run: int | None) -> StoredRun:
        return self.open(run).run

    def summaries(self) -> list[Summary]:
        return [self.open(number + 1).summary() for number in range(self.count())]

    def exclusive(self) -> AbstractContextManager[None]:
        """Takes no lock, since only one answer can be created."""
        return nullcontext()

    def add_answer(self, run: int, step: str, attempt: int, record: Details) -> None:
        if not self._depot.create(
            f"{self._name}/{run}/{_answer_name(step, attempt)}", seal(record)
        ):
            raise InputError(f"{quote(step)} has been answered meanwhile")

    def _has(self, number: int) -> bool:
        return self._depot.has(f"{self._name}/{number}/cover")


def _answer_name(step: str, attempt: int) -> str:
    return f"answer-{digest_of([step, attempt])}"


def _entry(data: Sequence[Any]) -> Entry:
    rows, *rest = data
    return Entry(decode_events(rows), *rest)
