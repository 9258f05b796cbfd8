"""What the names in one Java file refer to, as far as that file can tell."""

import re
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from tree_sitter import Node

from models.java.file import JavaFile

# A `member` follows a dot, so only its receiver's type says what it is.
type Role = Literal["value", "call", "member"]

ACCESS = ("private", "", "protected", "public")  # from the narrowest
ALWAYS_IN_SCOPE = frozenset(
    """AbstractMethodError Appendable ArithmeticException ArrayIndexOutOfBoundsException AssertionError
    AutoCloseable Boolean Byte CharSequence Character Class ClassCastException ClassLoader
    ClassNotFoundException CloneNotSupportedException Cloneable Comparable Deprecated Double Enum Error
    Exception ExceptionInInitializerError Float FunctionalInterface IO IllegalAccessException
    IllegalArgumentException IllegalStateException IndexOutOfBoundsException InstantiationException Integer
    InterruptedException Iterable LinkageError Long MatchException Math NoSuchFieldException
    NoSuchMethodException NullPointerException Number NumberFormatException Object OutOfMemoryError Override
    Process ProcessBuilder Record ReflectiveOperationException Runnable Runtime RuntimeException SafeVarargs
    ScopedValue SecurityException Short StackOverflowError StackTraceElement String StringBuffer
    StringBuilder SuppressWarnings System Thread ThreadLocal Throwable UnsupportedOperationException Void
    equals getClass hashCode java notify notifyAll toString var wait""".split()  # noqa: SIM905
)
TYPES = frozenset(
    f"{kind}_declaration" for kind in ("class", "interface", "enum", "record", "annotation_type")
)
_MEMBERS = TYPES | {
    *("method_declaration", "annotation_type_element_declaration", "enum_constant"),
    *("field_declaration", "constant_declaration"),
}
_PATTERNS = frozenset({"instanceof_expression", "type_pattern", "record_pattern_component"})
# How many levels above the declaring node its scope is.
_LEVELS = {
    **dict.fromkeys(("enhanced_for_statement", "lambda_expression"), 0),
    **dict.fromkeys(("catch_formal_parameter", "inferred_parameters", "local_variable_declaration"), 1),
    **dict.fromkeys(("formal_parameter", "spread_parameter", "resource", "type_parameter"), 2),
}
_DOTTED = frozenset({"field_access", "method_invocation", "method_reference", "scoped_type_identifier"})
_NO_REFERENCE = frozenset({"labeled_statement", "break_statement", "continue_statement", "scoped_identifier"})
_WORD_BYTE = re.compile(rb"[\w$\x80-\xff]")


class Definition(NamedTuple):
    name: Node
    owner: Node  # the declaration, parameter or import
    start: int  # of its scope
    end: int

    @property
    def is_member(self) -> bool:
        return self.owner.type in _MEMBERS

    @property
    def is_local(self) -> bool:
        return not self.is_member and self.owner.type != "import_declaration"


class Name:
    """Every place where a file, or one node of it, spells one name."""

    def __init__(self, file: JavaFile, text: str, within: Node | None = None) -> None:
        self.text = text
        self.nodes: list[Node] = []
        self.in_comments: list[int] = []
        for start in find_word(file.source, text, *(within.byte_range if within else ())):
            node = file.tree.root_node.descendant_for_byte_range(start, start + 1)
            if node and node.type.endswith("identifier"):
                self.nodes.append(node)
            elif node and node.is_extra:
                self.in_comments.append(start)

    @cached_property
    def definitions(self) -> list[Definition]:
        """By the start of their scopes."""
        return sorted(filter(None, map(_defined_by, self.nodes)), key=lambda definition: definition.start)

    @cached_property
    def uses(self) -> list[tuple[Node, Role]]:
        defining = {definition.name for definition in self.definitions}
        return [(node, role) for node in self.nodes if node not in defining and (role := _role(node))]

    @cached_property
    def unresolved(self) -> set[Role]:
        """How it is used without a definition here: inherited, from the same package, or a mistake."""
        return {role for node, role in self.uses if not self.resolve(node)}

    def resolve(self, node: Node) -> Definition | None:
        """The innermost definition in scope. A definition's own name resolves to it."""
        if own := _defined_by(node):
            return own
        if (role := _role(node)) == "member":
            return None
        at, through_this = node.start_byte, _parent(node).type == "field_access" and bool(node.prev_sibling)
        begun = bisect_right(self.definitions, at, key=lambda definition: definition.start)
        visible = (
            d
            for d in map(self.definitions.__getitem__, reversed(range(begun)))
            if at < d.end
            and not (through_this and d.is_local and not _is_component(d))
            and (d.owner.type == "import_declaration" or (role == "call") == _is_callable(d))
        )
        return next(visible, None)

    def references(self, definition: Definition) -> list[Node]:
        """Its uses. After a dot, any namesake of a member may be one."""
        bounds = (definition.start, definition.end) if definition.is_local else (0, sys.maxsize)
        first, last = (bisect_left(self.uses, at, key=lambda use: use[0].start_byte) for at in bounds)
        return [
            node
            for node, role in self.uses[first:last]
            if (definition.is_member if role == "member" else self.resolve(node) == definition)
        ]


def find_word(source: bytes, word: str, start: int = 0, end: int | None = None) -> Iterator[int]:
    text = word.encode()
    while (at := source.find(text, start, end)) >= 0:
        start = at + len(text)
        if not (_WORD_BYTE.match(source, start) or (at and _WORD_BYTE.match(source, at - 1))):
            yield at


def mentions(source: bytes, word: str) -> bool:
    return next(find_word(source, word), None) is not None


def ancestors(node: Node | None) -> Iterator[Node]:
    """From the node itself outwards."""
    while node:
        yield node
        node = node.parent


def modifiers(node: Node) -> dict[str, Node]:
    """A declaration's keywords and annotations by their text, less any arguments."""
    first = node.children[0] if node.child_count else None
    listed = first.children if first and first.type == "modifiers" else ()
    return {(item.text or b"").partition(b"(")[0].decode(): item for item in listed if not item.is_extra}


def access(node: Node) -> str:
    """One of ACCESS."""
    usual = "public" if _parent(node).type in ("interface_body", "annotation_type_body", "enum_body") else ""
    return next((word for word in modifiers(node) if word in ACCESS), usual)


def is_written(use: Node) -> bool:
    """Whether this use of a variable assigns to it."""
    if _parent(use).type == "field_access" and use.prev_sibling:
        use = _parent(use)
    outer = _parent(use)
    return outer.type == "update_expression" or (
        outer.type == "assignment_expression" and outer.start_byte == use.start_byte
    )


def _parent(node: Node) -> Node:
    return node.parent or node


def _is_callable(definition: Definition) -> bool:
    return definition.owner.type == "method_declaration"


def _is_component(definition: Definition) -> bool:
    return _parent(_parent(definition.owner)).type == "record_declaration"


def _defined_by(name: Node) -> Definition | None:
    owner = _parent(name)
    if owner.type == "scoped_identifier" and _parent(owner).type == "import_declaration":
        root = _parent(_parent(owner))
        return Definition(name, _parent(owner), 0, root.end_byte) if name.prev_sibling else None
    if owner.type in ("type_pattern", "record_pattern_component"):
        is_name = name.next_sibling is None
    elif owner.type == "type_parameter" or owner.type == "inferred_parameters":
        is_name = True
    else:
        is_name = name == owner.child_by_field_name("parameters" if "lambda" in owner.type else "name")
    if not is_name:
        return None
    if owner.type == "variable_declarator":
        owner = _parent(owner)
    if owner.type in _MEMBERS:
        body = _parent(owner)
        whole = _parent(body) if body.type == "enum_body_declarations" else body
        return Definition(name, owner, _parent(whole).start_byte, whole.end_byte)
    if owner.type in _PATTERNS:  # Its true scope follows the flow of control.
        block = next((a for a in ancestors(owner) if a.type in ("block", "constructor_body")), owner)
        return Definition(name, owner, name.start_byte, block.end_byte)
    if owner.type not in _LEVELS:
        return None
    scope = owner
    for _ in range(_LEVELS[owner.type]):
        scope = _parent(scope)
    if scope.type == "switch_block_statement_group":
        scope = _parent(scope)
    return Definition(name, owner, name.start_byte, scope.end_byte)


def _role(node: Node) -> Role | None:
    outer = _parent(node)
    kind = outer.type
    if kind in _NO_REFERENCE or (kind == "element_value_pair" and not node.prev_sibling):
        return None
    is_call = kind == "method_invocation" and node == outer.child_by_field_name("name")
    if kind in _DOTTED and node.prev_sibling:
        if outer.children[0].type != "this":
            return "member"
        is_call = kind != "field_access"
    return "call" if is_call else "value"
