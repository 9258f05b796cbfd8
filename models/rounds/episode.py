"""What estimates need of a change. It holds no text, so a bundle may store it."""

import math
from bisect import bisect_right
from typing import Self

from msgspec.structs import replace

from models.history import Change, Person, Record, Status, StatusChange
from models.rounds.facts import Facts, Mark, mark


class Merge(Record, frozen=True):
    """A change's outcome, as it stood when it was merged."""

    time: int
    number: int
    rounds: int
    surplus: float  # the log of its rounds, less what its size usually brings
    comments: int
    seconds: int
    reviewers: tuple[Person, ...]


class Episode(Record, frozen=True):
    facts: Facts  # of the first patch set
    owner: Person | None
    time: int  # of the first upload
    number: int = 2**62  # A local commit comes after every change.
    change_id: Mark | None = None
    branch: Mark | None = None
    draft: bool = False
    copied: bool = False
    reverts: bool = False
    invited: tuple[Person, ...] = ()  # reviewers named at upload
    commits: tuple[tuple[int, Mark], ...] = ()  # with the time of each
    reworks: tuple[int, ...] = ()  # their times
    statuses: tuple[StatusChange, ...] = ()
    merge: Merge | None = None

    @classmethod
    def of(cls, change: Change, facts: Facts) -> Self:
        first = change.patch_sets[0]
        return cls(
            facts,
            change.owner,
            change.created,
            change.number,
            mark(change.change_id) if change.change_id else None,
            mark(first.branch),
            first.work_in_progress,
            first.cherry_pick_of is not None,
            change.revert_of is not None,
            tuple(
                r.person for r in change.reviewers if r.added <= change.created and r.person != change.owner
            ),
            tuple((p.created, mark(p.commit)) for p in change.patch_sets),
            tuple(sorted(p.created for p in change.reworks)),
            change.status_changes,
            _merge(change, facts),
        )

    def anonymous(self) -> Self:
        return replace(self, owner=None, invited=(), merge=self.merge and replace(self.merge, reviewers=()))

    def rounds_at(self, time: int) -> int:
        return max(1, bisect_right(self.reworks, time))

    def status_before(self, time: int) -> Status:
        return next((s.status for s in reversed(self.statuses) if s.at < time), "new")


def _merge(change: Change, facts: Facts) -> Merge | None:
    time = next((s.at for s in change.status_changes if s.status == "merged"), None)
    if time is None or (done := change.before(time + 1)) is None:
        return None
    surplus = math.log(done.rounds) - 0.12 * math.log1p(min(facts.shape.code_added, 1000))
    comments, reviewers = len(done.review_comments), tuple(sorted(done.human_reviewers))
    return Merge(time, change.number, done.rounds, surplus, comments, time - change.created, reviewers)
