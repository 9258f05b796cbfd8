"""Invented backtests whose right figures are known."""

import random

from bot.report.backtest_data import Backtest, EstimateRow, Gate, SuggestionRow
from models.bundle import Manifest, Project
from models.findings import ROUNDS, Estimate, Reason, Suggestion

START = 1_700_000_000
TOP_FEATURES = [
    {"feature": "lines", "label": "lines added", "share": 0.3},
    {"feature": "files", "label": "files changed", "share": 0.1},
]


def estimate_row(number, actual_rounds=1, said="1", probabilities=(0.7, 0.2, 0.1), **fields):
    estimate = Estimate(said, probabilities, (Reason("files", "14 files; the usual change here has 3", 0.4),))
    fields = {"status": "merged", "paper": "1", "majority": "1"} | fields
    return EstimateRow(
        change=number,
        created=START + 40_000 * number,
        actual_rounds=actual_rounds,
        estimate=estimate,
        **fields,
    )


def calibrated_rows(count, informed=True):
    """Each outcome is drawn from the chances given for it or, uninformed, from those of no change at all."""
    chance, rows = random.Random(0), []
    for number in range(count):
        weights = [chance.random() ** 3 * scale for scale in (3, 2, 0.7)]
        given = tuple(weight / sum(weights) for weight in weights)
        [actual] = chance.choices((1, 3, 8), given if informed else (6, 3, 1))
        said, paper = ROUNDS[given.index(max(given))], chance.choice(ROUNDS)
        impersonal = paper if number % 9 == 0 else said
        rows.append(
            estimate_row(
                number, actual, said, given, paper=paper, impersonal=impersonal, newcomer=number % 7 == 0
            )
        )
    return rows


def suggestion_row(number, made, confidence=0.8, trigger="comment", posted=True, **fields):
    original, replacement = "\t\tif (a < b) run();\n", "\t\tif (a < b) {\n\t\t\trun();\n\t\t}\n"
    suggestion = Suggestion(
        "src/A.java",
        3,
        3,
        replacement,
        confidence,
        "braces",
        fingerprint="braces",
        why="Reviewers ask for braces.",
        original=original,
    )
    fields = {"suggestion": suggestion, "author_did": replacement if made else original} | fields
    return SuggestionRow(change=number, patch_set=1, trigger=trigger, posted=posted, made=made, **fields)


def backtest(estimates=(), suggestions=(), **fields):
    manifest = Manifest(
        created=START,
        until=START,
        projects=(Project("shop", (), 900),),
        settings={},
        scores={"rounds": {"top_features": TOP_FEATURES}},
        summary=(),
        salt="",
        people={},
    )
    gates = {"comment": Gate(0.5, 0.4), "upload": Gate(0.25, None)}
    fields = {"project": "shop", "gates": gates, "java_changes": 500, "java_comments": 900} | fields
    return Backtest(
        since=START,
        until=None,
        manifest=manifest,
        estimates=[*estimates],
        suggestions=[*suggestions],
        **fields,
    )


def full_backtest(**fields):
    chance, suggestions = random.Random(1), []
    for number in range(600):
        confidence, trigger = chance.random() ** 4, "comment" if number % 2 else "upload"
        posted, comment = (
            trigger == "comment" and confidence >= 0.4,
            "Braces, please." if number % 2 else None,
        )
        made = chance.random() < confidence
        suggestions.append(suggestion_row(number, made, confidence, trigger, posted, comment=comment))
    return backtest(calibrated_rows(600), suggestions, **fields)
