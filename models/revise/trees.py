"""Boosted trees that correct given log-odds. Stored as LightGBM's text, which runs no code."""

from functools import cached_property

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
lazy from lightgbm import Booster, Dataset, train

from models.revise.features import Table

type Odds = NDArray[np.float64]

_LEAST_MADE = 5
_SETTINGS = {
    "objective": "binary",
    "verbose": -1,
    "deterministic": True,
    "force_col_wise": True,
    "max_bin": 63,
    "max_delta_step": 3,
    "feature_fraction": 0.4,
    "lambda_l2": 20,
    "min_sum_hessian_in_leaf": 0.3,
    "min_data_per_group": 100,
    "cat_smooth": 30,
    "cat_l2": 50,
}


class Trees(Struct, dict=True):
    text: str = ""  # empty if there was too little to learn from

    def correct(self, odds: Odds, table: Table) -> Odds:
        if not self.text:
            return odds
        return odds + np.asarray(
            self._booster.predict(table, raw_score=True, num_threads=1), dtype=np.float64
        )

    @cached_property
    def _booster(self) -> Booster:
        return Booster(model_str=self.text)


def fit_trees(
    odds: Odds,
    table: Table,
    made: NDArray[np.bool_],
    weights: Odds | None = None,
    *,
    rounds: int,
    leaves: int,
    categories: int = 0,
) -> Trees:
    """The first `categories` columns hold codes, not amounts."""
    if not _LEAST_MADE <= made.sum() < len(made):
        return Trees()
    data = Dataset(table, made, weight=weights, init_score=odds, categorical_feature=list(range(categories)))
    settings = _SETTINGS | {"num_leaves": leaves, "learning_rate": 0.07}
    return Trees(train(settings, data, rounds).model_to_string())
