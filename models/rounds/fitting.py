"""Fits the default model on the examples of one or more projects."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import lightgbm
import numpy as np
from msgspec.structs import replace
from sklearn.linear_model import LogisticRegression, Ridge

from models.rounds.examples import Examples
from models.rounds.metrics import Floats, Ints
from models.rounds.model import ANY_PROJECT, Calibration, Curve, Model
from models.rounds.scorer import DEPTH, Condition, Leaf, Scorer, squash, standardise

_MOST_ROUNDS = 12  # Beyond this, the count is mostly noise.
_RIDGE = 2000
_TREES = 150
_BOOSTING = {
    "objective": "l2",
    "learning_rate": 0.04,
    "num_leaves": 16,
    "max_depth": DEPTH,
    "max_bin": 31,
    "extra_trees": True,
    "feature_fraction": 0.3,
    "lambda_l2": 20,
    "min_data_in_leaf": 10,
    "use_missing": False,
    "num_threads": 1,
    "force_col_wise": True,
    "deterministic": True,
    "verbose": -1,
}
_FOLDS = 4
_HALF_LIFE = 700  # in changes, for calibration
_BORROWED = 100  # All other projects together count for this many changes in a project's calibration.
_USUAL_ROWS = 100
_SCORE_BINS = 500
# No class is given on a chance that would make it look absurd.
_LEAST_REWORK = np.arange(0.5, 0.29, -0.02)
_LEAST_LONG = np.arange(0.5, 0.149, -0.01)


def fit_model(projects: Sequence[Examples]) -> Model:
    """Calibration and the class rule rest on scores from models that never saw the change."""
    pooled = Examples.union(projects)
    rows, rounds, classes = pooled.rows, pooled.rounds, pooled.classes
    folds = np.concat([np.arange(len(p)) * _FOLDS // len(p) for p in projects])
    unseen = np.zeros(len(rows))
    for fold in np.unique(folds):
        unseen[folds == fold] = fit_scorer(rows[folds != fold], rounds[folds != fold]).scores(
            rows[folds == fold]
        )
    scorer = fit_scorer(rows, rounds)

    recency = np.concat([0.5 ** (np.arange(len(p))[::-1] / _HALF_LIFE) for p in projects])
    owners = np.repeat(np.arange(len(projects)), [len(p) for p in projects])
    calibrations, usual = {}, {}
    for index, project in enumerate(projects):
        borrowed = _BORROWED / max(_BORROWED, recency[owners != index].sum())
        calibrations[project.project] = calibrate(
            unseen, classes, recency * np.where(owners == index, 1, borrowed)
        )
        usual[project.project] = np.mean([*map(scorer.attributions, project.rows[-_USUAL_ROWS:])], 0).tolist()
    calibrations[ANY_PROJECT] = calibrate(unseen, classes, recency)
    usual[ANY_PROJECT] = np.mean([*usual.values()], 0).tolist()
    return Model(projects[0].features, scorer, calibrations, usual)


def fit_scorer(rows: Floats, rounds: Ints) -> Scorer:
    target = np.log(rounds.clip(max=_MOST_ROUNDS))
    centres, scales = squash(rows).mean(0).tolist(), (squash(rows).std(0) + 0.01).tolist()
    standard = standardise(rows, centres, scales)
    linear = Ridge(_RIDGE).fit(standard, target)
    leaves = leaves_of(grow_trees(rows, target - linear.predict(standard)))
    return Scorer(centres, scales, linear.coef_.tolist(), float(linear.intercept_), leaves)


def grow_trees(rows: Floats, target: Floats) -> lightgbm.Booster:
    return lightgbm.train(_BOOSTING, lightgbm.Dataset(rows, target), _TREES)


def leaves_of(booster: lightgbm.Booster) -> list[Leaf]:
    return [
        leaf for tree in booster.dump_model()["tree_info"] for leaf in _leaves(tree["tree_structure"], {})
    ]


def _leaves(node: dict[str, Any], path: dict[int, Condition]) -> Iterator[Leaf]:
    if "leaf_value" in node:
        yield Leaf(float(node["leaf_value"]), tuple(path.values()))
        return
    feature, threshold = node["split_feature"], float(node["threshold"])
    above = path.get(feature, Condition(feature))
    left = replace(above, high=min(above.high, threshold))
    right = replace(above, low=max(above.low, threshold))
    for child, side in ((node["left_child"], left), (node["right_child"], right)):
        share = side.share * child.get("internal_count", child.get("leaf_count")) / node["internal_count"]
        yield from _leaves(child, path | {feature: replace(side, share=share)})


def calibrate(scores: Floats, classes: Ints, weights: Floats) -> Calibration:
    """The class rule is the pair of thresholds with the best macro-F1 that the probabilities promise."""
    more = classes > 0
    curves = Calibration(
        _curve(scores, more, weights), _curve(scores[more], classes[more] > 1, weights[more])
    )
    sizes, edges = np.histogram(scores, _SCORE_BINS, weights=weights)
    probabilities = curves.probabilities((edges[:-1] + edges[1:]) / 2)
    expected = probabilities * sizes[:, None]

    def promised(rule: Calibration) -> float:
        chosen = rule.classes(probabilities)
        hits = np.bincount(chosen, expected[np.arange(len(chosen)), chosen], 3)
        return float((hits / (expected.sum(0) + np.bincount(chosen, sizes, 3))).sum())

    rules = (
        replace(curves, least_rework=float(rework), least_long=float(long))
        for rework, long in product(_LEAST_REWORK, _LEAST_LONG)
    )
    return max(rules, key=promised)


def _curve(scores: Floats, happened: Any, weights: Floats) -> Curve:
    """Half a change of each outcome is added, so that a class never seen is unlikely but not impossible."""
    middle = float(np.mean(scores)) if len(scores) else 0.0
    fitted = LogisticRegression(alpha=0.1).fit(
        np.append(scores, [middle, middle])[:, None],
        np.append(happened, [0, 1]),
        np.append(weights, [0.5, 0.5]),
    )
    if (slope := float(fitted.coef_[0, 0])) <= 0:  # The scores tell nothing: give the plain shares.
        return 0.0, float(np.log((weights @ happened + 0.5) / (weights @ ~happened + 0.5)))
    return slope, float(fitted.intercept_[0])
