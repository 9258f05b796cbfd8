"""Figures that say how sure they are. Every interval is 95%."""

from msgspec import Struct
from scipy.stats import binomtest


class Score(Struct, frozen=True):
    value: float
    low: float
    high: float


class Rate(Score, frozen=True):
    count: int
    of: int


def rate(count: int, of: int) -> Rate:
    """With Wilson's interval, which holds for small counts too."""
    low, high = binomtest(count, of).proportion_ci(method="wilson")
    return Rate(count / of, float(low), float(high), count, of)
