"""How good estimates were. Classes are indexes into ROUNDS."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]

_BINS = 10
_RESAMPLES = 500


def confusion(truth: ArrayLike, chosen: ArrayLike) -> Ints:
    """A row for each true class."""
    cells = 3 * np.asarray(truth, np.int64) + np.asarray(chosen, np.int64)
    return np.bincount(cells, minlength=9).reshape(3, 3)


def accuracy(truth: ArrayLike, chosen: ArrayLike) -> float:
    return float(np.mean(np.asarray(truth) == np.asarray(chosen)))


def macro_f1(truth: ArrayLike, chosen: ArrayLike) -> float:
    """The mean over the classes that occur or were chosen."""
    counts = confusion(truth, chosen)
    sizes = counts.sum(0) + counts.sum(1)
    return float(np.mean(2 * counts.diagonal()[sizes > 0] / sizes[sizes > 0]))


def log_loss(truth: ArrayLike, probabilities: ArrayLike) -> float:
    given = np.take_along_axis(np.asarray(probabilities), np.asarray(truth)[:, None], 1)
    return float(-np.log(given.clip(1e-4)).mean())


def calibration_error(truth: ArrayLike, probabilities: ArrayLike) -> float:
    """The mean gap between the likeliest class's probability and how often it came, in ten equal bins."""
    chances = np.asarray(probabilities)
    confidence, right = chances.max(1), chances.argmax(1) == np.asarray(truth)
    bins = (confidence * _BINS).astype(int).clip(max=_BINS - 1)
    return float(np.abs(np.bincount(bins, right - confidence)).sum() / len(chances))


def interval(statistic: Callable[..., float], *columns: ArrayLike) -> tuple[float, float]:
    """The 95% bootstrap interval of `statistic(*columns)`. Rows are drawn whole, so a lead stays paired."""
    arrays, random = [np.asarray(column) for column in columns], np.random.default_rng(0)
    draws = (random.integers(len(arrays[0]), size=len(arrays[0])) for _ in range(_RESAMPLES))
    low, high = np.percentile([statistic(*(array[rows] for array in arrays)) for rows in draws], [2.5, 97.5])
    return float(low), float(high)
