"""A window as the numbers that the encoder reads. A position is a whole Java token."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.java.hunks import BRACKETS
from models.java.tokens import KEYWORDS
from models.revise.transformer.query import Window
from models.revise.transformer.script import is_name
from models.revise.transformer.vocabulary import Vocabulary, stable_hash

_PIECES_PER_WORD = 6
_DEPTHS = 12
_HASHES = 8192
_ROLES = {
    "commit": 0,
    "upload": 1,
    "comment": 2,
}  # of code, by task; then a comment's words, and the two ends
_IN_COMMENT, _BEGIN, _FINISH = 3, 4, 5
# Where each sort of feature starts in the one table: marks, roles with echo and count, depths, hashes.
_ROLE_AT = 32
_DEPTH_AT = _ROLE_AT + 6 * 3 * 3
_HASH_AT = _DEPTH_AT + _DEPTHS
FEATURES = _HASH_AT + _HASHES
PIECE_COLUMNS = slice(0, _PIECES_PER_WORD)
FEATURE_COLUMNS = slice(_PIECES_PER_WORD, _PIECES_PER_WORD + 4)
ALIAS, DEPTH, POINTABLE = range(FEATURE_COLUMNS.stop, FEATURE_COLUMNS.stop + 3)


class Encoded(NamedTuple):
    """The comment, a begin mark, the code, a finish mark."""

    words: tuple[str, ...]  # the marks are empty
    code_start: int
    table: NDArray[np.int16]  # a row for each word, with the columns above


def encode(window: Window, vocabulary: Vocabulary) -> Encoded:
    comment, code = window.comment, window.words
    words, code_start = (*comment, "", *code, ""), len(comment) + 1
    facts = [_facts(word) for word in words]
    table = np.zeros((len(words), POINTABLE + 1), np.int16)
    table[:, PIECE_COLUMNS] = [_bag(vocabulary.pieces(word)) for word in words]
    hashes, brackets, names, copyable = np.array(facts).T

    # A word's first use in the code stands for all of its uses.
    first = {words[at]: at for at in (*reversed(range(code_start)), *reversed(range(code_start, len(words))))}
    table[:, ALIAS] = [first[word] for word in words]
    depth = brackets.cumsum() - (brackets > 0)
    table[:, DEPTH] = depth = depth - depth[code_start:].min()

    in_code, in_comment = Counter(code), set(comment)
    lower_code, lower_comment = ({word.lower() for word in side} for side in (in_code, in_comment))
    echo = [
        *((word in in_code) + (word.lower() in lower_code) for word in comment),
        *((word in in_comment) + (word.lower() in lower_comment) for word in words[len(comment) :]),
    ]
    count = np.array([min(in_code[word], 3) for word in words]).clip(min=1) - 1
    role = np.array([*[_IN_COMMENT] * len(comment), _BEGIN, *[_ROLES[window.task]] * len(code), _FINISH])
    table[:, FEATURE_COLUMNS] = np.column_stack(
        [
            [*bytes(code_start), *window.marks, 0],
            _ROLE_AT + role * 9 + np.array(echo) * 3 + count * copyable,
            _DEPTH_AT + depth.clip(0, _DEPTHS - 1),
            _HASH_AT + hashes,
        ]
    )

    is_code, is_word = role < _IN_COMMENT, role < _BEGIN
    pointable = (
        *(is_code & (names > 0), copyable > 0),  # EVERY, WORD
        *(is_code | (role == _FINISH), is_code, is_code),  # INSERT, FROM, TO
        *(is_word & np.roll(is_word, -1), is_word),  # COPY, UPTO
    )
    table[:, POINTABLE] = sum(allowed.astype(np.int16) << bit for bit, allowed in enumerate(pointable))
    return Encoded(words, code_start, table)


def encode_pieces(window: Window, vocabulary: Vocabulary) -> Encoded:
    """The paper's input: a position for each piece, and nothing else about it."""
    pieces = [0, *(piece for word in window.words for piece in vocabulary.pieces(word)), 0]
    table = np.zeros((len(pieces), POINTABLE + 1), np.int16)
    table[:, 0], table[:, ALIAS] = pieces, np.arange(len(pieces))
    return Encoded(("", *window.words, ""), 1, table)


def is_copyable(word: str) -> bool:
    """Names and literals are copied where they can be, and the rest is written."""
    return word not in KEYWORDS and (word[:1].isalnum() or word[:1] in {"_", "$", '"', "'"})


@lru_cache(maxsize=100_000)
def _facts(word: str) -> tuple[int, int, bool, bool]:
    return stable_hash(word) % _HASHES, BRACKETS.get(word, 0), is_name(word), is_copyable(word)


@lru_cache(maxsize=100_000)
def _bag(pieces: tuple[int, ...]) -> tuple[int, ...]:
    half = _PIECES_PER_WORD // 2
    kept = pieces if len(pieces) <= _PIECES_PER_WORD else (*pieces[:half], *pieces[-half:])
    return (*kept, *[0] * (_PIECES_PER_WORD - len(kept)))
