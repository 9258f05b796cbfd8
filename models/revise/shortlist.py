"""From all candidates to the few valid ones that the ranker judges."""

from collections.abc import Sequence
from math import inf, nan
from typing import NamedTuple

import numpy as np

from models.revise.candidates import Candidate, admit
from models.revise.features import Table, describe
from models.revise.proposers import beam
from models.revise.screen import Screen
from models.revise.site import Site
from models.revise.trees import Odds
from models.revise.validity import objection
lazy from models.revise.transformer.editor import Editor

SIZE = 5
_TRIES = 4  # invalid candidates looked at for each place on the list
_HOPELESS = -6  # log-odds below which a comment's candidates are not worth ranking


class Shortlist(NamedTuple):
    candidates: list[Candidate]
    odds: Odds  # the screen's
    table: Table  # for the ranker


def shortlist(
    sites: Sequence[Site],
    gathered: Sequence[Candidate],
    screen: Screen,
    editor: Editor | None,
    size: int = SIZE,
) -> Shortlist | None:
    network = beam.Beam(editor, sites)
    written = [c for site, proposals in network.proposals() for c in admit(site, beam.SOURCE, proposals)]
    # Apart, since the screen learned from sheets without the beam.
    scored = [
        pair
        for own in (gathered, written)
        if own
        for pair in zip(own, screen.odds(describe(own)).tolist(), strict=True)
    ]
    # The screen never met the beam's edits, so the network's own doubt caps them.
    scored = [(c, min(odds, c.proposal.fit + 1) if c.source == beam.SOURCE else odds) for c, odds in scored]
    verdicts: dict[object, bool] = {}
    kept = []
    for candidate, odds in sorted(scored, key=lambda pair: -pair[1]):
        has_room = sum(verdicts.values()) < size and len(verdicts) < _TRIES * size
        is_worth_it = candidate.source == beam.SOURCE or (
            has_room and (odds > _HOPELESS or not candidate.site.remark)
        )
        if is_worth_it and candidate.identity not in verdicts:
            is_checked = candidate.site.remark and candidate.source != beam.SOURCE
            verdicts[candidate.identity] = bool(is_checked) or objection(candidate) is None
        if verdicts.get(candidate.identity):
            kept.append((candidate, odds))
    if not kept:
        return None
    candidates, all_odds = [candidate for candidate, _ in kept], np.array([odds for _, odds in kept])
    opinions = network.opinions(candidates)
    likeliest = max((opinion[0] for opinion in opinions if opinion[0] > -inf), default=nan)
    beam_ranks = {candidate.identity: rank for rank, candidate in enumerate(written)}
    rows = [
        (
            odds,
            max((other for c, other in kept if c.identity != candidate.identity), default=nan) - odds,
            candidate.source == beam.SOURCE,
            beam_ranks.get(candidate.identity, nan),
            sum(other.identity == candidate.identity for other in candidates),
            len(candidate.edit.removed),
            len(candidate.edit.added),
            opinion[0] - likeliest,
            *opinion,
        )
        for (candidate, odds), opinion in zip(kept, opinions, strict=True)
    ]
    return Shortlist(candidates, all_odds, np.array(rows, dtype=np.float32))
