"""Later patch sets only rule out the classes that a change has already passed."""

from msgspec.structs import replace

from models.findings import ROUNDS, Estimate, rounds_class


def after_rounds(estimate: Estimate, rounds_so_far: int) -> Estimate:
    if not (least := rounds_class(rounds_so_far)):
        return estimate
    _, few, many = estimate.probabilities
    long = 1.0 if least == 2 else many / (few + many) if many else 0.0
    rounds = ROUNDS[2 if long > 0.5 or estimate.rounds == ">6" else 1]
    return replace(estimate, rounds=rounds, probabilities=(0.0, 1 - long, long))
