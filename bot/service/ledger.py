"""The service's memory, in SQLite. Losing it loses figures, but Gerrit's comments say what was posted."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, Self

from filelock import FileLock, Timeout

from models.errors import UserError

FORMAT = 1
FILE = "ledger.sqlite"
_SERVE_LOCK = "serve.lock"

type Key = Literal[
    "since",  # server time: what happened before it is backlog
    "cursor",  # server time: the newest update seen
    "cursor moved",  # the rest are on this machine's clock
    "polled",
    "polled widely",
    "listed",
]

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS state (key TEXT PRIMARY KEY, value);
CREATE TABLE IF NOT EXISTS projects (
    project TEXT PRIMARY KEY,
    ready INTEGER NOT NULL DEFAULT 0,  -- its history is copied and mined
    tried REAL NOT NULL DEFAULT 0,  -- when all of it was last asked for
    changes INTEGER NOT NULL DEFAULT 0,
    problem TEXT
);
CREATE TABLE IF NOT EXISTS changes (
    project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    number INTEGER NOT NULL,
    stamp TEXT NOT NULL DEFAULT '',  -- differs after every update
    fetched INTEGER NOT NULL DEFAULT 0,
    due REAL,  -- when to look at it; NULL when there is nothing to do, or it is parked
    attempts INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    settled REAL NOT NULL DEFAULT 0,  -- until when a post may still be on its way
    PRIMARY KEY (project, number)
);
CREATE INDEX IF NOT EXISTS queue ON changes (due) WHERE due IS NOT NULL;
CREATE INDEX IF NOT EXISTS unfetched ON changes (project) WHERE NOT fetched;
CREATE TABLE IF NOT EXISTS handled (
    project TEXT, number INTEGER, item TEXT,
    PRIMARY KEY (project, number, item),
    FOREIGN KEY (project, number) REFERENCES changes ON DELETE CASCADE
);
CREATE TABLE IF NOT EXISTS suggestions (
    project TEXT, number INTEGER, patch_set INTEGER, fingerprint TEXT, shadow INTEGER,
    trigger TEXT NOT NULL, kind TEXT NOT NULL, at REAL NOT NULL, body BLOB NOT NULL, made INTEGER,
    PRIMARY KEY (project, number, fingerprint, shadow),
    FOREIGN KEY (project, number) REFERENCES changes ON DELETE CASCADE
);
CREATE TABLE IF NOT EXISTS estimates (
    project TEXT, number INTEGER, shadow INTEGER NOT NULL, rounds TEXT NOT NULL, actual TEXT,
    PRIMARY KEY (project, number),
    FOREIGN KEY (project, number) REFERENCES changes ON DELETE CASCADE
);
CREATE TABLE IF NOT EXISTS stops (
    project TEXT REFERENCES projects ON DELETE CASCADE, trigger TEXT, kind TEXT,
    at REAL NOT NULL, reason TEXT NOT NULL,
    PRIMARY KEY (project, trigger, kind)
);
CREATE TABLE IF NOT EXISTS trainings (name TEXT PRIMARY KEY, at REAL NOT NULL, note TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS opt_outs (account INTEGER PRIMARY KEY, out INTEGER NOT NULL, at INTEGER NOT NULL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
# Deleted rows are overwritten, since they may hold the code of a change that turned private.
_SETTINGS = ("journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON", "secure_delete = ON")


class Ledger:
    """Safe to share between threads. Each call is one transaction."""

    def __init__(self, state_dir: Path) -> None:
        make_private(state_dir)
        self._path = state_dir / FILE
        self._lock = threading.Lock()
        with self._guard():
            self._database = sqlite3.connect(self._path, timeout=30, check_same_thread=False)
        try:
            self._prepare()
        except UserError:
            self._database.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def run(self, statement: str, *values: object) -> list[Any]:
        with self._guard(), self._database:
            return self._database.execute(statement, values).fetchall()

    def run_each(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with self._guard(), self._database:
            self._database.executemany(statement, rows)

    def column(self, statement: str, *values: object) -> list[Any]:
        return [value for (value,) in self.run(statement, *values)]

    def time(self, key: Key) -> float | None:
        return next(iter(self.column("SELECT value FROM state WHERE key = ?", key)), None)

    def set_time(self, key: Key, value: float) -> None:
        self.run("INSERT OR REPLACE INTO state VALUES (?, ?)", key, value)

    def problem(self) -> str | None:
        """Why the last poll failed."""
        return next(iter(self.column("SELECT value FROM state WHERE key = 'problem'")), None)

    def set_problem(self, problem: str | None) -> None:
        self.run("INSERT OR REPLACE INTO state VALUES ('problem', ?)", problem)

    def erase(self, statement: str, *values: object) -> None:
        """A deletion that leaves no copy in the journal."""
        if self.run(f"{statement} RETURNING 1", *values):
            self.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def _prepare(self) -> None:
        if (version := self.column("PRAGMA user_version")[0]) > FORMAT:
            raise UserError(
                f"The ledger {self._path} has format {version}, and this roundzero reads up to {FORMAT}. "
                "Upgrade roundzero."
            )
        with self._guard():
            self._database.executescript("".join(f"PRAGMA {setting};" for setting in _SETTINGS))
            if version < FORMAT:
                self._database.executescript(_SCHEMA)

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.DatabaseError as error:
            name = error.sqlite_errorname
            if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                advice = "Delete it: what was posted is read back from Gerrit."
                raise UserError(f"The ledger {self._path} is damaged. {advice}") from error
            if name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")):
                raise UserError(
                    f"Cannot write {self._path} ({error}). Check the disk and its rights."
                ) from error
            raise


def make_private(state_dir: Path) -> None:
    state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    if state_dir.stat().st_mode & 0o077:
        state_dir.chmod(0o700)


def is_served(state_dir: Path) -> bool:
    try:
        with FileLock(state_dir / _SERVE_LOCK, blocking=False):
            return False
    except Timeout:
        return True


@contextmanager
def sole_server(state_dir: Path) -> Iterator[None]:
    """Two processes that post from one state could each send the same review."""
    make_private(state_dir)
    lock = FileLock(state_dir / _SERVE_LOCK, timeout=1)  # `is_served` holds it for a moment.
    try:
        lock.acquire()
    except Timeout:
        raise UserError(f"Another roundzero is already serving from {state_dir}. Stop it first.") from None
    try:
        yield
    finally:
        lock.release()
