"""Variables and private members that nothing uses."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from models.java.declarations import node_text
from models.java.scope import find_word, modifiers
from models.revise.proposal import Kind, Proposal, remove
from models.revise.site import Site

_CUE = r"unused|not used|never|remov|needed"
DECLARATION = Kind("unused-declaration", "Nothing uses `{}`.", _CUE, harmless=True)
_SERIALIZATION = re.compile(r"serial|(read|write)(Object|Resolve|Replace)")


def propose(site: Site) -> Iterator[Proposal]:
    for node in site.nodes("local_variable_declaration", "field_declaration", "method_declaration"):
        declarators = node.children_by_field_name("declarator") or [node]
        name = declarators[0].child_by_field_name("name")
        if name and len(declarators) == 1 and site.covers(name.start_byte, name.end_byte):
            yield from _declaration(site, node, name)


def _declaration(site: Site, node: Node, declared: Node) -> Iterator[Proposal]:
    is_local, present = node.type == "local_variable_declaration", modifiers(node)
    if (not is_local and "private" not in present) or any(word.startswith("@") for word in present):
        return  # Other files or a framework may use it.
    text = node_text(declared)
    scope = (declared.end_byte, node.parent.end_byte) if is_local and node.parent else (0, None)
    others = (at for at in find_word(site.file.source, text, *scope) if at != declared.start_byte)
    if _SERIALIZATION.match(text) or next(others, None) is not None:
        return
    value = declared.parent and declared.parent.child_by_field_name("value")
    if is_local and value and b"(" in (value.text or b""):
        if value.type == "method_invocation":  # The call may matter.
            yield Proposal(DECLARATION, [remove(site, node.start_byte, value.start_byte)], "result", text)
        if not site.remark:
            return
    declaration = None if is_local else site.file.declaration_at(node.start_byte)
    start = declaration.doc_start if declaration else node.start_byte
    yield Proposal(DECLARATION, [remove(site, start, node.end_byte)], node.type, text)
