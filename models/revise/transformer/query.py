"""What the Transformer is asked, and the windows through which it sees that."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple, Self

from models.history import Comment
from models.java.change import JavaChange
from models.java.declarations import Declaration
from models.java.hunks import BRACKETS, diff
from models.java.tokens import line_breaks, tokenize

type Task = Literal["commit", "upload", "comment"]

WINDOW = 128  # tokens
_COMMENT_WINDOW = 96
_COMMENT_WORDS = 48
_COMMENT_CHARACTERS = 2000
_PERSONAL = re.compile(
    r"^\s*>.*|^On .*wrote:|\w+://\S+|[\w.+-]+@[\w-]+(?:\.[\w-]+)+"  # quoted replies, links and addresses
    r"|(?<!\w)@(?!link|code|param|return|throws|since|see|deprecated)[a-z][\w.-]*"  # mentions
    r"|^@?[A-Z][a-z]+(?: [A-Z][a-z]+)+[,:]"
    r"|\b(?i:hi|hello|hey|dear|thanks|thank you|cc|ping|ask|cheers|regards)[,:]?\s+@?[A-Z]\w+(?: [A-Z]\w+)?",
    re.MULTILINE,
)


class Mark(IntEnum):
    """The bits that describe one token."""

    STARTS_LINE = 1
    TOUCHED = 2  # The change wrote it, or deleted what stood before it.
    ALL_NEW = 4
    ON_SPOT = 8
    SELECTED = 16


class Window(NamedTuple):
    task: Task
    words: tuple[str, ...]
    marks: bytes
    comment: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Query:
    """Without a comment it asks what the next patch set will change."""

    declaration: Declaration
    base: Declaration | None = None  # None if the change added it
    comment: str | None = None
    spot: tuple[int, int] | None = None  # the bytes that the reviewer selected, or else those of the line
    selected: bool = False

    @classmethod
    def of_comment(cls, file: JavaChange, comment: Comment) -> Self | None:
        """None if the comment is on no declaration."""
        if comment.on_base or not comment.line:
            return None
        code, selection = file.after, comment.range
        start = end = 0
        if selection:
            start = code.offset_of(selection.start_line, selection.start_column)
            end = code.offset_of(selection.end_line, selection.end_column)
        if not (selected := start < end):
            start, end = code.span_of_lines(comment.line, comment.line)
        indent = end - start - len(code.source[start:end].lstrip())
        if (declaration := code.declaration_at(start + indent)) is None:
            return None
        return cls(declaration, file.bases.get(declaration.key), comment.message, (start, end), selected)

    @cached_property
    def spot_tokens(self) -> range:
        """Empty, but in the right place, on a blank line or a Java comment."""
        tokens, (start, end) = self.declaration.tokens, self.spot or (0, 0)
        first = bisect_right(tokens, start, key=lambda token: token.end)
        return range(first, max(first, bisect_left(tokens, end, key=lambda token: token.start)))

    @cached_property
    def spans(self) -> list[range]:
        """The tokens of each window: one around a comment, or else as many as cover the declaration."""
        words = self.declaration.words
        if self.declaration.skipped:
            return []
        if self.comment is not None:
            lead = max(_COMMENT_WINDOW - len(self.spot_tokens), 16) // 3
            start = max(0, min(self.spot_tokens.start - lead, len(words) - _COMMENT_WINDOW))
            return [range(start, min(start + _COMMENT_WINDOW, len(words)))]
        cuts = [0]
        if len(words) > WINDOW:
            depths = [*accumulate((BRACKETS.get(word, 0) for word in words), initial=0)]
            while len(words) - cuts[-1] > WINDOW:
                # After the shallowest statement, so that few blocks straddle two windows.
                places = range(cuts[-1] + WINDOW // 2, min(cuts[-1] + WINDOW, len(words) - 16) + 1)
                cuts.append(min(places, key=lambda at: (words[at - 1] not in {";", "}"}, depths[at], -at)))
        return [range(*ends) for ends in pairwise([*cuts, len(words)])]

    def is_open(self, span: range) -> bool:
        """Whether suggestions may start from this window. Unasked, they keep to what the change touched."""
        marks = self._marks[span.start : span.stop]
        return self.comment is not None or any(mark & (Mark.TOUCHED | Mark.ALL_NEW) for mark in marks)

    def window(self, span: range) -> Window:
        words, marks = self.declaration.words[span.start : span.stop], self._marks[span.start : span.stop]
        if self.comment is None:
            return Window("upload", words, marks)
        return Window("comment", words, marks, comment_words(self.comment))

    @cached_property
    def _marks(self) -> bytes:
        marks = line_breaks(self.declaration.source, self.declaration.start, self.declaration.end)
        bits = bytearray(marks if self.base else (mark | Mark.ALL_NEW for mark in marks))
        for hunk in diff(self.declaration.words, self.base.words) if self.base else ():
            for index in range(min(hunk.start, len(bits) - 1), min(max(hunk.end, hunk.start + 1), len(bits))):
                bits[index] |= Mark.TOUCHED
        if self.spot:
            spot = self.spot_tokens
            for index in spot or [min(spot.start, len(bits) - 1)]:
                bits[index] |= Mark.SELECTED * (self.selected or not spot) | Mark.ON_SPOT * bool(spot)
        return bytes(bits)


def comment_words(text: str) -> tuple[str, ...]:
    """Split like Java, so that quoted code can be copied. Whatever may name a person is left out."""
    text = _PERSONAL.sub(" ", text[:_COMMENT_CHARACTERS])
    text = re.sub(r"(?<=\w)['’](?=\w)|//|/\*|\*/|`", lambda mark: "" if mark[0] in "'’" else " ", text)
    return tuple(token.text for token in tokenize(text.encode(errors="replace"))[:_COMMENT_WORDS])
