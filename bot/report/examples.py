"""The suggestions that the report shows in full."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from bot.report.backtest_data import SuggestionRow

_POSTED_SHOWN = 8
_HELD_BACK_SHOWN = 3


def pick_examples(rows: Sequence[SuggestionRow]) -> list[SuggestionRow]:
    """An even spread over confidence, blind to the outcome. With no post, the best that were held back."""
    ranked = sorted(rows, key=lambda row: -row.suggestion.confidence)
    if not (posted := [row for row in ranked if row.posted]):
        return [row for row in ranked if row.author_did is not None][:_HELD_BACK_SHOWN]
    shown = min(len(posted), _POSTED_SHOWN)
    return [posted[(2 * index + 1) * len(posted) // (2 * shown)] for index in range(shown)]


def diff_lines(before: str, after: str) -> list[tuple[str, str]]:
    """Each line with its HTML element, less the indentation that all share."""
    old, new = before.split("\n")[:-1], after.split("\n")[:-1]
    margin = min((len(line) - len(line.lstrip()) for line in old + new if line.strip()), default=0)
    lines = []
    for operation, start, end, new_start, new_end in SequenceMatcher(None, old, new, False).get_opcodes():
        kept = operation == "equal"
        lines += [("span" if kept else "del", line[margin:]) for line in old[start:end]]
        lines += [("ins", line[margin:]) for line in new[new_start:new_end] if not kept]
    return lines
