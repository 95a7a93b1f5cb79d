"""The journal: a workspace's runs, with their plans and events, in SQLite."""

import json
import os
import sqlite3
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any, cast, get_args

from ..diagnostics import FileError, InputError
from ..execution.events import Details, Event, RunStatus
from ..execution.state import RunInputs
from ..plan.model import Plan, decode, encode
from ..text.frozen import FrozenMap, freeze
from ..text.wording import printable
from .stored import StoredRun, Summary, decode_events, no_such_run

FORMAT_VERSION = 1

# Each `data` is JSON behind its CRC-32, since SQLite does not notice damage within a value.
# An entry is what one decision of the scheduler adds: events, and changes to the files' table.
# A run's `grown` is its plan, once that has more than the generation that `digest` names.
_SCHEMA = f"""
BEGIN;
CREATE TABLE plans (digest TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, workflow TEXT NOT NULL, digest TEXT NOT NULL,
    started REAL NOT NULL, status TEXT, data BLOB NOT NULL, grown BLOB
);
CREATE TABLE entries (id INTEGER PRIMARY KEY, run INTEGER NOT NULL, data BLOB NOT NULL);
CREATE TABLE answers (
    run INTEGER NOT NULL, step TEXT NOT NULL, attempt INTEGER NOT NULL, data BLOB NOT NULL,
    PRIMARY KEY (run, step, attempt)
);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
# Given up when the disk is full, so that the steps which have ended can still be recorded.
_RESERVE_BYTES = 2 * 1_048_576
_LOCK_SECONDS = 60
_LAST_SECOND = 2**37  # in the year 6325, which any calendar can show
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)

_encode = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode


class Journal:
    """A workspace's recorded runs.

    Its methods raise InputError if it is damaged, and FileError if it cannot be written.
    """

    def __init__(self, path: str, create: bool = False) -> None:
        self.is_short_of_space = False
        self._path, self._reserve = path, f"{path}-reserve"
        if not (create or os.path.exists(path)):
            raise InputError(_no_runs(path))
        with self._explained():
            self._db = sqlite3.connect(path, timeout=_LOCK_SECONDS)
        try:
            self._prepare(create)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    def make_again(self) -> None:
        """Writes the file anew, if it has been removed while it was open."""
        if os.path.exists(self._path):
            return
        with self._explained(), closing(sqlite3.connect("")) as copy:
            self._db.backup(copy)
            self._db.close()
            self._db = sqlite3.connect(self._path, timeout=_LOCK_SECONDS)
            copy.backup(self._db)
            self._db.execute("PRAGMA journal_mode = WAL")
        self._prepare(create=False)
        self.make_reserve()

    def make_reserve(self) -> None:
        if not os.path.exists(self._reserve) or os.path.getsize(self._reserve) < _RESERVE_BYTES:
            with open(self._reserve, "wb") as file:
                file.write(bytes(_RESERVE_BYTES))

    def add_run(self, plan: Plan, inputs: RunInputs) -> StoredRun:
        facts = {"branch": inputs.branch, "parameters": inputs.parameters, "slots": inputs.slots}
        with self._explained(), self._db as db:
            if not db.execute("SELECT 1 FROM plans WHERE digest = ?", [plan.digest]).fetchone():
                db.execute("INSERT INTO plans VALUES (?, ?)", [plan.digest, _pack(encode(plan))])
            row = (plan.name, plan.digest, time.time(), _pack(facts))
            query = "INSERT INTO runs VALUES (NULL, ?, ?, ?, NULL, ?, NULL)"
            number = db.execute(query, row).lastrowid
        assert number is not None
        return StoredRun(number, plan, inputs)

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keeps other processes from writing, until it ends or this one has written."""
        with self._explained(), self._db as db:
            db.execute("BEGIN IMMEDIATE")
            yield

    def add_answer(self, run: int, step: str, attempt: int, record: Details) -> None:
        with self._explained(), self._db as db:
            key = [run, step, attempt]
            data = _pack({**record, "key": key})  # Damage must not move it to another question.
            db.execute("INSERT INTO answers VALUES (?, ?, ?, ?)", [*key, data])

    def replace_answer(self, run: int, step: str, attempt: int, record: Details) -> None:
        """Replaces an answer's record, and leaves no trace of the old one in the files."""
        with self._explained():
            self._db.execute("PRAGMA secure_delete = ON")
            query = "DELETE FROM answers WHERE run = ? AND step = ? AND attempt = ?"
            self._db.execute(query, [run, step, attempt])
            self.add_answer(run, step, attempt, record)
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def answers(self, run: int) -> dict[tuple[str, int], Details]:
        with self._explained():
            rows = self._db.execute("SELECT step, attempt, data FROM answers WHERE run = ?", [run])
            records = {(step, attempt): _unpack(data) for step, attempt, data in rows}
            if any(each.pop("key", [run, *key]) != [run, *key] for key, each in records.items()):
                raise _DamageError
            return {key: cast(Details, freeze(each)) for key, each in records.items()}

    def append(
        self,
        run: int,
        events: Sequence[Event],
        files: Mapping[str, str | None],
        grown: Plan | None = None,
    ) -> None:
        """Records events in one transaction. Sets `is_short_of_space` if that took the reserve."""
        with self._explained():
            try:
                self._append(run, events, files, grown)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_FULL or self.is_short_of_space:
                    raise
                self.is_short_of_space = True
                with suppress(FileNotFoundError):
                    os.remove(self._reserve)
                self._append(run, events, files, grown)

    def summaries(self) -> list[Summary]:
        """Returns the runs, the oldest first."""
        with self._explained():
            query = "SELECT id, workflow, digest, started, status FROM runs ORDER BY id"
            return [_summary(row) for row in self._db.execute(query)]

    def read(self, run: int | None) -> StoredRun:
        """Returns a run, by default the last."""
        numbers = [each.id for each in self.summaries()]
        if not numbers:
            raise InputError(_no_runs(self._path))
        run = numbers[-1] if run is None else run
        if run not in numbers:
            raise no_such_run(run)
        events: list[Event] = []
        files: dict[str, str | None] = {}
        with self._explained():
            query = "SELECT data FROM entries WHERE run = ? ORDER BY id"
            for (data,) in self._db.execute(query, [run]):
                rows, changes = _unpack(data)
                events += decode_events(rows)
                files |= changes
            if any(event.seq != index for index, event in enumerate(events)):
                raise _DamageError
            # It is read after the events, so that it has all their steps even if it is growing.
            query = (
                "SELECT runs.data, coalesce(grown, plans.data) FROM runs JOIN plans USING (digest)"
            )
            row = self._db.execute(f"{query} WHERE id = ?", [run]).fetchone()
            facts, plan = map(_unpack, row or (None, None))
        inputs = RunInputs(facts["branch"], FrozenMap(facts["parameters"]), facts["slots"])
        left = {path: each for path, each in files.items() if each is not None}
        return StoredRun(run, decode(plan), inputs, events, left, self.answers(run))

    def delete(self, runs: Sequence[int]) -> None:
        rows = [[run] for run in runs]
        with self._explained():
            with self._db as db:
                db.executemany("DELETE FROM entries WHERE run = ?", rows)
                db.executemany("DELETE FROM answers WHERE run = ?", rows)
                db.executemany("DELETE FROM runs WHERE id = ?", rows)
                db.execute("DELETE FROM plans WHERE digest NOT IN (SELECT digest FROM runs)")
            db.execute("VACUUM")

    def _prepare(self, create: bool) -> None:
        with self._explained():
            db = self._db
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise InputError(
                    f"{printable(self._path)}: the journal has format version {version}, and this "
                    f"waveplan reads up to {FORMAT_VERSION}; upgrade waveplan"
                )
            if not version and not create:
                raise InputError(_no_runs(self._path))
            # A commit then outlasts the runner's death without waiting for the disk.
            db.execute("PRAGMA synchronous = NORMAL")
            if not version:
                db.execute("PRAGMA journal_mode = WAL")
                db.executescript(_SCHEMA)

    def _append(
        self, run: int, events: Sequence[Event], files: Mapping[str, str | None], grown: Plan | None
    ) -> None:
        with self._db as db:
            if grown:
                db.execute("UPDATE runs SET grown = ? WHERE id = ?", [_pack(encode(grown)), run])
            db.execute("INSERT INTO entries VALUES (NULL, ?, ?)", [run, _pack([events, files])])
            if marks := [event.status for event in events if event.parent is None]:
                db.execute("UPDATE runs SET status = ? WHERE id = ?", [marks[-1], run])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, UnicodeDecodeError, _DamageError) as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if code not in _DAMAGE:
                cause = "the disk is full" if code == sqlite3.SQLITE_FULL else str(error)
                raise FileError(None, f"the journal cannot be used: {cause}", self._path) from None
            raise InputError(
                f"{printable(self._path)}: the journal is damaged; move it away to start a new "
                "one, which forgets the runs and keeps the cache"
            ) from None


class _DamageError(Exception): ...


def _summary(row: object) -> Summary:
    """Returns a row of `runs`, after checking its columns, which have no checksum."""
    match row:
        case int(run), str(workflow), str(digest), float(started), status if (
            0 <= started < _LAST_SECOND and status in (None, *get_args(RunStatus))
        ):
            return Summary(run, workflow, digest, started, cast(RunStatus | None, status))
    raise _DamageError


def _no_runs(path: str) -> str:
    workspace = os.path.dirname(os.path.dirname(path))
    return f'nothing has been run in {printable(workspace)}; start with "waveplan run"'


def _pack(value: object) -> bytes:
    data = _encode(value).encode()
    return zlib.crc32(data).to_bytes(4) + data


def _unpack(data: object) -> Any:
    if not isinstance(data, bytes) or zlib.crc32(data[4:]).to_bytes(4) != data[:4]:
        raise _DamageError
    return json.loads(data[4:])
