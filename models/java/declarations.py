"""The declarations of a syntax tree, each with an identity that survives edits and moves."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Literal

from tree_sitter import Node

from models.java.tokens import Token, token_texts, tokenize

type Bucket = Literal["small", "medium", "large"]
type DeclarationKind = Literal["method", "field", "constant", "initializer", "type", "imports"]
type Key = tuple[str, DeclarationKind, str, str, int]  # container, kind, name, parameter types, occurrence

MAX_TOKENS = 10_000
MAX_NESTING = 100
MAX_CLASS_NESTING = 30

_KINDS: dict[str, DeclarationKind] = {
    "method_declaration": "method",
    "constructor_declaration": "method",
    "compact_constructor_declaration": "method",
    "annotation_type_element_declaration": "method",
    "field_declaration": "field",
    "constant_declaration": "field",
    "local_variable_declaration": "field",  # a field of a compact source file
    "enum_constant": "constant",
    "static_initializer": "initializer",
    "block": "initializer",
    "class_declaration": "type",
    "interface_declaration": "type",
    "enum_declaration": "type",
    "record_declaration": "type",
    "annotation_type_declaration": "type",
}
_NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


@dataclass(frozen=True, eq=False)
class Declaration:
    """A span of bytes. A type's span is its header alone, and all of a file's imports are one declaration.

    A method inside another method is part of that method.
    """

    key: Key
    node: Node
    source: bytes  # the whole file
    start: int
    end: int

    def __repr__(self) -> str:
        return f"Declaration{self.key}"

    @property
    def kind(self) -> DeclarationKind:
        return self.key[1]

    @property
    def name(self) -> str:
        return self.key[2]

    @property
    def too_deep(self) -> bool:
        """Nothing inside it is listed."""
        return self.key[0].count(".") > MAX_CLASS_NESTING

    @property
    def text(self) -> bytes:
        return self.source[self.start : self.end]

    @property
    def start_line(self) -> int:
        return self.node.start_point[0] + 1

    @property
    def end_line(self) -> int:
        return self.start_line + self.source.count(b"\n", self.start, self.end)

    @cached_property
    def doc_start(self) -> int:
        """Where the comments directly above it begin, or its own start."""
        first = self.node
        while (comment := first.prev_sibling) and comment.is_extra:
            earlier = comment.prev_sibling
            trails_code = earlier is not None and earlier.end_point[0] == comment.start_point[0]
            if trails_code or comment.end_point[0] < first.start_point[0] - 1:
                break
            first = comment
        return first.start_byte

    @cached_property
    def tokens(self) -> list[Token]:
        return tokenize(self.source, self.start, self.end)

    @cached_property
    def words(self) -> tuple[str, ...]:
        return token_texts(self.source, self.start, self.end)

    @property
    def bucket(self) -> Bucket:
        return "small" if len(self.words) <= 50 else "medium" if len(self.words) <= 100 else "large"

    @cached_property
    def skipped(self) -> str | None:
        """Why nothing is suggested for it."""
        if len(self.words) > MAX_TOKENS:
            return f"longer than {MAX_TOKENS:,} tokens"
        if max(accumulate(_NESTING.get(word, 0) for word in self.words), default=0) > MAX_NESTING:
            return f"nested more than {MAX_NESTING} deep"
        return None

    def same_code(self, other: Declaration) -> bool:
        """Whether they differ at most in layout and comments."""
        return self.text == other.text or self.words == other.words


def find_declarations(root: Node, source: bytes) -> list[Declaration]:
    found = []
    if imports := [node for node in root.children if node.type == "import_declaration"]:
        key: Key = ("", "imports", "", "", 0)
        found.append(Declaration(key, imports[0], source, imports[0].start_byte, imports[-1].end_byte))
    seen: Counter[tuple[str, ...]] = Counter()
    bodies = [("", root)]
    for container, body in bodies:
        for node in body.named_children:
            if node.type == "enum_body_declarations":
                bodies.append((container, node))
            elif kind := _KINDS.get(node.type):
                name, end = _name(node, kind), node.end_byte
                inner: Iterable[Node] = ()
                if kind == "type" and (members := node.child_by_field_name("body")):
                    end, inner = members.start_byte + 1, [members]
                elif kind != "method" and source.find(b"{", node.start_byte, end) >= 0:
                    inner = _class_bodies(node)
                identity = (container, kind, name, _parameter_types(node) if kind == "method" else "")
                found.append(Declaration((*identity, seen[identity]), node, source, node.start_byte, end))
                seen[identity] += 1
                if inner and not found[-1].too_deep:
                    bodies += ((f"{container}.{name}", members) for members in inner)
    return sorted(found, key=lambda declaration: declaration.start)


def node_text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _name(node: Node, kind: DeclarationKind) -> str:
    named = node.child_by_field_name("declarator") if kind == "field" else node
    return node_text(named and named.child_by_field_name("name"))


def _parameter_types(method: Node) -> str:
    parameters = method.child_by_field_name("parameters")
    if parameters is None:
        return ""
    types = (
        node_text(p.child_by_field_name("type")) or p.type
        for p in parameters.named_children
        if not p.is_extra
    )
    return ",".join(types)


def _class_bodies(node: Node) -> Iterator[Node]:
    """The outermost anonymous and local classes under a node."""
    pending = [node]
    while pending:
        current = pending.pop()
        if current.type == "class_body":
            yield current
        else:
            pending += reversed(current.named_children)
