"""A token edit as splices that look as if the file's author had typed them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from models.java.declarations import Declaration
from models.java.file import JavaFile
from models.java.hunks import Hunk, diff
from models.java.outline import LineStart, Outline
from models.java.splice import Splice, apply_splices
from models.java.tokens import token_texts

_NEVER_STARTS_LINE = {";", ",", ")", "]", "{", "else", "catch", "finally"}
_OPENED_BLOCK = re.compile(
    rb"^([ \t]*)[^\s*/][^\n]*\{\r?\n\1([ \t]+)\S|^([ \t]*)\{\r?\n\3([ \t]+)\S", re.MULTILINE
)


class _Style(NamedTuple):
    unit: str  # one level of indentation
    braces_alone: bool


def lay_out(declaration: Declaration, new_words: Sequence[str]) -> tuple[Splice, ...] | None:
    """Turns the declaration's tokens into these. None if they are no Java, or a comment would be lost."""
    words = tuple(new_words)
    hunks = diff(declaration.words, words)
    if not hunks or not words or any("\ufffd" in word for hunk in hunks for word in hunk.words):
        return None
    outline = Outline(declaration, words)
    if not outline.parses:
        return None
    layout = _Layout(declaration, words, outline)
    if not all(map(layout.make_room, hunks)):
        return None
    splices = tuple(layout.splices())
    # What may stand in a type's header or among constants depends on what follows it.
    if declaration.kind != "method" and JavaFile(apply_splices(declaration.source, splices)).problem:
        return None
    return splices if words_after(declaration, splices) == words else None


def words_after(declaration: Declaration, splices: Iterable[Splice]) -> tuple[str, ...]:
    """The declaration's tokens once edited. What the splices do outside it is ignored."""
    start, end = declaration.start, declaration.end
    inside = (
        Splice(max(s, start) - start, min(e, end) - start, text)
        for s, e, text in splices
        if s <= end and start <= e
    )
    return token_texts(apply_splices(declaration.text, inside))


class _Layout:
    """A gap is the space and comments before a token. New tokens inherit the gaps around their hunk."""

    def __init__(self, declaration: Declaration, words: tuple[str, ...], outline: Outline) -> None:
        self._declaration, self._words, self._outline = declaration, words, outline
        self._style = _style(declaration.source)
        between = (declaration.source[a.end : b.start] for a, b in pairwise(declaration.tokens))
        self._old_gaps = ["", *(gap.decode(errors="replace").replace("\r\n", "\n") for gap in between), ""]
        # For each new token and the end: its gap so far, and which old token it is.
        self._gaps: list[str | None] = list(self._old_gaps)
        self._kept: list[int | None] = list(range(len(self._old_gaps)))
        self._indents: list[str] = []  # of each token's line
        self._shift = ("", "")  # the old and new indentation of the statement in hand

    def make_room(self, hunk: Hunk) -> bool:
        """Hunks come in order. False if it would swallow a comment."""
        start, end, words = hunk
        left, right = self._old_gaps[start], self._old_gaps[end]
        if "".join(self._old_gaps[start + 1 : end]).strip():
            return False
        at = start + len(self._gaps) - len(self._old_gaps)
        gaps: tuple[str | None, ...]
        if not words:
            if (right if "\n" in left or at == 0 else "").partition("\n" if at else "\0")[0].strip():
                return False
            if at == len(self._words) and left.strip():
                return False
            gaps = (_closed_up(left, right),)
        else:
            first, last = (left, right) if start < end else self._parted(left, at, at + len(words))
            gaps = (first, *[None] * (len(words) - 1), last)
        self._gaps[at : at + end - start + 1] = gaps
        self._kept[at : at + end - start] = [None] * len(words)
        return True

    def splices(self) -> Iterator[Splice]:
        declaration, tokens = self._declaration, self._declaration.tokens
        line = declaration.source[
            declaration.source.rfind(b"\n", 0, declaration.start) + 1 : declaration.start
        ]
        indent = line[: len(line) - len(line.lstrip())].decode()
        old_levels, levels = _levels(declaration.words), _levels(self._words)
        done, text = -1, ""
        for at, word in enumerate(self._words):
            old = self._kept[at]
            untouched = old is not None and old == done + 1 and not text
            if at == 0:
                gap = ""
            elif untouched and old is not None:
                gap = (
                    self._old_gaps[old]
                    if old_levels[old] == levels[at]
                    else self._moved(at, self._old_gaps[old])
                )
            else:
                gap = self._fitted(at, self._gaps[at])
            indent = _indent_of(gap) if "\n" in gap else indent
            self._indents.append(indent)
            if old is None:
                text += gap + word
                continue
            if not untouched or gap != self._old_gaps[old]:
                start = tokens[done].end if done >= 0 else declaration.start
                yield _tightened(declaration.source, Splice(start, tokens[old].start, text + gap))
            if "\n" in gap and "\n" in self._old_gaps[old]:
                self._shift = _indent_of(self._old_gaps[old]), indent
            done, text = old, ""
        if text or done < len(tokens) - 1:
            yield Splice(tokens[done].end if done >= 0 else declaration.start, declaration.end, text)

    def _parted(self, gap: str, first: int, follower: int) -> tuple[str | None, str | None]:
        """The gaps before and after an insertion into one gap."""
        if "\n" not in gap:
            return gap if gap.strip() else None, None
        starts = [self._line_start(at) for at in (first, follower)]
        if all(start and start.block for start in starts) or self._words[first] == self._words[follower]:
            trailing, _, rest = gap.partition("\n")
            return f"{trailing}\n{_indent_of(gap)}", f"\n{rest}"
        if starts[0] or not (starts[1] or self._words[first] in _NEVER_STARTS_LINE):
            return gap, None
        return None, gap

    def _fitted(self, at: int, inherited: str | None) -> str:
        gap, word = inherited or "", self._words[at]
        if (start := self._line_start(at)) and ("\n" in gap or self._must_break(at, start, inherited)):
            kept = gap.rstrip() + "\n" if "\n" not in gap or word == "}" else gap[: gap.rfind("\n") + 1]
            if self._words[at - 1] == "{":
                kept = re.sub(r"^\s*\n", "\n", kept)
            # Only the file knows how deep it sets the first `case` of a switch.
            labelled = word in {"case", "default"} and start.sibling is None and "\n" in gap
            return kept + (_indent_of(gap) if labelled else self._natural_indent(start))
        if gap.strip() or ("\n" in gap and word not in _NEVER_STARTS_LINE):
            return gap
        return " " * self._outline.has_space_before(at)

    def _moved(self, at: int, gap: str) -> str:
        """For a kept token that now lies in more or fewer blocks."""
        if "\n" not in gap:
            return gap
        old, (was, now) = _indent_of(gap), self._shift
        start = self._line_start(at)
        new = (
            self._natural_indent(start)
            if start
            else now + old.removeprefix(was)
            if old.startswith(was)
            else old
        )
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


def _indent_of(gap: str) -> str:
    line = gap[gap.rfind("\n") + 1 :]
    return line[: len(line) - len(line.lstrip())]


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


@lru_cache(maxsize=16)
def _style(source: bytes) -> _Style:
    blocks = _OPENED_BLOCK.findall(source)
    units = Counter(trailing or alone for _, trailing, _, alone in blocks)
    unit = units.most_common(1)[0][0].decode() if units else "\t" if b"\n\t" in source else "    "
    return _Style(unit, 2 * sum(bool(alone) for *_, alone in blocks) > len(blocks))
