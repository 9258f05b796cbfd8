"""From features to calibrated probabilities and a class."""

import numpy as np
from msgspec import Struct

from models.rounds.metrics import Floats, Ints
from models.rounds.scorer import Scorer

type Curve = tuple[float, float]  # the slope and intercept of a logistic curve

ANY_PROJECT = ""


class Calibration(Struct, frozen=True):
    """What a score means in one project."""

    rework: Curve  # more than one round
    long: Curve  # more than six, given more than one
    least_rework: float = 0.5  # the chances from which each class is chosen
    least_long: float = 0.5

    def probabilities(self, scores: Floats) -> Floats:
        rework, long = (
            1 / (1 + np.exp(-slope * scores - shift)) for slope, shift in (self.rework, self.long)
        )
        return np.stack([1 - rework, rework * (1 - long), rework * long], axis=1)

    def classes(self, probabilities: Floats) -> Ints:
        reworked = 1 - probabilities[:, 0] >= self.least_rework
        return np.where(probabilities[:, 2] >= self.least_long, 2, reworked)


class Model(Struct, frozen=True):
    features: list[str]
    scorer: Scorer
    calibrations: dict[str, Calibration]  # by project
    usual: dict[str, list[float]]  # by project, the mean attributions of its latest changes

    def predict(self, project: str, rows: Floats) -> tuple[Floats, Ints]:
        calibration = self.calibrations.get(project, self.calibrations[ANY_PROJECT])
        probabilities = calibration.probabilities(self.scorer.scores(rows))
        return probabilities, calibration.classes(probabilities)

    def attributions(self, project: str, row: Floats) -> Floats:
        """What sets this change apart from the project's usual one."""
        return self.scorer.attributions(row) - self.usual.get(project, self.usual[ANY_PROJECT])
