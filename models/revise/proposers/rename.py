"""A new name for a variable, method or type, at its definition and at every use."""

import re
from collections.abc import Iterator

from models.java.scope import Definition, Name
from models.java.splice import Splice
from models.java.tokens import KEYWORDS
from models.revise.proposal import Kind, Proposal, replace_node
from models.revise.site import Site

RENAME = Kind("rename", "Rename `{}` everywhere.", r"name|naming|call (it|this)|s/|->|typo|case")
_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_MOST_OLD, _MOST_NEW = 3, 5


def propose(site: Site) -> Iterator[Proposal]:
    if not site.remark:
        return
    for name, definition in _renamable(site):
        for new, detail in dict(_new_names(site, name.text)).items():
            if new != name.text and new.isidentifier() and new not in KEYWORDS:
                splices = [
                    replace_node(node, new) for node in (definition.name, *name.references(definition))
                ]
                subject, is_here = f"{name.text}` to `{new}", site.covers(*definition.name.byte_range)
                yield Proposal(
                    RENAME, splices + _in_javadoc(site, name, definition, new), detail, subject, is_here
                )


def _renamable(site: Site) -> list[tuple[Name, Definition]]:
    """Those selected come first, then those that the comment names, then those defined on its lines."""
    start, end = site.selection or (0, 0)
    ranked: dict[tuple[Name, Definition], tuple[bool, ...]] = {}
    for token in site.tokens[:60]:
        if not token.is_name:
            continue
        name = site.name(token.text)
        node = next((node for node in name.nodes if node.start_byte == token.start), None)
        if node and (definition := name.resolve(node)) and definition.owner.type != "import_declaration":
            is_named = bool(site.remark and token.text in site.remark.words)
            if any(rank := (start < token.end and token.start < end, is_named, definition.name == node)):
                ranked.setdefault((name, definition), rank)
    return sorted(ranked, key=ranked.__getitem__, reverse=True)[:_MOST_OLD]


def _new_names(site: Site, old: str) -> Iterator[tuple[str, str]]:
    if not (remark := site.remark):
        return
    parts = _PARTS.findall(old)
    for word in [word for word in remark.names if word != old][:_MOST_NEW]:
        if old.isupper() == word.isupper() or len(word) > 1:
            yield word, "named" if old[0].isupper() == word[0].isupper() else "named in another case"
        if site.selection and (selected := site.text(*site.selection)) in old and selected != old:
            yield old.replace(selected, word), "part"
    for before, after in remark.substitutions:
        yield re.sub(re.escape(before), lambda _, new=after: new, old), "substituted"  # type: ignore[misc]
    if remark.says(r"upper|capital|constant|caps|convention"):
        yield "_".join(parts).upper(), "constant case"
    if remark.says(r"camel|lower|underscore|convention|capital|case") and parts:
        yield parts[0].lower() + "".join(map(str.title, parts[1:])), "camel case"


def _in_javadoc(site: Site, name: Name, definition: Definition, new: str) -> list[Splice]:
    declaration = site.file.declaration_at(definition.name.start_byte)
    start, end = (declaration.doc_start, declaration.start) if declaration else (0, 0)
    source = site.file.source
    return [
        Splice(at, at + len(name.text.encode()), new)
        for at in name.in_comments
        if (source.endswith(b"#", 0, at) if definition.is_member else start <= at < end)
        and source.endswith((b"#", b"@param ", b"@code "), 0, at)
    ]
