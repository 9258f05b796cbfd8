"""Word vectors from the continuous skip-gram model, with negative sampling."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from models.rounds.metrics import Floats, Ints

DIMENSIONS = 32
_REACH = 2  # words on either side
_MAX_VOCABULARY = 4000
_NEGATIVES = 5
_EPOCHS = 3
_MAX_PAIRS = 600_000
_BATCH = 2000
_RATE = 0.2


@dataclass(frozen=True)
class Embeddings:
    index: dict[str, int]
    vectors: Floats

    @classmethod
    def fit(cls, messages: Sequence[Sequence[str]]) -> Self:
        counts = Counter(word for message in messages for word in message).most_common(_MAX_VOCABULARY)
        index = {word: number for number, (word, count) in enumerate(counts) if count > 1}
        random = np.random.default_rng(0)
        # Each word has a vector as the centre, and one as context.
        vectors = random.normal(0, 0.1, (2 * len(index), DIMENSIONS))
        squares = np.full((len(vectors), 1), 1e-3)
        pairs = _pairs([[index[word] for word in message if word in index] for message in messages])
        noise = np.array([count for _, count in counts[: len(index)]]) ** 0.75
        for _ in range(0, min(_EPOCHS * len(pairs), _MAX_PAIRS), _BATCH):
            centres, contexts = pairs[random.integers(len(pairs), size=_BATCH)].T
            negatives = random.choice(len(index), (_BATCH, _NEGATIVES), p=noise / noise.sum())
            gradient = _gradient(vectors, centres, len(index) + np.column_stack([contexts, negatives]))
            squares += (gradient**2).mean(1, keepdims=True)  # AdaGrad
            vectors -= _RATE * gradient / np.sqrt(squares)
        return cls(index, vectors[: len(index)])

    def of(self, messages: Sequence[Sequence[str]]) -> Floats:
        """The mean vector of each message's words."""
        known = ([self.index[word] for word in message if word in self.index] for message in messages)
        means = [self.vectors[words].sum(0) / max(len(words), 1) for words in known]
        return np.array(means).reshape(-1, DIMENSIONS)


def _pairs(messages: list[list[int]]) -> Ints:
    words = np.array([word for message in messages for word in (*message, *[-1] * _REACH)], np.int64)
    pairs = np.concat([np.column_stack([words[:-gap], words[gap:]]) for gap in range(1, _REACH + 1)])
    pairs = pairs[(pairs >= 0).all(1)]
    return np.concat([pairs, pairs[:, ::-1]])


def _gradient(vectors: Floats, centres: Ints, others: Ints) -> Floats:
    """The first of each centre's `others` was really beside it."""
    errors = expit(np.einsum("bd,bkd->bk", vectors[centres], vectors[others]))
    errors[:, 0] -= 1
    cells = (centres.repeat(others.shape[1]), others.ravel())
    by_pair = csr_array((errors.ravel(), cells), shape=(len(vectors), len(vectors)))
    return np.asarray(by_pair @ vectors + by_pair.T @ vectors)
