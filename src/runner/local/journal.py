"""The journal: a workspace's runs, with their plans and events, in SQLite."""

import errno
import json
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from typing import Any, cast, get_args

from ...diagnostics import FileError, InputError
from ...diagnostics.frozen import FrozenMap, freeze
from ...diagnostics.wording import printable
from ...execution.events import Details, Event, RunStatus
from ...execution.state import RunInputs
from ...plan.model import Plan, decode, encode
from ..cache.states import listing_digest
from ..stored import (
    RunOrigin,
    Snapshot,
    StoredRun,
    Summary,
    decode_events,
    ends_own_work,
    no_such_run,
)
from .filesystems import is_local

FORMAT_VERSION = 2

# Each `data` is a CRC-32 and then JSON, since SQLite does not notice damage within a value.
# An entry is what one decision of the scheduler adds: events, and snapshots of files. In format 1
# it has changes to one table of files in place of the snapshots.
# A run's `grown` is its plan, once that has more than the generation that `digest` names.
_SCHEMA_1 = """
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
"""
# A long list of files is stored once under its digest, however many snapshots have it.
_SCHEMA_2 = "CREATE TABLE listings (digest TEXT PRIMARY KEY, data BLOB NOT NULL);"
_MIGRATIONS = (_SCHEMA_1, _SCHEMA_2)
_LONGEST_INLINE_LISTING = 16  # files
_SPARED_LISTING_BYTES = 2**20  # Finding the unused ones means reading every entry.
# A reserve file is deleted when the disk is full, so that ended steps can still be recorded.
_RESERVE_BYTES = 2 * 1_048_576
_LOCK_SECONDS = 60
_LAST_SECOND = 2**37  # in the year 6325, which any calendar can show
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)

_encode = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode


class Journal:
    """A workspace's recorded runs.

    Its methods raise InputError if it is damaged, and FileError if it cannot be written.
    """

    def __init__(self, path: str, create: bool = False, read_only: bool = False) -> None:
        self.is_short_of_space = False
        self._path, self._reserve = path, f"{path}-reserve"
        if not (create or os.path.exists(path)):
            raise InputError(_no_runs(path))
        with self._explained():
            self._db = _open_to_read(path) if read_only else _open(path)
        self._last_listing: tuple[Mapping[str, str], str] = ({}, "")  # with its digest
        try:
            self._prepare(create, read_only)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    def is_in_place(self) -> bool:
        """Whether the file that it has open is still the one at its path."""
        return _identity(self._path) == self._identity

    def make_again(self, run: int) -> None:
        """Recreates the file if it was deleted. If another run already has, it adds its own run."""
        if self.is_in_place():
            return
        with self._explained(), closing(sqlite3.connect("")) as copy:
            self._db.backup(copy)
            self._db.close()
            is_first = not os.path.exists(self._path)
            self._db = _open(self._path)
            if is_first:
                copy.backup(self._db)
                self._choose_log(is_new=True)
            self._prepare(create=True, read_only=False)
            if not is_first:
                self._copy_run(copy, run)
        self.make_reserve()

    def _copy_run(self, source: sqlite3.Connection, run: int) -> None:
        with self._transaction(durable=True) as db:
            db.execute("DELETE FROM entries WHERE run = ?", [run])
            for table, query in (
                ("plans", "SELECT * FROM plans"),
                ("listings", "SELECT * FROM listings"),
                ("runs", f"SELECT * FROM runs WHERE id = {run}"),
                ("answers", f"SELECT * FROM answers WHERE run = {run}"),
                ("entries", f"SELECT NULL, run, data FROM entries WHERE run = {run} ORDER BY id"),
            ):
                for row in source.execute(query):
                    db.execute(f"REPLACE INTO {table} VALUES ({','.join('?' * len(row))})", row)

    def make_reserve(self) -> None:
        if not os.path.exists(self._reserve) or os.path.getsize(self._reserve) < _RESERVE_BYTES:
            with open(self._reserve, "wb") as file:
                file.write(bytes(_RESERVE_BYTES))

    def add_run(
        self,
        plan: Plan,
        inputs: RunInputs,
        origin: RunOrigin,
        take: Callable[[int], None] = lambda _run: None,
    ) -> StoredRun:
        """Records a new run. `take` gets its number before any other process can see it."""
        facts = {"branch": inputs.branch, "parameters": inputs.parameters, "slots": inputs.slots}
        started = time.time()
        with self._transaction(durable=False) as db:
            if not db.execute("SELECT 1 FROM plans WHERE digest = ?", [plan.digest]).fetchone():
                db.execute("INSERT INTO plans VALUES (?, ?)", [plan.digest, _pack(encode(plan))])
            row = (plan.name, plan.digest, started, _pack({**facts, "origin": origin}))
            query = "INSERT INTO runs VALUES (NULL, ?, ?, ?, NULL, ?, NULL)"
            number = db.execute(query, row).lastrowid
            assert number is not None
            take(number)
        return StoredRun(number, plan, inputs, started=started, origin=origin)

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keeps other processes from writing, until it ends or this one has written."""
        with self._transaction(durable=True):
            yield

    def add_answer(self, run: int, step: str, attempt: int, record: Details) -> None:
        with self._transaction(durable=True) as db:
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
        snapshots: Sequence[Snapshot],
        grown: Plan | None = None,
    ) -> None:
        """Records events in one transaction. Sets `is_short_of_space` if it used the reserve."""
        try:
            self._append(run, events, snapshots, grown)
        except FileError as error:
            if error.errno != errno.ENOSPC or self.is_short_of_space:
                raise
            self.is_short_of_space = True
            with suppress(FileNotFoundError):
                os.remove(self._reserve)
            self._append(run, events, snapshots, grown)

    def summaries(self) -> list[Summary]:
        """Returns the runs, the oldest first."""
        with self._explained():
            query = "SELECT id, workflow, digest, started, status FROM runs ORDER BY id"
            return [_summary(row) for row in self._db.execute(query)]

    def read(self, run: int | None) -> StoredRun:
        """Returns a run, by default the last."""
        # One transaction, so that it sees all of a run that another process is deleting, or none.
        with self._explained():
            self._db.execute("SAVEPOINT reading")
            try:
                return self._read(run)
            finally:
                if self._db.in_transaction:
                    self._db.execute("RELEASE reading")

    def _read(self, run: int | None) -> StoredRun:
        started = {each.id: each.started for each in self.summaries()}
        if not started:
            raise InputError(_no_runs(self._path))
        run = max(started) if run is None else run
        if run not in started:
            raise no_such_run(run)
        events: list[Event] = []
        files: dict[str, str | None] = {}
        snapshots: list[Snapshot] = []
        listing = cache(self._listing)
        with self._explained():
            query = "SELECT data FROM entries WHERE run = ? ORDER BY id"
            for (data,) in self._db.execute(query, [run]):
                rows, taken = _unpack(data)
                events += decode_events(rows)
                if isinstance(taken, dict):
                    files |= taken
                    continue
                for step, access, own, *rest in taken:
                    own = listing(own) if isinstance(own, str) else own
                    snapshots.append(Snapshot(step, access, own, *rest))
            if any(event.seq != index for index, event in enumerate(events)):
                raise _DamageError
            query = (
                "SELECT runs.data, coalesce(grown, plans.data) FROM runs JOIN plans USING (digest)"
            )
            row = self._db.execute(f"{query} WHERE id = ?", [run]).fetchone()
            facts, plan = map(_unpack, row or (None, None))
        inputs = RunInputs(facts["branch"], FrozenMap(facts["parameters"]), facts["slots"])
        left = {path: each for path, each in files.items() if each is not None}
        answers, origin = self.answers(run), RunOrigin(*facts.get("origin", ()))
        return StoredRun(
            run, decode(plan), inputs, events, left, answers, started[run], origin, snapshots
        )

    def delete(self, runs: Sequence[int]) -> None:
        rows = [[run] for run in runs]
        with self._explained(), self._db as db:
            db.executemany("DELETE FROM entries WHERE run = ?", rows)
            db.executemany("DELETE FROM answers WHERE run = ?", rows)
            db.executemany("DELETE FROM runs WHERE id = ?", rows)
            db.execute("DELETE FROM plans WHERE digest NOT IN (SELECT digest FROM runs)")
            (size,) = db.execute("SELECT total(length(data)) FROM listings").fetchone()
            if size > _SPARED_LISTING_BYTES:
                self._delete_unused_listings()

    def compact(self) -> None:
        """Returns the space of deleted runs to the file system."""
        with self._transaction(durable=False):
            self._delete_unused_listings()
        with self._explained():
            self._db.execute("VACUUM")

    def _delete_unused_listings(self) -> None:
        entries = (_unpack(data)[1] for (data,) in self._db.execute("SELECT data FROM entries"))
        lists = (each[2] for taken in entries if isinstance(taken, list) for each in taken)
        used = _encode([each for each in lists if isinstance(each, str)])
        unused = "digest NOT IN (SELECT value FROM json_each(?))"
        self._db.execute(f"DELETE FROM listings WHERE {unused}", [used])

    def _prepare(self, create: bool, read_only: bool) -> None:
        self._identity = _identity(self._path)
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
            if read_only:
                return
            self._choose_log(is_new=not version)
            if version < FORMAT_VERSION:
                self._migrate()

    def _choose_log(self, is_new: bool) -> None:
        """Chooses between SQLite's write-ahead log and its slower rollback journal.

        The write-ahead log needs shared memory, so two machines that use it corrupt the database.
        A journal that has once been opened over a network therefore never returns to it.
        """
        if not is_local(os.path.dirname(self._path)):
            self._db.execute("PRAGMA journal_mode = DELETE")
        elif is_new:
            self._db.execute("PRAGMA journal_mode = WAL")
        self._has_log = self._db.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        self._db.execute("PRAGMA fullfsync = ON")  # On macOS, fsync alone does not reach the disk.

    def _migrate(self) -> None:
        with self._db as db:
            db.execute("BEGIN IMMEDIATE")
            (version,) = db.execute("PRAGMA user_version").fetchone()
            for statement in "".join(_MIGRATIONS[version:]).split(";"):
                db.execute(statement)
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _append(
        self, run: int, events: Sequence[Event], snapshots: Sequence[Snapshot], grown: Plan | None
    ) -> None:
        with self._transaction(any(map(must_survive_power_cut, events))) as db:
            if grown:
                db.execute("UPDATE runs SET grown = ? WHERE id = ?", [_pack(encode(grown)), run])
            rows = list(self._rows(snapshots))
            db.execute("INSERT INTO entries VALUES (NULL, ?, ?)", [run, _pack([events, rows])])
            if marks := [event.status for event in events if event.parent is None]:
                db.execute("UPDATE runs SET status = ? WHERE id = ?", [marks[-1], run])

    def _rows(self, snapshots: Iterable[Snapshot]) -> Iterator[tuple[object, ...]]:
        """Yields the stored form of snapshots. It stores a long list of files under its digest."""
        stored = set()
        for step, access, files, *rest in snapshots:
            if len(files) <= _LONGEST_INLINE_LISTING:
                yield step, access, files, *rest
                continue
            if self._last_listing[0] is not files and self._last_listing[0] != files:
                self._last_listing = files, listing_digest(files)
            digest = self._last_listing[1]
            query = "SELECT 1 FROM listings WHERE digest = ?"
            if digest not in stored and not self._db.execute(query, [digest]).fetchone():
                self._db.execute("INSERT INTO listings VALUES (?, ?)", [digest, _pack(files)])
            stored.add(digest)
            yield step, access, digest, *rest

    def _listing(self, digest: str) -> Any:
        row = self._db.execute("SELECT data FROM listings WHERE digest = ?", [digest]).fetchone()
        return _unpack(row and row[0])

    @contextmanager
    def _transaction(self, durable: bool) -> Iterator[sqlite3.Connection]:
        """Commits at its end. Any commit survives a crash, and a `durable` one a power cut too."""
        with self._explained():
            if not self._db.in_transaction:
                level = "NORMAL" if self._has_log and not durable else "EXTRA"
                self._db.execute(f"PRAGMA synchronous = {level}")
                self._db.execute("BEGIN IMMEDIATE")  # What it reads must hold until it writes.
            with self._db as db:
                yield db

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, UnicodeDecodeError, _DamageError) as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if code not in _DAMAGE:
                is_full = code == sqlite3.SQLITE_FULL
                problem = f"the journal cannot be used: {'the disk is full' if is_full else error}"
                raise FileError(errno.ENOSPC if is_full else None, problem, self._path) from None
            raise InputError(
                f"{printable(self._path)}: the journal is damaged; move it away to start a new "
                "one, which forgets the runs and keeps the cache"
            ) from None


class _DamageError(Exception): ...


def _identity(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except FileNotFoundError:
        return None


def _open(path: str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=_LOCK_SECONDS)


def _open_to_read(path: str) -> sqlite3.Connection:
    """Opens the database, also on a disk where SQLite cannot create the files beside it."""
    db = _open(path)
    try:
        db.execute("PRAGMA user_version")
        return db
    except sqlite3.OperationalError:
        db.close()
    has_log = os.path.exists(f"{path}-wal") and os.path.getsize(f"{path}-wal") > 0
    options = "mode=ro&readonly_shm=1" if has_log else "immutable=1"
    escaped = "".join(f"%{byte:02x}" for byte in os.fsencode(path))
    return sqlite3.connect(f"file:{escaped}?{options}", timeout=_LOCK_SECONDS, uri=True)


def must_survive_power_cut(event: Event) -> bool:
    """Whether it is a question, or the end of work that the cache cannot replay."""
    return "kind" in event.details or (ends_own_work(event) and not event.details.get("cached"))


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
