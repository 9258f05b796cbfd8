"""The rewrites that this project's authors made again and again in review."""

from collections.abc import Iterator
from math import log

from models.java.splice import Splice
from models.revise.proposal import Kind, Proposal
from models.revise.site import Site

RULE = Kind("habitual-rewrite", "{}")
_LEAST_ON_UPLOAD = 3


def propose(site: Site) -> Iterator[Proposal]:
    tokens = site.tokens
    for index, token in enumerate(tokens):
        for rule, anchor in site.lore.rules_by_anchor.get(token.text, ()):
            # History is replayed with what was known then, or a rule would be judged on its own examples.
            support = sum(time < site.upload.created for time in rule.times)
            if support < (2 if site.remark else _LEAST_ON_UPLOAD) or index < anchor:
                continue
            span = tokens[index - anchor : index - anchor + len(rule.pattern)]
            if (text := rule.rewrite(span)) is not None and b"\n" not in site.file.source[
                span[0].start : span[-1].end
            ]:
                why = f"Authors made this edit in {support} earlier reviews here."
                detail = "comment" if token.kind == "comment" else "code"
                yield Proposal(RULE, [Splice(span[0].start, span[-1].end, text)], detail, why, log(support))
