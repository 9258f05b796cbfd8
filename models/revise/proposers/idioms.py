"""Shorter ways to write the same Java. History says which of them a project cares for."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from models.java.declarations import node_text
from models.java.splice import Splice
from models.revise.proposal import Kind, Proposal, indent_at, insert, remove, replace_node, unwrap
from models.revise.site import Site

DIAMOND = Kind("diamond", "The type arguments can be inferred.", r"diamond|<>|infer|type|generic", "", True)
PARENTHESES = Kind("drop-parentheses", "These parentheses are not needed.", r"paren|brac[ek]|\(\)", "", True)
ELSE = Kind("drop-else", "The branch above never falls through, so `else` is not needed.", "else", "", True)
DEFAULT = Kind("drop-default", "`{}` is the default value.", r"default|initiali", harmless=True)
INLINE = Kind(
    "inline", "`{}` is used once, right below.", r"inlin|direct|just return|variable|local", "", True
)
COMPARISON = Kind("plain-condition", "A boolean needs no comparison.", r"true|false|simpl|bool", "", True)
EMPTY = Kind("is-empty", "`isEmpty()` says this more plainly.", "empty")
THIS = Kind("drop-this", "`this.` is not needed here.", r"this\.|[\"'`]this|qualif", harmless=True)
SEMICOLON = Kind("drop-semicolon", "This semicolon does nothing.", r"semi|;", harmless=True)
VAR = Kind("use-var", "Let the type be inferred.", r"\bvar\b|inference")
SWAP = Kind("swap-operands", "Swap the two.", r"swap|order|revers|flip|first|yoda|other way|expected")

_EXITS = ("return_statement", "throw_statement", "break_statement", "continue_statement")
_ATOMS = ("identifier", "method_invocation", "field_access", "_literal", "parenthesized_expression")
_UNTYPED = ("null", "lambda", "method_reference", "array_initializer")
_TYPED = ("variable_declarator", "assignment_expression", "return_statement")
_HOLDERS = ("return_statement", "argument_list", "variable_declarator")
_SIZE_TEST = re.compile(r"(.+)\.(?:size|length)\(\) *(== *0|< *1|> *0|!= *0|>= *1)")


def propose(site: Site) -> Iterator[Proposal]:
    for rewrite in (_diamonds, _parentheses, _elses, _defaults, _inlined, _conditions, _semicolons):
        yield from rewrite(site)
    if site.remark:
        yield from _asked(site)


def _diamonds(site: Site) -> Iterator[Proposal]:
    for node in site.nodes("object_creation_expression"):
        created, holder = node.child_by_field_name("type"), node.parent
        if not created or not holder or node.children[-1].type == "class_body":
            continue
        declared = holder.parent and holder.parent.child_by_field_name("type")
        if created.type != "generic_type":
            if site.remark and declared and declared.type == "generic_type":
                yield Proposal(DIAMOND, [insert(created.end_byte, "<>")], "raw")
        elif (site.remark or holder.type in _TYPED) and node_text(declared) != "var":
            yield Proposal(DIAMOND, [replace_node(created.children[-1], "<>")])


def _parentheses(site: Site) -> Iterator[Proposal]:
    for node in site.nodes("parenthesized_expression"):
        holder, inner = node.parent, node.named_children[0]
        if not holder or (
            holder.type.endswith(("_statement", "switch_expression")) and holder.type not in _HOLDERS
        ):
            continue
        is_idle = inner.type.endswith(_ATOMS) or holder.type in _HOLDERS
        in_logic = node_text(holder.child_by_field_name("operator")) in ("&&", "||")
        is_test = node_text(inner.child_by_field_name("operator")) in ("==", "!=", "<", ">", "<=", ">=")
        if is_idle or (site.remark and (in_logic or holder.type == "ternary_expression") and is_test):
            gap = " " if site.file.source[node.start_byte - 1 : node.start_byte].isalpha() else ""
            ends = [
                Splice(node.start_byte, inner.start_byte, gap),
                Splice(node.end_byte - 1, node.end_byte, ""),
            ]
            yield Proposal(PARENTHESES, ends, holder.type)


def _elses(site: Site) -> Iterator[Proposal]:
    for node in site.nodes("if_statement"):
        taken, other = node.child_by_field_name("consequence"), node.child_by_field_name("alternative")
        if not (taken and other and other.type == "block" and node.parent and node.parent.type == "block"):
            continue
        last = taken.named_children[-1] if taken.type == "block" and taken.named_child_count else taken
        if last.type in _EXITS and other.prev_sibling == taken.next_sibling:
            body = f"\n{indent_at(site, node.start_byte)}{unwrap(site, node, other).text}"
            yield Proposal(ELSE, [Splice(taken.end_byte, other.end_byte, body)])


def _defaults(site: Site) -> Iterator[Proposal]:
    for node in site.nodes("field_declaration"):
        for declarator in node.children_by_field_name("declarator"):
            value, declared = (
                node_text(declarator.child_by_field_name("value")),
                node.child_by_field_name("type"),
            )
            is_primitive = declared is not None and node_text(declared).islower()
            is_default = value == "null" or (is_primitive and value in ("false", "0", "0L"))
            if is_default and b"final " not in (node.text or b""):
                yield Proposal(
                    DEFAULT, [Splice(declarator.children[-3].end_byte, declarator.end_byte, "")], "", value
                )


def _inlined(site: Site) -> Iterator[Proposal]:
    for node in site.nodes("local_variable_declaration") + _before_commented(site):
        declarator, following = node.child_by_field_name("declarator"), node.next_named_sibling
        value = declarator and declarator.child_by_field_name("value")
        if not (declarator and value and following) or value.type == "array_initializer":
            continue
        declared = declarator.children[0]
        is_returned = following.text == b"return %s;" % (declared.text or b"")
        if b"@" in site.file.source[node.start_byte : declared.start_byte] or not (
            is_returned or site.remark
        ):
            continue
        name = site.name(declared)
        uses = name.references(definition) if (definition := name.resolve(declared)) else []
        if len(uses) == 1 and uses[0].end_byte <= following.end_byte:
            moved = replace_node(uses[0], site.text(value.start_byte, value.end_byte))
            splices = [remove(site, node.start_byte, node.end_byte), moved]
            yield Proposal(INLINE, splices, "returned" if is_returned else "used", name.text)


def _before_commented(site: Site) -> list[Node]:
    earlier = (node.prev_named_sibling for node in site.nodes("return_statement") if site.remark)
    return [node for node in earlier if node and node.type == "local_variable_declaration"]


def _conditions(site: Site) -> Iterator[Proposal]:
    for node in site.nodes("binary_expression"):
        left, operator, right = node.children[0], node.children[1].type, node.children[-1]
        if right.type in ("true", "false") and operator in ("==", "!=") and left.type.endswith(_ATOMS):
            negation = "!" * ((right.type == "true") != (operator == "=="))
            yield Proposal(COMPARISON, [replace_node(node, negation + node_text(left))])
        elif left.type == "method_invocation" and (test := _SIZE_TEST.fullmatch(node_text(node))):
            negation = "!" * (test[2][0] in ">!")
            yield Proposal(EMPTY, [replace_node(node, f"{negation}{test[1]}.isEmpty()")])


def _semicolons(site: Site) -> Iterator[Proposal]:
    for body in site.nodes("block", "class_body", "interface_body", "constructor_body", "program"):
        for stray in (child for child in body.children if child.type == ";"):
            if site.covers(*stray.byte_range):
                yield Proposal(SEMICOLON, [remove(site, stray.start_byte, stray.end_byte)])


def _inferred(site: Site) -> Iterator[Proposal]:
    for node in site.nodes("local_variable_declaration", "enhanced_for_statement", "resource"):
        declared = node.child_by_field_name("type")
        value = (node.child_by_field_name("declarator") or node).child_by_field_name("value")
        if declared and value and site.covers(*declared.byte_range) and not value.type.startswith(_UNTYPED):
            splices, created = [replace_node(declared, "var")], value.child_by_field_name("type")
            if created and node_text(created).endswith("<>"):  # The arguments must now be said on the right.
                splices.append(replace_node(created.children[-1], node_text(declared.children[-1])))
            yield Proposal(VAR, splices)


def _asked(site: Site) -> Iterator[Proposal]:
    if not site.remark:
        return
    if site.remark.says(VAR.cue):
        yield from _inferred(site)
    if site.remark.says(THIS.cue):
        qualifiers = [
            node for node in site.nodes("this") if node.next_sibling and node.next_sibling.type == "."
        ]
        named = [(node, node.next_named_sibling) for node in qualifiers]
        yield Proposal(
            THIS,
            [
                Splice(node.start_byte, name.start_byte, "")
                for node, name in named
                if name
                and not any(
                    d.is_local and d.start <= name.start_byte < d.end for d in site.name(name).definitions
                )
            ],
        )
    if site.remark.says(SWAP.cue + "|null|npe|literal"):
        for pair, detail in _pairs(site):
            if len(pair) == 2:
                texts = [site.text(node.start_byte, node.end_byte) for node in reversed(pair)]
                yield Proposal(SWAP, list(map(replace_node, pair, texts, strict=True)), detail)


def _pairs(site: Site) -> Iterator[tuple[list[Node], str]]:
    for call in site.nodes("method_invocation"):
        arguments, receiver = call.children[-1].named_children, call.child_by_field_name("object")
        if receiver and node_text(call.child_by_field_name("name")).startswith("equals"):
            yield [receiver, *arguments], "equals"
        else:
            yield arguments[-2:], "arguments"
    for node in site.nodes("binary_expression"):
        if node.children[1].type in ("==", "!=") and node.children[0].type.endswith("_literal"):
            yield [node.children[0], node.children[-1]], "literal first"
