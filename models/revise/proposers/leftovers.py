"""What debugging and an IDE's templates leave behind."""

import re
from collections.abc import Iterator

from models.revise.proposal import Kind, Proposal, remove
from models.revise.site import Site

_CUE = r"remov|debug|left ?over|delet|commented|dead|todo|print"
PRINT = Kind("debug-print", "This looks like a leftover from debugging.", _CUE)
COMMENT = Kind("leftover-comment", "Remove this {}.", _CUE, harmless=True)
_PRINT = re.compile(rb"System\.(out|err)\.print")
_RUN = re.compile(rb"(?:^[ \t]*//.*\n)+", re.MULTILINE)
_CODE = re.compile(
    rb"(?m)^\s*//\s*(?:[\w.]+\(.*\);|[\w.<>, ]+ = .*;|(?:if|for) ?\(.*\{|import [\w. ]+;|return \S*;)\s*$"
)
_PROSE = re.compile(rb"(?m)^\s*//\s*\w+ [a-z]+ [a-z]+ [a-z]+|^\s*//.*:\s*$|FIXME|TODO")
_TEMPLATE = re.compile(rb"\s*//\s*TODO Auto-generated[\w ]*\s*")


def propose(site: Site) -> Iterator[Proposal]:
    source = site.file.source
    if not _PRINT.search(site.change.before.source) and b" main(" not in source:
        for node in site.nodes("expression_statement") if _PRINT.search(source) else ():
            if _PRINT.match(source, node.start_byte) and node.parent and node.parent.type == "block":
                yield Proposal(PRINT, [remove(site, *node.byte_range)])
    for run in _RUN.finditer(source) if site.nodes("line_comment") else ():
        if not site.covers(*run.span()):
            continue
        if _TEMPLATE.fullmatch(run[0]):
            yield Proposal(COMMENT, [remove(site, *run.span())], "template", "note that the IDE generated")
        elif _CODE.search(run[0]) and not _PROSE.search(run[0]):
            yield Proposal(COMMENT, [remove(site, *run.span())], "code", "commented-out code")
