"""Review rounds on real histories: recalling them, training on them and replaying them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from bot.learn.mining import map_changes, mine
from bot.source import Source
from models.bundle import Bundle, Trained
from models.change_code import ChangeCode
from models.findings import ROUNDS, Estimate, Rounds, rounds_class
from models.history import Change
from models.rounds.episode import Episode
from models.rounds.facts import Facts, facts_of
from models.rounds.metrics import log_loss
from models.rounds.past import Past
from models.rounds.surroundings import Surroundings
lazy from bot.learn.rounds_paper import paper_answers
lazy from models.rounds.training import inherited_examples, train_estimator

_PROJECTS_REMEMBERED = 32


@dataclass(frozen=True)
class ReplayedEstimate:
    change: Change
    estimate: Estimate
    paper: Rounds | None
    majority: Rounds
    impersonal: Rounds  # ours, with personal features off
    newcomer: bool


@dataclass
class _Memory:
    """A past and the hash of each change in it, replaced together."""

    state: tuple[Past, dict[int, int]]


def recall(source: Source, bundle: Bundle) -> Past:
    return read_past(source, personal=bundle.estimator.personal)


def read_past(source: Source, *, personal: bool = True) -> Past:
    """A second call costs little more than what changed since the first."""
    memory = _memory(source.cache, personal)
    past, seen = memory.state
    hashes = {change.number: hash(change) for change in source.changes}
    moved = [change for change in source.changes if seen.get(change.number) != hashes[change.number]]
    if len(moved) > len(source.changes) // 10:
        moved = source.changes
        mined = mine("change facts", source, moved, _facts, list[Facts], view="first")
    else:
        mined = map_changes("Mining change facts", source, moved, _facts, view="first")
    episodes = [
        Episode.of(change, facts) for change, found in zip(moved, mined, strict=True) for facts in found
    ]
    past = past.updated(
        episodes if personal else [e.anonymous() for e in episodes], seen.keys() - hashes.keys()
    )
    memory.state = past, hashes
    return past


def train_rounds(
    sources: Sequence[Source], *, personal: bool = True, parent: Bundle | None = None
) -> Trained:
    reviewed = [source for source in sources if source.changes]
    pasts = {source.project: read_past(source, personal=personal) for source in reviewed}
    inherited = []
    if parent:
        again = {parent.project(source.repository.roots(), source.project) for source in reviewed}
        inherited = inherited_examples(parent.files_of("rounds"), but={*again, *pasts})
    return train_estimator(pasts, inherited, personal=personal)


def replay_rounds(source: Source, bundle: Bundle, changes: Sequence[Change]) -> list[ReplayedEstimate]:
    """Leaves out the changes whose first patch set git cannot diff."""
    past, project, until = read_past(source), source.project, bundle.manifest.until
    changes = [change for change in changes if change.number in past.episodes]
    known = [rounds_class(merge.rounds) for _, merge in past.merged() if merge.time < until]
    counts = np.bincount(known) if known else bundle.manifest.scores["rounds"]["classes"]
    majority = ROUNDS[np.argmax(counts)]
    papers: Sequence[Rounds | None] = paper_answers(source, past, until, changes) or ()
    replayed = []
    for change, paper in zip(changes, papers or [None] * len(changes), strict=True):
        around = Surroundings(past.episodes[change.number], past)
        estimate = bundle.estimator.explain(project, around)
        impersonal = bundle.estimator.explain(project, around, personal=False).rounds
        replayed.append(ReplayedEstimate(change, estimate, paper, majority, impersonal, around.newcomer))
    return replayed


def held_out_loss(source: Source, bundle: Bundle, changes: Sequence[Change]) -> float:
    """The log loss on those of the changes that were merged, or 0 if none was."""
    past, project = recall(source, bundle), source.project
    merged = [(e, e.merge) for change in changes if (e := past.episodes.get(change.number)) and e.merge]
    given = [bundle.estimator.explain(project, Surroundings(e, past)).probabilities for e, _ in merged]
    return log_loss([rounds_class(merge.rounds) for _, merge in merged], given) if merged else 0.0


@lru_cache(maxsize=_PROJECTS_REMEMBERED)
def _memory(cache: Path, personal: bool) -> _Memory:
    return _Memory((Past(), {}))


def _facts(code: ChangeCode) -> list[Facts]:
    """Empty if git cannot diff the first patch set."""
    return [facts_of(patch) for patch in code.patches.values()]
