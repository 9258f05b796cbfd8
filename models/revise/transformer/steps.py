"""An edit as the steps that the decoder takes, and back."""

from collections.abc import Iterable, Iterator, Sequence

from models.java.hunks import Hunk
from models.revise.transformer.encoding import ALIAS, Encoded, is_copyable
from models.revise.transformer.grammar import Kind
from models.revise.transformer.script import Script
from models.revise.transformer.vocabulary import END, Vocabulary

type Step = tuple[int, int]  # a Kind, and its piece or position

_FINISH: Step = (Kind.END, END)
_SHORTEST_COPY = 3


def script_steps(script: Script, source: Encoded, vocabulary: Vocabulary) -> Iterator[Step]:
    for name, other in script.renames:
        yield Kind.EVERY, source.words.index(name, source.code_start)
        yield from _word_steps(other, source.words, source, vocabulary)
    words = script.renamed(source.words)
    for start, end, text in script.shifted(source.code_start).hunks:
        yield from [(Kind.FROM, start), (Kind.TO, end - 1)] if start < end else [(Kind.INSERT, start)]
        done = 0
        while done < len(text):
            at, length = _longest_copy(text[done:], words, start)
            if length >= _SHORTEST_COPY:
                yield from [(Kind.COPY, at), (Kind.UPTO, at + length - 1)]
                done += length
            else:
                yield from _word_steps(text[done], words, source, vocabulary)
                done += 1
    yield _FINISH


def script_of(steps: Sequence[Step], source: Encoded, vocabulary: Vocabulary) -> Script:
    """For steps that the grammar allows."""
    starts = [at for at, (kind, _) in enumerate(steps) if kind in {Kind.EVERY, Kind.INSERT, Kind.FROM}]
    renames: list[tuple[str, str]] = []
    hunks: list[Hunk] = []
    for first, last in zip(starts, [*starts[1:], len(steps)], strict=False):
        kind, at = steps[first]
        words = source.words if kind == Kind.EVERY else Script(tuple(renames)).renamed(source.words)
        text = text_of(steps[first:last], words, vocabulary)
        if kind == Kind.EVERY:
            renames.append((source.words[at], text[0]))
        else:
            hunks.append(Hunk(at, steps[first + 1][1] + 1 if kind == Kind.FROM else at, text))
    return Script(tuple(renames), tuple(hunks)).shifted(-source.code_start)


def method_steps(words: Iterable[str], vocabulary: Vocabulary) -> Iterator[Step]:
    """The paper's output: every piece of the new version."""
    for word in words:
        yield from _piece_steps(word, vocabulary)
    yield _FINISH


def text_of(steps: Iterable[Step], words: Sequence[str], vocabulary: Vocabulary) -> tuple[str, ...]:
    """What the steps write or copy from `words`."""
    text: list[str] = []
    copy_from = 0
    for kind, value in steps:
        match kind:
            case Kind.TAIL if text:
                text[-1] += vocabulary.text(value)
            case Kind.HEAD | Kind.TAIL:
                text.append(vocabulary.text(value))
            case Kind.WORD:
                text.append(words[value])
            case Kind.COPY:
                copy_from = value
            case Kind.UPTO:
                text += words[copy_from : value + 1]
    return tuple(text)


def _word_steps(word: str, words: Sequence[str], source: Encoded, vocabulary: Vocabulary) -> list[Step]:
    if is_copyable(word) and word in words:
        return [(Kind.WORD, int(source.table[words.index(word), ALIAS]))]
    return _piece_steps(word, vocabulary)


def _piece_steps(word: str, vocabulary: Vocabulary) -> list[Step]:
    return [(Kind.TAIL if at else Kind.HEAD, piece) for at, piece in enumerate(vocabulary.pieces(word))]


def _longest_copy(text: Sequence[str], words: Sequence[str], near: int) -> tuple[int, int]:
    """Where the start of the text stands in the words, and how much of it."""
    best = (0, 0, 0)
    for at in [at for at, word in enumerate(words) if word == text[0]] if len(text) >= _SHORTEST_COPY else ():
        length = 1
        while length < len(text) and words[at + length] == text[length]:  # The finish mark ends every match.
            length += 1
        best = max(best, (length, -abs(at - near), at))
    return best[2], best[0]
