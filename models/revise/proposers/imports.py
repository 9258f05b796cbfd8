"""Imports that are unused, needless or out of order."""

import re
from collections.abc import Iterator

from models.java.scope import find_word
from models.java.splice import Splice
from models.revise.proposal import Kind, Proposal, remove
from models.revise.site import Site

_CUE = r"unused|not used|never|remov|needed|import"
UNUSED = Kind("unused-import", "Nothing in this file uses `{}`.", _CUE, harmless=True)
NEEDLESS = Kind("needless-import", "`{}` is in scope without this import.", _CUE + "|dup", harmless=True)
ORDER = Kind("sort-imports", "Sort these imports.", "order|sort", harmless=True)
_IMPORT = re.compile(rb"^import\s+(?:static\s+)?([\w.]+)\.(\w+)\s*;", re.MULTILINE)
_GROUP = re.compile(rb"(?:^import [\w.]+;\r?\n)+|(?:^import static [\w.]+;\r?\n)+", re.MULTILINE)
_PACKAGE = re.compile(rb"^package\s+([\w.]+)", re.MULTILINE)


def propose(site: Site) -> Iterator[Proposal]:
    if site.nodes("import_declaration"):
        yield from _unsorted(site)
    elif site.remark:
        return
    source, base = site.file.source, site.change.before.source
    packages, seen = (b"java.lang", *_PACKAGE.findall(source)), set()
    unused = []
    for match in _IMPORT.finditer(source):
        name, is_covered = match[2].decode(), site.covers(*match.span())
        if not _is_used(source, name, match.end()):
            unused.append(match)
            # Also one whose last use the change took away.
            if is_covered or (not site.remark and _is_used(base, name, base.find(match[0]) + len(match[0]))):
                detail = "added" if is_covered else "orphaned"
                yield Proposal(UNUSED, [remove(site, *match.span())], detail, name, caused=True)
        elif is_covered and (match[1] in packages or match[0] in seen):
            yield Proposal(NEEDLESS, [remove(site, *match.span())], "", name)
        seen.add(match[0])
    if site.remark and len(unused) > 1 and any(site.covers(*match.span()) for match in unused):
        names = "`, `".join(match[2].decode() for match in unused)
        yield Proposal(UNUSED, _without(site, unused), "all", names)


def _without(site: Site, imports: list[re.Match[bytes]]) -> list[Splice]:
    """Neighbours go as one, or both would take the blank line between them along."""
    spans: list[list[int]] = []
    for match in imports:
        if spans and site.file.source[spans[-1][1] : match.start()].isspace():
            spans[-1][1] = match.end()
        else:
            spans.append([*match.span()])
    return [remove(site, *span) for span in spans]


def _is_used(source: bytes, name: str, start: int) -> bool:
    return next(find_word(source, name, start), None) is not None


def _unsorted(site: Site) -> Iterator[Proposal]:
    """Only in a file whose imports were in order before the change."""
    earlier = [_lines(group) for group in _GROUP.findall(site.change.before.source)]
    if site.remark or (sum(map(len, earlier)) > 3 and all(lines == sorted(lines) for lines in earlier)):
        for group in _GROUP.finditer(site.file.source):
            lines = _lines(group[0])
            if moved := [
                n for n, (old, new) in enumerate(zip(lines, sorted(lines), strict=True)) if old != new
            ]:
                top = site.file.line_of(group.start())
                text = "".join(f"{line};\n" for line in sorted(lines)[moved[0] : moved[-1] + 1])
                yield Proposal(
                    ORDER, [Splice(*site.file.span_of_lines(top + moved[0], top + moved[-1]), text)]
                )


def _lines(group: bytes) -> list[str]:
    return [line.removesuffix(";") for line in group.decode().splitlines()]
