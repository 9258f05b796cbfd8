"""How suggestions and estimates turned out, and the kinds of suggestion that fell short."""

import logging
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace
lazy from scipy.special import betaincinv

from bot.policy import Shown
from bot.service.ledger import Ledger
from bot.service.queue import ChangeKey
from bot.settings import ProjectSettings
from models.change_code import ChangeCode
from models.findings import ROUNDS, Estimate, Suggestion, rounds_class
lazy from models.revise.made import made

log = logging.getLogger(__name__)
_ONE = "WHERE project = ? AND number = ?"
_CERTAINTY = 0.95


class Stop(msgspec.Struct, frozen=True):
    project: str
    trigger: str
    kind: str
    reason: str


class Tally(msgspec.Struct, frozen=True):
    project: str
    subject: str  # "estimate", or a suggestion's trigger: "upload", "comment" or "request"
    shadow: bool
    posted: int
    decided: int
    right: int


def upper_bound(right: int, decided: int) -> float:
    """Clopper and Pearson's, one-sided."""
    return float(betaincinv(right + 1, decided - right, _CERTAINTY)) if right < decided else 1.0


@dataclass(frozen=True)
class Outcomes:
    ledger: Ledger

    def add_suggestions(self, key: ChangeKey, shown: Iterable[Shown], trigger: str, shadow: bool) -> None:
        self.ledger.run_each(
            "INSERT OR REPLACE INTO suggestions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
            (
                (*key, patch_set, s.fingerprint, shadow, trigger, s.kind, time.time(), _encode(s))
                for patch_set, s in shown
            ),
        )

    def add_estimate(self, key: ChangeKey, estimate: Estimate, shadow: bool) -> None:
        statement = "INSERT OR REPLACE INTO estimates VALUES (?, ?, ?, ?, NULL)"
        self.ledger.run(statement, *key, shadow, estimate.rounds)

    def keep_posted(self, key: ChangeKey, shown: Collection[Shown], estimate: bool) -> None:
        """Entries are written before the post, so those that Gerrit does not hold are taken back."""
        places = {_place(posted) for posted in shown}
        lost = [s for s in self._suggestions(key, "NOT shadow") if _place(s) not in places]
        statement = f"DELETE FROM suggestions {_ONE} AND fingerprint = ? AND NOT shadow"
        self.ledger.run_each(statement, ((*key, s.suggestion.fingerprint) for s in lost))
        if not estimate:
            self.ledger.run(f"DELETE FROM estimates {_ONE} AND NOT shadow", *key)

    def in_shadow(self, key: ChangeKey) -> tuple[list[Shown], bool]:
        """The suggestions that shadow mode held back, and whether it held back an estimate."""
        estimated = self.ledger.run(f"SELECT 1 FROM estimates {_ONE} AND shadow", *key)
        return self._suggestions(key, "shadow"), bool(estimated)

    def undecided(self, key: ChangeKey, patch_set: int, status: str) -> bool:
        """Whether a change at this patch set and status can settle anything."""
        suggestions = self._suggestions(key, "made ISNULL")
        if status == "NEW":
            return any(suggestion.patch_set < patch_set for suggestion in suggestions)
        estimates = self.ledger.run(f"SELECT 1 FROM estimates {_ONE} AND actual ISNULL", *key)
        return bool(suggestions or (estimates and status == "MERGED"))

    def decide(self, code: ChangeCode) -> None:
        key = ChangeKey(code.project, code.change.number)
        self.ledger.run_each(
            f"UPDATE suggestions SET made = ? {_ONE} AND patch_set = ? AND fingerprint = ?",
            [
                (made(code, patch_set, suggestion), *key, patch_set, suggestion.fingerprint)
                for patch_set, suggestion in self._suggestions(key, "made ISNULL")
            ],
        )
        if code.change.status == "merged":
            actual = ROUNDS[rounds_class(code.change.rounds)]
            self.ledger.run(f"UPDATE estimates SET actual = ? {_ONE}", actual, *key)

    def stop_weak_kinds(self, project: str, settings: ProjectSettings, trained: float) -> None:
        """Judges what was posted unasked since the last training."""
        counts = self.ledger.run(
            """SELECT trigger, kind, sum(made), count(*) FROM suggestions
            WHERE project = ? AND at > ? AND made NOTNULL AND trigger != 'request' AND NOT shadow
            GROUP BY 1, 2""",
            *(project, trained),
        )
        for trigger, kind, right, decided in counts:
            if upper_bound(right, decided) < settings.precision(trigger):
                reason = (
                    f"{right} of {decided} were made, and the setting is {settings.precision(trigger):.0%}"
                )
                statement = "INSERT OR IGNORE INTO stops VALUES (?, ?, ?, ?, ?) RETURNING 1"
                if self.ledger.run(statement, project, trigger, kind, time.time(), reason):
                    log.warning(
                        "%s: stopped %r on %s until the next training: %s.", project, kind, trigger, reason
                    )

    def stopped(self, project: str, trained: float) -> set[tuple[str, str]]:
        """Triggers and kinds. A training lifts the stops from before it."""
        self.ledger.run("DELETE FROM stops WHERE project = ? AND at < ?", project, trained)
        return set(self.ledger.run("SELECT trigger, kind FROM stops WHERE project = ?", project))

    def stops(self) -> list[Stop]:
        rows = self.ledger.run("SELECT project, trigger, kind, reason FROM stops ORDER BY 1, 2, 3")
        return [Stop(*row) for row in rows]

    def tallies(self) -> list[Tally]:
        rows = self.ledger.run(
            """SELECT project, trigger, shadow, count(*), count(made), total(made)
            FROM suggestions GROUP BY 1, 2, 3
            UNION ALL SELECT project, 'estimate', shadow, count(*), count(actual), total(actual = rounds)
            FROM estimates GROUP BY 1, 3 ORDER BY 1, 2, 3"""
        )
        return [
            Tally(project, subject, bool(shadow), *map(int, counts))
            for project, subject, shadow, *counts in rows
        ]

    def _suggestions(self, key: ChangeKey, condition: str) -> list[Shown]:
        rows = self.ledger.run(f"SELECT patch_set, body FROM suggestions {_ONE} AND {condition}", *key)
        return [Shown(patch_set, msgspec.json.decode(body, type=Suggestion)) for patch_set, body in rows]


def _encode(suggestion: Suggestion) -> bytes:
    """Without its words, which may quote a comment that is later deleted."""
    return msgspec.json.encode(replace(suggestion, why="", original="", alternatives=()))


def _place(shown: Shown) -> tuple[object, ...]:
    return shown.patch_set, shown.suggestion.path, shown.suggestion.start_line, shown.suggestion.replacement
