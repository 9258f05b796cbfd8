"""The difference between two runs of tokens, cut where a programmer would cut it."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import Indel

BRACKETS = frozendict({"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1})


class Hunk(NamedTuple):
    """Tokens `start` to `end` (exclusive) become `words`."""

    start: int
    end: int
    words: tuple[str, ...]

    @property
    def size(self) -> int:
        return self.end - self.start + len(self.words)


def diff(old: Sequence[str], new: Sequence[str], *, bridge: int = 0) -> list[Hunk]:
    """In order, and none touches the next. Hunks at most `bridge` tokens apart become one."""
    hunks: list[Hunk] = []
    for tag, start, end, first, last in Indel.opcodes(old, new).as_list():
        if tag == "equal":
            continue
        hunk = Hunk(start, end, tuple(new[first:last]))
        # A shortest diff often scatters one insertion over the brackets and dots that follow it.
        while hunks:
            previous = hunks[-1]
            between = old[previous.end : hunk.start]
            joined = _trimmed(old, Hunk(previous.start, hunk.end, (*previous.words, *between, *hunk.words)))
            if len(between) > bridge and joined.size > previous.size + hunk.size:
                break
            hunks.pop()
            hunk = joined
        if hunk.size:
            hunks.append(hunk)
    for index, hunk in enumerate(hunks):
        low = hunks[index - 1].end + 1 if index else 0
        high = hunks[index + 1].start - 1 if index + 1 < len(hunks) else len(old)
        hunks[index] = _slid(old, hunk, low, high)
    return hunks


def apply_hunks(old: Sequence[str], hunks: Iterable[Hunk]) -> tuple[str, ...]:
    words: list[str] = []
    done = 0
    for hunk in hunks:
        words += (*old[done : hunk.start], *hunk.words)
        done = hunk.end
    return (*words, *old[done:])


def opened(words: Iterable[str]) -> int:
    """How many more brackets they open than close."""
    return sum(BRACKETS.get(word, 0) for word in words)


def _trimmed(old: Sequence[str], hunk: Hunk) -> Hunk:
    start, end, words = hunk
    first, last = 0, len(words)
    while start < end and first < last and old[start] == words[first]:
        start, first = start + 1, first + 1
    while start < end and first < last and old[end - 1] == words[last - 1]:
        end, last = end - 1, last - 1
    return Hunk(start, end, words[first:last])


def _slid(old: Sequence[str], hunk: Hunk, low: int, high: int) -> Hunk:
    """Of the places where a plain insertion or deletion has the same effect, the most natural."""
    if hunk.words and hunk.start < hunk.end:
        return hunk
    start, width = hunk.start, hunk.end - hunk.start
    moved = hunk.words or tuple(old[hunk.start : hunk.end])
    while start > low and old[start - 1] == moved[-1]:
        start, moved = start - 1, (moved[-1], *moved[:-1])
    places = [(start, moved)]
    while start + width < high and old[start + width] == moved[0]:
        start, moved = start + 1, (*moved[1:], moved[0])
        places.append((start, moved))

    def wholeness(place: tuple[int, tuple[str, ...]]) -> tuple[int, bool, bool]:
        start, moved = place
        lowest = min(accumulate((BRACKETS.get(word, 0) for word in moved), initial=0))
        opens_a_part = start == 0 or old[start - 1] in {";", "{", "}", "(", ","}
        return lowest, moved[-1] in {";", "}"}, opens_a_part or moved[0] == "."

    start, moved = max(reversed(places), key=wholeness) if len(places) > 1 else places[0]
    return Hunk(start, start + width, moved if hunk.words else ())
