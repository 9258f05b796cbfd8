"""Which kinds of edit the words of a comment ask for: one logistic regression for each kind."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from math import nan

import numpy as np
from msgspec import Struct
lazy from scipy.sparse import csr_array
lazy from sklearn.linear_model import LogisticRegression

from models.revise.experience import Outcome
from models.revise.features import Sheet, Table

_ANY = ""
_PENALTY = 0.15
_LEAST_EXAMPLES, _LEAST_USES, _MOST_TERMS = 8, 3, 15_000


class Intent(Struct, dict=True):
    terms: list[int] = []
    kinds: list[str] = []
    weights: bytes = b""  # float16; a row for each term, and a last one for the intercepts

    def columns(self, sheet: Sheet) -> Table:
        """The log-odds of each candidate's kind, the likeliest kind's lead, and the log-odds of any."""
        if not self.kinds:
            return np.full((len(sheet.forms), 3), nan, dtype=np.float32)
        known = [self._places[term] for term in sheet.terms if term in self._places]
        totals = self._table[known].sum(axis=0) * _scale(len(known)) + self._table[-1]
        odds = dict(zip(self.kinds, totals.tolist(), strict=True))
        own = [odds.get(kind_of(form), nan) for form in sheet.forms]
        best = max((value for value in own if value == value), default=nan)
        return np.array([(value, best - value, odds.get(_ANY, nan)) for value in own], dtype=np.float32)

    @cached_property
    def _places(self) -> dict[int, int]:
        return {term: place for place, term in enumerate(self.terms)}

    @cached_property
    def _table(self) -> Table:
        return np.frombuffer(self.weights, np.float16).reshape(-1, len(self.kinds)).astype(np.float32)


def fit_intent(outcomes: Sequence[Outcome]) -> Intent:
    uses = Counter(term for outcome in outcomes for term in outcome.sheet.terms)
    terms = sorted(term for term, count in uses.most_common(_MOST_TERMS) if count >= _LEAST_USES)
    if not terms:
        return Intent()
    places = {term: place for place, term in enumerate(terms)}
    rows = [[places[term] for term in outcome.sheet.terms if term in places] for outcome in outcomes]
    sizes = np.array([len(row) for row in rows])
    indexes = np.array([place for row in rows for place in row], dtype=np.int32)
    values = np.repeat([_scale(size) for size in sizes.tolist()], sizes)
    matrix = csr_array((values, indexes, np.cumsum([0, *sizes], dtype=np.int32)), (len(rows), len(terms)))
    labels: dict[str, dict[int, bool]] = {}
    for index, outcome in enumerate(outcomes):
        for form, made in zip(outcome.sheet.forms, outcome.made.tolist(), strict=True):
            for kind in (kind_of(form), _ANY):
                known = labels.setdefault(kind, {})
                known[index] = made or known.get(index, False)
    weights = {}
    for kind, known in labels.items():
        if _LEAST_EXAMPLES <= sum(known.values()) < len(known):
            model = LogisticRegression(alpha=_PENALTY, tol=0.1 / len(known), max_iter=1000)
            model.fit(matrix[list(known)], list(known.values()))
            weights[kind] = np.append(model.coef_[0], model.intercept_)
    return Intent(terms, list(weights), np.array(list(weights.values()), dtype=np.float16).T.tobytes())


def kind_of(form: str) -> str:
    return form.partition(":")[0]


def _scale(terms: int) -> float:
    return float(max(terms, 1) ** -0.5)
