"""A token edit as splices that look as if the file's author had typed them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise

from models.java.declarations import Declaration
from models.java.file import JavaFile
from models.java.file_style import indent_of, style_of
from models.java.hunks import Hunk, diff
from models.java.outline import LineStart, Outline
from models.java.splice import Splice, apply_splices
from models.java.tokens import token_texts, tokenize

_NEVER_STARTS_LINE = {";", ",", ")", "]", "{", "else", "catch", "finally"}


def lay_out(declaration: Declaration, new_words: Sequence[str]) -> tuple[Splice, ...] | None:
    """Turns the declaration's tokens into these. None if they are no Java, or a comment would be lost."""
    words = tuple(new_words)
    hunks = diff(declaration.words, words)
    if not hunks or not words or any("\ufffd" in word for hunk in hunks for word in hunk.words):
        return None
    outline = Outline(declaration, words)
    if not outline.parses:
        return None
    splices = tuple(_Layout(declaration, words, hunks, outline).splices())
    # What may stand in a type's header or among constants depends on what follows it.
    if declaration.kind != "method" and JavaFile(apply_splices(declaration.source, splices)).problem:
        return None
    edited = _text_after(declaration, splices)
    return (
        splices if token_texts(edited) == words and _comments(edited) == _comments(declaration.text) else None
    )


def words_after(declaration: Declaration, splices: Iterable[Splice]) -> tuple[str, ...]:
    """The declaration's tokens once edited. What the splices do outside it is ignored."""
    return token_texts(_text_after(declaration, splices))


def _text_after(declaration: Declaration, splices: Iterable[Splice]) -> bytes:
    start, end = declaration.start, declaration.end
    inside = (splice for splice in splices if splice.start <= end and start <= splice.end)
    return apply_splices(
        declaration.text, (Splice(max(s, start) - start, min(e, end) - start, t) for s, e, t in inside)
    )


def _comments(text: bytes) -> list[str]:
    tokens = tokenize(text, comments=True) if b"//" in text or b"/*" in text else ()
    return [token.text for token in tokens if token.kind == "comment"]


class _Layout:
    """A gap is the space and comments before a token. New tokens inherit the gaps around their hunk."""

    def __init__(
        self, declaration: Declaration, words: tuple[str, ...], hunks: list[Hunk], outline: Outline
    ) -> None:
        self._declaration, self._words, self._outline = declaration, words, outline
        self._style = style_of(declaration.source)
        between = (declaration.source[a.end : b.start] for a, b in pairwise(declaration.tokens))
        self._old_gaps = ["", *(gap.decode(errors="replace").replace("\r\n", "\n") for gap in between), ""]
        # For each new token and the end: its gap so far, and which old token it is.
        self._gaps: list[str | None] = list(self._old_gaps)
        self._kept: list[int | None] = list(range(len(self._old_gaps)))
        self._indents: list[str] = []  # of each token's line
        self._shift = ("", "")  # the old and new indentation of the statement in hand
        for hunk in hunks:
            self._make_room(hunk)

    def splices(self) -> Iterator[Splice]:
        source, tokens, start = self._declaration.source, self._declaration.tokens, self._declaration.start
        lead = source[source.rfind(b"\n", 0, start) + 1 : start].decode(errors="replace")
        new = {at for at, old in enumerate(self._kept) if old is None}
        gaps = self._style.wrapped(lead, list(self._unwrapped_gaps(indent_of(lead))), self._words, new)
        following, text = 0, ""  # the next old token, and what has come since the last kept one
        for gap, word, old in zip(gaps, self._words, self._kept, strict=False):
            if old is None:
                text += gap + word
                continue
            if text or old != following or gap != self._old_gaps[old]:
                yield _tightened(source, Splice(start, tokens[old].start, text + gap))
            start, following, text = tokens[old].end, old + 1, ""
        if text or following < len(tokens):
            yield Splice(start, self._declaration.end, text)

    def _unwrapped_gaps(self, indent: str) -> Iterator[str]:
        old_levels = _levels(self._declaration.words)
        for at, (level, old) in enumerate(zip(_levels(self._words), self._kept, strict=False)):
            if at == 0:
                gap = ""
            elif old is None or self._kept[at - 1] != old - 1:
                gap = self._fitted(at, self._gaps[at])
            else:
                gap = (
                    self._old_gaps[old] if old_levels[old] == level else self._moved(at, self._old_gaps[old])
                )
            if "\n" in gap:
                indent = indent_of(gap)
                if old is not None and "\n" in self._old_gaps[old]:
                    self._shift = indent_of(self._old_gaps[old]), indent
            self._indents.append(indent)
            yield gap

    def _make_room(self, hunk: Hunk) -> None:
        start, end, words = hunk
        left, right = self._old_gaps[start], self._old_gaps[end]
        at = start + len(self._gaps) - len(self._old_gaps)
        first, last = (left, right) if start < end else self._parted(left, at, at + len(words))
        gaps = [first, *[None] * (len(words) - 1), last] if words else [_closed_up(left, right)]
        self._gaps[at : at + end - start + 1] = gaps
        self._kept[at : at + end - start] = [None] * len(words)

    def _parted(self, gap: str, first: int, follower: int) -> tuple[str | None, str | None]:
        """The gaps before and after an insertion into one gap."""
        if "\n" not in gap or follower == len(self._words):
            return gap if gap.strip() else None, None
        starts = [self._line_start(at) for at in (first, follower)]
        if all(start and start.block for start in starts) or self._words[first] == self._words[follower]:
            trailing, _, rest = gap.partition("\n")
            return f"{trailing}\n{indent_of(gap)}", f"\n{rest}"
        if starts[0] or not (starts[1] or self._words[first] in _NEVER_STARTS_LINE):
            return gap, None
        return None, gap

    def _fitted(self, at: int, inherited: str | None) -> str:
        gap, word = inherited or "", self._words[at]
        if (start := self._line_start(at)) and ("\n" in gap or self._must_break(at, start, inherited)):
            above, broken, beside = gap.rpartition("\n")
            kept, beside = (f"{above}\n", beside) if broken and word != "}" else (f"{gap.rstrip()}\n", "")
            if self._words[at - 1] == "{":
                kept = re.sub(r"^\s*\n", "\n", kept)
            # Only the file knows how deep it sets the first `case` of a switch.
            labelled = word in {"case", "default"} and start.sibling is None and "\n" in gap
            return kept + (indent_of(gap) if labelled else self._natural_indent(start)) + beside.lstrip()
        if gap.strip():
            return gap
        if "\n" in gap and word not in _NEVER_STARTS_LINE:
            return f"\n{indent_of(gap)}"
        return " " * self._outline.has_space_before(at)

    def _moved(self, at: int, gap: str) -> str:
        """For a kept token that now lies in more or fewer blocks."""
        if "\n" not in gap:
            return gap
        old, (was, now) = indent_of(gap), self._shift
        start = self._line_start(at)
        shifted = now + old.removeprefix(was) if old.startswith(was) else old
        new = self._natural_indent(start) if start else shifted
        return re.sub(f"\n{old}(?!\n)", f"\n{new}", gap)

    def _must_break(self, at: int, start: LineStart, inherited: str | None) -> bool:
        shared_its_line = self._words[at - 1] == ";" and self._kept[at - 1] is not None
        if start.block is None or (inherited is not None and shared_its_line):
            return inherited is None
        opener, closer = (self._kept[min(brace, len(self._words))] for brace in start.block)
        if opener is None or closer is None or closer <= opener + 1:
            return True
        return "\n" in "".join(self._old_gaps[opener + 1 : closer + 1])

    def _natural_indent(self, start: LineStart) -> str:
        if start.sibling is not None:
            return self._indents[start.sibling]
        return self._indents[start.owner] + self._style.unit * start.levels

    def _line_start(self, at: int) -> LineStart | None:
        return self._outline.line_start(at, braces_alone=self._style.braces_alone)


def _closed_up(left: str, right: str) -> str:
    """The gap that a deletion leaves."""
    if "\n" in left and "\n" in right:
        return re.sub(r"\n(?:[ \t]*\n){2,}", "\n\n", left[: left.rfind("\n")] + right[right.find("\n") :])
    return left if "\n" in left or (left.strip() and not right) else left.rstrip() + right


def _levels(words: Sequence[str]) -> list[int]:
    depths = accumulate((word == "{") - (word == "}") for word in words)
    return [depth - (word == "{") for depth, word in zip(depths, words, strict=True)]


def _tightened(source: bytes, splice: Splice) -> Splice:
    start, end, text = splice
    while start < end and text[:1] in {" ", "\t"} and source[start] == ord(text[0]):
        start, text = start + 1, text[1:]
    while start < end and text[-1:] in {" ", "\t"} and source[end - 1] == ord(text[-1]):
        end, text = end - 1, text[:-1]
    return Splice(start, end, text)
