"""The last ranking, which hears the Transformer too: the chance that the author makes an edit."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray
lazy from sklearn.linear_model import LogisticRegression

from models.revise.features import Table
from models.revise.gate import Gate, Trial
from models.revise.trees import Odds, Trees, fit_trees

_FOLDS = 5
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


class Ranker(Struct):
    trees: Trees = field(default_factory=Trees)
    slope: float = 1
    intercept: float = 0
    gate: Gate = field(default_factory=Gate)

    def confidences(self, odds: Odds, table: Table) -> list[float]:
        return self._calibrated(self.trees.correct(odds, table))

    def _calibrated(self, odds: Odds) -> list[float]:
        chances = 1 / (1 + np.exp(-(self.slope * odds + self.intercept)))
        return [round(min(chance, _CEILING), 4) for chance in chances.tolist()]


def fit_ranker(lists: Sequence[Finalists]) -> tuple[Ranker, list[Trial]]:
    """Calibration and gate see only scores from trees that were fitted on other changes."""
    changes = {change: index for index, change in enumerate(dict.fromkeys(f.change for f in lists))}
    folds = [changes[finalists.change] * _FOLDS // len(changes) for finalists in lists]
    fitted = [
        _fit([f for f, fold in zip(lists, folds, strict=True) if fold != left]) for left in range(_FOLDS)
    ]
    scored = [(f, fitted[fold].correct(f.odds, f.table)) for f, fold in zip(lists, folds, strict=True)]
    offers = list(_offers(scored))
    ranker = Ranker(_fit(lists))
    # An author who was shown an edit makes it more often, so those would flatter every other.
    unseen = [(odds, trial.made) for odds, trial in offers if not trial.shown]
    if _LEAST_TO_CALIBRATE <= sum(made for _, made in unseen) < len(unseen):
        line = LogisticRegression().fit([[odds] for odds, _ in unseen], [made for _, made in unseen])
        if line.coef_[0, 0] > 0:
            ranker.slope, ranker.intercept = float(line.coef_[0, 0]), float(line.intercept_[0])
    confidences = ranker._calibrated(np.array([odds for odds, _ in offers]))
    trials = [trial._replace(confidence=c) for c, (_, trial) in zip(confidences, offers, strict=True)]
    ranker.gate = Gate.of(trials)
    return ranker, trials


def _fit(lists: Sequence[Finalists]) -> Trees:
    if not lists:
        return Trees()
    odds, table, made, shown = (
        np.concatenate([finalists[field] for finalists in lists]) for field in range(4)
    )  # type: ignore[misc]
    return fit_trees(odds[~shown], table[~shown], made[~shown], np.ones((~shown).sum()), rounds=80, leaves=6)


def _offers(scored: Sequence[tuple[Finalists, Odds]]) -> Iterator[tuple[float, Trial]]:
    """The best of each list, and each edit once in a change, as the bot posts them."""
    offered = set()
    for finalists, odds in scored:
        best: dict[str, int] = {}
        for index in np.argsort(-odds, kind="stable").tolist():
            best.setdefault(finalists.fingerprints[index], index)
        for fingerprint, index in list(best.items())[: finalists.offers]:
            if (finalists.change, fingerprint) not in offered:
                offered.add((finalists.change, fingerprint))
                made, shown = bool(finalists.made[index]), bool(finalists.shown[index])
                yield float(odds[index]), Trial(0, made, finalists.change, shown)
