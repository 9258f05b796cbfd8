"""Mistakes that the grammar lets through and the compiler would not, as far as one file shows them."""

from collections import Counter
from collections.abc import Iterable, Iterator

from tree_sitter import Node, Query, QueryCursor

from models.java.declarations import Declaration, node_text
from models.java.file import JavaFile
from models.java.scope import Name, ancestors, is_written, modifiers
from models.java.syntax import JAVA

_EXITS = frozenset(f"{word}_statement" for word in ("return", "throw", "break", "continue", "yield"))
_EFFECTS = frozenset(
    {"method_invocation", "assignment_expression", "update_expression", "object_creation_expression"}
)
_FUNCTIONS = ("method_declaration", "constructor_declaration", "lambda_expression")
_ACCESS = {"public", "protected", "private"}
_OF_MEMBERS = _ACCESS | {"static", "volatile", "transient"}


def faults(file: JavaFile, declarations: Iterable[Declaration]) -> Counter[str]:
    """Some are false alarms, so compare the counts before and after an edit."""
    return Counter(fault for d in declarations for fault in _of_declaration(file, d))


def _of_declaration(file: JavaFile, declaration: Declaration) -> Iterator[str]:
    node = declaration.node
    present = modifiers(node)
    if (
        len(_ACCESS & set(present)) > 1
        or {"final", "abstract"} <= set(present)
        or {"final", "volatile"} <= set(present)
    ):
        yield "its modifiers contradict each other"
    if declaration.kind == "type":
        if not declaration.key[0] and {"static", "private", "protected"} & set(present):
            yield "a top-level type cannot have that modifier"
        if "static" in present and declaration.key[0]:
            yield from _instance_uses(file, node)
    elif declaration.kind != "imports":
        body, returned = node.child_by_field_name("body"), node.child_by_field_name("type")
        if body and returned and returned.type != "void_type" and _falls_through(body):
            yield "a `return` is missing"
        if "static" in present:
            yield from _instance_uses(file, node)
        yield from _of_statements(file, node)


def _captures(node: Node, name: str) -> list[Node]:
    return QueryCursor(_QUERIES[name]).captures(node).get("it", [])


_QUERIES = {
    name: Query(JAVA, f"{pattern} @it")
    for name, pattern in {
        "names": "[(identifier) (this)]",
        "statements": "[(expression_statement) (return_statement) (throw_statement) (break_statement)"
        " (continue_statement) (try_statement) (variable_declarator) (formal_parameter) (modifiers)]",
    }.items()
}


def _of_statements(file: JavaFile, root: Node) -> Iterator[str]:
    for node in _captures(root, "statements"):
        holder = node.parent or node
        if node.type == "expression_statement":
            if node.children[0].type not in _EFFECTS and holder.type != "switch_rule":
                yield "an expression is no statement"
        elif node.type in _EXITS:
            following = (
                n for n in holder.named_children if n.start_byte > node.start_byte and not n.is_extra
            )
            if holder.type == "block" and next(following, None):
                yield "a statement is unreachable"
        elif node.type == "try_statement":
            if node.named_child_count < 2:
                yield "a `try` has nothing after it"
        elif node.type == "modifiers":
            if len({item.text for item in node.children}) < node.child_count:
                yield "a modifier is repeated"
            if holder.parent and holder.parent.type == "block":
                yield from (
                    "a local cannot have that modifier" for word in modifiers(holder) if word in _OF_MEMBERS
                )
        elif declared := node.child_by_field_name("name"):
            owner = holder if node.type == "variable_declarator" else node
            yield from _of_variable(file, declared, owner, None if owner == root else root)


def _of_variable(file: JavaFile, declared: Node, owner: Node, scope: Node | None) -> Iterator[str]:
    is_blank = declared.next_sibling is None and owner.type.endswith("_declaration")
    is_final = "final" in modifiers(owner)
    if not is_final and not (is_blank and owner.type == "local_variable_declaration"):
        return
    name = Name(file, node_text(declared), scope)
    definition = name.resolve(declared)
    uses = name.references(definition) if definition else []
    writes = list(filter(is_written, uses))
    if is_blank and not is_final:
        if uses and not is_written(uses[0]):
            yield "a variable is read before it is set"
    elif not is_blank:
        yield from ("a final variable is assigned" for _ in writes)
    elif owner.type == "field_declaration":
        setters = {next((a for a in ancestors(use) if a.type in _FUNCTIONS), None) for use in writes}
        members = owner.parent.named_children if owner.parent else []
        constructors = {
            m for m in members if m.type == "constructor_declaration" and b"this(" not in (m.text or b"")
        }
        if setters != constructors or not setters or "static" in modifiers(owner):
            yield "a final field is not set by each constructor alone"
    elif len(writes) > 1:
        yield "a final variable may be assigned twice"


def _instance_uses(file: JavaFile, root: Node) -> Iterator[str]:
    used = _captures(root, "names")
    if root.type != "class_declaration" and any(node.type == "this" for node in used):
        yield "static code uses `this`"
    members = (d for d in file.declarations.values() if d.kind in ("field", "method"))
    spelt = {word for d in members for word in (d.words if d.kind == "field" else (d.name,))}
    for text in spelt.intersection(map(node_text, used)):
        name = Name(file, text)
        for node, _ in name.uses:
            if root.start_byte <= node.start_byte < root.end_byte and (found := name.resolve(node)):
                is_outside = not root.start_byte <= found.name.start_byte < root.end_byte
                is_own = found.owner.type in ("field_declaration", "method_declaration")
                if is_outside and is_own and "static" not in modifiers(found.owner):
                    yield "static code uses an instance member"


def _falls_through(body: Node) -> bool:
    """Loops and switches are taken to."""
    endings: list[Node | None] = [body]
    for last in endings:
        parts = [part for part in last.named_children if not part.is_extra] if last else []
        match last and last.type:
            case "block" | "synchronized_statement" | "catch_clause" if parts:
                endings.append(parts[-1])
            case "if_statement" if last:
                endings += map(last.child_by_field_name, ("consequence", "alternative"))
            case "try_statement" | "try_with_resources_statement":
                endings += (part for part in parts if part.type in ("block", "catch_clause"))
            case kind if kind not in _EXITS:
                return True
    return False
