"""Edits put back into a file's own bytes."""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

from models.java.file import JavaFile, whole_lines


class Splice(NamedTuple):
    """Bytes `start` to `end` become `text`, whose lines end in LF whatever the file uses."""

    start: int
    end: int
    text: str


class LineEdit(NamedTuple):
    start_line: int
    end_line: int  # inclusive
    replacement: str  # whole lines, each ending in LF; empty deletes


def apply_splices(source: bytes, splices: Iterable[Splice]) -> bytes:
    """Splices may come in any order, but must not overlap."""
    parts, done = [], 0
    for start, end, text in sorted(splices, key=lambda splice: splice[:2]):
        if start < done:
            raise ValueError("splices overlap")
        parts += [source[done:start], _encode(text, source, start)]
        done = end
    return b"".join([*parts, source[done:]])


def as_line_edit(file: JavaFile, splices: Iterable[Splice]) -> LineEdit | None:
    """The fewest whole lines, at least one, that hold the splices. None if they change nothing."""
    ordered = sorted(splices, key=lambda splice: splice[:2])
    if not ordered:
        return None
    first, last = file.line_of(ordered[0].start), file.line_of(ordered[-1].end)
    start, end = file.span_of_lines(first, last)
    edited = apply_splices(
        file.source[start:end], (Splice(s - start, e - start, text) for s, e, text in ordered)
    )
    old, new = file.lines(first, last).split("\n")[:-1], whole_lines(edited).split("\n")[:-1]
    if old == new:
        return None
    while len(old) > 1 and new and old[-1] == new[-1]:
        del old[-1], new[-1]
    while len(old) > 1 and new and old[0] == new[0]:
        del old[0], new[0]
        first += 1
    return LineEdit(first, first + len(old) - 1, "".join(f"{line}\n" for line in new))


def apply_line_edit(source: bytes, edit: LineEdit) -> bytes:
    start, end = JavaFile(source).span_of_lines(edit.start_line, edit.end_line)
    return source[:start] + replacement_bytes(source, edit) + source[end:]


def replacement_bytes(source: bytes, edit: LineEdit) -> bytes:
    """With the file's line ends, and none after a last line that has none."""
    start, end = JavaFile(source).span_of_lines(edit.start_line, edit.end_line)
    unterminated = end == len(source) and not source.endswith(b"\n")
    return _encode(edit.replacement.removesuffix("\n") if unterminated else edit.replacement, source, start)


def apply_line_edits(source: bytes, edits: Iterable[LineEdit]) -> bytes:
    """The edits must not overlap."""
    return reduce(apply_line_edit, sorted(edits, reverse=True), source)


def _encode(text: str, source: bytes, offset: int) -> bytes:
    """With the line end of the line at `offset`."""
    newline = source.find(b"\n", offset)
    if newline < 0:
        newline = source.rfind(b"\n")
    crlf = newline > 0 and source[newline - 1] == ord("\r")
    return (text.replace("\n", "\r\n") if crlf else text).encode()
