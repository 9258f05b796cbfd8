"""The first ranking: quick enough for every candidate. It needs no network, so it learns from all history."""

from collections import deque
from collections.abc import Sequence
from math import nan

import msgspec
import numpy as np
from msgspec import Struct, field

from models.revise.experience import Experience, Outcome
from models.revise.features import Sheet, Table
from models.revise.intent import Intent, fit_intent, kind_of
from models.revise.trees import Odds, Trees, fit_trees

_FOLDS = 3
_MOST_MISSES = 150_000  # Beyond this, candidates that were not made are sampled.
_ENOUGH_MADE = 500  # With fewer, a parent's trees are better than the project's own.


class Screen(Struct):
    codes: dict[str, int] = {}  # of kinds and forms
    experience: Experience = field(default_factory=Experience)
    intent: Intent = field(default_factory=Intent)
    trees: Trees = field(default_factory=Trees)

    def odds(self, sheet: Sheet) -> Odds:
        table = self._table(sheet, self.experience.columns(sheet), self.intent)
        return self.trees.correct(np.array(sheet.priors), table)

    def _table(self, sheet: Sheet, experience: Table, intent: Intent, shown: Sequence[bool] = ()) -> Table:
        codes = [(self.codes.get(kind_of(form), nan), self.codes.get(form, nan)) for form in sheet.forms]
        columns = (codes, sheet.rows, experience, intent.columns(sheet), shown or [False] * len(codes))
        return np.column_stack([np.asarray(column, dtype=np.float32) for column in columns])


def fit_screen(outcomes: Sequence[Outcome], parent: Screen | None = None) -> Screen:
    outcomes = sorted(outcomes, key=lambda outcome: outcome.sheet.time)
    stored = msgspec.msgpack.encode(parent.experience if parent else Experience())
    experience = msgspec.msgpack.decode(stored, type=Experience)
    known_then = _replay(experience, outcomes)
    made_count = sum(outcome.made.any() for outcome in outcomes)
    if not outcomes or (parent and parent.trees.text and made_count < _ENOUGH_MADE):
        return msgspec.structs.replace(parent or Screen(), experience=experience.trimmed())

    forms = sorted({form for outcome in outcomes for form in outcome.sheet.forms})
    codes = {
        name: code for names in (sorted(set(map(kind_of, forms))), forms) for code, name in enumerate(names)
    }
    screen = Screen(codes, experience.trimmed(), fit_intent(outcomes))
    # The trees must see the words' verdict as it will be on comments that it has not learned from.
    intents = [fit_intent([o for o in outcomes if o.change % _FOLDS != fold]) for fold in range(_FOLDS)]
    table = np.concatenate(
        [
            screen._table(outcome.sheet, columns, intents[outcome.change % _FOLDS], outcome.shown.tolist())
            for outcome, columns in zip(outcomes, known_then, strict=True)
        ]
    )
    made = np.concatenate([outcome.made for outcome in outcomes])
    priors = np.concatenate([outcome.sheet.priors for outcome in outcomes])
    share = min(_MOST_MISSES / len(made), 1)
    kept = made | (np.random.default_rng(0).random(len(made)) < share)
    rounds, leaves = int(np.clip(made_count // 9, 40, 300)), int(np.clip(made_count // 130, 4, 32))
    weights = np.where(made, 1, 1 / share)
    screen.trees = fit_trees(
        priors[kept], table[kept], made[kept], weights[kept], rounds=rounds, leaves=leaves, categories=2
    )
    return screen


def _replay(experience: Experience, outcomes: Sequence[Outcome]) -> list[Table]:
    """Learns every outcome, and returns what was known before each."""
    pending = deque(sorted(outcomes, key=lambda outcome: outcome.closed))
    known = []
    for outcome in outcomes:
        while pending and pending[0].closed < outcome.sheet.time:
            experience.learn(pending.popleft())
        known.append(experience.columns(outcome.sheet))
    for outcome in pending:
        experience.learn(outcome)
    return known
