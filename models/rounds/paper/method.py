"""PMCost's classifier: information gain, SMOTE, a forest, and a second forest for newcomers."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from models.rounds.examples import Examples
from models.rounds.features import topic_of
from models.rounds.metrics import Floats, Ints
from models.rounds.paper.skipgram import Embeddings
from models.rounds.paper.table import GROUPS, OWNER_CHANGES, Table
from models.rounds.surroundings import NEWCOMER

IMPERSONAL_GROUPS = tuple(group for group in GROUPS if group != "experience")
TREES = 300
LEAST_CHANGES = 10
_NEIGHBOURS = 5


def forest(rows: int, kind: Any = RandomForestClassifier) -> Any:
    """Each tree sees 30% of the rows, but no fewer than a few dozen."""
    return kind(
        TREES, max_features=6, max_samples=max(int(0.3 * rows), min(rows, 30)), random_state=0, n_jobs=-1
    )


def is_newcomer(examples: Examples) -> NDArray[np.bool]:
    return examples.column(OWNER_CHANGES) < NEWCOMER


def with_text(train: Table, test: Table) -> tuple[Examples, Examples]:
    embeddings = Embeddings.fit(train.messages)
    return train.embedded(embeddings), test.embedded(embeddings)


def pmcost(train: Examples, test: Examples) -> Ints:
    chosen = classify(train, test)
    if (new := is_newcomer(test)).any():
        chosen[new] = classify(train, test[new], IMPERSONAL_GROUPS)
    return chosen


def classify(
    train: Examples,
    test: Examples,
    groups: Collection[str] = GROUPS,
    classifier: Callable[[int], Any] = forest,  # for so many rows
    *,
    select: bool = True,
    balance: bool = True,
) -> Ints:
    columns, classes = np.array([topic_of(name) in groups for name in train.features]), train.classes
    if len(set(classes.tolist())) == 1:
        return np.full(len(test), classes[0])
    if select and (useful := columns & (information_gains(train.rows, classes) > 0)).any():
        columns = useful
    scaler = StandardScaler().fit(train.rows[:, columns])
    rows = scaler.transform(train.rows[:, columns])
    rows, classes = smote(rows, classes) if balance else (rows, classes)
    fitted = classifier(len(rows)).fit(rows, classes)
    return np.asarray(fitted.predict(scaler.transform(test.rows[:, columns])), np.int64)


def information_gains(rows: Floats, classes: Ints) -> Floats:
    """In bits, at each feature's best cut. It is 0 where Fayyad and Irani's MDL test refuses that cut."""
    return np.array([_gain(column, classes) for column in rows.T])


def _gain(values: Floats, classes: Ints) -> float:
    order, size = values.argsort(), len(values)
    running = np.eye(3)[classes[order]].cumsum(0)
    left = running[np.flatnonzero(np.diff(values[order]))]
    if not len(left):
        return 0.0
    whole, right = running[-1], running[-1] - left
    gains = _entropy(whole) - (left.sum(1) * _entropy(left) + right.sum(1) * _entropy(right)) / size
    parts = np.array([whole, left[gains.argmax()], right[gains.argmax()]])
    kinds = np.count_nonzero(parts, axis=1)
    cost = np.log2(size - 1) + np.log2(3 ** kinds[0] - 2) + (kinds * _entropy(parts)) @ [-1, 1, 1]
    return float(gains.max()) if gains.max() > cost / size else 0.0


def _entropy(counts: Floats) -> Floats:
    return np.asarray(entr(counts / counts.sum(-1, keepdims=True)).sum(-1) / np.log(2))


def smote(rows: Floats, classes: Ints) -> tuple[Floats, Ints]:
    """Fills each class up to the largest, with points between a row and one of its nearest classmates."""
    random, sizes = np.random.default_rng(0), np.bincount(classes)
    for label in np.flatnonzero((sizes > 1) & (sizes < sizes.max())):
        members, missing = rows[classes == label], sizes.max() - sizes[label]
        finder = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, len(members) - 1)).fit(members)
        neighbours = finder.kneighbors(return_distance=False)
        starts = random.integers(len(members), size=missing)
        ends = neighbours[starts, random.integers(neighbours.shape[1], size=missing)]
        made = members[starts] + random.random((missing, 1)) * (members[ends] - members[starts])
        rows, classes = np.concat([rows, made]), np.concat([classes, np.full(missing, label)])
    return rows, classes
