"""One version of a Java file. Offsets are in bytes and lines start at 1."""

import re
from bisect import bisect_right
from functools import cached_property, lru_cache

from tree_sitter import Tree

from models.java.declarations import MAX_CLASS_NESTING, Declaration, Key, find_declarations
from models.java.syntax import parse_tree

MAX_BYTES = 2_000_000


class JavaFile:
    """Does no work until it is asked."""

    def __init__(self, source: bytes, path: str | None = None) -> None:
        self.source = source
        self._path = path

    @cached_property
    def tree(self) -> Tree:
        return parse_tree(self.source if len(self.source) <= MAX_BYTES else b"", self._path)

    @cached_property
    def problem(self) -> str | None:
        """Why no edit may rest on this file."""
        if len(self.source) > MAX_BYTES:
            return f"larger than {MAX_BYTES // 1_000_000} MB"
        try:
            self.source.decode()
        except UnicodeDecodeError:
            return "not UTF-8"
        if self.source.count(b"\r") != self.source.count(b"\r\n"):
            return "a carriage return stands alone, so its line numbers are ambiguous"
        if self.tree.root_node.has_error:
            return "not valid Java"
        if any(declaration.too_deep for declaration in self.declarations.values()):
            return f"classes nested more than {MAX_CLASS_NESTING} deep"
        return None

    @cached_property
    def declarations(self) -> dict[Key, Declaration]:
        """In the order of the file."""
        return {d.key: d for d in find_declarations(self.tree.root_node, self.source)}

    @property
    def methods(self) -> list[Declaration]:
        return [d for d in self.declarations.values() if d.kind == "method"]

    def declaration_at(self, offset: int) -> Declaration | None:
        """The innermost declaration that holds the offset, with the comments above it."""
        begun = bisect_right(self._ordered, offset, key=lambda declaration: declaration.start)
        # Only the next one's comments can reach back this far, and finding them is slow in a large class.
        if begun < len(self._ordered) and self._ordered[begun].doc_start <= offset:
            return self._ordered[begun]
        return next((d for d in reversed(self._ordered[:begun]) if offset < d.end), None)

    @cached_property
    def _ordered(self) -> list[Declaration]:
        return list(self.declarations.values())

    @cached_property
    def line_starts(self) -> list[int]:
        starts = [0, *(match.end() for match in re.finditer(rb"\n", self.source))]
        return starts[:-1] if starts[-1] == len(self.source) > 0 else starts

    def line_of(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def span_of_lines(self, first: int, last: int) -> tuple[int, int]:
        """With the last line's end. Lines past the end of the file are empty."""
        starts, size = self.line_starts, len(self.source)
        return starts[first - 1] if first <= len(starts) else size, starts[last] if last < len(
            starts
        ) else size

    def lines(self, first: int, last: int) -> str:
        """Whole lines, each ending in LF."""
        start, end = self.span_of_lines(first, last)
        return whole_lines(self.source[start:end])

    def offset_of(self, line: int, column: int) -> int:
        """For a column in UTF-16 units, as Gerrit counts them."""
        start, end = self.span_of_lines(line, line)
        units = self.source[start:end].rstrip(b"\r\n").decode(errors="replace").encode("utf-16-le")
        return start + len(units[: 2 * column].decode("utf-16-le", errors="ignore").encode())


def whole_lines(source: bytes) -> str:
    text = source.decode(errors="replace").replace("\r\n", "\n")
    return text if not text or text.endswith("\n") else text + "\n"


@lru_cache(maxsize=128)
def parse(source: bytes, path: str | None = None) -> JavaFile:
    """Shared, since the patch sets of a change hold mostly the same files."""
    return JavaFile(source, path)
