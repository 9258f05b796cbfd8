"""The Transformer's own edits, and its opinion of everyone else's."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import nan

from models.java.declarations import Declaration
from models.revise.candidates import Candidate
from models.revise.proposal import Kind, Proposal
from models.revise.site import Site
from models.revise.transformer.query import Query
lazy from models.revise.transformer.editor import Editor

SOURCE = "beam"
ASKED = Kind("learned-fix", "Authors answered similar comments with an edit like this.")
UNASKED = Kind("learned-edit", "Similar code was revised like this in earlier reviews.")
_WIDTH = 3
_MOST_TOKENS = 600  # of an upload's methods that the network reads
_MOST_SEARCHED = 2
_NO_OPINION = (nan,) * 5


class Beam:
    """Holds the queries of one upload or comment, so that the network reads each declaration once."""

    def __init__(self, editor: Editor | None, sites: Sequence[Site]) -> None:
        self._editor = editor
        self._queries: dict[tuple[Site, Declaration], Query] = {}
        self._sites = sites

    def proposals(self) -> Iterator[tuple[Site, list[Proposal]]]:
        if not self._editor or not (places := self._places()):
            return
        glances = self._editor.glance([self._query(*place) for place in places])
        likeliest = sorted(zip(places, glances, strict=True), key=lambda pair: pair[1].no_edit)[
            :_MOST_SEARCHED
        ]
        found = self._editor.propose([self._query(*place) for place, _ in likeliest], _WIDTH)
        for ((site, _), _), edits in zip(likeliest, found, strict=True):
            yield (
                site,
                [
                    Proposal(ASKED if site.remark else UNASKED, edit.splices, fit=edit.score.log_likelihood)
                    for edit in edits
                ],
            )

    def opinions(self, candidates: Sequence[Candidate]) -> list[tuple[float, ...]]:
        """The log-likelihood first."""
        asked = defaultdict(list)
        for candidate in candidates if self._editor else ():
            site = candidate.site
            declaration = site.declaration or site.file.declaration_at(candidate.edit.start)
            if declaration and (site, declaration) in self._queries:
                asked[self._query(site, declaration)].append(candidate)
        if not (self._editor and asked):
            return [_NO_OPINION] * len(candidates)
        scores = self._editor.score(
            list(asked), [[c.proposal.splices for c in own] for own in asked.values()]
        )
        opinions = {
            candidate: (*score, glance.no_edit)
            for own, own_scores, glance in zip(
                asked.values(), scores, self._editor.glance(list(asked)), strict=True
            )
            for candidate, score in zip(own, own_scores, strict=True)
        }
        return [opinions.get(candidate, _NO_OPINION) for candidate in candidates]

    def _places(self) -> list[tuple[Site, Declaration]]:
        if self._sites[0].remark:
            return [(site, site.declaration) for site in self._sites if site.declaration]
        places, room = [], _MOST_TOKENS
        for site in self._sites:
            for _, method in site.change.changed_methods if room > _MOST_TOKENS // 20 else ():
                if len(method.words) <= room:
                    places.append((site, method))
                    room -= len(method.words)
        return places

    def _query(self, site: Site, declaration: Declaration) -> Query:
        if (site, declaration) not in self._queries:
            base, remark = site.change.bases.get(declaration.key), site.remark
            self._queries[site, declaration] = (
                Query(declaration, base, remark.text, site.spot, site.selection is not None)
                if remark
                else Query(declaration, base)
            )
        return self._queries[site, declaration]
