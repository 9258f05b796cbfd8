"""An estimate in words. Its class is a flag that need not be the likeliest, so each names its own chance."""

from models.findings import Estimate, Rounds

LABELS: frozendict[Rounds, str] = frozendict({"1": "quick", "2-6": "some rework", ">6": "long-review risk"})


def percentages(estimate: Estimate) -> tuple[int, int, int]:
    """They add up to 100."""
    one, few, many = estimate.probabilities
    quick = round(100 * one / (one + few + many))
    long = min(round(100 * many), 100 - quick)
    return quick, 100 - quick - long, long


def headline(estimate: Estimate) -> str:
    quick, few, long = percentages(estimate)
    match estimate.rounds:
        case "1":
            return f"One round is likely ({quick}%)"
        case "2-6" if quick == 0:
            return f"Likely to end within 6 rounds ({few}%)"
        case "2-6":
            outlook = "is likely" if quick < 40 else "may be needed"
            return f"Some rework {outlook} ({100 - quick}% chance of more than one round)"
        case ">6" if long == 100:
            return "A long review: more than 6 rounds"
        case ">6":
            return f"Raised risk of a long review ({long}% chance of more than 6 rounds)"


def chances(estimate: Estimate) -> str:
    return "1 round {}%, 2 to 6 rounds {}%, more than 6 rounds {}%".format(*percentages(estimate))
