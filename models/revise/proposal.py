"""The interface of every source of candidates, and the splices that several of them need."""

import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Node

from models.java.file import JavaFile
from models.java.splice import Splice
from models.revise.site import Site


class Kind(NamedTuple):
    name: str
    why: str  # `{}` stands for the proposal's subject
    cue: str = ""  # a pattern for the words with which a reviewer asks for it
    opposite: str = ""  # of two styles, an upload is only ever moved to the one that the project uses
    harmless: bool = False  # it never changes what the code does


class Proposal(NamedTuple):
    kind: Kind
    splices: Sequence[Splice]
    detail: str = ""  # what sort of thing it edits; history is counted by kind and detail
    subject: str = ""
    fit: float = 0  # the proposer's own evidence, comparable within a kind
    caused: bool = False  # The change calls for it, though on lines that it left alone.

    @property
    def form(self) -> str:
        return f"{self.kind.name}:{self.detail}"

    @property
    def opposite_form(self) -> str:
        return f"{self.kind.opposite}:{self.detail}"


type Proposer = Callable[[Site], Iterable[Proposal]]


def replace_node(node: Node, text: str) -> Splice:
    return Splice(node.start_byte, node.end_byte, text)


def insert(offset: int, text: str) -> Splice:
    return Splice(offset, offset, text)


def remove(site: Site, start: int, end: int) -> Splice:
    """Takes along the white space, and the lines, that would be left over."""
    file = site.file
    first, last = file.line_of(start), file.line_of(max(start, end - 1))
    line_start, line_end = file.span_of_lines(first, last)
    before, after = file.source[line_start:start], file.source[end:line_end]
    if not before.strip() and not after.strip():
        above, below = (file.lines(n, n).strip() if n else "" for n in (first - 1, last + 1))
        if not below and (not above or above.endswith("{")):
            last += 1
        elif not above and below == "}":
            first -= 1
        return Splice(*file.span_of_lines(max(first, 1), last), "")
    if not after.strip() or after[:1] in b",;)":
        return Splice(line_start + len(before.rstrip()), end, "")
    spaced = before[-1:].isspace() or before[-1:] in b"(<"
    return Splice(start, line_end - len(after.lstrip()) if spaced else end, "")


def indent_at(site: Site, offset: int) -> str:
    line = site.file.line_of(offset)
    return _indent(site.file.lines(line, line))


@lru_cache(maxsize=8)
def indent_step(file: JavaFile) -> str:
    """What the file adds to the indentation after an opening brace."""
    lines = file.lines(1, 400).split("\n")
    steps = Counter(
        _indent(inner).removeprefix(_indent(outer))
        for outer, inner in pairwise(line for line in lines if line.strip())
        if outer.endswith("{") and len(_indent(inner)) > len(_indent(outer))
    )
    return steps.most_common(1)[0][0] if steps else "    "


def indented(site: Site, code: str, offset: int) -> str:
    """Quoted code, indented as the file would to start at `offset`."""
    lines = textwrap.dedent(code.expandtabs(4)).strip().split("\n")
    base, step, depth, goes_on = indent_at(site, offset), indent_step(site.file), 0, False
    for number, line in enumerate(line.strip() for line in lines):
        depth -= line.startswith("}") and number > 0
        lead = " " if line.startswith("*") else step * 2 * goes_on
        lines[number] = base + step * max(depth, 0) + lead + line if line and number else line
        depth += line.endswith("{")
        goes_on = bool(line) and not re.search(r"^[@/*]|[;{}:](\s*//.*)?$", line)
    return "\n".join(lines)


def unwrap(site: Site, outer: Node, block: Node) -> Splice:
    """`outer` gives way to the statements of `block`, moved out to its own indentation."""
    code = textwrap.dedent(site.text(block.start_byte + 1, block.end_byte - 1)).strip("\n")
    return replace_node(outer, textwrap.indent(code, indent_at(site, outer.start_byte)).strip())


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]
