"""Braces around the body of an `if` or a loop."""

from collections.abc import Iterator

from tree_sitter import Node

from models.java.splice import Splice
from models.revise.proposal import Kind, Proposal, indent_at, indent_step, insert, remove
from models.revise.site import Site

_CUE = r"brac[ek]|curl|\{ ?\}|parenth"
ADD = Kind("add-braces", "Put braces around the body.", _CUE, "drop-braces", harmless=True)
DROP = Kind("drop-braces", "A single statement needs no braces.", _CUE, "add-braces", harmless=True)
_PLAIN = (
    "expression_statement",
    "return_statement",
    "throw_statement",
    "break_statement",
    "continue_statement",
)


def propose(site: Site) -> Iterator[Proposal]:
    for node in site.nodes("if_statement", "for_statement", "enhanced_for_statement", "while_statement"):
        if node.prev_sibling and node.prev_sibling.type == "else":
            continue
        bodies = list(_bodies(node))
        if bare := [body for body in bodies if body.type not in ("block", ";")]:
            splices = [splice for body in bare for splice in _add(site, node, body)]
            yield Proposal(ADD, splices, fit=len(bare) / len(bodies))
        elif all(body.named_child_count == 1 and body.named_children[0].type in _PLAIN for body in bodies):
            yield Proposal(DROP, [splice for body in bodies for splice in _drop(site, body)])


def _bodies(node: Node) -> Iterator[Node]:
    """Every branch of a chain of `else if`, since half a chain in braces is worse than none."""
    link: Node | None = node
    while link and link.type == "if_statement":
        yield from link.children_by_field_name("consequence")
        link = link.child_by_field_name("alternative")
    if link:
        yield from link.children_by_field_name("body") if link == node else [link]


def _add(site: Site, statement: Node, body: Node) -> Iterator[Splice]:
    head = body.prev_sibling
    while head and head.is_extra:
        head = head.prev_sibling
    if head is None:
        return
    indent, line = indent_at(site, statement.start_byte), body.end_point[0] + 1
    if head.end_point[0] == body.start_point[0]:
        yield Splice(head.end_byte, body.start_byte, f" {{\n{indent}{indent_step(site.file)}")
    else:
        yield insert(head.end_byte, " {")
    rest = site.file.source[body.end_byte : site.file.span_of_lines(line, line)[1]].rstrip()
    end = body.end_byte + len(rest) * rest.lstrip().startswith(b"//")
    following = body.next_sibling
    while following and following.start_byte < end:
        following = following.next_sibling
    if following and following.type == "else":
        yield Splice(end, following.start_byte, f"\n{indent}}} ")
    else:
        yield insert(end, f"\n{indent}}}")


def _drop(site: Site, block: Node) -> Iterator[Splice]:
    yield remove(site, block.start_byte, block.start_byte + 1)
    yield remove(site, block.end_byte - 1, block.end_byte)
