"""How a backtest's suggestions turned out, at the gate and at every other threshold."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from msgspec import Struct

from bot.report.backtest_data import Backtest, Gate, SuggestionRow
from bot.report.measures import Rate, rate
from models.findings import Trigger

_FIRST_POINT = 5
_STEP = 1.2  # from one point's volume to the next


class Point(Struct, frozen=True):
    """The decided suggestions of at least this confidence."""

    confidence: float
    made: Rate


class SuggestionScores(Struct, frozen=True, kw_only=True):
    gate: Gate
    occasions: int  # Java changes on upload; reviewers' comments on Java files under a comment
    reached: int  # occasions with a post
    candidates: int
    posted: int
    made: Rate | None  # of the posts that are decided
    posts_by_source: dict[str, Rate]
    candidates_by_source: dict[str, Rate]
    curve: list[Point]


def distinct_rows(backtest: Backtest, trigger: Trigger) -> list[SuggestionRow]:
    """An edit that comes up again on a later patch set counts once, as the bot posts it at most once."""
    rows, seen = [], set()
    for row in sorted(backtest.suggestions, key=lambda row: (not row.posted, row.patch_set)):
        edit = (row.change, row.suggestion.fingerprint)
        if row.trigger == trigger and (row.posted or edit not in seen):
            rows.append(row)
            seen.add(edit)
    return rows


def score_suggestions(backtest: Backtest, trigger: Trigger) -> SuggestionScores:
    rows = distinct_rows(backtest, trigger)
    posted = [row for row in rows if row.posted]
    decided = [row for row in rows if row.made is not None]
    outcomes = [row.made for row in posted if row.made is not None]
    return SuggestionScores(
        gate=backtest.gates[trigger],
        occasions=backtest.java_changes if trigger == "upload" else backtest.java_comments,
        reached=len({row.change for row in posted}) if trigger == "upload" else len(posted),
        candidates=len(rows),
        posted=len(posted),
        made=rate(sum(outcomes), len(outcomes)) if outcomes else None,
        posts_by_source=_by_source([row for row in decided if row.posted]),
        candidates_by_source=_by_source(decided),
        curve=_curve(decided),
    )


def _by_source(decided: Sequence[SuggestionRow]) -> dict[str, Rate]:
    made = Counter(row.suggestion.source for row in decided if row.made)
    sources = Counter(row.suggestion.source for row in decided)
    return {source: rate(made[source], count) for source, count in sources.most_common()}


def _curve(decided: Sequence[SuggestionRow]) -> list[Point]:
    points, made, count, due = [], 0, 0, float(_FIRST_POINT)
    ranked = sorted(((row.suggestion.confidence, bool(row.made)) for row in decided), reverse=True)
    # No threshold can part suggestions of equal confidence.
    for confidence, tied in groupby(ranked, key=lambda pair: pair[0]):
        outcomes = [outcome for _, outcome in tied]
        made, count = made + sum(outcomes), count + len(outcomes)
        if count >= due or count == len(ranked):
            points.append(Point(confidence, rate(made, count)))
            due = count * _STEP
    return points
