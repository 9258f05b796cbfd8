"""One more or one less keyword or annotation on a declaration."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from models.java.declarations import node_text
from models.java.scope import TYPES, is_written, modifiers
from models.java.splice import Splice
from models.revise.proposal import Kind, Proposal, indent_at, insert, remove, replace_node
from models.revise.site import Site

_ACCESS_CUE = r"privat|public|protected|package|visib|expos"
ADD_FINAL = Kind("add-final", "`{}` is never reassigned, so it can be final.", "final", "drop-final", True)
DROP_FINAL = Kind("drop-final", "Drop `final` from `{}`.", "final", "add-final", True)
ADD = Kind("add-modifier", "Make it `{}`.", r"static|final|volatile|synchroni|abstract|constant")
DROP = Kind("drop-modifier", "Drop `{}`.", r"remov|drop|need|necess|redundant|why")
ACCESS = Kind("change-access", "Make it {}.", _ACCESS_CUE)
ANNOTATE = Kind("annotate", "Add `{}`.", r"@|annotat|override|suppress|nullable")
SORT = Kind("sort-modifiers", "Put the modifiers in their usual order.", "order", harmless=True)
IMPLIED = Kind("drop-implied", "`{}` is implied here.", "redundant|interface|impli|" + _ACCESS_CUE, "", True)

_ACCESS = ("public", "protected", "private")
_ORDER = (
    *(*_ACCESS, "abstract", "default", "static", "sealed", "non-sealed", "final"),
    *("transient", "volatile", "synchronized", "native", "strictfp"),
)
_VARIABLES = (
    *("local_variable_declaration", "formal_parameter", "spread_parameter", "catch_formal_parameter"),
    *("enhanced_for_statement", "field_declaration"),
)
_MEMBERS = (
    "field_declaration",
    "constant_declaration",
    "method_declaration",
    "constructor_declaration",
    *TYPES,
)
_ALLOWED = {
    "field_declaration": ("static", "volatile", "transient", "static final"),
    "method_declaration": ("static", "final", "synchronized"),
    "class_declaration": ("static", "final", "abstract", "static final"),
}
_PHRASE = re.compile(r"\b(?:private|protected|public)(?: static| final)+")
_WARNING = re.compile(r"(?i)\b(boxing|unchecked|unused|nls|resource|deprecation|rawtypes|null)\b")
_ANNOTATION = re.compile(r"@[A-Z]\w+(?:\([^()\n]*\))?")


def propose(site: Site) -> Iterator[Proposal]:
    yield from _finals(site)
    for node in site.nodes(*_MEMBERS):
        if _in_view(site, node):
            yield from _tidy(site, node)
            yield from _asked(site, node)
    methods = site.nodes("method_declaration") if site.remark and site.remark.says("suppress") else []
    for node in methods[-1:] + (site.nodes("formal_parameter") if site.remark else []):
        yield from _annotations(site, node)


def _finals(site: Site) -> Iterator[Proposal]:
    """All of a method's parameters change together. A reviewer may also mean just one."""
    groups = [[n for n in p.named_children if n.type in _VARIABLES] for p in site.nodes("formal_parameters")]
    singles = site.nodes(
        *(kind for kind in _VARIABLES if site.remark or not kind.startswith(("form", "spr")))
    )
    for group in [*filter(_has_body, groups), *([node] for node in singles if _in_view(site, node))]:
        detail = group[0].type.replace("spread", "formal")
        finals = [node for node in group if "final" in _keywords(node)]
        if finals and (site.remark or detail != "field_declaration"):
            splices = [_without(site, _keywords(node)["final"]) for node in finals]
            yield Proposal(DROP_FINAL, splices, detail, _names(finals), len(finals))
        if fixed := [node for node in group if node not in finals and _could_be_final(site, node)]:
            yield Proposal(
                ADD_FINAL, [_with(node, "final") for node in fixed], detail, _names(fixed), len(fixed)
            )


def _tidy(site: Site, node: Node) -> Iterator[Proposal]:
    keywords = {word: item for word, item in modifiers(node).items() if word in _ORDER}
    if (ordered := sorted(keywords, key=_ORDER.index)) != list(keywords):
        yield Proposal(SORT, list(map(replace_node, keywords.values(), ordered, strict=True)))
    in_interface = node.parent and node.parent.type == "interface_body"
    implied = {"public", "abstract"} if in_interface and node.type != "class_declaration" else set()
    if node.type in ("constant_declaration", "enum_declaration", "interface_declaration"):
        implied |= {"static", "final"}
    if found := [word for word in keywords if word in implied]:
        yield Proposal(
            IMPLIED, [_without(site, keywords[word]) for word in found], node.type, " ".join(found)
        )


def _asked(site: Site, node: Node) -> Iterator[Proposal]:
    if not (remark := site.remark):
        return
    present = modifiers(node)
    for words in _ALLOWED.get(node.type, ()):
        if not set(words.split()) & set(present) and remark.says(f"{words.replace(' ', '.*')}|constant"):
            yield Proposal(ADD, [_with(node, words)], f"{words} {node.type}", words)
    for word, item in present.items():
        if word not in _ACCESS and (
            remark.says(re.escape(word.lstrip("@"))) or site.spot[0] == item.start_byte
        ):
            yield Proposal(DROP, [_without(site, item)], word if word in _ORDER else "annotation", word)
    access = next((word for word in _ACCESS if word in present), None)
    if remark.says(_ACCESS_CUE) or (access and site.spot[0] == present[access].start_byte):
        if access:
            yield Proposal(
                ACCESS, [_without(site, present[access])], f"{access} to package", "package-private"
            )
        for word in (word for word in _ACCESS if word != access):
            splice = replace_node(present[access], word) if access else _with(node, word)
            yield Proposal(ACCESS, [splice], f"{access or 'package'} to {word}", word)
    for phrase in dict.fromkeys(_PHRASE.findall(remark.text)):
        keywords = [item for word, item in present.items() if word in _ORDER]
        wanted = " ".join(sorted({*phrase.split(), *({"static", "final"} & set(present))}, key=_ORDER.index))
        whole = (
            Splice(keywords[0].start_byte, keywords[-1].end_byte, wanted) if keywords else _with(node, wanted)
        )
        yield Proposal(ADD, [whole], "as quoted", wanted)
    yield from _annotations(site, node)


def _annotations(site: Site, node: Node) -> Iterator[Proposal]:
    text = site.remark.text if site.remark else ""
    named = [f"@{word.title()}" for word in re.findall(r"(?i)\b(override|deprecated|nullable)\b", text)]
    if "suppress" in text.lower():
        named += [f'@SuppressWarnings("{word.lower()}")' for word in _WARNING.findall(text)]
    for annotation in dict.fromkeys(_ANNOTATION.findall(text) + named):
        if annotation.partition("(")[0] not in modifiers(node):
            gap = " " if node.type == "formal_parameter" else f"\n{indent_at(site, node.start_byte)}"
            yield Proposal(ANNOTATE, [insert(node.start_byte, annotation + gap)], node.type, annotation)


def _in_view(site: Site, node: Node) -> bool:
    body = node.child_by_field_name("body")
    return site.covers(node.start_byte, body.start_byte if body else node.end_byte)


def _has_body(parameters: list[Node]) -> bool:
    method = parameters[0].parent.parent if parameters and parameters[0].parent else None
    is_method = method is not None and method.type in ("method_declaration", "constructor_declaration")
    return is_method and method is not None and method.child_by_field_name("body") is not None


def _keywords(node: Node) -> dict[str, Node]:
    if node.type != "enhanced_for_statement":
        return modifiers(node)
    return {node_text(item): item for n in node.children if n.type == "modifiers" for item in n.children}


def _declared(node: Node) -> list[Node]:
    owners = [child for child in node.named_children if child.type == "variable_declarator"] or [node]
    return [name for owner in owners for name in owner.children_by_field_name("name")]


def _names(nodes: list[Node]) -> str:
    return "`, `".join(node_text(name) for node in nodes for name in _declared(node))


def _could_be_final(site: Site, node: Node) -> bool:
    """A field may be set by a constructor. Whether every path sets it is checked with the other faults."""
    is_field = node.type == "field_declaration"
    if is_field and ("volatile" in modifiers(node) or not (site.remark or "private" in modifiers(node))):
        return False
    for declared in _declared(node):
        name = site.name(declared)
        definition = name.resolve(declared)
        written = definition is None or any(map(is_written, name.references(definition)))
        is_blank = declared.next_sibling is None and node.type.endswith("_declaration")
        if written != (is_field and is_blank):
            return False
    return True


def _with(node: Node, words: str) -> Splice:
    rank = _ORDER.index(words.split()[0])
    later = (item for word, item in _keywords(node).items() if word in _ORDER and _ORDER.index(word) > rank)
    rest = (child for child in node.named_children if child.type != "modifiers" and not child.is_extra)
    keyword = (child for child in node.children if child.type in ("class", "interface", "enum", "record"))
    return insert((next(later, None) or next(keyword, None) or next(rest)).start_byte, f"{words} ")


def _without(site: Site, item: Node) -> Splice:
    return remove(site, item.start_byte, item.end_byte)
