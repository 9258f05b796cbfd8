"""A suggestion's place in a later version of its file."""

from msgspec.structs import replace
from rapidfuzz.distance import Indel

from models.findings import Suggestion
from models.java.declarations import Declaration
from models.java.file import JavaFile, parse
from models.java.pairing import successor


def relocate(suggestion: Suggestion, reviewed: bytes, current: bytes) -> Suggestion | None:
    """The suggestion at the place where its lines are now, or None if they are no longer as they were."""
    if reviewed == current:
        return suggestion
    old, new = parse(reviewed), parse(current)
    old_lines, new_lines = (1, len(old.line_starts)), (1, len(new.line_starts))
    # Other methods often hold the same lines, so only this one's counterpart is searched.
    if holder := _holder(old, suggestion):
        if (counterpart := successor(holder, old, new)) is None:
            return None
        old_lines, new_lines = _line_span(old, holder), _line_span(new, counterpart)
    before, after = old.lines(*old_lines).split("\n"), new.lines(*new_lines).split("\n")
    first, last = suggestion.start_line - old_lines[0], suggestion.end_line - old_lines[0]
    for old_start, new_start, size in Indel.opcodes(before, after).as_matching_blocks():
        if old_start <= first and last < old_start + size:
            start = new_lines[0] + new_start + first - old_start
            return replace(suggestion, start_line=start, end_line=start + last - first)
    return None


def _holder(file: JavaFile, suggestion: Suggestion) -> Declaration | None:
    spans = ((_line_span(file, declaration), declaration) for declaration in file.declarations.values())
    return next(
        (d for (first, last), d in spans if first <= suggestion.start_line and suggestion.end_line <= last),
        None,
    )


def _line_span(file: JavaFile, declaration: Declaration) -> tuple[int, int]:
    return file.line_of(declaration.doc_start), declaration.end_line
