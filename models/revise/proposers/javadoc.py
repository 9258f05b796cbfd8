"""The tags of a Javadoc comment."""

import re
from collections.abc import Iterator

from models.java.declarations import Declaration, node_text
from models.java.splice import Splice
from models.revise.proposal import Kind, Proposal, indent_at, insert
from models.revise.site import Site

ADD = Kind("add-tag", "Add `{}`.", r"@[a-z]|since|javadoc")
DROP = Kind("drop-tag", "Remove the `{}` tag.", r"remov|drop|delet|need|no longer|not thrown|author")
STALE = Kind("stale-tag", "There is no parameter `{}`.", r"param|javadoc", harmless=True)
VERSION = Kind("since-version", "New API is marked `@since {}` at present.", r"since|\d\.\d")
_TAG = re.compile(rb"^[ \t]*\*[ \t]*(@\w+)[ \t]*(\S*).*\n(?:[ \t]*\*(?![ \t]*@|/).*\n)*", re.MULTILINE)
SINCE = re.compile(rb"@since (\d+(?:\.\d+)+)")


def propose(site: Site) -> Iterator[Proposal]:
    for node in site.nodes("block_comment"):
        declaration = site.file.declaration_at(node.start_byte)
        for tag in _TAG.finditer(site.file.source, *node.byte_range):
            if site.covers(*tag.span()):
                yield from _tag(site, tag, declaration)
    if site.remark and site.declaration and site.remark.says(r"\bsince\b"):
        for version, detail in _versions(site).items():
            yield Proposal(
                ADD, _with_tag(site, site.declaration, f"@since {version}"), detail, f"@since {version}"
            )


def _tag(site: Site, tag: re.Match[bytes], declaration: Declaration | None) -> Iterator[Proposal]:
    name, argument, removal = tag[1].decode(), tag[2].decode(errors="replace"), [Splice(*tag.span(), "")]
    if site.remark:
        yield Proposal(
            DROP, removal, name if name in ("@param", "@throws", "@since", "@author") else "", name
        )
        if name == "@since":
            for version, detail in _versions(site).items():
                yield Proposal(VERSION, [Splice(*tag.span(2), version)], detail, version)
    parameters = (
        declaration and declaration.kind == "method" and declaration.node.child_by_field_name("parameters")
    )
    if name == "@param" and parameters and argument.isidentifier():
        names = [re.findall(r"[\w$]+", node_text(p))[-1] for p in parameters.named_children if not p.is_extra]
        documented = (
            re.findall(r"@param\s+([\w$]+)", site.text(declaration.doc_start, declaration.start))
            if declaration
            else []
        )
        if argument not in names:
            missing = [name for name in names if name not in documented]
            splices = [Splice(*tag.span(2), missing[0])] if len(missing) == 1 else removal
            yield Proposal(
                STALE, splices if len(missing) < 2 else [], "renamed" if missing else "removed", argument
            )


def _versions(site: Site) -> dict[str, str]:
    """The release that new API belongs to: as the reviewer says, or as the rest of the change does."""
    given = re.findall(r"\d+(?:\.\d+)+", site.remark.text if site.remark else "")
    files = list(site.upload.patch.java.values())[:20]
    written = {
        version.decode()
        for file in files
        for version in set(SINCE.findall(file.after.source)) - set(SINCE.findall(file.before.source))
    }
    return dict.fromkeys(sorted(written)[:2], "of the change") | dict.fromkeys(given[:2], "given")


def _with_tag(site: Site, declaration: Declaration, tag: str) -> list[Splice]:
    indent = indent_at(site, declaration.start)
    doc = site.file.source[declaration.doc_start : declaration.start].rstrip()
    if b"@since" in doc or declaration.kind == "imports":
        return []
    if not (doc.startswith(b"/**") and doc.endswith(b"*/")):
        return [insert(declaration.start, f"/**\n{indent} * {tag}\n{indent} */\n{indent}")]
    text_end, end = declaration.doc_start + len(doc[:-2].rstrip()), declaration.doc_start + len(doc)
    gap = "" if b"* @" in doc else f"\n{indent} *"
    closing = Splice(text_end, end, f"{gap}\n{indent} * {tag}\n{indent} */")
    return [closing] if b"\n" in doc else [insert(declaration.doc_start + 3, f"\n{indent} *"), closing]
