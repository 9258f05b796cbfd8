"""Where Java's tokens usually take a space or a new line, read from their syntax tree."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from tree_sitter import Node

from models.java.declarations import Declaration, node_text
from models.java.syntax import parse_tree

_SURROUNDINGS = {
    "imports": ("", ""),
    "type": ("", "}"),
    "constant": ("enum W {", "}"),
    "annotation_type_element_declaration": ("@interface W {", "}"),
}
_BLOCKS = {
    "block",
    "constructor_body",
    "class_body",
    "interface_body",
    "annotation_type_body",
    "switch_block",
}
_CASE = "switch_block_statement_group"
_CONTROLS = {"if_statement", "for_statement", "enhanced_for_statement", "while_statement", "do_statement"}
_MEMBERS = {
    f"{kind}_declaration"
    for kind in ("method", "constructor", "field", "class", "interface", "enum", "record")
}
_BESIDE_THE_TYPE = {"@ Nullable", "@ NonNull", "@ Nonnull", "@ NotNull"}
_ARGUMENTS = {"argument_list", "formal_parameters", "annotation_argument_list", "record_pattern_body"}
_GENERICS = {"type_arguments", "type_parameters"}
_ONE_TOKEN_TO_THE_PARSER = {(">", ">"), ("@", "interface"), ("non", "-"), ("-", "sealed")}


class LineStart(NamedTuple):
    """Tokens are named by index. The line is `levels` deeper than that of `owner`."""

    owner: int
    levels: int
    sibling: int | None = None  # the statement before it, whose indentation is the better guide
    block: tuple[int, int] | None = None  # its braces; without them, staying on the line is no fault


class Outline:
    """The words that are to stand in place of a declaration."""

    def __init__(self, declaration: Declaration, words: Sequence[str]) -> None:
        self._words = words
        before, after = _SURROUNDINGS.get(declaration.kind) or _SURROUNDINGS.get(
            declaration.node.type, ("class W {", "}")
        )
        pairs = zip(words, [*words[1:], ""], strict=True)
        parts = [(pair[0] if pair in _ONE_TOKEN_TO_THE_PARSER else f"{pair[0]} ").encode() for pair in pairs]
        self._starts = list(accumulate(map(len, parts), initial=len(before)))
        self._root = parse_tree(b"".join([before.encode(), *parts, after.encode()])).root_node
        self.parses = not self._root.has_error and (not before or self._root.child_count == 1)

    def line_start(self, at: int, *, braces_alone: bool) -> LineStart | None:
        node = self._leaf(at)
        if (block := node.parent) and block.type in _BLOCKS and node.type in {"{", "}"}:
            if node.type == "}":
                return (
                    LineStart(self._owner(block), 0, None, self._span(block))
                    if self._words[at - 1] != "{"
                    else None
                )
            if braces_alone and self._owner(block) != at:
                return LineStart(self._owner(block), 0, None, self._span(block))
        while (parent := node.parent) and parent.start_byte == node.start_byte and parent.type != "program":
            node = parent
        return self._line_start_of(node, parent, braces_alone) if parent else None

    def has_space_before(self, at: int) -> bool:
        left, right = self._words[at - 1], self._words[at]
        if right in {";", ",", ")", "]", "[", ".", "::", "..."} or left in {
            "(",
            "[",
            ".",
            "::",
            "@",
            "!",
            "~",
        }:
            return False
        if (left, right) in _ONE_TOKEN_TO_THE_PARSER or (left, right) == ("{", "}"):
            return False
        (left_in, left_around), (right_in, right_around) = self._holders(at - 1), self._holders(at)
        match right:
            case "(" if right_in in _ARGUMENTS and right_around != "lambda_expression":
                return False
            case "<" | ">" if right_in in _GENERICS:
                return (
                    right == "<"
                    and right_in == "type_parameters"
                    and right_around.startswith(("method", "constructor"))
                )
            case "++" | "--" if right_in == "update_expression" and not self._opens(at):
                return False
            case ":" if right_in in {_CASE, "labeled_statement"}:
                return False
        match left:
            case "<" | ">" if left_in in _GENERICS:
                return left == ">" and left_around != "method_invocation"
            case "++" | "--" | "+" | "-" if left_in in {"update_expression", "unary_expression"}:
                return not self._opens(at - 1) or right[0] == left[0]
        return True

    def _line_start_of(self, node: Node, parent: Node, braces_alone: bool) -> LineStart | None:
        before = node.prev_named_sibling
        if parent.type in _BLOCKS and node.is_named:
            return LineStart(self._owner(parent), 1, before and self._index(before), self._span(parent))
        if parent.type == "program":
            return LineStart(0, 0, None, self._span(parent))
        if parent.type == _CASE and node.is_named and node.type != "block" and parent.parent:
            sibling = self._index(before) if before and before.type != "switch_label" else None
            return LineStart(
                self._index(parent), node.type != "switch_label", sibling, self._span(parent.parent)
            )
        if node.type in {"else", "catch_clause", "finally_clause"}:
            alone = braces_alone or self._words[self._index(node) - 1] != "}"
            return LineStart(self._index(parent), 0) if alone else None
        if parent.type in _CONTROLS and node.type.endswith("_statement"):
            chained = node.type == "if_statement" and self._words[self._index(node) - 1] == "else"
            return None if chained else LineStart(self._index(parent), 1)
        member, last = parent.parent if parent.type == "modifiers" else parent, node.prev_sibling
        last = last.children[-1] if last and last.type == "modifiers" else last
        annotated = last and last.type.endswith("annotation") and node_text(last) not in _BESIDE_THE_TYPE
        return LineStart(self._index(member), 0) if annotated and member and member.type in _MEMBERS else None

    def _leaf(self, at: int) -> Node:
        return self._root.descendant_for_byte_range(self._starts[at], self._starts[at] + 1) or self._root

    def _holders(self, at: int) -> tuple[str, str]:
        parent = self._leaf(at).parent or self._root
        return parent.type, (parent.parent or parent).type

    def _opens(self, at: int) -> bool:
        return self._leaf(at).prev_sibling is None

    def _index(self, node: Node) -> int:
        return bisect_left(self._starts, node.start_byte)

    def _span(self, node: Node) -> tuple[int, int]:
        return self._index(node), bisect_left(self._starts, node.end_byte) - 1

    def _owner(self, block: Node) -> int:
        parent = block.parent
        return self._index(parent if parent and parent.type not in _BLOCKS else block)
