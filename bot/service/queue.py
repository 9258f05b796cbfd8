"""The changes that await a look. Work is written here before it is done."""

import json
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bot.service.ledger import Ledger

FIRST_BACK_OFF_SECONDS, MAX_ATTEMPTS = 2, 10  # doubling, so about 17 minutes in all
# A post that got no answer may still be on its way. After this long it has landed, or never will.
SETTLE_SECONDS = 30
PRIVATE = "private"  # the stamp of a change that must not be read
_ONE = "WHERE project = ? AND number = ?"


class ChangeKey(NamedTuple):
    project: str
    number: int

    def __str__(self) -> str:
        return f"{self.project}~{self.number}"


class Job(NamedTuple):
    key: ChangeKey
    stamp: str
    attempts: int


class Failure(NamedTuple):
    key: ChangeKey
    attempts: int
    error: str
    due: float | None  # None if it is parked


@dataclass(frozen=True)
class Queue:
    ledger: Ledger

    def add(self, updates: Sequence[tuple[ChangeKey, str]]) -> None:
        """Queues each change whose stamp is new, in this order. An update also revives a parked change."""
        projects = {(key.project,) for key, _ in updates}
        self.ledger.run_each("INSERT OR IGNORE INTO projects (project) VALUES (?)", projects)
        now = time.time()
        self.ledger.run_each(
            """INSERT INTO changes (project, number, stamp, due) VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
            SET stamp = excluded.stamp, due = min(coalesce(due, excluded.due), excluded.due),
                fetched = 0, attempts = 0, error = NULL
            WHERE stamp != excluded.stamp""",
            ((*key, stamp, now - (len(updates) - n) / 1e6) for n, (key, stamp) in enumerate(updates)),
        )

    def next(self, projects: Collection[str]) -> Job | None:
        """The job that has been due longest in these projects."""
        rows = self.ledger.run(
            """SELECT project, number, stamp, attempts FROM changes
            WHERE due <= ? AND +project IN (SELECT value FROM json_each(?)) ORDER BY due LIMIT 1""",
            *(time.time(), json.dumps(list(projects))),
        )
        return next((Job(ChangeKey(project, number), *rest) for project, number, *rest in rows), None)

    def soonest(self, projects: Collection[str], attempts: int) -> float | None:
        """When the next job with fewer attempts than this is due."""
        statement = """SELECT min(due) FROM changes
        WHERE due NOTNULL AND attempts < ? AND +project IN (SELECT value FROM json_each(?))"""
        due: float | None = self.ledger.column(statement, attempts, json.dumps(list(projects)))[0]
        return due

    def waiting(self) -> dict[str, int]:
        """By project, those that have waited longest first."""
        return dict(
            self.ledger.run(
                "SELECT project, count(*) FROM changes WHERE due NOTNULL GROUP BY +project ORDER BY min(due)"
            )
        )

    def begin(self, job: Job) -> None:
        """Counts the attempt now, so that a change that kills the process is parked too."""
        attempts, due = job.attempts + 1, time.time() + FIRST_BACK_OFF_SECONDS * 2**job.attempts
        self.ledger.run(
            f"UPDATE changes SET attempts = ?, due = ?, error = 'Its review has not ended.' {_ONE}",
            *(attempts, due if attempts < MAX_ATTEMPTS else None, *job.key),
        )

    def finish(self, key: ChangeKey, again_at: float | None = None) -> None:
        self.ledger.run(f"UPDATE changes SET due = ?, attempts = 0, error = NULL {_ONE}", again_at, *key)

    def fail(self, key: ChangeKey, error: str, *, park: bool = False) -> None:
        self.ledger.run(f"UPDATE changes SET error = ?, due = iif(?, NULL, due) {_ONE}", error, park, *key)

    def numbers(self, project: str) -> list[int]:
        """The changes that the ledger holds code of."""
        return self.ledger.column("SELECT DISTINCT number FROM suggestions WHERE project = ?", project)

    def erase(self, key: ChangeKey) -> None:
        """Its stamp stays, so that a poll does not queue it again."""
        for table in ("suggestions", "estimates"):
            self.ledger.erase(f"DELETE FROM {table} {_ONE}", *key)

    def failures(self) -> list[Failure]:
        rows = self.ledger.run(
            "SELECT project, number, attempts, error, due FROM changes WHERE error NOTNULL"
        )
        return [Failure(ChangeKey(project, number), *rest) for project, number, *rest in rows]

    def retry_now(self, *, parked: bool) -> int:
        """Ends the back-off of failed changes, and with `parked` gives the parked ones a new start."""
        return len(
            self.ledger.run(
                """UPDATE changes SET due = ?, attempts = iif(due ISNULL, 0, attempts)
                WHERE error NOTNULL AND (due NOTNULL OR ?) RETURNING 1""",
                *(time.time(), parked),
            )
        )

    def settled_at(self, key: ChangeKey) -> float:
        """From when on Gerrit's comments tell whether the last post landed."""
        return max(self.ledger.column(f"SELECT settled FROM changes {_ONE}", *key), default=0.0)

    def set_unsure(self, key: ChangeKey, unsure: bool) -> None:
        settled = time.time() + SETTLE_SECONDS if unsure else 0
        self.ledger.run(f"UPDATE changes SET settled = ? {_ONE}", settled, *key)

    def handled(self, key: ChangeKey) -> set[str]:
        """The patch sets, comments and commands that were dealt with, with or without a post."""
        return set(self.ledger.column(f"SELECT item FROM handled {_ONE}", *key))

    def has_handled_any(self) -> bool:
        return bool(self.ledger.run("SELECT 1 FROM handled LIMIT 1"))

    def set_handled(self, key: ChangeKey, items: Iterable[str]) -> None:
        self.ledger.run_each("INSERT OR IGNORE INTO handled VALUES (?, ?, ?)", ((*key, i) for i in items))

    def unfetched(self, project: str) -> list[int]:
        """The changes that were updated since they were last copied."""
        statement = "SELECT number FROM changes WHERE project = ? AND NOT fetched AND stamp != ?"
        return self.ledger.column(statement, project, PRIVATE)

    def set_fetched(self, project: str, numbers: Iterable[int]) -> None:
        self.ledger.run_each(f"UPDATE changes SET fetched = 1 {_ONE}", ((project, n) for n in numbers))
