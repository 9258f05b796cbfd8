"""How one file is indented and wrapped, and long lines broken to match."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from functools import lru_cache
from typing import NamedTuple

_OPENED_BLOCK = re.compile(rb"(?m)^([ \t]*)(?:([^\s*/][^\n]*))?\{\r?\n\1([ \t]+)\S")
_NARROW, _WIDE = 100, 120
_LINES_TO_TELL = 150  # A shorter file may keep within the narrow margin by chance.
_TAB = 4
_BREAK_AFTER = {",", "=", "->"}
_BREAK_BEFORE = {"&&", "||", "+", "throws", "implements"}


class FileStyle(NamedTuple):
    unit: str  # one level of indentation
    braces_alone: bool
    margin: int

    def wrapped(self, lead: str, gaps: Sequence[str], words: Sequence[str], new: Container[int]) -> list[str]:
        """The gap before each word, with a break in each line that new words take past the margin."""
        gaps = list(gaps)
        starts = [at for at, gap in enumerate(gaps) if at == 0 or "\n" in gap]
        for first, end in zip(starts, [*starts[1:], len(words)], strict=True):
            if not any(at in new for at in range(first, end)):
                continue
            line = gaps[first] if first else lead
            continued = first > 0 and words[first - 1] not in {";", "{", "}"}
            indent = "\n" + indent_of(line) + self.unit * (0 if continued else 2)
            column, place = _width(line + words[first]), None
            for at in range(first + 1, end):
                if gaps[at] == " " and (words[at - 1] in _BREAK_AFTER or words[at] in _BREAK_BEFORE):
                    place = at, column
                column = _width(" " * column + gaps[at] + words[at])
                if column > self.margin and place:
                    gaps[place[0]], column, place = indent, _width(indent) + column - place[1] - 1, None
        return gaps


@lru_cache(maxsize=16)
def style_of(source: bytes) -> FileStyle:
    blocks = _OPENED_BLOCK.findall(source)
    units = Counter(unit for *_, unit in blocks)
    unit = units.most_common(1)[0][0].decode() if units else "\t" if b"\n\t" in source else "    "
    lines = source.expandtabs(_TAB).splitlines()
    narrow = len(lines) >= _LINES_TO_TELL and max(map(len, lines)) <= _NARROW
    braces_alone = 2 * sum(not head for _, head, _ in blocks) > len(blocks)
    return FileStyle(unit, braces_alone, _NARROW if narrow else _WIDE)


def indent_of(text: str) -> str:
    """Of its last line."""
    line = text.rpartition("\n")[2]
    return line[: len(line) - len(line.lstrip())]


def _width(text: str) -> int:
    return len(text.rpartition("\n")[2].expandtabs(_TAB))
