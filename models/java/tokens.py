"""Java's tokens, with their places in the file's bytes."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

type TokenKind = Literal["word", "literal", "symbol", "comment"]

KEYWORDS = frozenset(
    """abstract assert boolean break byte case catch char class const continue default do double else enum
    extends false final finally float for goto if implements import instanceof int interface long native new
    null package private protected public return short static strictfp super switch synchronized this throw
    throws transient true try void volatile while""".split()  # noqa: SIM905
)

_WORD = rb"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*"
# `>>` is two tokens, as at the end of `List<List<T>>`.
_TOKEN = re.compile(
    rb"(?P<word>" + _WORD + rb")"
    rb"|(?P<comment>//[^\r\n]*|/\*.*?\*/)"
    rb'|(?P<literal>"""(?:\\.|[^\\])*?"""|"(?:\\.|[^"\\\n])*+"|\'(?:\\.|[^\'\\\n])*+\''
    rb"|0[xX](?:[pP][+-]|[\w.])*+|\.?\d(?:[eE][+-]|[\w.])*+)"
    rb"|(?P<symbol>\.\.\.|->|::|\+\+|--|&&|\|\||>>>?=|<<=?|[-+*/%&|^!=<>]=|\S)",
    re.DOTALL,
)
_COMMENT_PART = re.compile(rb"[\w$\x80-\xff]+|[^\s*/]")


class Token(NamedTuple):
    text: str
    start: int
    end: int
    kind: TokenKind

    @property
    def is_name(self) -> bool:
        return self.kind == "word" and self.text not in KEYWORDS


def tokenize(source: bytes, start: int = 0, end: int | None = None, *, comments: bool = False) -> list[Token]:
    """The tokens in a span. With `comments`, each word or mark of a Java comment is a token too."""
    tokens: list[Token] = []
    for match in _TOKEN.finditer(source, start, len(source) if end is None else end):
        kind: TokenKind = match.lastgroup  # type: ignore[assignment]
        if kind != "comment":
            text = match[0].decode(errors="replace")
            tokens.append(Token(text.replace("\r\n", "\n"), *match.span(), kind))
        elif comments:
            tokens += _comment_parts(source, *match.span())
    return tokens


def _comment_parts(source: bytes, start: int, end: int) -> Iterator[Token]:
    for part in _COMMENT_PART.finditer(source, start, end):
        yield Token(part[0].decode(errors="replace"), *part.span(), "comment")
