"""What a review finds. Every output is a view of these."""

from typing import Literal

from msgspec import Struct

from models.java.declarations import Bucket
from models.java.splice import LineEdit

type Rounds = Literal["1", "2-6", ">6"]
type Trigger = Literal["upload", "comment"]

ROUNDS: tuple[Rounds, ...] = ("1", "2-6", ">6")
# The share of unasked suggestions that authors must have made in held-out history.
DEFAULT_PRECISION: frozendict[Trigger, float] = frozendict({"upload": 0.25, "comment": 0.5})


def rounds_class(rounds: int) -> int:
    """The index into ROUNDS."""
    return (rounds > 1) + (rounds > 6)


class Reason(Struct, frozen=True):
    feature: str
    text: str  # "14 files; the usual change here has 3"
    weight: float  # above 0 means more rounds
    advice: str | None = None  # what the owner can do about it


class Estimate(Struct, frozen=True):
    rounds: Rounds
    probabilities: tuple[float, float, float]
    reasons: tuple[Reason, ...]


class Suggestion(Struct, frozen=True):
    path: str
    start_line: int
    end_line: int  # inclusive
    replacement: str  # whole lines, each ending in LF; empty deletes
    confidence: float
    source: str  # what proposed it
    kind: str = ""  # the sort of edit, for live precision
    why: str = ""  # one line
    precedent: int | None = None  # an earlier change of the project with a similar review
    original: str = ""  # the lines that it replaces, each ending in LF
    fingerprint: str = ""  # the same for the same edit to the same declaration, wherever its lines move
    alternatives: tuple[Suggestion, ...] = ()  # the other candidates for this place, best first

    @property
    def edit(self) -> LineEdit:
        return LineEdit(self.start_line, self.end_line, self.replacement)


class ChangedMethod(Struct, frozen=True):
    path: str
    name: str
    start_line: int
    end_line: int
    tokens: int
    bucket: Bucket
    skipped: str | None = None


class Review(Struct, frozen=True):
    """Suggestions come best first, and no two overlap. Which of them are posted is for the policy to say."""

    methods: tuple[ChangedMethod, ...] = ()
    suggestions: tuple[Suggestion, ...] = ()
    estimate: Estimate | None = None
    notices: tuple[str, ...] = ()
