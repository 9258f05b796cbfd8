"""Eclipse's `//$NON-NLS-n$`, which says that a string is not for translation."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tree_sitter import Node

from models.java.scope import ancestors, modifiers
from models.revise.proposal import Kind, Proposal, insert, remove
from models.revise.site import Site

_CUE = r"nls|externali|locali[sz]|translat"
ADD = Kind("add-nls-marker", "Mark the string as not for translation, like the others here.", _CUE, "", True)
DROP = Kind("drop-nls-marker", "There is no string on this line for the marker.", _CUE, "", True)
_USUAL = 0.3  # of a file's strings
_MARKER = re.compile(rb"// ?\$NON-NLS-(\d+)\$")


def propose(site: Site) -> Iterator[Proposal]:
    source = site.file.source
    share = 2 * source.count(b"$NON-NLS-") / max(source.count(b'"'), 1)
    is_wanted = share >= _USUAL or bool(site.remark and site.remark.says(_CUE))
    if not share and not is_wanted:
        return
    strings = defaultdict(list)
    for node in site.nodes("string_literal"):
        strings[node.end_point[0] + 1].append(node)
    for line in site.lines:
        start, end = site.file.span_of_lines(line, line)
        markers = list(_MARKER.finditer(source, start, end))
        if len(markers) > len(strings[line]):
            yield Proposal(DROP, [remove(site, markers[len(strings[line])].start(), markers[-1].end())])
        elif is_wanted and len(markers) < len(strings[line]) and not _is_exempt(strings[line][0]):
            text = "".join(f" //$NON-NLS-{n + 1}$" for n in range(len(markers), len(strings[line])))
            is_thrown = any(node.type == "throw_statement" for node in ancestors(strings[line][0]))
            at = start + len(source[start:end].rstrip())
            yield Proposal(ADD, [insert(at, text)], "thrown" if is_thrown else "", fit=share)


def _is_exempt(string: Node) -> bool:
    """Annotations need no marker, and a declaration can waive them all."""
    for node in ancestors(string):
        waiver = modifiers(node).get("@SuppressWarnings") if node.type.endswith("_declaration") else None
        if node.type == "annotation" or (waiver and b'"nls"' in (waiver.text or b"")):
            return True
    return False
