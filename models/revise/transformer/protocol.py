"""The AutoTransform paper's data sets: which method pairs they hold, and how they are split."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from models.change_code import ChangeCode
from models.java.declarations import Bucket
from models.java.tokens import KEYWORDS
from models.revise.transformer.example import MAX_JAVA_FILES, Example, commit_example
from models.revise.transformer.query import Query
from models.revise.transformer.script import Script

type Split = Literal["random", "time"]

_SMALL = 50
_IDIOMS = 300


class Cell(NamedTuple):
    size: Bucket
    new_tokens: bool


class Pair(NamedTuple):
    example: Example
    cell: Cell


def method_pairs(code: ChangeCode) -> list[Example]:
    """The methods that a commit edits, where neither version is large."""
    pairs = []
    for patch in code.patches.values():
        files = patch.java.values() if len(patch.java) <= MAX_JAVA_FILES else ()
        for before, after in (both for f in files if f.old_blob and f.new_blob for both in f.changed_methods):
            if before and "large" not in {before.bucket, after.bucket}:
                window = Query(before).window(range(len(before.words)))
                pairs.append(commit_example(window, Script.between(before.words, after.words)))
    return pairs


def classify(examples: Sequence[Example]) -> list[Pair]:
    """Keeps the first of equal pairs. Keywords, idioms and the old version's words are not new tokens."""
    distinct: dict[tuple[tuple[str, ...], tuple[str, ...]], Example] = {}
    for example in examples:
        before = example.window.words
        distinct.setdefault((before, example.script.apply(before)), example)
    counts = Counter(word for versions in distinct for words in versions for word in words)
    abstract = Counter({word: count for word, count in counts.items() if _is_name_or_literal(word)})
    rare = abstract.keys() - {word for word, _ in abstract.most_common(_IDIOMS)}
    return [
        Pair(
            example,
            Cell(
                "small" if max(len(before), len(after)) <= _SMALL else "medium",
                not rare.isdisjoint(set(after).difference(before)),
            ),
        )
        for (before, after), example in distinct.items()
    ]


def partition(
    pairs: Sequence[Pair], split: Split, seed: int = 0
) -> tuple[list[Pair], list[Pair], list[Pair]]:
    """80% to train on, 10% to validate and 10% to test. The pairs come oldest first."""
    ordered = random.Random(seed).sample(pairs, len(pairs)) if split == "random" else list(pairs)
    first, second = len(pairs) * 8 // 10, len(pairs) * 9 // 10
    return ordered[:first], ordered[first:second], ordered[second:]


def _is_name_or_literal(word: str) -> bool:
    return word not in KEYWORDS and any(letter.isalnum() or letter in "_$\"'" for letter in word)
