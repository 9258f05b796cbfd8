"""An edit script: names replaced everywhere, then hunks."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

from models.java.hunks import Hunk, apply_hunks, diff, opened
from models.java.tokens import KEYWORDS

_BRIDGE = 2  # Writing two tokens again takes no more steps than starting another hunk.


class Script(NamedTuple):
    renames: tuple[tuple[str, str], ...] = ()  # in the order of first use
    hunks: tuple[Hunk, ...] = ()

    @classmethod
    def between(cls, old: Sequence[str], new: Sequence[str]) -> Self:
        """A rename is one step, so that the decoder cannot write half of it."""
        swaps = Counter(
            swap
            for start, end, words in diff(old, new)
            if end - start == len(words)
            for swap in zip(old[start:end], words, strict=True)
        )
        remaining = set(new)
        renames: dict[str, str] = {}
        for (name, other), count in swaps.most_common():
            if count > 1 and name not in remaining and is_name(name) and is_name(other):
                renames.setdefault(name, other)
        ordered = tuple(sorted(renames.items(), key=lambda rename: old.index(rename[0])))
        return cls(ordered, tuple(diff(cls(ordered).renamed(old), new, bridge=_BRIDGE)))

    @property
    def is_empty(self) -> bool:
        return not self.renames and not self.hunks

    def renamed(self, words: Sequence[str]) -> Sequence[str]:
        renames = dict(self.renames)
        return [renames.get(word, word) for word in words] if renames else words

    def apply(self, words: Sequence[str]) -> tuple[str, ...]:
        return apply_hunks(self.renamed(words), self.hunks)

    def opened(self, words: Sequence[str]) -> int:
        """How many brackets it leaves open. A whole edit leaves none."""
        return sum(opened(hunk.words) - opened(words[hunk.start : hunk.end]) for hunk in self.hunks)

    def shifted(self, by: int) -> Self:
        return self._replace(hunks=tuple(Hunk(s + by, e + by, words) for s, e, words in self.hunks))

    def within(self, words: Sequence[str], span: range) -> Script:
        """The part that falls in a span of the words, counted from its start."""
        seen = words[span.start : span.stop]
        renames = sorted((r for r in self.renames if r[0] in seen), key=lambda rename: seen.index(rename[0]))
        hunks = (hunk for hunk in self.hunks if span.start <= hunk.start and hunk.end <= span.stop)
        return Script(tuple(renames), tuple(hunks)).shifted(-span.start)


def is_name(word: str) -> bool:
    return word.replace("$", "_").isidentifier() and word not in KEYWORDS
