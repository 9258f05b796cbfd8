"""Javadoc tags that no longer fit their method, and the year in the header of a new file."""

import re
import time
from collections.abc import Iterator

from models.java.declarations import Declaration, node_text
from models.java.splice import Splice
from models.revise.proposal import Kind, Proposal
from models.revise.site import Site

DROP = Kind(
    "drop-tag", "Remove the `{}` tag.", r"remov|drop|delet|need|no longer|not thrown|author", "add-tag"
)
STALE = Kind("stale-tag", "This tag no longer fits the method: {}.", r"param|javadoc|throw|return", "", True)
YEAR = Kind("header-year", "This file is new in {}.", r"year|20\d\d|copyright", harmless=True)
_TAG = re.compile(rb"^[ \t]*\*[ \t]*(@\w+)[ \t]*(\S*).*\n(?:[ \t]*\*(?![ \t]*@|/).*\n)*", re.MULTILINE)
_YEAR = re.compile(rb"(?i)copyright\D{1,8}(20\d\d)(?![-,\d] ?\d)")
_COMMON_TAGS = ("@param", "@throws", "@return", "@since", "@author")


def propose(site: Site) -> Iterator[Proposal]:
    for node in site.nodes("block_comment"):
        for tag in _TAG.finditer(site.file.source, *node.byte_range):
            if not site.covers(*tag.span()):
                continue
            name = tag[1].decode()
            if site.remark or name == "@since":
                yield Proposal(DROP, [Splice(*tag.span(), "")], name if name in _COMMON_TAGS else "", name)
            if (method := site.file.declaration_at(node.start_byte)) and method.kind == "method":
                yield from _stale(site, tag, method)
    if (
        not site.change.old_blob
        and (year := _YEAR.search(site.file.source, 0, 500))
        and site.covers(*year.span())
    ):
        now = time.gmtime(site.upload.created).tm_year
        if int(year[1]) == now - 1 or (
            site.remark and site.remark.says("year")
        ):  # An older year came along with older code.
            yield Proposal(YEAR, [Splice(*year.span(1), str(now))], "", str(now))


def _stale(site: Site, tag: re.Match[bytes], method: Declaration) -> Iterator[Proposal]:
    name, argument, removal = tag[1].decode(), tag[2].decode(errors="replace"), [Splice(*tag.span(), "")]
    parameters = method.node.child_by_field_name("parameters")
    if name == "@return" and node_text(method.node.child_by_field_name("type")) == "void":
        yield Proposal(STALE, removal, name, "it returns nothing")
    elif name == "@throws" and argument.endswith("IOException") and "throws" not in method.words:
        if not argument.endswith("UncheckedIOException"):
            yield Proposal(STALE, removal, name, f"it does not throw `{argument}`")
    elif name == "@param" and parameters and argument.isidentifier():
        names = [re.findall(r"[\w$]+", node_text(p))[-1] for p in parameters.named_children if not p.is_extra]
        documented = re.findall(r"@param\s+([\w$]+)", site.text(method.doc_start, method.start))
        missing = [name for name in names if name not in documented]
        if argument not in names and len(missing) == 1:
            yield Proposal(
                STALE, [Splice(*tag.span(2), missing[0])], "renamed", f"its parameter is `{missing[0]}`"
            )
        elif argument not in names and not missing:
            yield Proposal(STALE, removal, name, f"it has no parameter `{argument}`")
