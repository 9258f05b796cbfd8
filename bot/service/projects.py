"""How far each project's history and training have come."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from bot.service.ledger import Ledger

IN_TRAINING = "In training."


class Project(NamedTuple):
    name: str
    ready: bool  # its history is copied and mined
    tried: float  # when all of it was last asked for
    changes: int
    problem: str | None


class Training(NamedTuple):
    at: float
    note: str


@dataclass(frozen=True)
class Projects:
    ledger: Ledger

    def all(self) -> list[Project]:
        """Those that were looked at longest ago first."""
        rows = self.ledger.run(
            "SELECT project, ready, tried, changes, problem FROM projects ORDER BY tried, project"
        )
        return [Project(name, bool(ready), *rest) for name, ready, *rest in rows]

    def ready(self) -> set[str]:
        return set(self.ledger.column("SELECT project FROM projects WHERE ready"))

    def add(self, names: Iterable[str]) -> None:
        self.ledger.run_each(
            "INSERT OR IGNORE INTO projects (project) VALUES (?)", ((name,) for name in names)
        )

    def remove(self, name: str) -> None:
        """With its changes and their outcomes."""
        self.ledger.erase("DELETE FROM projects WHERE project = ?", name)

    def set_read(self, name: str, changes: int) -> None:
        statement = "UPDATE projects SET ready = 1, tried = ?, changes = ?, problem = NULL WHERE project = ?"
        self.ledger.run(statement, time.time(), changes, name)

    def set_failed(self, name: str, problem: str) -> None:
        self.ledger.run(
            "UPDATE projects SET tried = ?, problem = ? WHERE project = ?", time.time(), problem, name
        )

    def set_unread(self, name: str) -> None:
        self.ledger.run("UPDATE projects SET ready = 0, tried = 0 WHERE project = ?", name)

    def trainings(self) -> dict[str, Training]:
        """The last one of each bundle."""
        return {
            name: Training(*rest) for name, *rest in self.ledger.run("SELECT name, at, note FROM trainings")
        }

    def note_training(self, name: str, note: str, *, ended: bool = False) -> None:
        self.ledger.run(
            """INSERT INTO trainings VALUES (?, ?, ?)
            ON CONFLICT DO UPDATE SET at = max(at, excluded.at), note = excluded.note""",
            *(name, time.time() if ended else 0, note),
        )
