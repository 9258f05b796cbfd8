"""The fine-grained kinds of edit between two versions of a file, after ChangeDistiller's taxonomy."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Indel, LCSseq
from tree_sitter import Node

from models.java.change import JavaChange
from models.java.declarations import Declaration, node_text

CHANGE_TYPES = tuple(
    """class_added class_removed class_renamed parent_class_changed parent_interface_changed
    method_added method_removed method_renamed return_type_changed throws_changed
    parameter_inserted parameter_deleted parameter_renamed parameter_type_changed parameters_reordered
    field_added field_removed field_renamed field_type_changed field_value_changed
    access_widened access_narrowed final_added final_removed annotations_changed imports_changed
    statement_inserted statement_deleted statement_updated statement_moved statement_reparented
    condition_changed else_inserted else_deleted comment_inserted comment_deleted comment_updated
    doc_inserted doc_deleted doc_updated""".split()  # noqa: SIM905
)

_MAX_COMPARISONS = 10_000
_LIKE = 0.6  # of characters, for one statement to be an update of another
_NOUNS = {"type": "class", "method": "method", "field": "field", "constant": "field"}
_PARTS = {
    "class": {"superclass": "parent_class_changed", "interfaces": "parent_interface_changed"},
    "method": {"type": "return_type_changed"},
    "field": {"type": "field_type_changed"},
}
_ACCESS = {"private": -1, "protected": 1, "public": 2}
_BLOCKS = {"block", "constructor_body", "switch_block", "switch_block_statement_group", "switch_rule"}
_BRANCHES = {
    *("if_statement", "for_statement", "enhanced_for_statement", "while_statement", "do_statement"),
    *("switch_expression", "try_statement", "try_with_resources_statement", "synchronized_statement"),
    *("catch_clause", "finally_clause"),
}


class _Statement(NamedTuple):
    sort: str  # "statement", "condition", "else" or "comment"
    text: bytes  # less the statements inside it
    parent: str


def change_types(file: JavaChange) -> Counter[str]:
    """The statements of a new or removed declaration are not counted: it is one change."""
    if file.old_blob == file.new_blob or file.problem:
        return Counter()
    kept = {before.key for before in file.bases.values()}
    gone = (d for key, d in file.before.declarations.items() if key not in kept)
    found = Counter(f"{_NOUNS[d.kind]}_removed" for d in gone if d.kind in _NOUNS)
    for key, after in file.after.declarations.items():
        if before := file.bases.get(key):
            found.update(_differences(before, after))
        elif after.kind in _NOUNS:
            found[f"{_NOUNS[after.kind]}_added"] += 1
    return found


def _differences(before: Declaration, after: Declaration) -> Iterator[str]:
    if (old_doc := _doc(before)) != (new_doc := _doc(after)):
        yield "doc_inserted" if not old_doc else "doc_updated" if new_doc else "doc_deleted"
    if before.text == after.text:
        return
    old, new = before.node, after.node
    if after.kind == "imports":
        yield "imports_changed"
    if noun := _NOUNS.get(after.kind):
        if before.name != after.name:
            yield f"{noun}_renamed"
        yield from (kind for field, kind in _PARTS[noun].items() if _field(old, field) != _field(new, field))
        yield from _modifier_changes(_child_words(old, "modifiers"), _child_words(new, "modifiers"))
    if after.kind == "field" and _field(old, "declarator", "value") != _field(new, "declarator", "value"):
        yield "field_value_changed"
    if after.kind == "type" and _child_words(old, "extends_interfaces") != _child_words(
        new, "extends_interfaces"
    ):
        yield "parent_interface_changed"
    if after.kind == "method":
        if _child_words(old, "throws") != _child_words(new, "throws"):
            yield "throws_changed"
        yield from _parameter_changes(_parameters(old), _parameters(new))
    if after.kind in ("method", "initializer"):
        yield from _statement_changes(_statements(old), _statements(new))


def _doc(declaration: Declaration) -> bytes:
    """The block comment just above, found in the bytes: walking a node's siblings is slow."""
    source, start = declaration.source, declaration.start
    if not source[max(0, start - 80) : start].rstrip().endswith(b"*/"):
        return b""
    return source[source.rfind(b"/*", 0, start) : start].rstrip()


def _field(node: Node | None, *path: str) -> str:
    for name in path:
        node = node and node.child_by_field_name(name)
    return "".join(node_text(node).split())


def _child_words(node: Node, child_type: str) -> set[str]:
    return {node_text(part) for child in node.children if child.type == child_type for part in child.children}


def _modifier_changes(old: set[str], new: set[str]) -> Iterator[str]:
    if widened := sum(_ACCESS.get(word, 0) for word in new) - sum(_ACCESS.get(word, 0) for word in old):
        yield "access_widened" if widened > 0 else "access_narrowed"
    if "final" in old ^ new:
        yield "final_added" if "final" in new else "final_removed"
    if any(word.startswith("@") for word in old ^ new):
        yield "annotations_changed"


def _parameters(method: Node) -> list[tuple[str, str]]:
    """The type and name of each."""
    listed = method.child_by_field_name("parameters")
    parameters = [p for p in listed.named_children if not p.is_extra] if listed else []
    return [(_field(p, "type"), _field(p, "name") or node_text(p)) for p in parameters]


def _parameter_changes(old: list[tuple[str, str]], new: list[tuple[str, str]]) -> Iterator[str]:
    if [p for p in old if p in new] != [p for p in new if p in old]:
        yield "parameters_reordered"
    gone = [p for p in old if p not in new]
    for kind, name in (p for p in new if p not in old):
        if former := next((p for p in gone if p[1] == name or p[0] == kind), None):
            gone.remove(former)
            yield "parameter_type_changed" if former[1] == name else "parameter_renamed"
        else:
            yield "parameter_inserted"
    yield from ["parameter_deleted"] * len(gone)


def _statements(declaration: Node) -> list[_Statement]:
    """In the order of the source."""
    found = []
    pending = [(node, "") for node in declaration.named_children if node.type in _BLOCKS]
    while pending:
        node, parent = pending.pop()
        inner: list[Node] = []
        if node.type in _BLOCKS:
            inner = node.named_children
        elif node.type in _BRANCHES:
            bodies = {node.child_by_field_name(name) for name in ("body", "consequence", "alternative")}
            inner = [c for c in node.children if c in bodies or c.type in _BLOCKS or c.type in _BRANCHES]
            found.append(
                _Statement("condition", _squeezed(c for c in node.children if c not in inner), parent)
            )
            if node.child_by_field_name("alternative"):
                found.append(_Statement("else", b"else", node.type))
            parent += f"/{node.type}"
        else:
            found.append(_Statement("comment" if node.is_extra else "statement", _squeezed([node]), parent))
        pending += ((child, parent) for child in reversed(inner))
    return found


def _squeezed(nodes: Iterable[Node]) -> bytes:
    return b"".join(word for node in nodes if node.type != "else" for word in (node.text or b"").split())


def _statement_changes(old: list[_Statement], new: list[_Statement]) -> Iterator[str]:
    edits = LCSseq.editops(old, new)
    gone = [old[edit.src_pos] for edit in edits if edit.tag == "delete"]
    come = [new[edit.dest_pos] for edit in edits if edit.tag == "insert"]
    comparable = len(gone) * len(come) <= _MAX_COMPARISONS
    for statement in come:
        peers = {i: s.text for i, s in enumerate(gone) if s.sort == statement.sort} if comparable else {}
        match = process.extractOne(
            statement.text, peers, scorer=Indel.normalized_similarity, score_cutoff=_LIKE
        )
        if match is None:
            yield f"{_noun(statement)}_inserted"
        elif (former := gone.pop(match[2])).text != statement.text:
            yield "condition_changed" if statement.sort == "condition" else f"{statement.sort}_updated"
        elif _noun(statement) == "statement":
            yield "statement_moved" if former.parent == statement.parent else "statement_reparented"
    yield from (f"{_noun(statement)}_deleted" for statement in gone)


def _noun(statement: _Statement) -> str:
    return "statement" if statement.sort == "condition" else statement.sort
