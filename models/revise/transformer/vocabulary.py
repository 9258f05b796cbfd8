"""SentencePiece BPE over Java tokens."""

import io
import math
import zlib
from collections import Counter
from functools import lru_cache
from typing import Self

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from models.java.tokens import KEYWORDS

END, UNKNOWN = 0, 1
_WORD_START = "▁"
_MAX_WORDS = 30_000
_MAX_WORD_LENGTH = 120
# SentencePiece would split a literal at its spaces. Where the stand-ins occur for real, they are unknown.
_SPACES, _STAND_INS = " \t\n", "\ue000\ue001\ue002"
_ALPHABET = _SPACES + "".join(map(chr, range(33, 127)))
_HIDE = str.maketrans(_SPACES + _STAND_INS + _WORD_START, _STAND_INS + "\ufffd" * 4)
_SHOW = str.maketrans(_STAND_INS, _SPACES)


class Vocabulary:
    def __init__(self, stored: bytes) -> None:
        self.stored = stored
        self._bpe = SentencePieceProcessor(model_proto=stored)
        texts: list[str] = self._bpe.id_to_piece(list(range(len(self._bpe))))
        # Numbered anew, so that the pieces which start a word come last.
        order = sorted(range(len(texts)), key=lambda piece: texts[piece].startswith(_WORD_START))
        self._texts, self._numbers = [texts[piece] for piece in order], {p: at for at, p in enumerate(order)}
        self.first_head = sum(not text.startswith(_WORD_START) for text in texts)
        self.pieces = lru_cache(maxsize=100_000)(self._pieces)

    def __len__(self) -> int:
        return len(self._texts)

    @classmethod
    def learn(cls, counts: Counter[str], size: int) -> Self:
        """Smaller if the words do not need that many pieces."""
        basics = [*sorted(KEYWORDS), *_ALPHABET]
        common = [*counts.most_common(_MAX_WORDS), *((word, 4) for word in basics)]
        lines = (
            " ".join([word.translate(_HIDE).replace("\ufffd", "")] * min(math.isqrt(count), 30))
            for word, count in common
            if len(word) <= _MAX_WORD_LENGTH
        )
        stored = io.BytesIO()
        SentencePieceTrainer.train(
            sentence_iterator=lines,
            model_writer=stored,
            model_type="bpe",
            vocab_size=size,
            hard_vocab_limit=False,
            character_coverage=0.9999,
            required_chars=_ALPHABET.translate(_HIDE),
            normalization_rule_name="identity",
            max_sentencepiece_length=24,
            eos_id=END,
            unk_id=UNKNOWN,
            bos_id=-1,
            num_threads=1,
            minloglevel=2,
        )
        return cls(stored.getvalue())

    def text(self, piece: int) -> str:
        return self._texts[piece].removeprefix(_WORD_START).translate(_SHOW)

    def _pieces(self, word: str) -> tuple[int, ...]:
        return tuple(self._numbers[piece] for piece in self._bpe.encode(word.translate(_HIDE)))


def stable_hash(word: str) -> int:
    return zlib.crc32(word.encode())
