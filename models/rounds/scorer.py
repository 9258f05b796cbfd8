"""Expected log rounds: a linear model plus boosted trees on what it leaves over, with exact attributions.

LightGBM grows the trees, but takes longer to import than `check` may take in all, so numpy runs them.
"""

from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from models.rounds.metrics import Floats

DEPTH = 5
_ROWS_PER_STEP = 256
_LIMIT = 4  # standard deviations


class Condition(Struct, frozen=True, array_like=True):
    """All that a leaf's path asks of one feature: low < value <= high."""

    feature: int = 0
    low: float = -np.inf
    high: float = np.inf
    share: float = 1.0  # of the training rows, which these splits let through


class Leaf(Struct, frozen=True, array_like=True):
    value: float
    conditions: tuple[Condition, ...]


def squash(rows: Floats) -> Floats:
    """Counts span orders of magnitude."""
    return np.copysign(np.log1p(np.abs(rows)), rows)


def standardise(rows: Floats, centres: list[float], scales: list[float]) -> Floats:
    return ((squash(rows) - centres) / scales).clip(-_LIMIT, _LIMIT)


class Scorer(Struct, frozen=True, dict=True):
    centres: list[float]
    scales: list[float]
    weights: list[float]
    intercept: float
    leaves: list[Leaf]

    def scores(self, rows: Floats) -> Floats:
        # Sums, not matrix products, whose rounding depends on how many rows come together.
        linear = (standardise(rows, self.centres, self.scales) * self.weights).sum(1)
        steps = (rows[start : start + _ROWS_PER_STEP] for start in range(0, len(rows), _ROWS_PER_STEP))
        trees = [(self._met(step).all(1) * self._values).sum(1) for step in steps]
        return np.asarray(self.intercept + linear + np.concatenate(trees))

    def attributions(self, row: Floats) -> Floats:
        """Shapley values: each feature's part of the score, less that of the average training row."""
        features, _, _, shares = self._conditions
        met = self._met(row)
        # A leaf's Shapley weights are the integral of a polynomial, which these points give exactly.
        points, spans = _QUADRATURE
        factors = shares + points[:, None, None] * (met - shares)
        others = np.tensordot(spans, factors.prod(1, keepdims=True) / factors, 1)
        parts = self._values * (met - shares) * others
        linear = standardise(row, self.centres, self.scales) * self.weights
        return linear + np.bincount(features.ravel(), parts.ravel(), len(row))

    def _met(self, rows: Floats) -> NDArray[np.bool]:
        features, lows, highs, _ = self._conditions
        values = rows[..., features]
        return np.asarray((lows < values) & (values <= highs))

    @cached_property
    def _values(self) -> Floats:
        return np.array([leaf.value for leaf in self.leaves])

    @cached_property
    def _conditions(self) -> tuple[NDArray[Any], ...]:
        """Each is DEPTH by leaves, filled up with conditions that always hold."""
        padded = (c for leaf in self.leaves for c in (*leaf.conditions, *[Condition()] * DEPTH)[:DEPTH])
        table = np.array([(c.feature, c.low, c.high, c.share) for c in padded]).reshape(-1, DEPTH, 4).T.copy()
        return table[0].astype(int), *table[1:]


# Gauss-Legendre on [0, 1], exact up to degree 5.
_QUADRATURE = 0.5 + np.array([-1, 0, 1]) * 0.15**0.5, np.array([5, 8, 5]) / 18
