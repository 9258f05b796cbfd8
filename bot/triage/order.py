"""Quick wins first, long waits moved up, stacks kept whole."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from bot.triage.rows import GROUPS, Row

_USUAL_CHANCES = (0.6, 0.35, 0.05)  # for a change with no estimate
_ROUNDS_OF_CLASS = (1, 3, 9)
_LINES_OF_A_SMALL_CHANGE = 25
_DAYS_THAT_HALVE = 3
_MOST_DAYS_COUNTED = 30


def in_order(rows: Sequence[Row]) -> list[Row]:
    parents = {row.change: row.parent for row in rows}
    lineages = {row.change: _lineage(row.change, parents) for row in rows}
    stacks: dict[tuple[int, int], list[Row]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: lineages[row.change]):
        stacks[list(GROUPS).index(row.group), lineages[row.change][0]].append(row)
    ranked = sorted(stacks, key=lambda key: (key[0], fmean(map(_cost, stacks[key])), key[1]))
    return [row for key in ranked for row in stacks[key]]


def _cost(row: Row) -> float:
    """The rounds still to come, times the work of one, lessened by the wait."""
    chances = row.estimate.probabilities if row.estimate else _USUAL_CHANCES
    left = (max(1, rounds + 1 - row.rounds_so_far) for rounds in _ROUNDS_OF_CLASS)
    # Code that goes is read faster than code that comes.
    reading = math.sqrt(1 + (row.insertions + row.deletions / 4) / _LINES_OF_A_SMALL_CHANGE)
    patience = 1 + min(row.waiting_days, _MOST_DAYS_COUNTED) / _DAYS_THAT_HALVE
    return math.sumprod(chances, left) * reading / patience


def _lineage(change: int, parents: Mapping[int, int | None]) -> list[int]:
    """From the bottom of its stack. A half-pushed reordering can make two changes each other's parent."""
    line = {change: None}
    while (parent := parents.get(change)) is not None and parent not in line:
        line[change := parent] = None
    return [*reversed(line)]
