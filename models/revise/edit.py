"""An edit as the tokens that it removes and adds. The words of Java comments are tokens here."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Indel

from models.java.file import JavaFile
from models.java.splice import Splice, apply_splices
from models.java.tokens import Token, tokenize

type Words = tuple[str, ...]

_MULTILINE = frozenset({"block_comment", "string_literal"})


class Part(NamedTuple):
    """One run of changed tokens. An insertion starts and ends at the token that follows it."""

    start: int
    end: int
    old: Words
    new: Words


class Edit(NamedTuple):
    parts: tuple[Part, ...]  # none if only the layout changes
    before: Words  # the lines that hold it
    after: Words

    @property
    def start(self) -> int:
        return self.parts[0].start

    @property
    def end(self) -> int:
        return self.parts[-1].end

    @property
    def removed(self) -> Words:
        return tuple(word for part in self.parts for word in part.old)

    @property
    def added(self) -> Words:
        return tuple(word for part in self.parts for word in part.new)

    @property
    def signature(self) -> str:
        """The same for the same edit anywhere, however often it repeats."""
        return "\n".join(dict.fromkeys(f"{' '.join(p.old)}\t{' '.join(p.new)}" for p in self.parts))


def read_edit(file: JavaFile, splices: Sequence[Splice]) -> Edit:
    start, end = whole_tokens(file, min(s.start for s in splices), max(s.end for s in splices))
    text = file.source[start:end]
    old, before = tokens_of(text)
    edited = apply_splices(text, (Splice(s - start, e - start, new) for s, e, new in splices))
    after = tuple(token.text for token in tokenize(edited, comments=True))
    parts = []
    for first, last, new_first, new_last in differences(before, after):
        at = old[first].start if first < len(old) else old[-1].end if old else 0
        until = old[last - 1].end if last > first else at
        parts.append(Part(start + at, start + until, before[first:last], after[new_first:new_last]))
    return Edit(tuple(parts), before, after)


def differences[T](old: Sequence[T], new: Sequence[T], gap: int = 0) -> Iterator[tuple[int, int, int, int]]:
    """The runs that differ, as slices of `old` and of `new`. Runs at most `gap` apart are one."""
    run = None
    for tag, first, last, new_first, new_last in Indel.opcodes(old, new).as_list():
        if tag == "equal":
            continue
        if run and first - run[1] <= gap:
            run = (run[0], last, run[2], new_last)
        else:
            if run:
                yield run
            run = (first, last, new_first, new_last)
    if run:
        yield run


def whole_tokens(file: JavaFile, start: int, end: int) -> tuple[int, int]:
    """The lines that hold a span, widened until they cut no block comment or text block."""
    start, end = file.span_of_lines(file.line_of(start), file.line_of(max(start, end - 1)))
    return _around(file, start)[0], _around(file, end)[1]


@lru_cache(maxsize=512)
def tokens_of(text: bytes) -> tuple[list[Token], Words]:
    """Cached, since most candidates for one place edit the same lines."""
    tokens = tokenize(text, comments=True)
    return tokens, tuple(token.text for token in tokens)


def _around(file: JavaFile, offset: int) -> tuple[int, int]:
    node = file.tree.root_node.descendant_for_byte_range(offset, offset)
    if node and node.type.endswith(("string_fragment", "escape_sequence", '"""')):
        node = node.parent
    if node and node.type in _MULTILINE and node.start_byte < offset < node.end_byte:
        return node.start_byte, node.end_byte
    return offset, offset
