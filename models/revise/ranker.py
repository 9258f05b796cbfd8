"""The last ranking, which hears the Transformer too: the chance that the author makes an edit."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray
lazy from sklearn.linear_model import LogisticRegression

from models.revise.features import Table
from models.revise.gate import Gate, Trial
from models.revise.trees import Odds, Trees, fit_trees

_FOLDS = 5
_ROUNDS = (0, 25, 75)  # With little held-out history, the screen alone may do best.
_LEAST_TO_CALIBRATE = 20
_CEILING = 0.99


class Finalists(NamedTuple):
    """The shortlist of one upload or comment in held-out history."""

    odds: Odds  # the screen's
    table: Table
    made: NDArray[np.bool_]
    shown: NDArray[np.bool_]
    fingerprints: list[str]
    change: tuple[str, int]
    offers: int  # how many of them the bot could have posted


class Line(Struct, frozen=True):
    """Platt's scaling of log-odds."""

    slope: float = 1
    intercept: float = 0

    def __call__(self, odds: Odds) -> Odds:
        return self.slope * odds + self.intercept


class Ranker(Struct, frozen=True):
    before: Line = Line()  # so that the trees are not spent on rescaling the screen
    trees: Trees = field(default_factory=Trees)
    after: Line = Line()
    gate: Gate = Gate()

    def confidences(self, odds: Odds, table: Table) -> list[float]:
        return _chances(self.after(self.trees.correct(self.before(odds), table)))


def fit_ranker(lists: Sequence[Finalists]) -> tuple[Ranker, list[Trial]]:
    """Calibration and gate see only scores from trees that were fitted on other changes."""
    if not lists:
        return Ranker(), []
    changes = {change: index for index, change in enumerate(dict.fromkeys(f.change for f in lists))}
    folds = np.concatenate([[changes[f.change] * _FOLDS // len(changes)] * len(f.odds) for f in lists])
    screened, table, made, shown = map(np.concatenate, zip(*(f[:4] for f in lists), strict=True))
    # An author who was shown an edit makes it more often, so those would flatter every other.
    before = _fit_line(screened[~shown], made[~shown])
    odds = before(screened)

    def fit(rows: NDArray[np.bool_], rounds: int) -> Trees:
        rows = rows & ~shown
        return fit_trees(odds[rows], table[rows], made[rows], rounds=rounds, leaves=4) if rounds else Trees()

    crossed = {rounds: odds.copy() for rounds in _ROUNDS}
    for (rounds, scores), fold in product(crossed.items(), np.unique(folds)):
        left = folds == fold
        scores[left] = fit(~left, rounds).correct(odds[left], table[left])
    rounds = min(_ROUNDS, key=lambda n: np.logaddexp(0, np.where(made, -1, 1) * crossed[n])[~shown].sum())
    offers = list(_offers(lists, np.split(crossed[rounds], np.cumsum([len(f.odds) for f in lists])[:-1])))
    unseen = np.array([(score, trial.made) for score, trial in offers if not trial.shown]).reshape(-1, 2)
    after = _fit_line(unseen[:, 0], unseen[:, 1] > 0)
    confidences = _chances(after(np.array([score for score, _ in offers])))
    trials = [trial._replace(confidence=c) for c, (_, trial) in zip(confidences, offers, strict=True)]
    return Ranker(before, fit(folds >= 0, rounds), after, Gate.of(trials)), trials


def _fit_line(odds: Odds, made: NDArray[np.bool_]) -> Line:
    if min(made.sum(), (~made).sum()) < _LEAST_TO_CALIBRATE:
        return Line()
    fitted = LogisticRegression().fit(odds[:, None], made)
    return Line(float(fitted.coef_[0, 0]), float(fitted.intercept_[0])) if fitted.coef_[0, 0] > 0 else Line()


def _chances(odds: Odds) -> list[float]:
    return [round(min(chance, _CEILING), 4) for chance in (1 / (1 + np.exp(-odds))).tolist()]


def _offers(lists: Sequence[Finalists], scores: Sequence[Odds]) -> Iterator[tuple[float, Trial]]:
    """The best of each list, and each edit once in a change, as the bot posts them."""
    offered = set()
    for finalists, odds in zip(lists, scores, strict=True):
        best: dict[str, int] = {}
        for index in np.argsort(-odds, kind="stable").tolist():
            best.setdefault(finalists.fingerprints[index], index)
        for fingerprint, index in list(best.items())[: finalists.offers]:
            if (finalists.change, fingerprint) not in offered:
                offered.add((finalists.change, fingerprint))
                made, shown = bool(finalists.made[index]), bool(finalists.shown[index])
                yield float(odds[index]), Trial(0, made, finalists.change, shown)
