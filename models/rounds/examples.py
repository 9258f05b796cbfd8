"""Merged changes as a table of features."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from models.findings import rounds_class
from models.rounds.features import Features
from models.rounds.metrics import Floats, Ints


@dataclass(frozen=True)
class Examples:
    """One project's, in the order of their upload."""

    project: str
    features: list[str]
    rows: Floats
    rounds: Ints
    created: Ints
    closed: Ints

    @classmethod
    def of(cls, project: str, described: Iterable[tuple[Features, int, int, int]]) -> Self:
        """From the features, rounds, and times of upload and merge of at least one change."""
        rows, outcomes = [], []
        for features, *outcome in described:
            rows.append(np.fromiter(features.values(), float))
            outcomes.append(outcome)
        rounds, created, closed = np.array(outcomes).T
        return cls(project, list(features), np.array(rows), rounds, created, closed)

    @classmethod
    def union(cls, projects: Sequence[Self]) -> Self:
        """One project after the other."""
        columns = zip(*((p.rows, p.rounds, p.created, p.closed) for p in projects), strict=True)
        return cls("", projects[0].features, *map(np.concat, columns))

    def __len__(self) -> int:
        return len(self.rounds)

    def __getitem__(self, chosen: slice | NDArray[Any]) -> Self:
        outcomes = (column[chosen] for column in (self.rounds, self.created, self.closed))
        return type(self)(self.project, self.features, self.rows[chosen], *outcomes)

    @property
    def classes(self) -> Ints:
        return np.array([rounds_class(rounds) for rounds in self.rounds.tolist()], np.int64)

    def column(self, feature: str) -> Floats:
        return self.rows[:, self.features.index(feature)]

    def closed_before(self, time: int) -> Self:
        return self[self.closed < time]

    def only(self, features: Sequence[str]) -> Self:
        columns = [self.features.index(feature) for feature in features]
        return replace(self, features=list(features), rows=self.rows[:, columns])
