"""The `@since` tag, which names the release that first has a piece of API."""

import re
from collections.abc import Iterator

from models.java.declarations import Declaration
from models.java.scope import access, ancestors, modifiers
from models.java.splice import Splice
from models.revise.proposal import Kind, Proposal, indent_at, insert
from models.revise.site import Site

ADD = Kind("add-since", "This is new API, so mark it `@since {}`.", "since", harmless=True)
UPDATE = Kind("update-since", "The next release is {}.", r"since|\d\.\d|version", harmless=True)
_SINCE = re.compile(rb"@since (\d+(?:\.\d+)+)")
_SNAPSHOT = re.compile(rb"<version>(\d+\.\d+)(\.\d+)?-SNAPSHOT</version>")
_UNWANTED = r"remov|drop|not? need|unne|necessary|internal"
_MOST_FILES = 20
# Merged code leaves room to drop the tag only where the project writes it.
_KEPT, _LEAST_KEPT = "drop-tag:@since", 5


def propose(site: Site) -> Iterator[Proposal]:
    source = site.file.source
    is_unwanted = site.remark and site.remark.says(_UNWANTED) and not site.remark.says(r"\d\.\d")
    for tag in () if is_unwanted else _SINCE.finditer(source):
        declaration = site.file.declaration_at(tag.start()) if site.covers(*tag.span()) else None
        if declaration and (site.remark or _is_new(site, declaration)):
            for version, detail in _versions(site).items():
                yield Proposal(UPDATE, [Splice(*tag.span(1), version)], detail, version)
    if site.remark:
        lacking = [site.declaration] if site.declaration and site.remark.says(r"\bsince\b") else []
    else:
        lacking = list(_new_api(site)) if site.lore.room(_KEPT) >= _LEAST_KEPT else []
    for declaration in lacking:
        if (
            b"@since" not in source[declaration.doc_start : declaration.start]
            and declaration.kind != "imports"
        ):
            for version, detail in _versions(site).items():
                splices = _with_tag(site, declaration, f"@since {version}")
                yield Proposal(
                    ADD, splices, f"{detail} {declaration.kind}", version, source.count(b"@since"), True
                )


def _versions(site: Site) -> dict[str, str]:
    """As Maven has it, as the rest of the change does, and as the reviewer says."""
    found: dict[str, str] = {}
    if site.remark:
        for file in list(site.upload.patch.java.values())[:_MOST_FILES]:
            written = set(_SINCE.findall(file.after.source)) - set(_SINCE.findall(file.before.source))
            found |= dict.fromkeys(map(bytes.decode, sorted(written)[:1]), "written")
    if snapshot := _SNAPSHOT.search(site.read("pom.xml") or b""):
        minor, patch = snapshot[1].decode(), (snapshot[2] or b".0").decode()
        found |= {minor: "built"} if patch == ".0" else {minor + patch: "built as a patch"}
    given = re.findall(r"\d+(?:\.\d+)+", site.remark.text) if site.remark else []
    return found | dict.fromkeys(given[:2], "given")


def _is_new(site: Site, declaration: Declaration) -> bool:
    base = site.change.bases.get(declaration.key)
    return base is None or b"@since" not in base.source[base.doc_start : base.start]


def _new_api(site: Site) -> Iterator[Declaration]:
    """What other packages can see. The members of a new type need no tag of their own."""
    if re.search(r"(?i)internal|impl/|test|/tst/", site.change.path):
        return
    for base, declaration in site.change.changed:
        holders = [n for n in ancestors(declaration.node) if n.type.endswith("_declaration")]
        is_open = all(access(node) in ("public", "protected") for node in holders)
        owner = site.file.declaration_at(holders[1].start_byte) if len(holders) > 1 else None
        in_old_type = owner is None or owner.key in site.change.bases
        if not base and is_open and in_old_type and "@Override" not in modifiers(declaration.node):
            yield declaration


def _with_tag(site: Site, declaration: Declaration, tag: str) -> list[Splice]:
    indent = indent_at(site, declaration.start)
    doc = site.file.source[declaration.doc_start : declaration.start].rstrip()
    if not (doc.startswith(b"/**") and doc.endswith(b"*/")):
        return [insert(declaration.start, f"/**\n{indent} * {tag}\n{indent} */\n{indent}")]
    text_end, end = declaration.doc_start + len(doc[:-2].rstrip()), declaration.doc_start + len(doc)
    gap = "" if b"* @" in doc or doc[:-2].rstrip().endswith(b"*") else f"\n{indent} *"
    closing = Splice(text_end, end, f"{gap}\n{indent} * {tag}\n{indent} */")
    return [closing] if b"\n" in doc else [insert(declaration.doc_start + 3, f"\n{indent} *"), closing]
