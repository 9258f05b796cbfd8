"""The code that a comment quotes, fitted to the spans that it most resembles."""

import re
from collections.abc import Iterator
from itertools import accumulate

from rapidfuzz import fuzz, process

from models.java.splice import Splice
from models.java.tokens import Token, tokenize
from models.revise.edit import differences
from models.revise.proposal import Kind, Proposal, indent_at, indented, insert
from models.revise.site import Site

_CUE = r"\buse\b|instead|should be|just|how about|what about|maybe|simpl|replace|prefer"
_WHY = "Use the code that the comment gives."
REPLACE = Kind("quote", _WHY, _CUE)
SELECTED = Kind("quote-selection", _WHY, _CUE)
CALL = Kind("quote-call", "Call `{}`.", _CUE)
INSERT = Kind("quote-insert", "Add the code that the comment gives.", r"add|missing|also|need|before|after")
_DEPTH = {"(": 1, ")": -1, "[": 100, "]": -100, "{": 10_000, "}": -10_000}
_CONTINUING = (".", ",", "||", "&&", "+", "throws", "extends", "implements")
_MOST_QUOTES, _MOST_TOKENS, _MOST_FITS = 8, 48, 3
_PROSE = re.compile(
    r"(?<![\w.])(?!(?:new|return|throw|final|static|private|public|protected) )[a-z]+ [a-z]+ [a-z]+"
)


def propose(site: Site) -> Iterator[Proposal]:
    if not site.remark:
        return
    quotes = [(quote, how) for quote, how in site.remark.quotes.items() if _is_code(quote)][:_MOST_QUOTES]
    for quote, how in quotes:
        if not (tokens := tokenize(quote.encode())):
            continue
        for span, likeness in _likeliest_spans(site, quote, tokens):
            yield Proposal(REPLACE, fit_text(site, span, quote, tokens), how, fit=likeness)
        selected = [t for t in site.tokens_in(*site.spot) if t.kind != "comment"] if site.selection else []
        if selected and _balance(selected) == _balance(tokens):
            yield Proposal(SELECTED, fit_text(site, selected, quote, tokens), how)
        yield from _expressions(site, quote, tokens, how)
        yield from _insertions(site, quote, tokens, how)


def fit_text(site: Site, span: list[Token], quote: str, tokens: list[Token]) -> list[Splice]:
    """Replaces only the tokens that differ, so that line breaks stay. `...` keeps what is there."""
    words, text = [token.text for token in tokens], quote.encode()
    if "\n" in quote.strip() and "..." not in words:
        return [Splice(span[0].start, span[-1].end, indented(site, quote, span[0].start))]
    splices = []
    for first, last, new_first, new_last in differences([token.text for token in span], words):
        if words[new_first:new_last] in (["..."], [".", "."], [".", ".", "."]):
            continue
        if (
            first < last
            and new_first < new_last
            and _spacing(span, first, last) == _spacing(tokens, new_first, new_last)
        ):
            (start, end), (at, until) = _inner(span, first, last), _inner(tokens, new_first, new_last)
        else:
            (start, end), (at, until) = _outer(span, first, last), _outer(tokens, new_first, new_last)
        new = text[at:until].decode(errors="replace")
        splices.append(Splice(start, end, re.sub(r"\n\s*", f"\n{indent_at(site, start)}", new)))
    return splices


def _inner(tokens: list[Token], first: int, last: int) -> tuple[int, int]:
    return tokens[first].start, tokens[last - 1].end


def _outer(tokens: list[Token], first: int, last: int) -> tuple[int, int]:
    """With the white space on both sides."""
    return tokens[first - 1].end if first else tokens[0].start, tokens[last].start if last < len(
        tokens
    ) else tokens[-1].end


def _spacing(tokens: list[Token], first: int, last: int) -> tuple[bool, bool]:
    inner, outer = _inner(tokens, first, last), _outer(tokens, first, last)
    return inner[0] > outer[0], inner[1] < outer[1]


def _is_code(quote: str) -> bool:
    return not _PROSE.search(re.sub(r'"[^"\n]*"|//.*', "", quote))


def _balance(tokens: list[Token]) -> int:
    return sum(_DEPTH.get(token.text, 0) for token in tokens)


def _likeliest_spans(site: Site, quote: str, tokens: list[Token]) -> Iterator[tuple[list[Token], float]]:
    """Spans that open and close the same brackets as the quote, and begin and end as it does."""
    is_long = "\n" in quote.strip()
    reach = quote.count("\n") + 8 if is_long else 2 if len(tokens) > 3 else 0
    lines = site.file.span_of_lines(max(site.lines[0] - reach, 1), site.lines[-1] + reach)
    near = [token for token in site.tokens_in(*lines) if token.kind != "comment"][
        : _MOST_TOKENS * (reach + 1)
    ]
    depths = [0, *accumulate(_DEPTH.get(token.text, 0) for token in near)]
    offsets = [0, *accumulate(len(token.text) for token in near)]
    text, balance, head, tail = "".join(token.text for token in near), _balance(tokens), tokens[0], tokens[-1]
    starts = [i for i, token in enumerate(near) if _could_start(near, i, head, is_long)]
    ends = [i + 1 for i, token in enumerate(near) if _could_end(token, tail)]
    spans = [
        (first, last)
        for first in starts
        for last in ends
        if 0 < last - first <= 3 * len(tokens) + 8
        and depths[last] - depths[first] == balance
        and (balance or min(depths[first:last]) >= depths[first])
    ]
    texts = [text[offsets[first] : offsets[last]] for first, last in spans]
    best = process.extract("".join(t.text for t in tokens), texts, scorer=fuzz.ratio, limit=_MOST_FITS)
    if best and best[0][1] < 100:  # Otherwise the reviewer quotes what is there.
        for _, likeness, index in best:
            if likeness >= 30:
                yield near[slice(*spans[index])], likeness / 100


def _could_start(near: list[Token], index: int, head: Token, is_long: bool) -> bool:
    if near[index].text == head.text:
        return True
    if is_long and index and near[index - 1].text not in (";", "{", "}"):
        return False
    return head.text != "." and (near[index].kind != "symbol" or near[index].text in "!(@")


def _could_end(token: Token, tail: Token) -> bool:
    if tail.text in (";", "}"):
        return token.text in (";", "}")
    return token.text == tail.text or (tail.text != "{" and (token.kind != "symbol" or token.text in ")]>"))


def _expressions(site: Site, quote: str, tokens: list[Token], how: str) -> Iterator[Proposal]:
    """A quote may share no text with what it replaces, or name a method and leave out its arguments."""
    if _balance(tokens) or "\n" in quote:
        return
    start, end = site.spot
    nodes = site.nodes(
        "method_invocation", "object_creation_expression", "binary_expression", "string_literal"
    )
    nodes += site.nodes("decimal_integer_literal", "ternary_expression")
    callee = re.fullmatch(r"([\w.]*[a-z]\w*)(?:\((?:\.*)\))?", quote)
    for node in sorted(nodes, key=lambda n: abs(n.start_byte - start) + abs(n.end_byte - end))[:3]:
        if tokens[-1].text != ";" and (len(tokens) > 1 or node.type.endswith("literal")):
            yield Proposal(REPLACE, [Splice(*node.byte_range, quote)], f"{how} for {node.type}")
        if callee and (arguments := node.child_by_field_name("arguments")):
            name = node.child_by_field_name("name" if node.type == "method_invocation" else "type")
            first = node if "." in callee[1] or not name else name
            yield Proposal(
                CALL, [Splice(first.start_byte, arguments.start_byte, callee[1])], node.type, callee[1]
            )
    if site.selection and tokens[0].text in _CONTINUING and len(tokens) > 1:
        yield Proposal(INSERT, [insert(end, " " * (quote[0] not in ".,") + quote)], "continuing")
    if callee and callee[1].rpartition(".")[2][:1].islower():
        assigned = (node.children[-1] for node in site.nodes("assignment_expression")[:1])
        for left, right in [site.selection] if site.selection else (node.byte_range for node in assigned):
            yield Proposal(CALL, [insert(left, f"{callee[1]}("), insert(right, ")")], "around", callee[1])


def _insertions(site: Site, quote: str, tokens: list[Token], how: str) -> Iterator[Proposal]:
    if tokens[-1].text not in (";", "}", ")") or _balance(tokens) or len(tokens) < 3:
        return
    if tokens[-1].text == ")":
        quote, how = f"{quote};", "call"
    statements = site.nodes_ending("_statement", "local_variable_declaration", "field_declaration")
    for node in sorted(statements, key=lambda node: node.end_byte - node.start_byte)[:1]:
        code, indent = indented(site, quote, node.start_byte), indent_at(site, node.start_byte)
        last = node.end_point[0] + 1
        yield Proposal(REPLACE, [Splice(*node.byte_range, code)], f"{how} for the statement")
        yield Proposal(INSERT, [insert(node.start_byte, f"{code}\n{indent}")], f"{how} before")
        yield Proposal(
            INSERT, [insert(site.file.span_of_lines(last, last)[1], f"{indent}{code}\n")], f"{how} after"
        )
