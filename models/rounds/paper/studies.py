"""The paper's studies, and ours beside them, on the five folds of one project."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.typing import NDArray
from sklearn import dummy, ensemble, linear_model, neural_network, svm, tree
from sklearn.metrics import mean_absolute_error, mean_squared_error, r2_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from models.rounds import metrics
from models.rounds.examples import Examples
from models.rounds.metrics import Floats, Ints
from models.rounds.paper.method import (
    IMPERSONAL_GROUPS,
    LEAST_CHANGES,
    classify,
    forest,
    information_gains,
    is_newcomer,
    with_text,
)
from models.rounds.paper.subject import Row, Subject
from models.rounds.paper.table import GROUPS, Table
from models.rounds.training import impersonal

_SLOW_ROWS = 3000  # Kernel machines and perceptrons learn from the latest changes only.
_BOOSTING: dict[str, Any] = {
    "learning_rate": 0.05,
    "colsample_bytree": 0.9,
    "subsample": 0.9,
    "subsample_freq": 1,
}
_CLASSIFIERS: dict[str, Callable[[int], Any]] = {
    "random guess": lambda _: dummy.DummyClassifier(strategy="stratified", random_state=0),
    "LightGBM": lambda _: LGBMClassifier(**_BOOSTING, verbose=-1),
    "SVM": lambda _: svm.SVC(cache_size=100),
    "logistic regression": lambda _: linear_model.LogisticRegression(max_iter=1000),
    "decision tree": lambda _: tree.DecisionTreeClassifier(
        criterion="entropy", ccp_alpha=0.002, random_state=0
    ),
    "perceptron": lambda _: neural_network.MLPClassifier(max_iter=50, random_state=0),
    "random forest": forest,
}
_REGRESSORS: dict[str, Callable[[int], Any]] = {
    "mean": lambda _: dummy.DummyRegressor(),
    "SVM": lambda _: svm.SVR(),
    "perceptron": lambda _: neural_network.MLPRegressor(max_iter=50, random_state=0),
    "decision tree": lambda _: tree.DecisionTreeRegressor(min_samples_leaf=20, random_state=0),
    "random forest": lambda rows: forest(rows, ensemble.RandomForestRegressor),
    "LightGBM": lambda _: LGBMRegressor(**_BOOSTING, verbose=-1),
}


def headline(subject: Subject, others: Sequence[Examples]) -> Iterator[Row]:
    majority = subject.run(lambda train, test: np.full(len(test), np.bincount(train.classes).argmax()))
    yield _headline(subject, "majority class", None, majority)
    yield _headline(subject, "PMCost", None, subject.pmcost)
    yield _headline(subject, "roundzero", *subject.run_default(subject.ours))
    yield _headline(subject, "no personal features", *subject.run_default(impersonal(subject.ours)))
    if others:
        yield _headline(subject, "with the other sources", *subject.run_default(subject.ours, others))


def _headline(subject: Subject, method: str, chances: Floats | None, chosen: Ints) -> Row:
    tested, f1 = subject.tested, metrics.macro_f1
    truth, ends = tested.classes, np.cumsum([fold.test.sum() for fold in subject.folds])[:-1]
    by_fold = map(f1, np.split(truth, ends), np.split(chosen, ends), strict=True)
    row: Row = {
        **subject.row(method, chosen),
        "95% interval": "{:.3f} to {:.3f}".format(*metrics.interval(f1, truth, chosen)),
        "mean of folds": fmean(by_fold),
    }
    # The paper leaves out changes without a source file, which are easy.
    parts = {"with code": tested.column("size.code_files") > 0, **subject.inexperienced}
    for part, among in parts.items():
        scored = subject.row(method, chosen, among)
        row |= {f"{part}: changes": scored["changes"], f"{part}: macro-F1": scored.get("macro-F1")}
    if chances is None:
        return row
    low, high = metrics.interval(lambda t, a, b: f1(t, a) - f1(t, b), truth, chosen, subject.pmcost)
    return row | {
        "lead over PMCost": f"{f1(truth, chosen) - f1(truth, subject.pmcost):.3f} ({low:.3f} to {high:.3f})",
        "calibration error": metrics.calibration_error(truth, chances),
        "AUC >1": _auc(truth > 0, 1 - chances[:, 0]),
        "AUC >6": _auc(truth > 1, chances[:, 2]),
    }


def classifiers(subject: Subject) -> Iterator[Row]:
    for name, classifier in _CLASSIFIERS.items():
        splits = ((_affordable(name, train), test) for train, test in subject.splits)
        yield subject.row(name, np.concat([classify(*split, classifier=classifier) for split in splits]))


def groups(subject: Subject) -> Iterator[Row]:
    for chosen in (*([group] for group in GROUPS), GROUPS[:2], GROUPS[1:3], GROUPS[:3]):
        yield subject.row(" + ".join(chosen), subject.run(partial(classify, groups=chosen)))
    yield subject.row("all", subject.plain_forest)


def steps(subject: Subject) -> Iterator[Row]:
    yield subject.row("selection and SMOTE", subject.plain_forest)
    yield subject.row("no selection", subject.run(partial(classify, select=False)))
    yield subject.row("no SMOTE", subject.run(partial(classify, balance=False)))


def features(subject: Subject) -> Iterator[Row]:
    train = subject.splits[-1][0]
    gains = information_gains(train.rows, train.classes)
    for column in np.argsort(-gains)[:15]:
        yield {"feature": train.features[column], "information gain": float(gains[column])}


def newcomers(subject: Subject) -> Iterator[Row]:
    methods = {
        "all features": subject.plain_forest,
        "no experience features": subject.run(partial(classify, groups=IMPERSONAL_GROUPS)),
        "trained on newcomers": subject.run(
            lambda train, test: classify(train[is_newcomer(train)] or train, test)
        ),
    }
    for who, among in subject.inexperienced.items():
        yield from ({"owners": who} | subject.row(name, chosen, among) for name, chosen in methods.items())


def regression(subject: Subject) -> Iterator[Row]:
    for name, regressor in _REGRESSORS.items():
        counts = []
        for train, test in subject.splits:
            known = _affordable(name, train)
            counts += [
                *make_pipeline(StandardScaler(), regressor(len(known)))
                .fit(known.rows, known.rounds)
                .predict(test.rows)
            ]
        scores = {"MSE": mean_squared_error, "MAE": mean_absolute_error, "R2": r2_score}
        yield {"method": name} | {
            key: float(score(subject.tested.rounds, counts)) for key, score in scores.items()
        }


def cross_project(subject: Subject, others: Mapping[str, Table]) -> Iterator[Row]:
    """A fold learns from what the other projects had merged by then, or is left out if that is little."""
    teachers = {name: [table] for name, table in others.items()} | {
        "all sources": [subject.paper, *others.values()]
    }
    yield subject.row("its own history", subject.plain_forest)
    for name, tables in teachers.items():
        table, answers = Table.union(tables), []
        for fold in subject.folds:
            train, test = table[table.examples.closed < fold.start], subject.paper[fold.test]
            answers.append(
                classify(*with_text(train, test))
                if len(train.examples) >= LEAST_CHANGES
                else np.full(fold.test.sum(), -1)
            )
        chosen = np.concat(answers)
        yield subject.row(f"trained on {name}", chosen, chosen >= 0)


def _affordable(method: str, train: Examples) -> Examples:
    return train[-_SLOW_ROWS:] if method in ("SVM", "perceptron") else train


def _auc(happened: NDArray[np.bool], chances: Floats) -> float | None:
    return float(roc_auc_score(happened, chances)) if 0 < happened.sum() < len(happened) else None
