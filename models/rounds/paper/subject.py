"""One project under study: its five time-ordered folds, and what a method scores on them."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.history import Person
from models.rounds import metrics
from models.rounds.examples import Examples
from models.rounds.fitting import fit_model
from models.rounds.metrics import Floats, Ints
from models.rounds.paper.method import (
    classify,
    is_newcomer,
    pmcost,
    with_text,
)
from models.rounds.paper.table import Table

type Row = dict[str, str | float | None]
type Method = Callable[[Examples, Examples], Ints]

BLOCKS = 6


class Fold(NamedTuple):
    start: int
    train: NDArray[np.bool]  # what was merged before the block starts
    test: NDArray[np.bool]


def folds_of(examples: Examples) -> list[Fold]:
    """Six equal blocks by upload, of which each but the first is tested."""
    blocks = np.arange(len(examples)) * BLOCKS // len(examples)
    starts = {block: int(examples.created[blocks == block][0]) for block in range(1, BLOCKS)}
    return [Fold(start, examples.closed < start, blocks == block) for block, start in starts.items()]


def less_active_half(owners: Sequence[Hashable]) -> NDArray[np.bool]:
    """The paper's new developers: the half of a test set that the owners with the fewest changes made."""
    counts = Counter(owners)
    ranks = {owner: rank for rank, owner in enumerate(sorted(counts, key=counts.__getitem__))}
    places = np.argsort([ranks[owner] for owner in owners], kind="stable").argsort()
    return places < len(owners) // 2


@dataclass(frozen=True)
class Subject:
    """A project's merged changes, with our features and with the paper's."""

    ours: Examples
    paper: Table
    owners: list[Person | None]

    @cached_property
    def folds(self) -> list[Fold]:
        return folds_of(self.ours)

    @cached_property
    def splits(self) -> list[tuple[Examples, Examples]]:
        return [with_text(self.paper[fold.train], self.paper[fold.test]) for fold in self.folds]

    @cached_property
    def tested(self) -> Examples:
        return self.ours[np.any([fold.test for fold in self.folds], 0)]

    @cached_property
    def inexperienced(self) -> dict[str, NDArray[np.bool]]:
        """Among the tested changes, by our definition and by the paper's."""
        owners = (list(compress(self.owners, fold.test)) for fold in self.folds)
        return {
            "newcomers": np.concat([is_newcomer(test) for _, test in self.splits]),
            "less active half": np.concat([*map(less_active_half, owners)]),
        }

    @cached_property
    def pmcost(self) -> Ints:
        return self.run(pmcost)

    @cached_property
    def plain_forest(self) -> Ints:
        return self.run(classify)

    def run(self, method: Method) -> Ints:
        return np.concat([method(train, test) for train, test in self.splits])

    def run_default(self, own: Examples, others: Sequence[Examples] = ()) -> tuple[Floats, Ints]:
        answers = []
        for fold in self.folds:
            known = [earlier for project in (own, *others) if (earlier := project.closed_before(fold.start))]
            answers.append(fit_model(known).predict(own.project, own.rows[fold.test]))
        return np.concat([answer[0] for answer in answers]), np.concat([answer[1] for answer in answers])

    def row(self, method: str, chosen: Ints, among: NDArray[np.bool] | slice = slice(None)) -> Row:
        truth, chosen = self.tested.classes[among], chosen[among]
        if not len(truth):
            return {"method": method, "changes": 0}
        counts = metrics.confusion(truth, chosen)
        by_class = 2 * counts.diagonal() / (counts.sum(0) + counts.sum(1)).clip(1)
        return {
            "method": method,
            "changes": len(truth),
            "accuracy": metrics.accuracy(truth, chosen),
            "macro-F1": metrics.macro_f1(truth, chosen),
            **dict(zip(("F1 1", "F1 2-6", "F1 >6"), by_class.tolist(), strict=True)),
        }
