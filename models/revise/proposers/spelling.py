"""Misspelt and doubled words in Java comments."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from math import log

lazy from spellchecker import SpellChecker

from models.java.splice import Splice
from models.revise.proposal import Kind, Proposal
from models.revise.site import Site

TYPO = Kind("typo", "Did you mean `{}`?", "typo|spell")
DOUBLED = Kind("doubled-word", "`{}` is written twice.", "typo|twice|doubl|dup", harmless=True)
_WORD = re.compile(rb"(?<=[ \t\"])[A-Za-z][a-z]{4,19}(?=[,.:;\"]?\s)")
_DOUBLED = re.compile(rb"(?<= )(?<!@param )(?!that|had)([a-z]{2,})( \1)(?=\s)")
_LEAST_USES = 300  # of the right word, in the dictionary's corpus


def propose(site: Site) -> Iterator[Proposal]:
    source = site.file.source
    if site.remark and not site.remark.says(TYPO.cue + "|" + DOUBLED.cue):
        return
    base = b"" if site.remark else site.change.before.source.lower()
    for node in site.nodes("block_comment", "line_comment", *(["string_literal"] if site.remark else [])):
        if b"opyright" in (node.text or b""):
            continue
        for twice in _DOUBLED.finditer(source, *node.byte_range):
            yield Proposal(DOUBLED, [Splice(*twice.span(2), "")], "", twice[1].decode())
        for match in _WORD.finditer(source, node.start_byte, node.end_byte + 2):
            if match[0].lower() in base or not site.covers(*match.span()):
                continue
            word = match[0].decode()
            if (found := _correction(word.lower())) and (site.remark or not _is_jargon(site, word)):
                right, slip, uses = found
                right = right.title() if word.istitle() else right
                yield Proposal(TYPO, [Splice(*match.span(), right)], slip, right, log(uses) + len(word))


def _is_jargon(site: Site, word: str) -> bool:
    """It is part of a name, or a name itself."""
    return word.istitle() or word.title().encode() in site.file.source or bool(site.name(word).nodes)


@cache
def _dictionary() -> SpellChecker:
    return SpellChecker(distance=1)


@lru_cache(maxsize=10_000)
def _correction(word: str) -> tuple[str, str, int] | None:
    dictionary = _dictionary()
    right = None if word in dictionary else dictionary.correction(word)
    if not right or not right.isalpha() or dictionary[right] < _LEAST_USES or right[0] != word[0]:
        return None
    if word[:-1] in (right, right[:-1]):
        return None  # Another form of the same word, such as a plural that the dictionary lacks.
    slip = (
        "swapped" if sorted(word) == sorted(right) else ("wrong", "missing", "extra")[len(right) - len(word)]
    )
    return right, slip, dictionary[right]
