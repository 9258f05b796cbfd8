"""The rewrites that this project's authors made again and again in review."""

from collections.abc import Iterator
from math import log

from models.java.splice import Splice
from models.revise.proposal import Kind, Proposal
from models.revise.site import Site

RULE = Kind("habitual-rewrite", "Authors made this edit in {} earlier reviews here.")


def propose(site: Site) -> Iterator[Proposal]:
    lore = site.lore if site.remark else site.lore.habitual
    for rule, span, text in lore.matches(site.tokens) if lore.rules else ():
        # History is replayed with what was known then, or a rule would be judged on its own examples.
        support = sum(time < site.upload.created for time in rule.times)
        start, end = span[0].start, span[-1].end
        if support > 1 and b"\n" not in site.file.source[start:end]:
            detail, fit = (
                "comment" if span[-1].kind == "comment" else "code",
                support / (lore.room(rule.form) + 1),
            )
            yield Proposal(RULE, [Splice(start, end, text)], detail, str(support), log(fit))
