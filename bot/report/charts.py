"""The backtest's line charts as values, which templates/charts.html draws."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from bot.dates import day
from bot.report.estimate_scores import EstimateScores
from bot.report.suggestion_scores import SuggestionScores
from models.findings import ROUNDS
from models.numbers import percent

type XY = tuple[float, float]

METHOD_NAMES = frozendict({"roundzero": "roundzero", "paper": "PMCost paper", "majority": "Majority class"})
CLASS_NAMES = frozendict(zip(ROUNDS, ("1 round", "2 to 6", "over 6"), strict=True))


@dataclass(frozen=True)
class Axis:
    """It runs from its first tick to its last."""

    title: str
    ticks: dict[float, str]

    def share(self, value: float) -> float:
        return (value - min(self.ticks)) / (max(self.ticks) - min(self.ticks))


@dataclass(frozen=True)
class Line:
    name: str
    style: str
    points: Sequence[XY]
    band: Sequence[XY] = ()  # the outline of its interval


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    lines: Sequence[Line]
    guides: Sequence[tuple[str, XY, XY]] = ()  # each is named at its start
    marks: Sequence[tuple[str, XY]] = ()


def calibration_chart(scores: EstimateScores) -> Chart:
    lines = [
        Line(CLASS_NAMES[name], f"class-{index}", [(b.predicted, b.observed) for b in bins])
        for index, (name, bins) in enumerate(scores.calibration.items())
    ]
    return Chart(_shares("Chance it gave"), _shares("How often it happened"), lines, [("", (0, 0), (1, 1))])


def method_names(scores: EstimateScores) -> dict[str, str]:
    return {method: METHOD_NAMES[method] for method in scores.methods}


def time_chart(scores: EstimateScores) -> Chart:
    periods = scores.over_time
    lines = [
        Line(name, method, [(index, period.macro_f1[method]) for index, period in enumerate(periods)])
        for method, name in method_names(scores).items()
    ]
    last = len(periods) - 1
    dates = Axis("Start of period", {index: day(periods[index].first) for index in (0, last // 2, last)})
    top = math.ceil(5 * max(y for line in lines for _, y in line.points)) or 1
    return Chart(dates, Axis("Macro-F1", {step / 5: f"{step / 5:.1f}" for step in range(top + 1)}), lines)


def precision_chart(scores: SuggestionScores) -> Chart:
    rates, setting = [point.made for point in scores.curve], scores.gate.precision
    volumes = [math.log10(made.of) for made in rates]
    band = [(x, made.high) for x, made in zip(volumes, rates, strict=True)]
    band += reversed([(x, made.low) for x, made in zip(volumes, rates, strict=True)])
    line = Line("", "roundzero", [(x, made.value) for x, made in zip(volumes, rates, strict=True)], band)
    decades = max(1, math.ceil(volumes[-1]))
    return Chart(
        Axis("Suggestions, most confident first", {power: f"{10**power:,}" for power in range(decades + 1)}),
        _shares("Made by the author"),
        [line],
        [(f"setting: {percent(setting)}", (0, setting), (decades, setting))],
        [("gate", (math.log10(scores.made.of), scores.made.value))] if scores.made else [],
    )


def _shares(title: str) -> Axis:
    return Axis(title, {quarter / 4: percent(quarter / 4) for quarter in range(5)})
