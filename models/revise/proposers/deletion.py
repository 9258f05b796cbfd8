"""Taking out what a reviewer points at."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from models.java.declarations import node_text
from models.java.splice import Splice
from models.revise.proposal import Kind, Proposal, remove, replace_node, unwrap
from models.revise.site import Site

_CUE = r"remov|delet|drop|unused|not used|need|necess|redundant|useless|rid of|omit|left ?over|superfl|duplic"
_DOUBT = (
    _CUE + r"|why|avoid|debug|unrelated|never|always|already|no longer|dead|revert|left|skip|used|require"
)
DELETE = Kind("delete", "Remove this {}.", _CUE)
UNWRAP = Kind("unwrap", "Keep only what is inside this {}.", _CUE)
_LISTS = ("argument_list", "formal_parameters", "throws", "type_list", "catch_type", "array_initializer")
_REMOVABLE = ("words", "code", "throws", "type_arguments", "superclass", "super_interfaces", "modifiers")
_MOST = 4  # of each sort


def propose(site: Site) -> Iterator[Proposal]:
    # A line that is about to be rewritten also goes, but deleting it answers no comment.
    if not site.remark or not (site.selection or site.remark.says(_DOUBT) or site.remark.is_bare):
        return
    yield from _spans(site)
    yield from _comments(site)
    statements = site.nodes_ending(
        "_statement", "local_variable_declaration", "catch_clause", "finally_clause"
    )
    for node in _nearest(site, statements):
        yield _delete(site, node.start_byte, node.end_byte, node.type, "statement")
        body = node.child_by_field_name("consequence") or node.child_by_field_name("body")
        if body and body.type == "block" and node.type.startswith(("if", "try", "synchronized")):
            yield Proposal(UNWRAP, [unwrap(site, node, body)], node.type, f"`{node.children[0].type}`")
        if other := node.child_by_field_name("alternative"):
            yield Proposal(
                DELETE, [Splice(body.end_byte, other.end_byte, "")] if body else [], "else", "branch"
            )
    if (declaration := site.declaration) and declaration.kind in ("method", "field", "constant"):
        yield _delete(site, declaration.doc_start, declaration.end, declaration.kind, declaration.kind)
    for node in _nearest(site, site.nodes("import_declaration", "throws", "annotation", "marker_annotation")):
        yield _delete(site, node.start_byte, node.end_byte, node.type, node.type.removesuffix("_declaration"))
    yield from _parts(site)


def _delete(site: Site, start: int, end: int, detail: str, subject: str) -> Proposal:
    """With a comment that ends its last line, which would have nothing left to explain."""
    rest = re.compile(rb"[ \t]*//[^\r\n]*").match(site.file.source, end)
    return Proposal(
        DELETE, [remove(site, start, rest.end() if rest else end)], detail, subject.replace("marker_", "")
    )


def _nearest(site: Site, nodes: list[Node]) -> list[Node]:
    start, end = site.spot
    return sorted(nodes, key=lambda n: abs(n.start_byte - start) + abs(n.end_byte - end) / 4)[:_MOST]


def _spans(site: Site) -> Iterator[Proposal]:
    start, end = site.spot
    tokens = site.tokens_in(start, end) if site.selection else []
    if tokens and (tokens[0].start, tokens[-1].end) == (start, end):
        node = site.file.tree.root_node.descendant_for_byte_range(start, end)
        sort = (
            "words"
            if site.is_prose(start)
            else node.type
            if node and node.byte_range == (start, end)
            else "code"
        )
        is_callee = site.file.source.startswith(b"(", end)
        if (sort in _REMOVABLE and not is_callee) or sort.endswith(
            ("_statement", "_declaration", "_clause", "annotation")
        ):
            yield Proposal(DELETE, [remove(site, start, end)], f"selected {sort.rpartition('_')[2]}", "part")
    elif site.selection and site.is_prose(start) and site.text(start, end).isalpha():
        yield Proposal(DELETE, [Splice(start, end, "")], "letters", "part")
    lines = site.text(*(span := site.file.span_of_lines(site.lines[0], site.lines[-1]))).strip()
    if lines and (lines.endswith((";", "}", ",")) or site.is_prose(span[1] - 3)):
        yield Proposal(DELETE, [remove(site, *span)], "lines", "part" if "\n" in lines else "line")


def _comments(site: Site) -> Iterator[Proposal]:
    for node in site.nodes("block_comment", "line_comment")[:2]:
        first = last = node
        while _continues(first.prev_sibling, first):
            first = first.prev_sibling or first
        while _continues(last, last.next_sibling):
            last = last.next_sibling or last
        for start, end in {(node.start_byte, node.end_byte), (first.start_byte, last.end_byte)}:
            end = start + len(site.file.source[start:end].rstrip())
            yield Proposal(DELETE, [remove(site, start, end)], node.type, "comment", fit=first != last)


def _continues(above: Node | None, below: Node | None) -> bool:
    if not (above and below and above.type == below.type == "line_comment"):
        return False
    return (above.start_point[0] + 1, above.start_point[1]) == tuple(below.start_point)


def _parts(site: Site) -> Iterator[Proposal]:
    """Only what the reviewer selected or named: a line has too many parts to try them all."""
    for holder in site.nodes(*_LISTS):
        items = [item for item in holder.named_children if not item.is_extra]
        for index, item in enumerate(items):
            if not _is_meant(site, item) or (len(items) == 1 and holder.type not in _LISTS[:2]):
                continue
            start = items[index - 1].end_byte if index else item.start_byte
            end = items[1].start_byte if not index and len(items) > 1 else item.end_byte
            yield Proposal(DELETE, [Splice(start, end, "")], holder.type, f"`{node_text(item)}`")
    for node in site.nodes("method_invocation"):
        receiver, name = node.child_by_field_name("object"), node.child_by_field_name("name")
        arguments = node.children[-1].named_children
        if name and _is_meant(site, name):
            if receiver:
                yield Proposal(DELETE, [Splice(receiver.end_byte, node.end_byte, "")], "call", "call")
            if arguments:
                yield _keep(site, node, arguments[0], "call")
        if name and receiver and _is_meant(site, receiver):
            yield Proposal(DELETE, [Splice(node.start_byte, name.start_byte, "")], "receiver", "qualifier")
    for node in site.nodes("field_access", "scoped_type_identifier"):
        qualifier, name = node.children[0], node.children[-1]
        if _is_meant(site, qualifier):
            yield Proposal(DELETE, [Splice(node.start_byte, name.start_byte, "")], node.type, "qualifier")
    for node in site.nodes("cast_expression"):
        yield _keep(site, node, node.children[-1], "cast")
    for node in site.nodes("binary_expression")[:_MOST]:
        if node.children[1].type in ("&&", "||"):
            yield from (_keep(site, node, node.children[side], "condition") for side in (0, -1))
    for node in site.nodes("variable_declarator")[:1]:
        if node.child_by_field_name("value"):
            span = node.children[-3].end_byte, node.end_byte
            yield Proposal(DELETE, [Splice(*span, "")], "initializer", "initial value")


def _keep(site: Site, outer: Node, inner: Node, what: str) -> Proposal:
    kept = replace_node(outer, site.text(inner.start_byte, inner.end_byte))
    return Proposal(DELETE, [kept], f"around {what}", what)


def _is_meant(site: Site, node: Node) -> bool:
    start, end = site.selection or (0, 0)
    last_word = re.findall(r"\w+", node_text(node))[-1:]
    is_selected = start < node.end_byte and node.start_byte < end <= start + 2 * len(node.text or b"") + 8
    return is_selected or bool(site.remark and last_word and last_word[0] in site.remark.words)
