"""How often each form of edit, and each exact edit, was made before: in this project and in all."""

from collections import defaultdict
from math import log, nan
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from models.revise.features import Sheet, Table, digest

_HALF_LIFE = 2 * 365 * 86400


class Outcome(NamedTuple):
    """A sheet of a change that has closed."""

    sheet: Sheet
    made: NDArray[np.bool_]
    shown: NDArray[np.bool_]  # The bot itself had posted there.
    change: int
    closed: int


class _Tally(Struct, array_like=True, gc=False):
    tried: float = 0
    made: float = 0
    time: int = 0
    precedent: int | None = None


class Experience(Struct):
    tallies: dict[int, _Tally] = {}

    def columns(self, sheet: Sheet) -> Table:
        rows = []
        for keys in _keys(sheet):
            row: list[float] = []
            for key in keys:
                tally = self.tallies.get(key)
                row += (log((tally.made + 0.05) / (tally.tried + 1)), tally.made) if tally else (nan, 0)
            rows.append(row)
        return np.array(rows, dtype=np.float32)

    def learn(self, outcome: Outcome) -> None:
        """A sheet counts once for each key, since one author mends every place or none."""
        results = defaultdict(list)
        for keys, made, shown in zip(
            _keys(outcome.sheet), outcome.made.tolist(), outcome.shown.tolist(), strict=True
        ):
            for key in () if shown else keys:
                results[key].append(made)
        for key, made in results.items():
            tally = self.tallies.setdefault(key, _Tally())
            kept = 0.5 ** (max(outcome.closed - tally.time, 0) / _HALF_LIFE)
            tally.tried, tally.made = tally.tried * kept + 1, tally.made * kept + sum(made) / len(made)
            tally.time = max(outcome.closed, tally.time)
            if any(made):
                tally.precedent = outcome.change

    def precedent(self, project: str, signature: str) -> int | None:
        """The latest change of the project whose author made this edit."""
        tally = self.tallies.get(_within(project, digest(signature)))
        return tally.precedent if tally else None

    def trimmed(self) -> Experience:
        """Most exact edits were proposed once and never made."""
        return Experience(
            {key: tally for key, tally in self.tallies.items() if tally.made or tally.tried > 1}
        )


def _keys(sheet: Sheet) -> list[tuple[int, ...]]:
    project = _within(sheet.project, 0)
    forms = {form: digest(f"\0{form}") for form in set(sheet.forms)}
    return [
        (forms[form], project | forms[form], signature, project | signature, project)
        for form, signature in zip(sheet.forms, sheet.signatures, strict=True)
    ]


def _within(project: str, key: int) -> int:
    return (digest(project) | 1) << 32 | key
