"""Java's tokens, with their places in the file's bytes."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

type TokenKind = Literal["word", "literal", "symbol", "comment"]

KEYWORDS = frozenset(
    """abstract assert boolean break byte case catch char class const continue default do double else enum
    extends false final finally float for goto if implements import instanceof int interface long native new
    null package private protected public return short static strictfp super switch synchronized this throw
    throws transient true try void volatile while""".split()  # noqa: SIM905
)

_COMMENT = rb"//[^\r\n]*|/\*.*?\*/"
_WORD = rb"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*"
_LITERAL = (
    rb'"""(?:\\.|[^\\])*?"""|"(?:\\.|[^"\\\n])*+"|\'(?:\\.|[^\'\\\n])*+\''
    rb"|0[xX](?:[pP][+-]|[\w.])*+|\.?\d(?:[eE][+-]|[\w.])*+"
)
# `>>` is two tokens, as at the end of `List<List<T>>`.
_SYMBOL = rb"\.\.\.|->|::|\+\+|--|&&|\|\||>>>?=|<<=?|[-+*/%&|^!=<>]=|\S"
_TOKEN = re.compile(
    rb"(?s)\s*+(?:(?P<word>%b)|(?P<comment>%b)|(?P<literal>%b)|(?P<symbol>%b))"
    % (_WORD, _COMMENT, _LITERAL, _SYMBOL)
)
_CODE_TOKEN = re.compile(rb"(?s)\s*+(?:%b|(%b|%b|%b))" % (_COMMENT, _WORD, _LITERAL, _SYMBOL))
_GAP = re.compile(rb"(?s)((?:\s++|%b)*+)(?:%b|%b|%b)" % (_COMMENT, _WORD, _LITERAL, _SYMBOL))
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
    for match in _TOKEN.finditer(source, start, _trimmed(source, start, end)):
        kind: TokenKind = match.lastgroup  # type: ignore[assignment]
        if kind != "comment":
            tokens.append(Token(_text(match[kind]), *match.span(kind), kind))
        elif comments:
            tokens += _comment_parts(source, *match.span(kind))
    return tokens


def token_texts(source: bytes, start: int = 0, end: int | None = None) -> tuple[str, ...]:
    """The texts of `tokenize`, several times sooner."""
    return tuple(map(_text, filter(None, _CODE_TOKEN.findall(source, start, _trimmed(source, start, end)))))


def line_breaks(source: bytes, start: int, end: int) -> list[bool]:
    """Whether each token starts a line, as the first is taken to. The span must end with a token."""
    return [True, *(b"\n" in gap for gap in _GAP.findall(source, start, end)[1:])]


@lru_cache(maxsize=1 << 16)
def _text(token: bytes) -> str:
    return token.decode(errors="replace").replace("\r\n", "\n")


def _trimmed(source: bytes, start: int, end: int | None) -> int:
    """Trailing space would be scanned again from each of its bytes."""
    return start + len(source[start:end].rstrip())


def _comment_parts(source: bytes, start: int, end: int) -> Iterator[Token]:
    for part in _COMMENT_PART.finditer(source, start, end):
        yield Token(part[0].decode(errors="replace"), *part.span(), "comment")
