"""The PMCost paper's method on a real history."""

from collections.abc import Sequence

from bot.learn.mining import mine
from bot.source import Source
from models.change_code import ChangeCode
from models.findings import ROUNDS, Rounds
from models.history import Change
from models.rounds.episode import Episode
from models.rounds.paper.method import LEAST_CHANGES, pmcost, with_text
from models.rounds.paper.patch_facts import PatchFacts, patch_facts_of
from models.rounds.paper.table import Table
from models.rounds.past import Past

_MAX_CHANGES = 5000  # to learn from in a backtest, since their Java must be parsed


def paper_table(source: Source, past: Past, wanted: Sequence[Episode]) -> Table:
    """For episodes in the order of upload. Experience counts from the first of them."""
    numbers = {episode.number for episode in wanted}
    span = range(wanted[0].time, wanted[-1].time + 1)
    changes = [
        c for c in source.changes if c.number in numbers or (c.status == "merged" and c.created in span)
    ]
    mined = mine("change types", source, changes, _facts, list[PatchFacts], view="first")
    facts = {change.number: facts for change, found in zip(changes, mined, strict=True) for facts in found}
    return Table.of(source.project, past, facts, wanted)


def paper_answers(source: Source, past: Past, until: int, changes: Sequence[Change]) -> list[Rounds] | None:
    """Fitted on what was merged before `until`. None if that is too little."""
    known = [episode for episode, merge in past.merged() if merge.time < until][-_MAX_CHANGES:]
    if len(known) < LEAST_CHANGES or not changes:
        return None
    asked = [past.episodes[change.number] for change in changes]
    wanted = sorted({*known, *asked}, key=lambda episode: (episode.time, episode.number))
    table = paper_table(source, past, wanted)
    chosen = pmcost(*with_text(table[table.examples.closed < until], table))
    answers = {episode.number: ROUNDS[index] for episode, index in zip(wanted, chosen, strict=True)}
    return [answers[change.number] for change in changes]


def _facts(code: ChangeCode) -> list[PatchFacts]:
    return [patch_facts_of(patch) for patch in code.patches.values()]
