"""The words of Java comments and of strings."""

import re
from collections.abc import Iterator

from rapidfuzz import fuzz, process
from rapidfuzz.distance import DamerauLevenshtein

from models.java.splice import Splice
from models.java.tokens import Token
from models.revise.proposal import Kind, Proposal, insert
from models.revise.proposers.quoted import fit_text
from models.revise.site import Site

SUBSTITUTE = Kind("substitute", "Replace {}.", r"s/|->|=>")
REWORD = Kind("reword", "Use the wording that the comment gives.", r"typo|should be|say|word|maybe|mean")
SPELL = Kind("spell", "Write `{}`.", r"typo|spell|should be")
PUNCTUATE = Kind("punctuate", "End the sentence with a full stop.", r"period|full stop|\bdot\b|punct")
CAPITALISE = Kind("capitalise", "Write `{}`.", r"capital|upper|lower|case")
INFLECT = Kind("inflect", "Write `{}`.", r"voice|imperative|person|plural|singular|grammar|tense")
APPEND = Kind("append-comment", "Add the comment `{}`.", r"add|missing|need")
_MOST_INSERTED = 4  # words
_PIECE = re.compile(rb"[\w$\x80-\xff]+|[^\s*/]")
_WORD = re.compile(rb"\d+(?:\.\d+)+|[A-Za-z]{2,}")


def propose(site: Site) -> Iterator[Proposal]:
    if not (remark := site.remark):
        return
    start, end = site.file.span_of_lines(site.lines[0], site.lines[-1])
    for old, new in remark.substitutions:
        found = re.compile(rb"\s+".join(map(re.escape, old.encode().split()))).finditer(
            site.file.source, start, end
        )
        for match in list(found)[:3]:
            eats_space = not new and site.file.source[match.end() : match.end() + 1] == b" "
            splice = Splice(match.start(), match.end() + eats_space, new)
            yield Proposal(
                SUBSTITUTE, [splice], subject=f"`{old}` with `{new}`" if new else f"`{old}` with nothing"
            )
    for marker in re.findall(r"(?m)// ?\S.*?(?=[`\"]|$)", remark.text)[:1]:
        yield Proposal(
            APPEND, [insert(start + len(site.file.source[start:end].rstrip()), f" {marker}")], "", marker
        )
    for node in site.nodes("block_comment", "line_comment", "string_fragment")[:3]:
        span = max(start, node.start_byte), min(end, node.end_byte)
        yield from _words(site, *span, node.type)
        yield from _phrases(site, node.start_byte, node.end_byte)
    if len(site.lines) > 1 and all(site.file.lines(n, n).lstrip().startswith("//") for n in site.lines):
        yield from _phrases(site, start, end)


def _pieces(text: bytes, start: int = 0, end: int | None = None) -> list[Token]:
    found = _PIECE.finditer(text, start, len(text) if end is None else end)
    return [Token(match[0].decode(errors="replace"), *match.span(), "comment") for match in found]


def _words(site: Site, start: int, end: int, where: str) -> Iterator[Proposal]:
    if not (remark := site.remark):
        return
    words = list(_WORD.finditer(site.file.source, start, end))[:40]
    here = {match[0].decode() for match in words}
    said = map(bytes.decode, _WORD.findall(remark.point.encode()))
    offered = [word for word in dict.fromkeys(said) if word not in here]
    for match in words:
        old = match[0].decode()
        is_selected = match.span() == site.selection
        near = process.extract(old, offered, scorer=DamerauLevenshtein.normalized_similarity, limit=2)
        for new, likeness, _ in near:
            if likeness >= (0.3 if is_selected or old[0].isdigit() else 0.7) and (
                new.lower() != old.lower() or len(offered) < 4
            ):
                yield Proposal(
                    SPELL,
                    [Splice(*match.span(), new)],
                    "number" if old[0].isdigit() else where,
                    new,
                    likeness,
                )
        if remark.says(INFLECT.cue) and (is_selected or match is words[0]) and old.isalpha():
            new = old[:-1] if old.endswith("s") else f"{old}s"
            yield Proposal(INFLECT, [Splice(*match.span(), new)], where, new)
        if remark.says(CAPITALISE.cue) and (is_selected or match is words[0]):
            new = old[0].swapcase() + old[1:]
            yield Proposal(CAPITALISE, [Splice(*match.span(), new)], where, new)
    if words and remark.says(PUNCTUATE.cue):
        yield Proposal(PUNCTUATE, [insert(_pieces(site.file.source, start, end)[-1].end, ".")], where)


def _phrases(site: Site, start: int, end: int) -> Iterator[Proposal]:
    first, last = site.file.span_of_lines(max(site.lines[0] - 1, 1), site.lines[-1] + 1)
    near = _pieces(site.file.source, max(start, first), min(end, last))[:60]
    spot_start, spot_end = site.spot
    selected = [piece for piece in near if spot_start < piece.end and piece.start < spot_end]
    for quote, how in list(site.remark.quotes.items())[:6] if site.remark and selected else ():
        quote = " ".join(re.sub(r"(?m)^\s*(/?\*+/?|//)", "", quote).split())
        if not (pieces := _pieces(quote.encode())) or quote.startswith('"'):
            continue
        # A selection often stops short of the sign that the quote starts with, as in `@return`.
        lead = [p for p in near if p.end == selected[0].start and p.text == pieces[0].text]
        yield Proposal(REWORD, fit_text(site, lead + selected, quote, pieces), f"{how} for the spot")
        if site.selection and (selected[0].start, selected[-1].end) != site.selection:
            yield Proposal(REWORD, [Splice(*site.selection, quote)], f"{how} for the letters")
        if site.selection and len(pieces) <= _MOST_INSERTED:
            gap = " " * quote[0].isalnum()
            yield Proposal(REWORD, [insert(selected[-1].end, gap + quote)], "after the spot")
            yield Proposal(REWORD, [insert(selected[0].start, f"{quote} ")], "before the spot")
        sizes = range(max(len(pieces) - 3, 1), len(pieces) + 4)
        spans = [near[at : at + size] for size in sizes for at in range(len(near) - size + 1)]
        texts = [" ".join(piece.text for piece in span) for span in spans]
        best = process.extract(
            " ".join(p.text for p in pieces), texts, scorer=fuzz.ratio, limit=2, score_cutoff=55
        )
        for _, likeness, index in best if best and best[0][1] < 100 else ():
            yield Proposal(REWORD, fit_text(site, spans[index], quote, pieces), how, fit=likeness / 100)
