"""Which reasons an estimate gives."""

from collections import defaultdict
from collections.abc import Iterable

from models.findings import Reason
from models.rounds.features import Features, topic_of
from models.rounds.surroundings import Surroundings
from models.rounds.topics import TOPICS, Case

MAX_REASONS = 4
_LEAST_WEIGHT = 0.04  # in log rounds
_LEAST_CONTRARY_WEIGHT = 0.1
_LEAST_SHARE = 0.12  # of the strongest reason


def label(topic: str) -> str:
    """Plain words for a `Reason.feature`."""
    return TOPICS[topic][0] if topic in TOPICS else topic


def by_topic(features: Iterable[str], attributions: Iterable[float]) -> dict[str, float]:
    weights: defaultdict[str, float] = defaultdict(float)
    for feature, attribution in zip(features, attributions, strict=True):
        weights[topic_of(feature)] += attribution
    return dict(weights)


def reasons_for(
    around: Surroundings, features: Features, weights: dict[str, float], *, quick: bool
) -> tuple[Reason, ...]:
    """The strongest first. One that speaks against the class must be strong, and never stands alone."""
    reasons: list[Reason] = []
    for topic, weight in sorted(weights.items(), key=lambda item: -abs(item[1])):
        least = _LEAST_WEIGHT if (weight < 0) == quick else _LEAST_CONTRARY_WEIGHT
        strong = abs(weight) >= max(least, _LEAST_SHARE * abs(reasons[0].weight) if reasons else 0)
        if strong and (tell := TOPICS[topic][1]) and (told := tell(Case(around, features, weight > 0))):
            reasons.append(Reason(topic, told.text, round(weight, 3), told.advice))
    shown = reasons[:MAX_REASONS]
    return tuple(shown) if any((reason.weight < 0) == quick for reason in shown) else ()
