"""The confidence above which held-out history shows a given precision."""

from collections.abc import Iterable
from itertools import groupby
from math import nextafter, sqrt
from typing import NamedTuple, Self

from msgspec import Struct

_Z = 1.282  # one-sided, 90%
_LEAST_CHANGES = 10


class Trial(NamedTuple):
    """A suggestion as the bot would have offered it in held-out history."""

    confidence: float
    made: bool
    change: tuple[str, int]
    shown: bool


class Level(Struct, frozen=True, array_like=True):
    """All trials at or above a confidence."""

    confidence: float
    posted: int
    made: int
    changes: int

    @property
    def least_precision(self) -> float:
        """Wilson's bound. It counts changes, not edits, since an author tends to take all or none."""
        share, spread = self.made / self.posted, _Z**2 / self.changes
        margin = sqrt(spread * share * (1 - share) + spread**2 / 4)
        return (share + spread / 2 - margin) / (1 + spread)


class Gate(Struct, frozen=True):
    levels: tuple[Level, ...] = ()

    @classmethod
    def of(cls, trials: Iterable[Trial]) -> Self:
        levels, changes, posted, made = [], set(), 0, 0
        for confidence, tied in groupby(sorted(trials, reverse=True), key=lambda trial: trial.confidence):
            for trial in tied:
                changes.add(trial.change)
                posted, made = posted + 1, made + trial.made
            levels.append(Level(confidence, posted, made, len(changes)))
        return cls(tuple(levels))

    def threshold(self, precision: float) -> float | None:
        if (level := self.level(precision)) is None:
            return None
        # Down to the next trials, nothing speaks against an edit that is likely enough by itself.
        below = max(
            (other.confidence for other in self.levels if other.confidence < level.confidence), default=0
        )
        return min(level.confidence, max(precision, nextafter(below, 1)))

    def level(self, precision: float) -> Level | None:
        """The lowest that keeps the promise. Sure edits may not carry hopeless ones along."""
        kept = (
            level
            for level in reversed(self.levels)
            if level.changes >= _LEAST_CHANGES
            and level.least_precision >= precision
            and level.confidence >= precision / 2
        )
        return next(kept, None)
