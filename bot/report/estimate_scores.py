"""How a backtest's estimates turned out, beside the paper's method and the majority class."""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from bot.report.backtest_data import EstimateRow
from bot.report.measures import Score
from models.findings import ROUNDS, Rounds, rounds_class
from models.rounds import metrics
from models.rounds.metrics import Floats, Ints

_BINS = 10
_FEWEST_IN_A_BIN = 10
_FEWEST_IN_A_PERIOD = 60
_MOST_PERIODS = 12


class Scores(Struct, frozen=True):
    macro_f1: Score
    accuracy: Score


class Bin(Struct, frozen=True):
    changes: int
    predicted: float
    observed: float


class Slice(Struct, frozen=True):
    """Some of the changes, with each method's macro-F1 on them."""

    changes: int
    first: int
    last: int
    macro_f1: dict[str, float]


class EstimateScores(Struct, frozen=True, kw_only=True):
    changes: int
    methods: dict[str, Scores]  # roundzero, paper if it ran, majority
    lead: dict[str, Score]  # roundzero's, in macro-F1, over each other method
    blind_guess: float  # the macro-F1 of drawing the same classes by lot, each as often as it comes
    cost_of_impersonal: Score | None  # in macro-F1; None if turning personal features off changed nothing
    confusion: list[list[int]]  # a row for each true class
    calibration_error: float
    calibration: dict[Rounds, list[Bin]]
    over_time: list[Slice]
    newcomers: Slice | None


def score_estimates(rows: Sequence[EstimateRow]) -> EstimateScores | None:
    """None if no change was merged: only then is its number of rounds final."""
    merged = sorted((row for row in rows if row.status == "merged"), key=lambda row: row.created)
    if not merged:
        return None

    def classes(answer: Callable[[EstimateRow], Rounds | None]) -> Ints:
        return np.array([ROUNDS.index(answer(row)) for row in merged])

    def part(indexes: Ints) -> Slice:
        scores = {name: metrics.macro_f1(truth[indexes], chosen[indexes]) for name, chosen in answers.items()}
        return Slice(len(indexes), merged[indexes[0]].created, merged[indexes[-1]].created, scores)

    truth = np.array([rounds_class(row.actual_rounds) for row in merged])
    ours = classes(lambda row: row.estimate.rounds)
    others = {"paper": classes(lambda row: row.paper)} if merged[0].paper else {}
    others["majority"] = classes(lambda row: row.majority)
    answers = {"roundzero": ours} | others
    impersonal = classes(lambda row: row.impersonal or row.estimate.rounds)
    chances = np.array([row.estimate.probabilities for row in merged])
    periods = min(len(merged) // _FEWEST_IN_A_PERIOD, _MOST_PERIODS)
    newcomers = np.flatnonzero([row.newcomer for row in merged])
    return EstimateScores(
        changes=len(merged),
        methods={
            name: Scores(_score(metrics.macro_f1, truth, chosen), _score(metrics.accuracy, truth, chosen))
            for name, chosen in answers.items()
        },
        lead={name: _score(_lead, truth, ours, chosen) for name, chosen in others.items()},
        blind_guess=1 / len({*truth, *ours}),
        cost_of_impersonal=_score(_lead, truth, ours, impersonal) if (ours != impersonal).any() else None,
        confusion=metrics.confusion(truth, ours).tolist(),
        calibration_error=metrics.calibration_error(truth, chances),
        calibration={name: _bins(chances[:, index], truth == index) for index, name in enumerate(ROUNDS)},
        over_time=[*map(part, np.array_split(np.arange(len(merged)), periods))] if periods > 1 else [],
        newcomers=part(newcomers) if len(newcomers) else None,
    )


def _score(statistic: Callable[..., float], *columns: Ints) -> Score:
    return Score(statistic(*columns), *metrics.interval(statistic, *columns))


def _lead(truth: Ints, ours: Ints, theirs: Ints) -> float:
    return metrics.macro_f1(truth, ours) - metrics.macro_f1(truth, theirs)


def _bins(chances: Floats, happened: NDArray[np.bool]) -> list[Bin]:
    bins = (chances * _BINS).astype(int).clip(max=_BINS - 1)
    return [
        Bin(size, float(chances[bins == number].mean()), float(happened[bins == number].mean()))
        for number, size in enumerate(np.bincount(bins).tolist())
        if size >= _FEWEST_IN_A_BIN
    ]
